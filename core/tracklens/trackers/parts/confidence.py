"""The chance that a box is right."""

from typing import NamedTuple

from tracklens.trackers.calibration import logistic


class Cues(NamedTuple):
    peak: float
    """The logarithm of the correlation filter's peak."""
    doubt: float
    """How far the score has fallen short of its mean over the last few dozen frames."""
    contrast: float
    """How much more of the target's colours is in the box than around it."""
    mismatch: float
    """The parts' mean distance from their models."""
    missing: float
    """The logarithm of 1 + the frames since the target was last seen."""


WEIGHTS = Cues(peak=1.57, doubt=-2.15, contrast=3.78, mismatch=-7.8, missing=-0.12)
BIAS = 5.33


def chance(cues: Cues) -> float:
    return logistic(WEIGHTS, BIAS, cues)
