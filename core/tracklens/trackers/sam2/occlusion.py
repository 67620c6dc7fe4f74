"""Keeps the whole box of a partly hidden object, whose mask shows only the visible part."""

import cv2
import numpy as np
from numpy.typing import NDArray

from tracklens.geometry import Box, Frame, crop

SIDE, MARGIN = 40, 6
"""The object's side in its remembered picture, and the border round it, in pixels."""
SHRUNK = 0.85
"""Below this share of its size, a side or an area has shrunk."""
FIRST_MATCH, LATER_MATCH = 0.8, 0.5
"""The correlation that it takes to call an object hidden, and to go on doing so."""
CLEAR_LEAD = 0.15
PATIENCE = 8
"""After this many calls, smaller bounds that are not a part are taken as the whole."""
USUAL_AREA_RATE = 0.05


class WholeObject:
    """Tells a mask that was cut off from one that got smaller, by a picture of the object when last whole.

    What is left of a hidden object matches a part of that picture at the old scale. An object that recedes
    or turns matches all of it, squeezed.
    """

    def __init__(self, frame: Frame, bounds: Box) -> None:
        self._usual_area = bounds.area
        self._hidden = False
        self._learn(frame, bounds)

    def complete(self, frame: Frame, visible: Box) -> Box | None:
        """The whole object's bounds if `visible` is only a part of it, else None. It learns as it goes."""
        lead, whole = self._as_part(frame, visible)
        # A mask that swelled for a moment, as with motion blur, is not hidden when it shrinks back.
        shrunk = visible.area < SHRUNK * min(self._whole.area, self._usual_area)
        self._hidden &= shrunk
        if shrunk and lead > CLEAR_LEAD:
            self._hidden, self._waited = True, 0
            return whole
        # While it looks cut off nothing is learnt, or an occluder that comes slowly would never be noticed.
        if lead <= 0:
            self._usual_area += USUAL_AREA_RATE * (visible.area - self._usual_area)
            self._waited += 1
            if visible.area > self._whole.area or self._waited > PATIENCE:
                self._learn(frame, visible)
        return None

    def _learn(self, frame: Frame, bounds: Box) -> None:
        self._whole, self._hidden, self._waited = bounds, False, 0
        side = SIDE + 2 * MARGIN
        self._picture = crop(frame, bounds.scaled(side / SIDE), side, side)

    def _as_part(self, frame: Frame, visible: Box) -> tuple[float, Box]:
        """How much better `visible` matches a part of the picture than all of it, and the whole if so."""
        step_x, step_y = self._whole.w / SIDE, self._whole.h / SIDE
        width, height = round(visible.w / step_x), round(visible.h / step_y)
        if min(width, height) < SIDE / 5 or not SHRUNK * SIDE <= max(width, height) <= SIDE + 2 * MARGIN:
            return 0.0, visible
        _, match, _, (x, y) = cv2.minMaxLoc(self._matches(frame, visible, width, height))
        if visible.area >= self._whole.area or match < (LATER_MATCH if self._hidden else FIRST_MATCH):
            return 0.0, visible
        lead = match - float(self._matches(frame, visible, SIDE, SIDE).max())
        left, top = visible.x - (x - MARGIN) * step_x, visible.y - (y - MARGIN) * step_y
        return lead, whole_box(visible, self._whole._replace(x=left, y=top))

    def _matches(self, frame: Frame, visible: Box, width: int, height: int) -> NDArray[np.float32]:
        patch = crop(frame, visible, width, height)
        return np.asarray(cv2.matchTemplate(self._picture, patch, cv2.TM_CCOEFF_NORMED))


def whole_box(visible: Box, expected: Box) -> Box:
    """The box of a partly hidden object: `visible`, grown to the size of `expected` on its side."""
    w, h = max(visible.w, expected.w), max(visible.h, expected.h)
    x = min(max(expected.x, visible.x + visible.w - w), visible.x)
    y = min(max(expected.y, visible.y + visible.h - h), visible.y)
    return Box(x, y, w, h)
