"""What each departure of the `parts` tracker from its paper gains: the table in docs/parts.md."""

from collections.abc import Mapping
from itertools import islice

import numpy as np
from timing import parser, report

from tracklens import open_video
from tracklens.evaluation.metrics import Errors, labelled_frames
from tracklens.formats import find_sequences
from tracklens.formats.discovery import Sequence
from tracklens.trackers.parts.spec import PARTS
from tracklens.video.sample import sample_boxes, sample_frames

VARIANTS: dict[str, Mapping[str, object]] = {
    "default": {},
    "paper preset": PARTS.presets["paper"],
    "whole_target=false": {"whole_target": False, "motion": 0.08},
    "colour=false": {"colour": False},
    "size_filter=false": {"size_filter": False},
    "outline=false": {"outline": False},
    "recovery=false": {"recovery": False},
    "exposure=false": {"exposure": False},
    "parts_share=0": {"parts_share": 0},
    "distance_rise=0.3 update_rate=0.01": {"distance_rise": 0.3, "update_rate": 0.01},
}


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--frames", type=int, default=100, help="how much of each sequence to use")
    options = arguments.parse_args()
    table: dict[str, list[str]] = {name: [] for name in VARIANTS}
    for folder in ("otb", "wild"):
        results = [
            scores(sequence, options.frames)
            for sequence in find_sequences(options.data / folder)[: 1 if options.quick else None]
        ]
        for cells, means in zip(table.values(), np.mean(results, 0), strict=True):
            cells += [f"{mean:.3f}" for mean in means]
    print("| Variant | `otb` AUC | Flagged | `wild` AUC | Flagged |")
    for name, cells in table.items():
        print(f"| {name} | {' | '.join(cells)} |")
    on_the_sample()


def on_the_sample() -> None:
    """Recovery and exposure need a target that leaves and a light that jumps, which short clips lack."""
    truth = np.array([box or (np.nan,) * 4 for box in sample_boxes()])
    frames, labelled = list(sample_frames()), labelled_frames(truth)
    darkened = frames[:30] + [frame // 3 for frame in frames[30:]]
    for name, (first, *rest) in (("recovery", frames), ("exposure", darkened)):
        for on in (True, False):
            tracker = PARTS.create(PARTS.parameters.parse({name: on}))
            tracker.start(first, truth[0])
            boxes = np.array([truth[0], *(tracker.update(frame).box for frame in rest)])
            errors = Errors.between(truth[labelled], boxes[labelled])
            report(f"parts on the sample: AUC with {name}={on}", errors.scores()["auc"])


def scores(sequence: Sequence, frames: int) -> list[tuple[float, float]]:
    """For each variant, its AUC and the mean share of its parts that are flagged."""
    with open_video(sequence.source) as video:
        first, *rest = islice(video, min(frames, len(sequence.boxes)))
    truth = sequence.boxes[: len(rest) + 1]
    labelled, found = labelled_frames(truth), []
    for changes in VARIANTS.values():
        tracker = PARTS.create(PARTS.parameters.parse(changes), diagnostics=True)
        tracker.start(first, truth[0])
        steps = [tracker.update(frame) for frame in rest]
        boxes = np.array([truth[0], *(step.box for step in steps)])
        records = [step.diagnostics.parts for step in steps if step.diagnostics and step.diagnostics.parts]
        flagged = np.mean([part.occluded for record in records for part in record.parts])
        found.append((Errors.between(truth[labelled], boxes[labelled]).scores()["auc"], float(flagged)))
    return found


if __name__ == "__main__":
    main()
