"""Decides, frame by frame, which of a forward and a backward pass is on the target.

A hidden Markov model with four states: each pass is on the target or off it. The evidence is how far the
passes are apart, and each tracker's own confidence. On a key frame one pass is right by definition, so
the distance there tells whether the other one arrived.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tracklens.geometry import Box
from tracklens.trackers.protocol import State, Step

Floats: TypeAlias = NDArray[np.float64]

SAME_TARGET = 0.45
"""The distance at which two boxes are as likely as not to be on the same thing."""
SAME_TARGET_SOFTNESS = 0.1
SHAPE_WEIGHT = 0.5
"""A wrong size says less than a wrong place does about being on the wrong thing."""
AGREEMENT_WEIGHT = 0.5
CONFIDENCE_WEIGHT = 0.05
"""Neighbouring frames repeat each other's evidence, so each counts for less than one observation."""
SHARED_MISTAKE = 0.3
"""How well two passes that are both off the target explain their agreeing."""
LEAST_RISK = 0.002
DOUBT_RISK = 0.25
"""The chance of losing the target on one frame: the least, and what no confidence at all adds."""


@dataclass(frozen=True)
class Pass:
    """One direction's answers in frame order, from one key frame to the other, both included."""

    shapes: Floats
    """Centre x, centre y, log width, log height."""
    confidence: Floats
    lost: NDArray[np.bool_]
    occluded: NDArray[np.bool_]

    @classmethod
    def of(cls, steps: Sequence[Step]) -> Self:
        return cls(
            shapes_of([step.box for step in steps]),
            np.clip([step.confidence for step in steps], 0.01, 0.99),
            np.array([step.state is State.LOST for step in steps]),
            np.array([step.state is State.OCCLUDED for step in steps]),
        )


def shapes_of(boxes: Sequence[Box] | Floats) -> Floats:
    corners, sizes = np.hsplit(np.array(boxes, np.float64), 2)
    return np.hstack([corners + sizes / 2, np.log(np.maximum(sizes, 1e-3))])


def boxes_of(shapes: Floats) -> Floats:
    sizes = np.exp(shapes[:, 2:])
    return np.hstack([shapes[:, :2] - sizes / 2, sizes])


def distance(a: Floats, b: Floats) -> Floats:
    """How far apart shapes are, in box sizes."""
    apart = (a[:, :2] - b[:, :2]) / np.exp(np.maximum(a[:, 2:], b[:, 2:]))
    return np.asarray(np.sqrt((apart**2).sum(1) + SHAPE_WEIGHT**2 * ((a[:, 2:] - b[:, 2:]) ** 2).sum(1)))


def logistic(x: Floats) -> Floats:
    return np.asarray((1 + np.tanh(x / 2)) / 2)


def trust(forward: Pass, backward: Pass) -> Floats:
    """For each frame, a 2 x 2 table of chances: forward off or on by row, backward off or on by column."""
    evidence = _evidence(forward, backward).reshape(-1, 4)
    # The backward pass changes state against the order of the frames.
    changes = np.einsum(
        "tac,tdb->tabcd",
        _changes(forward.shapes, forward.confidence),
        _changes(backward.shapes[::-1], backward.confidence[::-1])[::-1],
    ).reshape(-1, 4, 4)
    past, future = evidence.copy(), np.ones_like(evidence)
    for t, change in enumerate(changes):
        past[t + 1] *= past[t] @ change
        past[t + 1] /= past[t + 1].sum()
    for t in reversed(range(len(changes))):
        future[t] = changes[t] @ (evidence[t + 1] * future[t + 1])
        future[t] /= future[t].sum()
    chances = past * future
    return np.reshape(chances / chances.sum(1, keepdims=True), (-1, 2, 2))


def _evidence(forward: Pass, backward: Pass) -> Floats:
    same = logistic((SAME_TARGET - distance(forward.shapes, backward.shapes)) / SAME_TARGET_SOFTNESS)
    same = np.clip(same, 1e-3, 1 - 1e-3)
    table = np.stack([1 - same + SHARED_MISTAKE * same, 1 - same, 1 - same, same], 1).reshape(-1, 2, 2)
    table[1:-1] **= AGREEMENT_WEIGHT
    table *= _own_word(forward)[:, :, None] * _own_word(backward)[:, None, :]
    table[0, 0, :] = table[-1, :, 0] = 0
    return table


def _own_word(run: Pass) -> Floats:
    on = np.where(run.lost, 1e-6, run.confidence)
    return np.asarray(np.stack([1 - on, on], 1) ** CONFIDENCE_WEIGHT)


def _changes(shapes: Floats, confidence: Floats) -> Floats:
    """For each step of a pass, the chances of going from off or on (row) to off or on (column).

    A tracker loses its target where it is unsure, and both loses and finds it where its box leaps.
    """
    leap = 0.3 * np.minimum(distance(shapes[1:], shapes[:-1]), 1) ** 2
    fail = LEAST_RISK + leap + DOUBT_RISK * (1 - confidence[1:]) ** 2
    find = LEAST_RISK / 2 + leap + DOUBT_RISK * np.maximum(np.diff(confidence), 0)
    return np.stack([1 - find, find, fail, 1 - fail], 1).reshape(-1, 2, 2)
