"""The `parts` tracker: what happens on each frame."""

import math
from functools import cache

import numpy as np

from tracklens.diagnostics import Diagnostics
from tracklens.geometry import Box, Frame
from tracklens.progress import Progress
from tracklens.trackers.parts import size as size_module
from tracklens.trackers.parts.colour import Exposure
from tracklens.trackers.parts.constellation import Constellation
from tracklens.trackers.parts.size import SizeFilter
from tracklens.trackers.parts.spec import PartsParameters
from tracklens.trackers.parts.whole import WholeTarget
from tracklens.trackers.protocol import State, Step, Tracker, bounded

GATE = 0.4
ASPECT = 0.5
SCALE = 1.0


class PartsTracker(Tracker[PartsParameters]):
    def begin(self, frame: Frame, box: Box) -> None:
        self._box = box = bounded(box, frame)
        self._exposure = Exposure(frame)
        self._whole = WholeTarget(frame, box, self._exposure, self.parameters.colour)
        self._size = SizeFilter(frame, box, self._exposure)
        self._parts = Constellation(frame, box, self.parameters, self._exposure, self._whole.colours)
        self._usual_peak = 0.0

    def follow(self, frame: Frame) -> Step:
        if self.parameters.exposure:
            self._exposure.update(frame)
        sighting = self._whole.search(frame, self._box)
        self._usual_peak = self._usual_peak or max(sighting.peak, 0.01)
        quality = sighting.peak / self._usual_peak
        self._parts.observe(frame, sighting.box)
        box = sighting.box.toward(self._parts.locate(), self.parameters.parts_share)
        state = State.OCCLUDED if self._parts.occluded_share >= 0.5 else State.TRACKING
        if quality > GATE:
            change = self._size.measure(frame, box) * (SCALE, ASPECT)
            self._size.learn(change, size_module.RATE)
            box = Box.around(
                *box.center, box.w * math.exp(change[0] + change[1]), box.h * math.exp(change[0] - change[1])
            )
            self._whole.learn(sighting, box, 1.0)
            self._parts.learn()
            self._usual_peak += 0.05 * (sighting.peak - self._usual_peak)
        elif state is State.TRACKING:
            state = State.UNCERTAIN
        self._box = bounded(box, frame)
        diagnostics = None
        if self.diagnostics:
            diagnostics = Diagnostics(parts=self._parts.record(), events=tuple(self._parts.events))
        return Step(self._box, min(max(quality, 0.0), 1.0), state, diagnostics=diagnostics)


def compile_kernels(parameters: PartsParameters, progress: Progress) -> None:
    """Compile the loops, or load them from the disk, so that the first frames do not wait for it."""
    if not _warm_up.cache_info().currsize:
        progress("Compiling the parts tracker (slow only the first time)", 0, None)
        _warm_up()


@cache
def _warm_up() -> None:
    frame = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
    tracker = PartsTracker(PartsParameters())
    tracker.start(frame, Box(16, 16, 32, 32))
    tracker.update(frame)
