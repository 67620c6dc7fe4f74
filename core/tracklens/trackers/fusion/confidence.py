"""The chance that `fusion`'s box is right."""

from typing import NamedTuple

from tracklens.trackers.calibration import logistic


class Cues(NamedTuple):
    quality: float
    """The IoU that the box head expects."""
    prominence: float
    rival: float
    """The second peak's ratio to the first."""
    agreement: float
    """The running IoU between the Siamese box and SAM 2's."""
    mask: float
    """SAM 2's own chance at its last call, or 0 if it was not believed."""
    witness: float
    """The IoU with the box of the parts."""
    occluded: float
    """The share of the parts that are flagged."""
    lost: float


WEIGHTS = Cues(
    quality=2.81,
    prominence=2.03,
    rival=-0.1,
    agreement=4.02,
    mask=2.03,
    witness=0.34,
    occluded=-0.24,
    lost=-0.58,
)
BIAS = -2.53


def chance(cues: Cues) -> float:
    return logistic(WEIGHTS, BIAS, cues)
