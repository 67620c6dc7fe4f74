"""How far a box from a Siamese tracker can be trusted."""

import math
from typing import NamedTuple

from tracklens.geometry import Box
from tracklens.trackers.calibration import logistic
from tracklens.trackers.protocol import State
from tracklens.trackers.siamese.model import Search
from tracklens.trackers.siamese.target import Target

SURE, HOPELESS = 0.7, 0.05


class Cues(NamedTuple):
    quality: float
    """The logarithm of the IoU that the box head expects of its own box there."""
    agreement: float
    """The IoU of the box head's box with the tracker's."""
    prominence: float


WEIGHTS = Cues(quality=0.34, agreement=3.59, prominence=4.13)
BIAS = 1.82


def chance(cues: Cues) -> float:
    return logistic(WEIGHTS, BIAS, cues)


def judge(target: Target, search: Search, box: Box) -> tuple[float, State]:
    headed, quality = target.box_at(search, *box.center)
    confidence = chance(Cues(math.log(quality + 0.01), headed.iou(box), search.prominence))
    if confidence < HOPELESS:
        return confidence, State.LOST
    return confidence, State.TRACKING if confidence >= SURE else State.UNCERTAIN
