"""Joins a forward and a backward pass between two key boxes. docs/fill-and-review.md explains the method."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tracklens.geometry import Box, iou
from tracklens.labelling.trust import Floats, Pass, boxes_of, logistic, trust
from tracklens.trackers.protocol import State, Step

DRIFT_SHARE = 0.5
"""How much of a pass's error on the far key frame is taken for drift; the rest is that frame's own noise."""
STIFFNESS = np.array([0.1, 0.1, 0.6, 0.6])
"""How strongly each frame is tied to its neighbours. Places change quickly, and sizes less so."""
CONFIDENCE_POWER = 2
CALIBRATION = np.array([-0.6, 0.63, 0.24, -1.31, 0.15, -0.05])
"""The weights of `Joined.signs`, as `benchmarks/fill.py --calibrate` fits them on the training sequences."""
MOST_SLACK = 50
"""That of the middle of 200 frames. The training sequences say little of longer spans."""
UNCERTAIN_BELOW = 0.5
MOST_WHEN_LOST = 0.2


@dataclass(frozen=True)
class Joined:
    """One row for each frame between the keys."""

    boxes: Floats
    signs: Floats
    """What is known of the box's being right. Confidence is the logistic function of a weighted sum."""
    lost: NDArray[np.bool_]
    occluded: NDArray[np.bool_]


def join_passes(first: Box, last: Box, forward: Sequence[Step], backward: Sequence[Step]) -> list[Step]:
    """The best steps for the n frames between two key boxes, in frame order.

    Each pass has n + 1 steps, revised and in the order in which they were made: it starts beside its own
    key frame and ends on the other one.
    """
    joined = join(first, last, forward, backward)
    # Two passes that both wait where they lost the target agree, but that is no evidence.
    confidence = np.minimum(logistic(joined.signs @ CALIBRATION), np.where(joined.lost, MOST_WHEN_LOST, 1))
    rows = zip(joined.boxes.tolist(), confidence.tolist(), joined.lost, joined.occluded, strict=True)
    return [Step(Box(*box), chance, _state(chance, lost, occluded)) for box, chance, lost, occluded in rows]


def join(first: Box, last: Box, forward: Sequence[Step], backward: Sequence[Step]) -> Joined:
    """`join_passes` before its confidence is calibrated."""
    ahead = Pass.of([Step(first, 1.0), *forward])
    behind = Pass.of([*reversed(backward), Step(last, 1.0)])
    chances = trust(ahead, behind)
    both, ahead_only, behind_only = chances[:, 1, 1], chances[:, 1, 0], chances[:, 0, 1]
    along = np.linspace(0, 1, len(chances))

    # A pass that arrived shows its drift on the far key frame, and that drift built up along the way.
    ahead_drift = both[-1] * DRIFT_SHARE * (ahead.shapes[-1] - behind.shapes[-1])
    behind_drift = both[0] * DRIFT_SHARE * (behind.shapes[0] - ahead.shapes[0])
    ahead_shapes = ahead.shapes - np.outer(along, ahead_drift)
    behind_shapes = behind.shapes - np.outer(1 - along, behind_drift)

    # Halfway between two different things is neither, so only passes on the same thing are blended.
    a, b = (1 - along) * ahead.confidence**CONFIDENCE_POWER, along * behind.confidence**CONFIDENCE_POWER
    share = both * b / (a + b) + (1 - both) * (behind_only > ahead_only)
    found = both + np.maximum(ahead_only, behind_only)
    shapes = ahead_shapes + share[:, None] * (behind_shapes - ahead_shapes)
    line = ahead.shapes[0] + np.outer(along, behind.shapes[-1] - ahead.shapes[0])
    boxes = boxes_of(_smoothed(shapes, np.where(found > 0.4, found, 1e-6)))

    # A hard frame lowers the confidence of both passes, and of its neighbours.
    own = (_log_odds(ahead.confidence) + _log_odds(behind.confidence)) / 2
    # A walk that is tied down at both ends strays in step with this.
    slack = len(along) * along * (1 - along)
    signs = [
        np.ones_like(along),
        np.convolve(np.pad(own, 2, "edge"), np.array([1, 2, 3, 2, 1]) / 9, "valid"),
        _log_odds(found),
        np.log(1.02 - iou(boxes_of(ahead.shapes), boxes_of(behind.shapes))),
        iou(boxes, boxes_of(line)),
        np.log(np.clip(slack, 0.5, MOST_SLACK)),
    ]
    # Where one pass has lost the target, the other must be believed to overrule it.
    lost = (ahead.lost & behind.lost) | ((ahead.lost | behind.lost) & (found < 0.5))
    occluded = np.where(share < 0.5, ahead.occluded, behind.occluded)
    return Joined(boxes[1:-1], np.stack(signs, 1)[1:-1], lost[1:-1], occluded[1:-1])


def _smoothed(shapes: Floats, weights: Floats) -> Floats:
    """The least-squares path through weighted shapes. It is a straight line where they have no weight."""
    from scipy.linalg import solve_banded  # Slow to import, and the window imports this module at start.

    weights = np.r_[1e9, weights[1:-1], 1e9]
    neighbours = np.r_[1, np.full(len(shapes) - 2, 2), 1]
    columns = []
    for column, stiffness in zip(shapes.T, STIFFNESS, strict=True):
        beside = np.full(len(shapes), -stiffness)
        columns.append(
            solve_banded((1, 1), [beside, weights + stiffness * neighbours, beside], weights * column)
        )
    return np.stack(columns, 1)


def _log_odds(chance: Floats) -> Floats:
    chance = np.clip(chance, 0.01, 0.99)
    return np.log(chance / (1 - chance))


def _state(confidence: float, lost: bool, occluded: bool) -> State:
    if lost:
        return State.LOST
    if occluded:
        return State.OCCLUDED
    return State.UNCERTAIN if confidence < UNCERTAIN_BELOW else State.TRACKING
