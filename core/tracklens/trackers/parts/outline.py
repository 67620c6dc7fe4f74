"""Fits the box to the target's colours, which follows shapes that change too fast for a filter.

The colour model learns from the box, so a box that followed the outline closely would shrink onto the most
distinct patch. The tracker's own box therefore follows weakly, and the rest is added only to the box shown.
"""

import cv2
import numpy as np

from tracklens.geometry import Box
from tracklens.trackers.calibration import ramp
from tracklens.trackers.kernel import Floats
from tracklens.trackers.parts.grid import mapped, pixel_edges
from tracklens.trackers.parts.whole import CROP, Sighting

LEVEL = 0.65
"""A pixel above this probability is the target's."""
PULL, SPRING, SHOWN = 0.25, 0.02, 0.8


class Outline:
    def __init__(self, first: Sighting, box: Box) -> None:
        blob, _ = _blob_near(first, box)
        # People draw loosely or tightly, or round more than has one colour; later boxes keep that style.
        self._style = (box.w / blob.w) ** 0.7, (box.h / blob.h) ** 0.7
        self._fitness = ramp(blob.iou(box), 0.5, 0.8)
        self._stretch = np.zeros(2)
        self._nudge = np.zeros(4)

    def reshape(self, sighting: Sighting, box: Box) -> Box:
        """The box to go on tracking with."""
        if not self._fitness:
            return box
        blob, purity = _blob_near(sighting, box)
        outline = Box.around(*blob.center, blob.w * self._style[0], blob.h * self._style[1])
        # A strong correlation peak means a rigid target, whose box is right already.
        trust = self._fitness * ramp(purity, 0.6, 1) * ramp(sighting.peak, 0.5, 0.1)
        wanted = np.log([outline.w / box.w, outline.h / box.h]).clip(-0.15, 0.4)
        change = PULL * trust**2 * wanted - SPRING * self._stretch
        self._stretch += change
        box = Box.around(*box.center, *(np.exp(change) * box[2:]))
        gap = (np.subtract(outline, box) / (box[2:] * 2)).clip(-0.5, 0.7)
        self._nudge += 0.5 * (SHOWN * trust * gap - self._nudge)
        return box

    def shown(self, box: Box) -> Box:
        """The box to answer with."""
        return Box(*(box + self._nudge * (box[2:] * 2)).tolist())


def _blob_near(sighting: Sighting, box: Box) -> tuple[Box, float]:
    blob, purity = _blob(sighting.probability, mapped(box, sighting.region, CROP))
    return mapped(blob, CROP, sighting.region), purity


def _blob(probability: Floats, box: Box) -> tuple[Box, float]:
    """The bounds of the target-coloured patches that reach well into `box`, and their share of all near."""
    margin = 1.2 * box.area**0.5
    left, top, right, bottom = pixel_edges(Box.around(*box.center, box.w + margin, box.h + margin))
    near = probability[top:bottom, left:right]
    if not near.size:
        return box, 0.0
    mask = (cv2.blur(near, (3, 3)) > LEVEL).astype(np.uint8)
    count, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
    x0, y0, x1, y1 = pixel_edges(box.moved(-left, -top))
    inside, areas = np.bincount(labels[y0:y1, x0:x1].ravel(), minlength=count)[1:], stats[1:, 4]
    own = (inside >= 0.35 * areas) & (areas >= 0.03 * box.area)
    if not own.any():
        return box, 0.0
    bounds = stats[1:][own]
    blob = Box.from_corners(*bounds[:, :2].min(0), *(bounds[:, :2] + bounds[:, 2:4]).max(0))
    return blob.moved(left, top), float(areas[own].sum() / areas.sum())
