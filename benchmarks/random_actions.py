"""Works the real window with seeded random keys, drags and commands, closing and reopening it mid-job.

It fails on an unexpected error, a hang, a leaked thread, a lost edit, or a change to the user's boxes that
the user did not make.
"""

import faulthandler
import os
import random
import sys
import tempfile
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable
from itertools import islice
from pathlib import Path

from PySide6.QtCore import QCoreApplication, QEvent, QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QMenu, QWidget
from timing import parser, report

from tracklens.project import Project, is_users, open_project
from tracklens.video.sample import sample_frames
from tracklens.video.writer import write_mp4
from tracklens_gui.responsiveness import Housekeeper
from tracklens_gui.window import Window

_HANG_SECONDS = 300
_LEFT_OUT = ("quit", "log", "open_sample", "tracker_", "redo_with_", "run_trials")
"""These leave the window, or load other trackers' models."""
_FAVOURITES = [
    "track",
    "track_back",
    "track_all",
    "fill",
    "undo",
    "undo",
    "redo",
    "stop",
    "new",
    "on_10",
    "next_object",
]


def users_work(project: Project) -> object:
    rows = {track: project.rows(track) for track in project.tracks}
    own = {track: each.compress(is_users(each)).tobytes() for track, each in rows.items()}
    return dict(project.tracks), project.labels, own


class Monkey:
    def __init__(self, seed: int, clips: list[Path], tracker: str) -> None:
        self._random, self._clips, self._tracker = random.Random(seed), clips, tracker
        self._threads = set(threading.enumerate())
        self._kept: dict[Path, object] = {}
        self.history: deque[str] = deque(maxlen=30)
        self.reopenings = 0
        self._open_window()

    def act(self) -> None:
        moves: dict[Callable[[], None], int] = {
            self._command: 45,
            self._favourite: 25,
            self._drag_on_canvas: 20,
            self._drag_on_timeline: 8,
            self._open_another: 1,
            self._restart: 1,
        }
        self._random.choices(list(moves), list(moves.values()))[0]()
        self._answer_dialogs()
        project = self._window.session.project
        before = users_work(project) if project else None
        self._pause(self._random.choice((0, 0, 0.005, 0.05)))
        if project and project is self._window.session.project:
            assert users_work(project) == before, "The user's work changed by itself."

    def finish(self) -> None:
        self._window.close()
        self._window.deleteLater()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        leaked = [each for each in set(threading.enumerate()) - self._threads if "tqdm" not in repr(each)]
        assert not leaked, f"Threads outlived the window: {leaked}"
        for path, work in self._kept.items():
            with open_project(path, read_only=True) as project:
                assert users_work(project) == work, f"{path.name} lost an edit."

    def _open_window(self) -> None:
        self._window = Window()
        Housekeeper(self._window.session.tasks)
        self._window.session.choose_tracker(self._tracker)
        self._window.session.closing.connect(self._note_work)
        self._window.show()
        self._open_another()

    def _note_work(self) -> None:
        if (project := self._window.session.project) and project.path and project.exists:
            self._kept[project.path] = users_work(project)

    def _open_another(self) -> None:
        self.history.append("open")
        self._window.documents.open(self._random.choice(self._clips))
        self.reopenings += 1
        while self._window.session.project is None or not self._window.session.ready:
            self._pause(0.005)

    def _restart(self) -> None:
        self.history.append("restart")
        self.finish()
        self._open_window()

    def _command(self) -> None:
        rows = [row for row in self._window.table.rows if row.enabled() and not row.id.startswith(_LEFT_OUT)]
        self._trigger(self._random.choice(rows).id)
        if self._window.session.project is None and self._random.random() < 0.5:
            self._open_another()

    def _favourite(self) -> None:
        self._trigger(self._random.choice(_FAVOURITES))

    def _trigger(self, action: str) -> None:
        self.history.append(action)
        self._window.table[action].trigger()

    def _drag_on_canvas(self) -> None:
        self._drag(self._window.canvas)

    def _drag_on_timeline(self) -> None:
        self._drag(self._window.timeline.viewport())

    def _drag(self, widget: QWidget) -> None:
        if not widget.isVisible():
            return
        pick = self._random
        start = QPoint(pick.randrange(widget.width()), pick.randrange(widget.height()))
        end = start + QPoint(pick.randint(-120, 120), pick.randint(-120, 120)) * pick.choice((0, 1, 1, 1))
        button = pick.choices([Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton], (9, 1))[0]
        keys = pick.choices([Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ShiftModifier], (4, 1))[0]
        self.history.append(f"drag {start.toTuple()} {end.toTuple()} {button.name} {keys.name}")
        QTest.mousePress(widget, button, keys, start)
        QTest.mouseMove(widget, end)
        if pick.random() < 0.1:
            self._favourite()
        QTest.mouseRelease(widget, button, keys, end)

    def _answer_dialogs(self) -> None:
        while shown := [each for each in self._window.findChildren(QDialog) if each.isVisible()]:
            harmless = not isinstance(shown[-1], QFileDialog) and "transfer" not in type(shown[-1]).__module__
            shown[-1].accept() if harmless and self._random.random() < 0.7 else shown[-1].reject()
        if isinstance(menu := QApplication.activePopupWidget(), QMenu):
            menu.close()

    def _pause(self, seconds: float) -> None:
        time.sleep(seconds)
        QApplication.processEvents()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--minutes", type=float, default=1, help="how long to go on")
    options.add_argument("--actions", type=int, help="stop after this many actions instead")
    options.add_argument("--seed", type=int, default=0)
    options.add_argument("--tracker", default="parts")
    args = options.parse_args()
    actions = args.actions or (200 if args.quick else None)
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    errors: list[str] = []
    sys.excepthook = lambda _, error, __: errors.append("".join(traceback.format_exception(error)))
    threading.excepthook = lambda caught: errors.append("".join(traceback.format_exception(caught.exc_value)))
    faulthandler.enable()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TRACKLENS_HOME"] = folder
        frames = [frame[::2, ::2].copy() for frame in islice(sample_frames(), 60)]
        clips = [Path(folder, f"clip{number}.mp4") for number in range(2)]
        for number, clip in enumerate(clips):
            write_mp4(clip, frames[number * 15 :], 30)
        application = QApplication([])
        monkey, done, end = Monkey(args.seed, clips, args.tracker), 0, time.monotonic() + args.minutes * 60
        try:
            while not errors and (done < actions if actions else time.monotonic() < end):
                faulthandler.dump_traceback_later(_HANG_SECONDS, exit=True)
                monkey.act()
                done += 1
            monkey.finish()
        except Exception:
            errors.append(traceback.format_exc())
            application.closeAllWindows()
    if errors:
        sys.exit(f"Failed at action {done}, after {', '.join(monkey.history)}:\n{errors[0]}")
    report("random actions without a fault", done)
    report("videos opened among them", monkey.reopenings)


if __name__ == "__main__":
    main()
