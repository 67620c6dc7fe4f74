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
    quality=0.83,
    prominence=1.94,
    rival=-0.37,
    agreement=1.89,
    mask=1.15,
    witness=1.0,
    occluded=-2.02,
    lost=-0.1,
)
BIAS = 1.0


def chance(cues: Cues) -> float:
    return logistic(WEIGHTS, BIAS, cues)
