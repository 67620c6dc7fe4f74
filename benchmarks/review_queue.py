"""How long the review queue takes to rank a million boxes."""

from functools import partial

import numpy as np
from timing import parser, report, seconds

from tracklens.labelling.review import review_queue
from tracklens.project import Annotations, Source, make_rows


def wanderers(objects: int, frames: int) -> Annotations:
    """People who cross a 1080p picture, each doubtful about a tenth of the time."""
    random, time = np.random.default_rng(0), np.arange(frames)
    x, y, mood = np.sin(
        time / random.uniform(20, 200, (3, objects, 1)) + random.uniform(0, 7, (3, objects, 1))
    )
    boxes = np.stack(np.broadcast_arrays(900 + 900 * x, 440 + 440 * y, 80, 200), -1).reshape(-1, 4)
    confidence = np.where(mood > 0.95, 0.4, 0.97).ravel()
    rows = make_rows(np.tile(time, objects), boxes, Source.TRACKED, confidence=confidence)
    return Annotations.build(np.repeat(np.arange(objects), frames), rows)


def main() -> None:
    parser(__doc__).parse_args()
    for objects, frames in ((10, 10_000), (10, 100_000), (50, 20_000)):
        ranking = partial(review_queue, wanderers(objects, frames))
        report(f"ranking {objects} objects x {frames:,} frames", 1000 * seconds(ranking, 2), "ms")


if __name__ == "__main__":
    main()
