"""Turns a tracker's cues into the chance that its box is right. benchmarks/calibrate.py fits the weights."""

import math
from collections.abc import Sequence


def logistic(weights: Sequence[float], bias: float, cues: Sequence[float]) -> float:
    logit = bias + sum(weight * cue for weight, cue in zip(weights, cues, strict=True))
    return 0.5 + 0.5 * math.tanh(logit / 2)
