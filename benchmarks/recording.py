"""What the debugger costs: the speed that a tracker loses when its internals are recorded."""

import tempfile
import time
from itertools import islice
from pathlib import Path

from timing import parser, report

from tracklens import create_tracker, tracker_names
from tracklens.errors import ModelUnavailableError
from tracklens.geometry import Box, Frame
from tracklens.recordings import RecordingCache
from tracklens.video.sample import sample_boxes, sample_frames

CAPACITY = 2 * 1024**2
"""Small enough to fill, so that the cost of making room is counted."""


def recording_cost(name: str, frames: list[Frame], box: Box, folder: Path) -> float:
    """The share of its speed that a tracker loses. Two of them take turns, so that noise hits both alike."""
    cache = RecordingCache(folder / f"{name}.sqlite", CAPACITY)
    trackers = {recorded: create_tracker(name, diagnostics=recorded) for recorded in (False, True)}
    seconds = dict.fromkeys(trackers, 0.0)
    for tracker in trackers.values():
        tracker.start(frames[0], box)
    for index, frame in enumerate(frames[1:], 1):
        for recorded in (False, True) if index % 2 else (True, False):
            start = time.process_time()
            step = trackers[recorded].update(frame)
            if recorded:
                cache.record("run", index, step)
            seconds[recorded] += time.process_time() - start
    cache.close()
    return 1 - seconds[False] / seconds[True]


def main() -> None:
    quick = parser(__doc__).parse_args().quick
    frames = list(islice(sample_frames(), 70 if quick else 180))
    box = sample_boxes()[0]
    assert box is not None
    with tempfile.TemporaryDirectory() as folder:
        for name in ["parts"] if quick else tracker_names():
            try:
                cost = recording_cost(name, frames, box, Path(folder))
            except ModelUnavailableError as error:
                print(f"Skipped {name}: {error}")
            else:
                report(f"Speed lost to recording internals, {name}", 100 * cost, "%", target="10 or less")


if __name__ == "__main__":
    main()
