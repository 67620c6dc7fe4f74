"""The features through the window's own actions, with the default panels open and painting included."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from clips import FPS, GOP, Clip
from PySide6.QtCore import QEventLoop, Qt, QTimer, qInstallMessageHandler
from PySide6.QtWidgets import QApplication
from timing import Cost, measure, run_python

from interfaces import WARM_UP, Feature, Way, local_copy, seek_targets, stretch
from tracklens import Visibility, formats, open_project
from tracklens_gui.messages import open_dialog
from tracklens_gui.responsiveness import Housekeeper
from tracklens_gui.transfer.importing import ImportDialog
from tracklens_gui.transfer.planning import PlanningDialog
from tracklens_gui.window import Window

_START_UP = """
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from tracklens.cli.main import main
application = QApplication([])
QTimer.singleShot(0, application.closeAllWindows)
main()
"""
_ACTIONS = {Way.FORWARD: "track_all", Way.BACKWARD: "track_all_back", Way.FILL: "fill_all"}


class Driver:
    def __init__(self) -> None:
        self.window = Window()
        self.session = self.window.session
        Housekeeper(self.session.tasks)
        self.window.showNormal()
        self.window.resize(1366, 740)
        self._reset_stalls()
        self._heart = QTimer(self.window, interval=5, timerType=Qt.TimerType.PreciseTimer)
        self._heart.timeout.connect(self._note_beat)
        self._heart.start()
        self.settle()

    def timed(self, *steps: Callable[[], object], until: Callable[[], object] | None = None) -> Cost:
        """The mean of `steps`, each of which lasts until the window has shown its result."""

        def work() -> None:
            for step in steps:
                step()
                self.wait(until) if until else self.settle()

        self._reset_stalls()
        cost = measure(work)
        self._note_beat()
        return cost._replace(stall=self._stall, busy=self._busy).per(len(steps))

    def wait(self, until: Callable[[], object]) -> None:
        while not until():
            QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        QApplication.processEvents()

    def settle(self) -> None:
        session = self.session
        self.wait(lambda: session.tasks.idle and not session.jobs.running and not session.loader.busy)

    def action(self, name: str) -> Callable[[], None]:
        return self.window.table[name].trigger

    def open(self, path: Path) -> Cost:
        return self.timed(lambda: self.window.documents.open(path))

    def confirm(self) -> None:
        """Press the button of the import or export dialog, as soon as it can be pressed."""

        def ready() -> list[PlanningDialog[object]]:
            return [one for one in self.window.findChildren(PlanningDialog) if one.isVisible() and one.plan]

        self.wait(ready)
        ready()[0].go.click()

    def play(self, seconds: float) -> Cost:
        """For each frame that is shown."""
        shown: list[None] = []
        self.session.image_changed.connect(lambda: shown.append(None))
        end = time.perf_counter() + seconds
        cost = self.timed(self.action("play"), until=lambda: time.perf_counter() > end)
        self.session.seek(0)
        return cost.per(len(shown) - 1)  # Playing starts by showing the present frame again.

    def hold_keys(self, frames: range) -> tuple[Cost, Cost]:
        """On and back. Each press comes once the frame before is painted."""
        self.timed(partial(self.session.seek, 0))
        on, back = (self.timed(*[self.action(key)] * frames[-1]) for key in ("next", "previous"))
        return on, back

    def _reset_stalls(self) -> None:
        self._beat, self._stall, self._busy = (time.perf_counter(), time.thread_time()), 0.0, 0.0

    def _note_beat(self) -> None:
        (wall, cpu), self._beat = self._beat, (time.perf_counter(), time.thread_time())
        self._stall, self._busy = max(self._stall, self._beat[0] - wall), max(self._busy, self._beat[1] - cpu)


@contextmanager
def driving() -> Iterator[Driver]:
    QApplication([])
    # Offscreen, Qt remarks on every dock that it lays out.
    qInstallMessageHandler(lambda _, __, text: "propagateSizeHints" in text or print(text, file=sys.stderr))
    driver = Driver()
    try:
        yield driver
    finally:
        driver.window.close()


def start_up() -> Cost:
    return run_python(_START_UP)


def browse(clip: Clip) -> dict[Feature, Cost]:
    path, labels = local_copy(clip, indexed=False), clip.write_labels(Path("in.csv").absolute())
    with driving() as driver:
        session, frames, titles = driver.session, stretch(clip), formats.format_titles()

        def importing() -> None:
            open_dialog(ImportDialog(session, labels, titles, as_reference=False))
            driver.confirm()

        def exporting() -> None:
            driver.action("export")()
            driver.confirm()

        costs = {Feature.OPEN: driver.open(path), Feature.IMPORT: driver.timed(importing)}
        costs[Feature.SEEK] = driver.timed(*(partial(session.seek, frame) for frame in seek_targets(clip)))
        costs[Feature.NEXT], costs[Feature.PREVIOUS] = driver.hold_keys(frames)
        costs[Feature.PLAY] = driver.play(min(2, frames[-1] / FPS))
        costs[Feature.EXPORT] = driver.timed(exporting)
        assert path.with_suffix(".csv").exists()
        costs[Feature.UNDO] = driver.timed(driver.action("undo"))
        assert not session.require_project().tracks
        return costs


def track(clip: Clip, tracker: str, way: Way) -> Cost:
    with driving() as driver:
        session, costs = driver.session, []
        session.choose_tracker(tracker)
        for each in (WARM_UP, clip):
            driver.open(local_copy(each))
            project, keys = session.require_project(), way.keys(each)
            project.import_annotations(each.labels(keys))
            driver.timed(partial(session.select, 1), partial(session.seek, keys[0]))
            costs.append(driver.timed(driver.action(_ACTIONS[way])).per(each.frames))
            assert len(project.rows(each.objects)) == each.frames
        return costs[-1]._replace(stall=max(c.stall for c in costs), busy=max(c.busy for c in costs))


def hold_keys(clip: Clip) -> tuple[Cost, Cost]:
    with driving() as driver:
        driver.open(local_copy(clip))
        return driver.hold_keys(range(min(clip.frames, GOP + 10)))


def large_project(clip: Clip, tracker: str) -> dict[str, Cost]:
    """Opening, zooming, and the slowest turn of each edit, its undo and its redo while `tracker` runs."""
    path, middle, box = local_copy(clip), clip.frames // 2 + 1, clip.box()
    with open_project(path) as project:
        project.import_annotations(clip.labels())
    with driving() as driver:
        session, timeline = driver.session, driver.window.timeline
        opening = driver.timed(lambda: driver.window.documents.open(path), until=lambda: session.video)
        driver.timed(partial(session.select, 1), partial(session.seek, middle))
        zooms = [partial(timeline.zoom_by, factor, 300) for factor in [1.1] * 60 + [1 / 1.1] * 60]
        costs = {"First frame": opening, "Zoom the timeline, a step": driver.timed(*zooms)}

        project, everything = session.require_project(), range(clip.frames)
        session.choose_tracker(tracker)
        session.select(clip.objects)
        driver.action("fill")()
        job = session.jobs.entries[0].job
        driver.wait(lambda: job.steps)
        session.select(1)
        edits: dict[str, Callable[[], object]] = {
            "New object": lambda: project.add_track("person", middle, box),
            "Draw a box": lambda: project.set_box(1, middle, box),
            "Set an attribute": lambda: project.set_attribute(1, "pose", "walks", middle),
            "Split": lambda: project.split(1, middle),
            "Swap two ids": lambda: project.swap(1, 2, middle),
            "Delete an object": lambda: project.delete_track(1),
            "Delete a long range": lambda: project.delete_range(1, everything[2:-2]),
            "Accept a whole track": lambda: project.accept(1, everything),
            "Mark a whole track outside": lambda: project.mark(1, everything, Visibility.OUTSIDE),
            "Interpolate a whole track": lambda: project.interpolate(1),
        }
        for name, edit in edits.items():
            turns = (edit, *map(driver.action, ("undo", "redo", "undo")))
            costs[name] = max(driver.timed(turn, until=lambda: True) for turn in turns)
        return costs


def all_at_once(clip: Clip, tracker: str) -> Cost:
    """For its peak memory: five jobs are asked for, and the user steps backward beside the contact sheet."""
    span = min(80, clip.frames // 4)
    with driving() as driver:
        session = driver.session
        session.choose_tracker(tracker)
        driver.open(local_copy(clip))

        def step_back() -> None:
            session.seek(3 * span)
            for _ in range(span // 2):
                driver.wait(lambda: not session.loader.busy)
                driver.action("previous")()

        def work() -> None:
            for action in ("track", "track", "track_back", "fill", "fill"):
                session.select(None)
                for frame in (span, 2 * span):
                    driver.window.editing.place(session.selected, frame, clip.box(frame))
                session.seek(2 * span if action == "track_back" else span)
                driver.action(action)()
            session.select(1)
            session.dock_wanted.emit("contact_sheet")
            while session.jobs.running:
                step_back()

        return driver.timed(step_back, work)
