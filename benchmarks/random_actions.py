"""Works the real window at random, closing it and opening other videos in the middle of jobs.

It fails on an unexpected error, a warning from Qt, a hang, a thread or process that outlives its window, a
lost edit, or a change to the user's boxes that a run made. The seed fixes the choices, but not how far the
workers have come at each, so a failure lists the actions that led to it.
"""

import faulthandler
import logging
import os
import random
import shutil
import sys
import tempfile
import threading
import time
import traceback
from collections import Counter
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from types import TracebackType

import cv2
import psutil
from monkey import LEFT_OUT, Monkey, pause
from PySide6.QtCore import QPointF, Qt, QtMsgType, qInstallMessageHandler
from PySide6.QtWidgets import QApplication
from timing import parser, report

from tracklens.geometry import Box
from tracklens.labelling.job import Observer
from tracklens.project import Change, Project, Run, is_users
from tracklens.trackers.protocol import Step
from tracklens.trackers.registry import tracker_specs
from tracklens.video.sample import sample_frames
from tracklens.video.writer import write_mp4
from tracklens_gui.preferences import Preferences
from tracklens_gui.responsiveness import Housekeeper
from tracklens_gui.window import Window

Work = dict[str, object]

_ACTIONS_A_FOLDER = 2000
"""Then it starts on fresh footage, since the objects and exports pile up."""
_PLATFORM_REMARKS = ("This plugin does not support", "QXcbConnection", "qt.qpa", "QStandardPaths")


def users_work(project: Project) -> Work:
    layer = project.layer()
    work: Work = {f"label {place}": label for place, label in enumerate(project.labels)}
    for id, track in layer.tracks.items():
        rows = layer.rows(id)
        work |= {f"object {id}": track, f"rows of {id}": rows.compress(is_users(rows)).tobytes()}
    return work


def stored_work(path: Path) -> Work:
    with Project(path, read_only=True) as project:
        return users_work(project)


