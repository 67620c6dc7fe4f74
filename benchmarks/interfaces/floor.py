"""What each feature is compared with: plain PyAV, Python's `csv` and `sqlite3`, and an empty Qt window."""

import csv
import os
import sqlite3
from collections import deque
from contextlib import closing
from pathlib import Path

import av
from av.video.reformatter import VideoReformatter
from clips import FPS, Clip
from timing import Cost, measure, run_python

from interfaces import Feature, Way, seek_targets, stretch

START_UPS = {
    "command_line": "",
    "python": "import av, numpy",
    "window": "from PySide6.QtWidgets import *; a = QApplication(); QWidget().show(); a.processEvents()",
}


def start_up(interface: str) -> Cost:
    return run_python(START_UPS[interface])


def browse(clip: Clip) -> dict[Feature, Cost]:
    path, labels, targets = clip.video, clip.write_labels(Path("in.csv")), seek_targets(clip)
    database = sqlite3.connect("boxes.sqlite")

    def scan() -> None:
        _decode(path, range(1))
        with av.open(path) as container:
            deque(container.demux(video=0), 0)

    def importing() -> None:
        with labels.open(newline="") as file, database:
            header = next(rows := csv.reader(file))
            database.execute(f"CREATE TABLE boxes ({' NUMERIC, '.join(header)} NUMERIC)")
            database.executemany(f"INSERT INTO boxes VALUES ({', '.join('?' * len(header))})", rows)

    def exporting() -> None:
        with Path("out.csv").open("w", newline="") as file:
            csv.writer(file).writerows(database.execute("SELECT * FROM boxes"))
            file.flush()
            os.fsync(file.fileno())

    with closing(database):
        return {
            Feature.OPEN: measure(scan),
            Feature.SEEK: measure(lambda: [_decode(path, range(n, n + 1)) for n in targets]).per(
                len(targets)
            ),
            Feature.NEXT: (step := measure(lambda: _decode(path, stretch(clip))).per(len(stretch(clip)))),
            Feature.PREVIOUS: step,
            Feature.IMPORT: measure(importing),
            Feature.EXPORT: measure(exporting),
        }


def track(clip: Clip, tracker: str, way: Way) -> Cost:
    """One pass of decoding. A long clip repeats itself, so its start stands for the whole."""
    path, frames = clip.video, range(min(clip.frames, 2000))
    return measure(lambda: _decode(path, frames)).per(len(frames))


def _decode(path: Path, frames: range) -> None:
    with av.open(path) as container:
        stream, reformatter = container.streams.video[0], VideoReformatter()
        stream.thread_type, tick = "AUTO", FPS * (stream.time_base or 1)
        container.seek(int(frames.start / tick), stream=stream)
        for picture in container.decode(stream):
            number = round((picture.pts or 0) * tick)
            if number in frames:
                reformatter.reformat(picture, format="rgb24").to_ndarray()
            if number >= frames[-1]:
                return
