"""Finds a missing target elsewhere in the frame, and keeps track of the look-alikes that are not it."""

import math
from collections import deque

import cv2
import numpy as np

from tracklens.geometry import Box, Frame, frame_box
from tracklens.trackers.parts.exposure import Exposure
from tracklens.trackers.parts.grid import mapped, pixel_edges
from tracklens.trackers.parts.whole import Sighting, WholeTarget

SIDE = 128
MAP = Box(0, 0, SIDE, SIDE)
STRIDE = 1.5
"""The gap between the places of the sweep, in target sizes."""
GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
WATCH_EVERY = 5


class Seeker:
    """Its cost is bounded: one more search window a frame, and another to confirm a find."""

    def __init__(self, whole: WholeTarget, exposure: Exposure) -> None:
        self._whole, self._exposure = whole, exposure
        self._look_alikes: deque[Box] = deque(maxlen=2)
        self._sweep = self._frames = 0

    def seek(self, frame: Frame, last: Box, missing_for: int, least_score: float) -> Sighting | None:
        """Try one place: by turns a patch of the target's colours, and the next of a spiral sweep."""
        # The target cannot have gone far at first.
        reach = _size(last) * (4 + missing_for / 4)
        area = Box.around(*last.center, 2 * reach, 2 * reach).intersection(frame_box(frame))
        if missing_for == 0:
            self._sweep = 0
        if missing_for % 2:
            place = self._by_sweep(area, last)
        else:
            place = self._by_colour(frame, area, last, [*self._look_alikes], rank=missing_for // 2 % 3)
        glimpse = self._whole.search(frame, place)
        if glimpse.score < 0.8 * least_score or self._is_look_alike(glimpse.box):
            return None
        # A window scores its centre fairly, and the rest too low.
        centred = self._whole.search(frame, glimpse.box)
        return centred if centred.score > least_score and not self._is_look_alike(centred.box) else None

    def watch(self, frame: Frame, target: Box, seen: bool, least_score: float) -> None:
        """Now and then follow a look-alike, or look for a new one while the target is `seen`."""
        self._frames += 1
        turn, waiting = divmod(self._frames, WATCH_EVERY)
        if waiting:
            return
        if self._look_alikes and (turn % 3 or not seen):
            known = self._look_alikes.popleft()
            found = self._whole.search(frame, target.centred_on(*known.center))
            if not found.box.iou(known):
                return
        elif seen:
            place = self._by_colour(frame, frame_box(frame), target, [target, *self._look_alikes], turn % 2)
            found = self._whole.search(frame, place)
        else:
            return
        if found.score > least_score and found.box.iou(target) < 0.1 and not self._is_look_alike(found.box):
            self._look_alikes.append(found.box)

    def _is_look_alike(self, box: Box) -> bool:
        return any(box.iou(known) > 0.1 for known in self._look_alikes)

    def _by_colour(self, frame: Frame, area: Box, like: Box, taken: list[Box], rank: int) -> Box:
        """The box in `area` with most of the target's colours, after those `taken` and `rank` others."""
        probability = self._whole.colours.probability(self._exposure.crop(frame, area, SIDE, SIDE))
        spot = mapped(like, area, MAP)
        size = [min(math.ceil(side), SIDE) for side in spot[2:]]
        filled = cv2.blur(np.maximum(probability - 0.5, 0), size, borderType=cv2.BORDER_CONSTANT)
        spots = [mapped(box, area, MAP) for box in taken]
        for _ in range(rank + 1):
            for left, top, right, bottom in (pixel_edges(each.scaled(2)) for each in spots):
                filled[top:bottom, left:right] = -1
            spots = [spot.centred_on(*cv2.minMaxLoc(filled)[3])]
        return mapped(spots[0], MAP, area)

    def _by_sweep(self, area: Box, last: Box) -> Box:
        """The next point of a sunflower spiral round `last` that lies in `area`; it restarts at the edge."""
        while True:
            self._sweep += 1
            radius = STRIDE * _size(last) * math.sqrt(self._sweep / math.pi + 1)
            angle = self._sweep * GOLDEN_ANGLE
            place = last.moved(radius * math.cos(angle), radius * math.sin(angle))
            if place.intersection(area).area >= 0.5 * min(last.area, area.area):
                return place
            if radius > math.hypot(area.w, area.h):
                self._sweep = 0
                return last


def _size(box: Box) -> float:
    """The search window of a tiny target is that of an 18 pixel one."""
    return max(math.sqrt(box.area), 18)
