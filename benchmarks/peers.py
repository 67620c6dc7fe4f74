"""The peer that trackers are compared with: OpenCV's CSRT.

CSRT needs opencv-contrib-python, which cannot share an environment with opencv-python. So `csrt` runs this
file in another interpreter, and the file imports nothing that only tracklens's environment has.
"""

import json
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class Pass(NamedTuple):
    boxes: list[list[float]]
    """One for each frame from the first, in pixels from 0. Where CSRT fails, its last box stays."""
    fps: float
    """Of the tracker alone."""
    cpu: float
    """Its CPU seconds for a frame."""


def csrt(python: Path, source: Path, box: Sequence[float], frames: int | None = None, first: int = 0) -> Pass:
    """Follow `box` from frame `first` of a video file, or of the folder that holds `video.mp4`."""
    video = source / "video.mp4" if source.is_dir() else source
    request = json.dumps([str(video), [float(side) for side in box], first, frames])
    answer = subprocess.run([python, __file__, request], check=True, stdout=subprocess.PIPE, text=True)
    return Pass(*json.loads(answer.stdout))


def _run_csrt(video: str, box: list[float], first: int, frames: int | None) -> Pass:
    import cv2

    capture = cv2.VideoCapture(video)
    for _ in range(first):
        capture.grab()
    picture = capture.read()[1]
    height, width = picture.shape[:2]
    # CSRT refuses a box that starts outside the frame or is only a few pixels wide.
    left, top = min(max(box[0], 0), width - 4), min(max(box[1], 0), height - 4)
    size = max(box[0] + box[2] - left, 4), max(box[1] + box[3] - top, 4)
    tracker = cv2.TrackerCSRT_create()  # type: ignore[attr-defined]
    tracker.init(picture, [round(side) for side in (left, top, *size)])
    boxes, spent, cpu = [box], 0.0, 0.0
    while len(boxes) != frames and (picture := capture.read()[1]) is not None:
        start, cpu = time.perf_counter(), cpu - time.process_time()
        found, seen = tracker.update(picture)
        spent, cpu = spent + time.perf_counter() - start, cpu + time.process_time()
        boxes.append(list(seen) if found else boxes[-1])
    return Pass(boxes, (len(boxes) - 1) / spent if spent else 0.0, cpu / max(len(boxes) - 1, 1))


if __name__ == "__main__":
    print(json.dumps(_run_csrt(*json.loads(sys.argv[1]))))
