"""Turns a tracker's cues into numbers from 0 to 1."""

import math
from collections.abc import Sequence


def logistic(weights: Sequence[float], bias: float, cues: Sequence[float]) -> float:
    """The chance that a box is right. benchmarks/calibrate.py fits the weights."""
    logit = bias + sum(weight * cue for weight, cue in zip(weights, cues, strict=True))
    return 0.5 + 0.5 * math.tanh(logit / 2)


def ramp(value: float, zero_at: float, one_at: float) -> float:
    return min(max((value - zero_at) / (one_at - zero_at), 0.0), 1.0)
