"""What each piece of a tracker gains: the tables in docs/parts.md, docs/siamese.md and docs/fusion.md."""

import time
from collections.abc import Mapping
from itertools import islice

import numpy as np
from timing import parser

from tracklens import Step, create_tracker, open_video
from tracklens.evaluation.metrics import Errors, labelled_frames
from tracklens.formats import Sequence, find_sequences
from tracklens.geometry import Frame
from tracklens.trackers.registry import tracker_spec

Changes = Mapping[str, object]


def off(*names: str) -> list[Changes]:
    return [{name: False} for name in names]


VARIANTS: dict[str, list[Changes]] = {
    "parts": [
        tracker_spec("parts").presets["paper"],
        {"whole_target": False, "motion": 0.08},
        *off("colour", "size_filter", "outline", "recovery", "exposure"),
        {"parts_share": 0},
        {"distance_rise": 0.3, "update_rate": 0.01},
    ],
    "siamfc-redetect": [
        tracker_spec("siamfc-redetect").presets["paper"],
        *off("redetection", "mixture"),
        {"apce_share": 0},
        {"window": 0.176},
        *off("box_head", "online_filter", "defend"),
        {"distance_cost": 0},
    ],
    "fusion": [
        *off("on_evidence", "parts", "online_filter", "motion", "revise"),
        {"lookalikes": False, "frame_search": False},
        {"effort": 0.3},
        {"effort": 3},
    ],
}


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--tracker", choices=VARIANTS, default="parts")
    arguments.add_argument("--frames", type=int, default=100, help="how many frames of each sequence to use")
    arguments.add_argument("--every", type=int, default=1, help="the step between them")
    options = arguments.parse_args()
    variants, columns = [{}, *VARIANTS[options.tracker]], []
    for folder in ("otb", "wild"):
        results = []
        for sequence in find_sequences(options.data / folder)[: 1 if options.quick else None]:
            stop = min(options.frames * options.every, len(sequence.boxes))
            with open_video(sequence.source) as video:
                frames = list(islice(video, 0, stop, options.every))
            results.append(
                [scores(options.tracker, one, frames, sequence, options.every) for one in variants]
            )
        columns.append(np.mean(results, 0))
    print("| Change | `otb` AUC | precision | `wild` AUC | precision | CPU time | Parts flagged |")
    for changes, otb, wild in zip(variants, *columns, strict=True):
        name = " ".join(f"{key}={value}".lower() for key, value in changes.items()) or "none"
        cost = (otb[2] + wild[2]) / sum(column[0, 2] for column in columns)
        figures = [f"{figure:.3f}" for figure in (*otb[:2], *wild[:2])]
        print(f"| {name} | {' | '.join(figures)} | {cost:.2f} | {otb[3]:.3f}, {wild[3]:.3f} |")


def scores(name: str, changes: Changes, frames: list[Frame], sequence: Sequence, every: int) -> list[float]:
    """AUC, precision, seconds a frame, and the mean share of the parts that are flagged."""
    truth = sequence.boxes[::every][: len(frames)]
    tracker = create_tracker(name, diagnostics=True, **changes)
    tracker.start(frames[0], truth[0])
    steps: list[Step] = []
    flags, started = [], time.process_time()
    for frame in frames[1:]:
        step = tracker.update(frame)
        steps[len(steps) - len(step.revised) :] = [*step.revised, step]
        if step.diagnostics and step.diagnostics.parts:
            flags += [part.occluded for part in step.diagnostics.parts.parts]
    seconds = (time.process_time() - started) / len(steps)
    boxes, labelled = np.array([truth[0], *(step.box for step in steps)]), labelled_frames(truth)
    scored = Errors.between(truth[labelled], boxes[labelled]).scores()
    return [scored["auc"], scored["precision"], seconds, float(np.mean(flags or [0]))]


if __name__ == "__main__":
    main()
