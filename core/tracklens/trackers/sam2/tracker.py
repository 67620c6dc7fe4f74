"""The `sam2` tracker: SAM 2 on every frame, on a crop that follows the target."""

import numpy as np

from tracklens.diagnostics import Diagnostics, Event, EventKind
from tracklens.geometry import Box, Frame, frame_box
from tracklens.trackers.protocol import State, Step, Tracker, bounded
from tracklens.trackers.sam2.search import search_region
from tracklens.trackers.sam2.segmenter import region_around
from tracklens.trackers.sam2.sighting import Candidate, Sighting
from tracklens.trackers.sam2.spec import Sam2Parameters
from tracklens.trackers.sam2.subject import GOOD_QUALITY, SLIVER, Subject

AREA_RATE = 0.15
ZOOM_RATE = 0.3
MOMENTUM = 0.5
FAR_OBJECT_SCORE = 1.5
"""The object score that it takes to believe in a target that turns up somewhere else."""
SURE = 0.7
LOST_CONFIDENCE = 0.05
"""On the first frame without a mask. It falls from there."""


class Sam2Tracker(Tracker[Sam2Parameters]):
    def begin(self, frame: Frame, box: Box) -> None:
        self._region = region_around(box, self.parameters.context)
        self._subject = Subject(frame, box, self._region, self.parameters)
        self._bounds = self._subject.first_bounds
        self._box, self._size = box, self._bounds[2:]
        self._missed = 0

    def follow(self, frame: Frame) -> Step:
        sighting = self._search(frame)
        chosen = sighting.choose(self._bounds)
        events: tuple[Event, ...] = ()
        if bounds := self._believed_bounds(sighting, chosen):
            events = (Event(EventKind.REDETECTED),) if self._missed else ()
            confidence = self._subject.chance(sighting, chosen)
            whole = self._subject.whole.complete(frame, bounds)
            state = State.UNCERTAIN if confidence < SURE else State.TRACKING
            state = State.OCCLUDED if whole else state
            self._box = self._subject.style.box(whole or bounds)
            self._learn(sighting, chosen, whole or bounds)
            self._bounds, self._missed = bounds, 0
        else:
            self._missed += 1
            confidence, state = LOST_CONFIDENCE / self._missed, State.LOST
        seen = Diagnostics(mask=sighting.record(chosen), events=events) if self.diagnostics else None
        return Step(bounded(self._box, frame), confidence, state, diagnostics=seen)

    def _search(self, frame: Frame) -> Sighting:
        def look(region: Box) -> Sighting:
            return self._subject.look(frame, region, Box.around(*region.center, *self._size))

        region = search_region(self._region, frame_box(frame), self._missed)
        sighting = look(region)
        if not sighting.present and not self._missed:
            sighting = look(region := region.scaled(2))
        # A wide look shows the target small and off centre, so a second one confirms and outlines it.
        if region != self._region and sighting.present and sighting.best.bounds:
            sighting = look(Box.around(*sighting.best.bounds.center, self._region.w, self._region.h))
        return sighting

    def _believed_bounds(self, sighting: Sighting, chosen: Candidate) -> Box | None:
        if not sighting.present or chosen.bounds is None:
            return None
        near = chosen.bounds.intersection(self._region).area > 0
        convincing = sighting.object_score > FAR_OBJECT_SCORE and chosen.quality > GOOD_QUALITY
        return chosen.bounds if near or convincing else None

    def _learn(self, sighting: Sighting, chosen: Candidate, bounds: Box) -> None:
        wanted, side = region_around(bounds, self.parameters.context), self._region.w
        if self._subject.growth(chosen) > SLIVER:
            self._size = bounds[2:]
            side *= (wanted.w / side) ** ZOOM_RATE
        self._subject.learn(sighting, chosen, AREA_RATE)
        self._region = Box.around(*wanted.center, side, side)
        if chosen.bounds and not self._missed:
            shift = MOMENTUM * np.subtract(chosen.bounds.center, self._bounds.center)
            self._region = self._region.moved(*shift)
