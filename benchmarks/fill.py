"""What joining two passes gains over simpler fills, and how well its confidence is calibrated.

Runs both passes between true boxes 30 frames apart. `--calibrate` fits the weights of the confidence on the
training sequences and prints them, for `CALIBRATION` in labelling/joining.py.
"""

from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from scipy.optimize import minimize
from timing import parser, report

from tracklens import Box, Step, create_tracker
from tracklens.evaluation.metrics import RIGHT_IOU, Floats, auroc
from tracklens.evaluation.tasks import key_frames
from tracklens.formats import find_sequences
from tracklens.geometry import Frame, iou
from tracklens.labelling.joining import CALIBRATION, join, join_passes
from tracklens.video import open_video

TRAINING = "train/video"


class Span(NamedTuple):
    sequence: str
    truth: list[Box]
    """From key to key, with zeros where the object is absent."""
    forward: list[Step]
    backward: list[Step]

    @property
    def passes(self) -> tuple[Box, Box, list[Step], list[Step]]:
        return self.truth[0], self.truth[-1], self.forward, self.backward


def run_pass(tracker_name: str | None, frames: list[Frame], box: Box) -> list[Step]:
    tracker = create_tracker(tracker_name)
    tracker.start(frames[0], box)
    steps: list[Step] = []
    for frame in frames[1:]:
        step = tracker.update(frame)
        steps[len(steps) - len(step.revised) :] = [*step.revised, Step(step.box, step.confidence, step.state)]
    return steps


def run_spans(folder: Path, tracker: str | None, every: int, *, whole_too: bool) -> list[Span]:
    """With `whole_too`, each sequence is also one long span, as it is before a review."""
    spans, count = [], 0
    for sequence in find_sequences(folder):
        with open_video(sequence.source) as video:
            keys = key_frames(sequence.boxes)
            for first, last in [*pairwise(keys), *[(keys[0], keys[-1])] * whole_too]:
                if last - first > 1 and (count := count + 1) % every == 0:
                    frames = [frame for _, frame in video.frames(range(first, last + 1))]
                    truth = [Box(*box) for box in np.nan_to_num(sequence.boxes[first : last + 1]).tolist()]
                    passes = run_pass(tracker, frames, truth[0]), run_pass(tracker, frames[::-1], truth[-1])
                    spans.append(Span(sequence.name, truth, *passes))
    return spans


def nearer_key(span: Span) -> list[Step]:
    half = len(span.forward) // 2
    return span.forward[:half] + span.backward[-2::-1][half:]


FILLS: dict[str, Callable[[Span], list[Step]]] = {
    "forward only": lambda span: span.forward[:-1],
    "from the nearer key": nearer_key,
    "joined": lambda span: join_passes(*span.passes),
}


def overlaps(span: Span, steps: list[Step]) -> Floats:
    """NaN where the object is absent."""
    truth = np.array(span.truth[1:-1])
    return np.where(truth[:, 2] > 0, iou(truth, [step.box for step in steps]), np.nan)


def show(name: str, spans: list[Span]) -> None:
    sequences = np.concatenate([[span.sequence] * (len(span.truth) - 2) for span in spans])
    for title, fill in FILLS.items():
        filled = [fill(span) for span in spans]
        overlap = np.concatenate([overlaps(*pair) for pair in zip(spans, filled, strict=True)])
        confidence = np.array([step.confidence for steps in filled for step in steps])
        present = np.isfinite(overlap)
        for least in (0.7, RIGHT_IOU):
            shares = [
                np.mean(overlap[present & (sequences == one)] < least) for one in set(sequences[present])
            ]
            report(f"{name}, {title}: filled frames below IoU {least}", float(np.mean(shares)))
        right = overlap[present] >= RIGHT_IOU
        report(f"{name}, {title}: AUROC of confidence", auroc(confidence[present], right) or np.nan)
        report(
            f"{name}, {title}: mean confidence less share right", confidence[present].mean() - right.mean()
        )


def calibrate(spans: list[Span]) -> Floats:
    """Logistic regression with a slight ridge. A box where the object is absent is wrong."""
    joined = [join(*span.passes) for span in spans]
    signs = np.concatenate([one.signs for one in joined])
    right = np.concatenate(
        [iou(one.boxes, span.truth[1:-1]) for one, span in zip(joined, spans, strict=True)]
    )
    side = np.where(right >= RIGHT_IOU, 1, -1)

    def loss(weights: Floats) -> float:
        return float(np.logaddexp(0, -side * (signs @ weights)).sum() + 3 * weights[1:] @ weights[1:])

    return np.asarray(minimize(loss, CALIBRATION).x.round(2))


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--tracker", help="the default tracker if left out")
    options.add_argument("--every", type=int, default=1, help="run only every n-th span")
    options.add_argument(
        "--passes", type=Path, help="a folder that keeps the passes, to try another join on them"
    )
    options.add_argument("--calibrate", action="store_true")
    args = options.parse_args()
    for name in [TRAINING] if args.calibrate else ["wild"] if args.quick else ["otb", "wild"]:
        saved = args.passes and args.passes / f"{Path(name).name}.json"
        if saved and saved.exists():
            spans = msgspec.json.decode(saved.read_bytes(), type=list[Span])
        else:
            spans = run_spans(
                args.data / name, args.tracker, 40 if args.quick else args.every, whole_too=args.calibrate
            )
            if saved:
                saved.parent.mkdir(parents=True, exist_ok=True)
                saved.write_bytes(msgspec.json.encode(spans, enc_hook=float))
        show(name, spans)
        if args.calibrate:
            print("CALIBRATION =", calibrate(spans).tolist())


if __name__ == "__main__":
    main()
