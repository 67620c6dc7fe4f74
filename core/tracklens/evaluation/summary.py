"""A tracker's results on a set of sequences, and the figures made of them."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from tracklens.evaluation.metrics import RIGHT_IOU, Errors, auroc
from tracklens.evaluation.results import as_saved
from tracklens.evaluation.tasks import Result
from tracklens.formats import Sequence

Figures: TypeAlias = dict[str, float | None]


@dataclass(frozen=True)
class Scored:
    sequence: Sequence
    result: Result

    @cached_property
    def errors(self) -> Errors:
        """Of the boxes as they are saved, so that any other scorer of the files finds the same."""
        origin = self.sequence.origin
        return Errors.between(as_saved(self.sequence.boxes, origin), as_saved(self.result.boxes, origin))


@dataclass(frozen=True)
class Entry:
    """One tracker, or one folder of saved results."""

    name: str
    settings: dict[str, object]
    scored: list[Scored]

    @cached_property
    def overall(self) -> Figures:
        return figures(self.scored)

    @cached_property
    def by_sequence(self) -> dict[str, Figures]:
        return {one.sequence.name: figures([one]) for one in self.scored}


def figures(scored: list[Scored]) -> Figures:
    """Scores are means over the sequences; the other figures count frames. None is unknown."""
    results = [one.result for one in scored]
    frames = sum(len(result.boxes) for result in results)
    drawn = sum(result.drawn or 0 for result in results) or None
    seconds = sum(result.seconds or 0 for result in results)
    scores = [one.errors.scores() for one in scored]
    confidence = np.concatenate([one.result.confidence[one.errors.frames] for one in scored])
    right = np.concatenate([one.errors.overlap for one in scored]) >= RIGHT_IOU
    stated = np.isfinite(confidence)
    absent = np.concatenate([np.delete(one.result.boxed, one.errors.frames) for one in scored])
    return {
        "frames": frames,
        "drawn": drawn,
        "drawn_per_1000": drawn and round(1000 * drawn / frames, 1),
        "fps": round(frames / seconds, 1) if seconds else None,
        **{name: float(np.mean([row[name] for row in scores])) for name in scores[0]},
        "confidence_auroc": auroc(confidence[stated], right[stated]),
        "absent_with_box": float(absent.mean()) if len(absent) else None,
    }
