"""Where else to look for a target that is not where it was."""

import math

import cv2
import numpy as np

from tracklens.geometry import Box, Frame, frame_box
from tracklens.trackers.parts.colour import ColourModel
from tracklens.trackers.parts.exposure import Exposure

SIDE = 192
STRIDE = 1.5
"""The gap between the places of the sweep, in target sizes."""
GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


class Seeker:
    """Offers one place a frame: by turns a patch of the target's colours, and the next of a spiral sweep."""

    def __init__(self, colours: ColourModel, exposure: Exposure) -> None:
        self._colours, self._exposure = colours, exposure
        self._sweep = 0

    def next_place(self, frame: Frame, last: Box, missing_for: int) -> Box:
        # The target cannot have gone far at first, and a look-alike far away must not take its place.
        reach = _size(last) * (4 + missing_for / 4)
        area = Box.around(*last.center, 2 * reach, 2 * reach).intersection(frame_box(frame))
        if missing_for == 0:
            self._sweep = 0
        if missing_for % 2 == 0:
            return self._by_colour(frame, area, last, rank=missing_for // 2 % 3)
        return self._by_sweep(area, last)

    def _by_colour(self, frame: Frame, area: Box, last: Box, rank: int) -> Box:
        probability = self._colours.probability(self._exposure.crop(frame, area, SIDE, SIDE))
        w, h = (min(math.ceil(SIDE * share), SIDE) for share in (last.w / area.w, last.h / area.h))
        filled = cv2.blur(np.maximum(probability - 0.5, 0), (w, h), borderType=cv2.BORDER_CONSTANT)
        for _ in range(rank + 1):
            x, y = cv2.minMaxLoc(filled)[3]
            filled[max(y - h, 0) : y + h, max(x - w, 0) : x + w] = -1
        return Box.around(area.x + area.w * x / SIDE, area.y + area.h * y / SIDE, last.w, last.h)

    def _by_sweep(self, area: Box, last: Box) -> Box:
        """The next point of a sunflower spiral round `last` that lies in `area`; it restarts at the edge."""
        stride = STRIDE * _size(last)
        while True:
            self._sweep += 1
            radius, angle = stride * math.sqrt(self._sweep / math.pi + 1), self._sweep * GOLDEN_ANGLE
            place = last.moved(radius * math.cos(angle), radius * math.sin(angle))
            if place.intersection(area).area >= 0.5 * min(last.area, area.area):
                return place
            if radius > math.hypot(area.w, area.h):
                self._sweep = 0
                return last


def _size(box: Box) -> float:
    """The search window of a tiny target is that of an 18 pixel one."""
    return max(math.sqrt(box.area), 18)