class Ledger:
    """The user's work in each project as of its last edit, which nothing else may change."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._work: dict[Project, Work] = {}

    def watch(self, project: Project | None) -> None:
        if project is None or project in self._work:
            return

        def note(change: Change) -> None:
            if not change.by_run:
                self._work[project] = users_work(project)

        self._retire_set_aside()
        for earlier in [each for each in self._work if each.path == project.path]:
            work, found = self._work.pop(earlier), users_work(project)
            assert found == work, _loss(project, work, found)
        self._work[project] = users_work(project)
        project.subscribe(note)

    def check_shown(self, project: Project) -> None:
        if users_work(project) != self._work[project]:
            time.sleep(1)  # An import tells of its edit a moment after making it.
            assert users_work(project) == self._work[project], "A run changed the user's work."

    def check_files(self) -> None:
        self._retire_set_aside()
        for project, work in self._work.items():
            stored = stored_work(project.path) if project.path and project.exists else {}
            assert stored == work, _loss(project, work, stored)

    def _retire_set_aside(self) -> None:
        """Such a project has another name, under which it may be opened and edited as a new one."""
        for project, work in list(self._work.items()):
            if project.path and work and not project.exists:
                aside = self._folder.glob(f"{project.path.stem}.old*.tracklens")
                assert work in map(stored_work, aside), _loss(project, work, {})
                del self._work[project]


def _loss(project: Project, shown: Work, found: Work) -> str:
    parts = [part for part in shown | found if shown.get(part) != found.get(part)]
    lines = (
        f"{part}:\n  shown {shown.get(part)!r:.600}\n  found {found.get(part)!r:.600}" for part in parts[:5]
    )
    return "\n".join([f"{project.path} lost an edit.", *lines])


class Tally(Observer):
    def __init__(self) -> None:
        self.events: Counter[str] = Counter()
        self.commands: Counter[str] = Counter()

    def stepped(self, run: Run, frame: int, step: Step, backward: bool) -> None:
        self.events[f"frames tracked by {run.tracker}"] += 1


class Spell:
    """A monkey's work on one folder of footage, in one window after another."""

    def __init__(self, pick: random.Random, folder: Path, tally: Tally) -> None:
        self._pick, self._tally, self._ledger = pick, tally, Ledger(folder)
        self._clips = sorted(folder.glob("clip*"))
        self._threads = set(threading.enumerate())
        self.monkey = Monkey(pick, folder)
        self.monkey.commands = tally.commands
        self._open_window()

    def act(self) -> None:
        session = self._window.session
        moves: dict[Callable[[], None], float] = {self.monkey.act: 88, self._restart: 0.7}
        if not (QApplication.activeModalWidget() or QApplication.activePopupWidget()):
            moves |= {self._open_another: 1.3 if session.video else 40, self._draw: 3, self._stop_all: 0.5}
            moves |= {self._undo_and_redo: 2, lambda: pause(0.5): 2 * session.jobs.running}
        self._pick.choices(list(moves), list(moves.values()))[0]()
        pause(self._pick.choice((0, 0, 0.005, 0.05)))
        if project := self._window.session.project:
            self._ledger.check_shown(project)

    def close_window(self) -> None:
        self._count("windows closed")
        self._window.close()
        self._window.deleteLater()
        pause()
        leaked = [each for each in set(threading.enumerate()) - self._threads if "tqdm" not in repr(each)]
        assert not leaked, f"Threads outlived the window: {leaked}"
        assert not psutil.Process().children(), "A process outlived the window."
        self._ledger.check_files()

    def _open_window(self) -> None:
        Preferences().set("tracker", "parts")
        window = self._window = self.monkey.window = Window()
        session = window.session
        Housekeeper(session.tasks)
        session.jobs.watchers.append(self._tally)
        session.opened.connect(lambda: self._ledger.watch(session.project))
        for row in window.table.rows:
            window.table[row.id].triggered.connect(
                lambda _=False, id=row.id: self._tally.commands.update([id])
            )
        window.show()
        window.documents.open(self._pick.choice(self._clips))
        self._wait_for_workers()

    def _restart(self) -> None:
        self._be_busy()
        self.monkey.history.append("restart")
        self.close_window()
        self._open_window()

    def _open_another(self) -> None:
        self._be_busy()
        self._count("videos opened")
        self.monkey.history.append(f"open {(clip := self._pick.choice(self._clips)).name}")
        self._window.documents.open(clip)
        pause(self._pick.choice((0, 0.2)))

    def _be_busy(self) -> None:
        if not QApplication.activeModalWidget() and self._pick.random() < 0.7:
            self._draw()
            self.monkey.run("track" if self._window.session.frame < 20 else "track_back")
            pause(self._pick.choice((0, 0.02, 0.1)))

    def _count(self, event: str) -> None:
        self._tally.events[event] += 1
        self._tally.events[f"{event} in the middle of a job"] += self._window.session.jobs.running

    def _draw(self) -> None:
        """A new object, which must get the box that was drawn."""
        window, pick = self._window, self._pick
        session, viewport = window.session, window.canvas.viewport
        if not (session.project and session.editable):
            return
        window.canvas.pointer.cancel()
        for action in ("fit", "new"):
            self.monkey.run(action)
        width, height = viewport.frame[2:]
        box = Box(width * pick.uniform(0.05, 0.7), height * pick.uniform(0.05, 0.7), width / 6, height / 4)
        corners = (
            viewport.transform.map(QPointF(*at)).toPoint() for at in (box.corners[:2], box.corners[2:])
        )
        before = set(session.project.tracks)
        self.monkey.drag(window.canvas, *corners, plain=True)
        rows = [
            session.project.row(track, session.image_frame)
            for track in session.project.tracks.keys() - before
        ]
        assert any(row and row.box and row.box.iou(box) > 0.8 for row in rows), "A drawn box was lost."

    def _undo_and_redo(self) -> None:
        if (
            (project := self._window.session.project)
            and project.undo_name
            and self._window.session.tasks.idle
        ):
            if project.is_bulk():
                return
            before = users_work(project)
            for action in ("undo", "redo"):
                self.monkey.run(action)
            assert users_work(project) == before, "Undo and redo lost an edit."

    def _stop_all(self) -> None:
        self.monkey.history.append("stop all")
        self._window.playback.pause()
        self._window.session.jobs.stop()
        self._wait_for_workers()
        self._ledger.check_files()

    def _wait_for_workers(self) -> None:
        """The watchdog ends a wait that does not."""
        session = self._window.session
        while not session.tasks.idle or session.loader.busy or session.jobs.running:
            pause(0.005)


