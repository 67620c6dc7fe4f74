"""The window's speed: start-up, tracking with the panels open, stalls, held keys, and a million boxes.

Without a screen it paints offscreen, which leaves out only the copy to the display.
"""

import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from footage import clip, first_boxes
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication
from timing import parser, report, seconds
from video_reading import footage

from tracklens import Box, open_video
from tracklens.labelling.job import Setup
from tracklens.labelling.track import single_key, track_keys
from tracklens.project import Annotations, Source, make_rows, open_project
from tracklens_gui.responsiveness import Housekeeper
from tracklens_gui.window import Window

START_UP = """
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from tracklens_gui.app import main
application = QApplication([])
QTimer.singleShot(0, application.closeAllWindows)
main(None)
"""


def wait_until(condition: Callable[[], object]) -> None:
    loop, poll = QEventLoop(), QTimer(interval=10)
    poll.timeout.connect(lambda: loop.quit() if condition() else None)
    poll.start()
    loop.exec()
    poll.stop()


@contextmanager
def longest_stall(name: str) -> Iterator[None]:
    """Reports the longest wait between two beats of a quick timer."""
    beats, timer = [time.perf_counter()], QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: beats.append(time.perf_counter()))
    timer.start()
    yield
    timer.stop()
    report(f"longest stall, {name}", np.diff([*beats, time.perf_counter()]).max() * 1000, "ms", target="50")


class Bench:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.window = Window()
        self.session = self.window.session
        Housekeeper(self.session.tasks)
        self.window.showNormal()
        self.window.resize(1366, 740)

    def copied(self, source: Path) -> Path:
        """A copy of the clip in the scratch folder, so that its project goes there."""
        return Path(shutil.copy(source, self._folder))

    def settle(self) -> None:
        session = self.session
        wait_until(lambda: session.tasks.idle and not session.jobs.running and not session.loader.busy)

    def open(self, path: Path) -> None:
        self.window.documents.open(path)
        self.settle()

    def tracking(self, tracker: str, size: tuple[int, int], frames: int, repeats: int) -> None:
        session, path, [box] = self.session, self.copied(clip(size, frames)), first_boxes(size)
        name = f"{tracker} at {size[0]} x {size[1]}"
        self.settle()
        with longest_stall("opening the first video"):
            self.open(path)
        session.choose_tracker(tracker)
        self.window.editing.place(None, 0, box)

        running = QEventLoop()  # Polling would take time from the tracker.
        session.jobs.halted.connect(running.quit)

        def in_window() -> None:
            session.seek(0)
            self.window.tracking.follow()
            running.exec()

        def on_command_line() -> None:
            with open_video(path) as video:
                track_keys(video, single_key(0, box), Setup.named(tracker))

        for run in ("first", "second"):
            with longest_stall(f"{run} run of {name}"):
                in_window()
        watched = unwatched = math.inf
        for _ in range(repeats):  # In turns, so that other load on the machine hits both alike.
            watched = min(watched, seconds(in_window, 1))
            self.settle()
            unwatched = min(unwatched, seconds(on_command_line, 1))
        share = unwatched / watched
        report(f"{name}, panels open", frames / watched, "frames/s")
        report("  as a share of the command line's speed", share * 100, "%", target="80")

    def held_keys(self, gop: int) -> None:
        """Each press comes once the frame before is painted, so this is the fastest that a key may repeat."""
        session = self.session
        self.open(self.copied(footage(1080, gop, 3)))
        frames = session.length
        for action in ("next", "previous"):
            start = time.perf_counter()
            with longest_stall(f"holding the {action}-frame key"):
                for _ in range(frames - 1):
                    self.window.table[action].trigger()
                    while session.loader.busy:
                        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
                    QApplication.processEvents()
            rate = (frames - 1) / (time.perf_counter() - start)
            report(f"holding the {action}-frame key at 1080p", rate, "frames/s", target="30")

    def large_project(self, frames: int, objects: int) -> None:
        session, window, path = self.session, self.window, self.copied(footage(180, 250, frames // 250))
        at = np.tile(np.arange(frames), objects)
        boxes = np.column_stack((at % 100, at % 50, np.full((len(at), 2), 20)))
        sources = np.where(at % 100, Source.TRACKED, Source.DRAWN)
        rows = make_rows(at, boxes, sources, confidence=np.sin(at / 200) ** 2)
        with open_project(path) as project:
            project.import_annotations(Annotations.build(np.repeat(np.arange(objects) + 1, frames), rows))
        name = f"{len(rows):,} boxes"

        start = time.perf_counter()
        with longest_stall(f"opening {name}"):
            window.documents.open(path)
            wait_until(lambda: session.video is not None and session.video.path == path)
            report(f"first frame, {name}", time.perf_counter() - start, "s", target="1")
            self.settle()

        session.select(1)
        session.seek(frames // 2 + 50)
        self.settle()
        edits: dict[str, Callable[[], object]] = {
            "moving a box": lambda: window.editing.adjust(Box(5, 5, 30, 30)),
            "splitting": window.table["split"].trigger,
            "deleting an object": window.table["delete"].trigger,
        }
        for edit, run in edits.items():
            for title, work in ((edit, run), ("  undoing that", window.table["undo"].trigger)):
                session.select(1)
                start = time.perf_counter()
                work()
                QApplication.processEvents()
                report(f"{title}, and painting", (time.perf_counter() - start) * 1000, "ms", target="50")
                self.settle()

        def zoom_in_and_out() -> None:
            for factor in [1.1] * 60 + [1 / 1.1] * 60:
                window.timeline.zoom_by(factor, 300)
                window.timeline.viewport().repaint()

        report(f"zooming the timeline, {name}", 120 / seconds(zoom_in_and_out, 2), "frames/s", target="60")


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--tracker", help="the default tracker if not given")
    args = options.parse_args()
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    tracker, frames, repeats = (
        Setup.named(args.tracker).spec.name,
        40 if args.quick else 300,
        1 if args.quick else 3,
    )
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TRACKLENS_HOME"] = folder
        start_up = seconds(lambda: subprocess.run([sys.executable, "-c", START_UP], check=True), repeats)
        report("starting the window and closing it", start_up, "s")
        QApplication([])
        bench = Bench(Path(folder))
        try:
            bench.tracking(tracker, (640, 360), frames, repeats)
            bench.held_keys(20 if args.quick else 250)
            bench.large_project(2000 if args.quick else 100_000, 10)
        finally:
            bench.window.close()


if __name__ == "__main__":
    main()
