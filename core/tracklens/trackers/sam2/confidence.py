"""The chance that a box from a mask is right, by logistic regression."""

import math
from typing import NamedTuple

from tracklens.trackers.calibration import logistic
from tracklens.trackers.sam2.sighting import Candidate, Sighting


class Cues(NamedTuple):
    object_score: float
    quality: float
    agreement: float
    """The least IoU between the chosen mask's bounds and another candidate's."""
    area_change: float
    """The size of the logarithm of the mask's area over its usual area."""

    @classmethod
    def of(cls, sighting: Sighting, chosen: Candidate, usual_area: float) -> "Cues":
        agreement = min(
            chosen.bounds.iou(other.bounds) if chosen.bounds and other.bounds else 0.0
            for other in sighting.candidates
        )
        change = abs(math.log(max(chosen.area / usual_area, 0.01)))
        return cls(min(sighting.object_score, 8.0), chosen.quality, agreement, change)


# Fitted on the training sequences; see `benchmarks/calibrate.py`.
WEIGHTS = Cues(object_score=0.24, quality=3.63, agreement=1.35, area_change=-0.28)
BIAS = -2.16


def chance(cues: Cues) -> float:
    return logistic(WEIGHTS, BIAS, cues)
