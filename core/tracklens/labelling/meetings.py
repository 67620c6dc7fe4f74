"""Finds the boxes that overlap another track's on the same frame."""

import numpy as np
from numpy.typing import NDArray

from tracklens.geometry import iou

MEETING_IOU = 0.2
"""Two objects of a size overlap this much well before one hides the other; a head and its body never do."""
MOST_NEIGHBOURS = 64
"""How many boxes to its right a box is compared with. It keeps the work linear in a pile of boxes."""


def meetings(
    frames: NDArray[np.int64], boxes: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """For each row, its largest IoU with another row of its frame, and that row; 0 and -1 for none."""
    overlap, partner = np.zeros(len(frames)), np.full(len(frames), -1)
    order = np.flatnonzero(np.isfinite(boxes[:, 0]))
    if len(order) < 2:
        return overlap, partner
    # With the frames laid side by side, the boxes that a box can touch come right after it.
    left, width = boxes[order, 0], boxes[order, 2]
    left = left + frames[order] * ((left + width).max() - left.min() + 1)
    by_left = np.argsort(left, kind="stable")
    order, left = order[by_left], left[by_left]
    top, width, height = np.ascontiguousarray(boxes[order, 1:].T)
    reach = np.searchsorted(left, left + width * (1 - MEETING_IOU), "right") - np.arange(len(left))
    bottom, near = top + height, np.arange(len(left))
    for gap in range(1, min(reach.max(), MOST_NEIGHBOURS + 1)):
        near = near[reach[near] > gap]
        shared = np.minimum(bottom[near], bottom[near + gap]) - np.maximum(top[near], top[near + gap])
        level = near[shared >= MEETING_IOU * height[near]]
        one, other = order[level], order[level + gap]
        value = iou(boxes[one], boxes[other])
        for row, with_row in ((one, other), (other, one)):
            larger = (value >= MEETING_IOU) & (value > overlap[row])
            overlap[row[larger]], partner[row[larger]] = value[larger], with_row[larger]
    return overlap, partner