def write_footage(folder: Path) -> None:
    """Two videos of different lengths and sizes, an image folder, and a file of labels to import."""
    frames = list(islice(sample_frames(), 60))
    (folder / "clip2").mkdir(parents=True)
    rows = (f"{frame},{35 + 2 * frame},75,32,32" for frame in range(0, 40, 3))
    (folder / "labels.csv").write_text("\n".join(["frame,x,y,w,h", *rows]))
    write_mp4(folder / "clip0.mp4", (frame[::2, ::2].copy() for frame in frames), 30)
    write_mp4(folder / "clip1.mp4", frames[15:], 25)
    for number, frame in enumerate(frames[:40]):
        cv2.imencode(".jpg", frame[::2, ::2, ::-1])[1].tofile(folder / "clip2" / f"{number}.jpg")


def catch_errors() -> list[str]:
    """A list that gathers every error from now on, on whichever thread."""
    errors: list[str] = []

    def note(error: BaseException | None) -> None:
        errors.append("".join(traceback.format_exception(error)))

    def from_qt(kind: QtMsgType, _: object, text: str) -> None:
        if kind not in (QtMsgType.QtDebugMsg, QtMsgType.QtInfoMsg) and not text.startswith(_PLATFORM_REMARKS):
            errors.append(f"Qt: {text}\n{''.join(traceback.format_stack())}")

    class Logged(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            errors.append(self.format(record))

    def uncaught(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        note(error)
        sys.__excepthook__(kind, error, trace)  # It may be this script's own, and the last thing it does.

    sys.excepthook = uncaught
    sys.unraisablehook = threading.excepthook = lambda caught: note(caught.exc_value)
    logging.getLogger().addHandler(Logged(logging.ERROR))
    qInstallMessageHandler(from_qt)
    faulthandler.enable()
    return errors


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--minutes", type=float, default=1, help="how long to go on")
    options.add_argument("--actions", type=int, help="stop after this many actions instead")
    options.add_argument("--seed", type=int, default=0)
    options.add_argument("--patience", type=float, default=120, help="seconds after which an action hangs")
    args = options.parse_args()
    if args.quick:  # No tracker that needs a model.
        for name in set(tracker_specs()) - {"parts"}:
            del tracker_specs()[name]
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    errors, tally, pick, done = catch_errors(), Tally(), random.Random(args.seed), 0
    actions, end = args.actions or (200 if args.quick else None), time.monotonic() + args.minutes * 60

    def goes_on() -> bool:
        faulthandler.dump_traceback_later(args.patience, exit=True)
        return not errors and (done < actions if actions else time.monotonic() < end)

    with tempfile.TemporaryDirectory() as scratch:
        write_footage(footage := Path(scratch, "footage"))
        os.environ["XDG_CONFIG_HOME"] = scratch  # Qt's file dialog keeps its history there.
        QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
        application = QApplication([])
        while goes_on():
            os.environ["TRACKLENS_HOME"] = str(Path(scratch, f"home-{done}"))
            spell = Spell(pick, shutil.copytree(footage, Path(scratch, f"work-{done}")), tally)
            every = {row.id for row in spell.monkey.window.table.rows}
            try:
                for _ in range(_ACTIONS_A_FOLDER):
                    if not goes_on():
                        break
                    spell.act()
                    done += 1
                spell.close_window()
            except Exception:
                errors.append(traceback.format_exc())
                application.closeAllWindows()
    if errors:
        sys.exit("\n".join([f"Failed at action {done}, after:", *spell.monkey.history, errors[0]]))
    report(f"random actions without a fault, seed {args.seed}", done)
    for event, times in sorted(tally.events.items()):
        report(f"  {event}", times)
    report(f"  commands used, of the table's {len(every)}", len(tally.commands))
    report("  memory at the end", psutil.Process().memory_info().rss / 1e9, "GB")
    print("Commands left out:", *LEFT_OUT)
    print("Commands not reached:", *sorted(every - {*tally.commands, *LEFT_OUT}))


if __name__ == "__main__":
    main()
