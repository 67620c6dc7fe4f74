"""The `parts` tracker: what happens on each frame."""

import math
import threading
from itertools import count

import numpy as np

from tracklens.diagnostics import Diagnostics, Event, EventKind
from tracklens.geometry import Box, Frame, frame_box
from tracklens.progress import Progress
from tracklens.trackers.calibration import ramp
from tracklens.trackers.kernel import compiling
from tracklens.trackers.parts.confidence import Cues, chance
from tracklens.trackers.parts.constellation import Constellation
from tracklens.trackers.parts.exposure import Exposure
from tracklens.trackers.parts.outline import Outline
from tracklens.trackers.parts.seeker import Seeker
from tracklens.trackers.parts.size import SizeFilter
from tracklens.trackers.parts.spec import PartsParameters
from tracklens.trackers.parts.whole import Sighting, WholeTarget
from tracklens.trackers.protocol import State, Step, Tracker, bounded

# Thresholds on a sighting's quality, which is its score over the recent mean.
MOVE = 0.25
"""Below this the box stays where it was."""
SEEN = 0.45
"""Below this the target is missing, and nothing is learnt."""
SEEK = 0.6
"""Below this another window is searched too."""
ACCEPT = 0.75
"""What a sighting in that other window needs."""

OCCLUDED_SHARE = 0.4
LOST_AFTER = 12

_compiled = threading.Event()


class PartsTracker(Tracker[PartsParameters]):
    def begin(self, frame: Frame, box: Box) -> None:
        self._part_numbers = count(1)
        self.restart(frame, box)

    def restart(self, frame: Frame, box: Box) -> None:
        """Learn the target afresh within a run, so that the new parts get new ids."""
        self._box = box = bounded(box, frame)
        self._exposure = Exposure(frame)
        self._parts = Constellation(frame, box, self.parameters, self._exposure, self._part_numbers)
        self._whole = WholeTarget(frame, box, self._exposure, self.parameters.colour)
        self._size = SizeFilter(frame, box, self._exposure)
        self._seeker = Seeker(self._whole, self._exposure)
        first = self._whole.search(frame, box)
        self._outline = Outline(first, box)
        # No later frame matches as well as the one that was learnt from.
        self._usual_score = max(0.4 * first.score, 0.02)
        self._first_in_frame = max(_share_in_frame(box, frame), 0.01)
        self._frames_seen = self._missing_for = 0
        self._doubt = 0.0

    @property
    def occluded_share(self) -> float:
        return self._parts.occluded_share

    def follow(self, frame: Frame) -> Step:
        self._box = bounded(self._box, frame)  # The frame may be smaller than the last.
        if self.parameters.exposure:
            self._exposure.update(frame)
        if not self.parameters.whole_target:
            return self._follow_by_parts_alone(frame)
        sighting, redetected = self._find(frame)
        quality = sighting.score / self._expected_score
        proposal = sighting.box if quality >= MOVE else self._box
        self._parts.observe(frame, proposal)
        # Hidden parts raise the bar, so that an occluder of the target's shape is not taken for it.
        if quality >= SEEN + (ACCEPT - SEEN) * ramp(self._parts.occluded_share, 0.5, 1):
            self._missing_for = 0
            proposal = proposal.toward(self._parts.locate(), self.parameters.parts_share)
            proposal = self._fit_and_learn(frame, sighting, proposal)
        else:
            self._missing_for += 1
        self._box = bounded(proposal, frame)
        if self.parameters.recovery:
            self._seeker.watch(frame, self._box, not self._missing_for, SEEN * self._expected_score)
        # What was found elsewhere may be something else, however well it scores.
        self._doubt += (0.3 if redetected else 0.05) * (max(1 - quality, redetected) - self._doubt)
        confidence = chance(self._cues(sighting))
        return self._step(bounded(self._outline.shown(self._box), frame), confidence, sighting, redetected)

    def _follow_by_parts_alone(self, frame: Frame) -> Step:
        self._parts.observe(frame, self._box)
        self._box = bounded(self._parts.locate(), frame)
        visible = 1 - self._parts.occluded_share
        self._missing_for = 0 if visible else self._missing_for + 1
        if visible:
            self._parts.learn()
        return self._step(self._box, visible * self._parts.match, None, False)

    def _find(self, frame: Frame) -> tuple[Sighting, bool]:
        """The best sighting, and whether it came from searching elsewhere."""
        near = self._whole.search(frame, self._box)
        if self.parameters.recovery and (self._missing_for or near.score < SEEK * self._expected_score):
            least_score = max(ACCEPT * self._expected_score, 1.2 * near.score)
            if found := self._seeker.seek(frame, self._box, self._missing_for, least_score):
                return found, True
        return near, False

    @property
    def _expected_score(self) -> float:
        # A target may come back looking different, so the bar sinks a little while it is away.
        return self._usual_score * max(0.998**self._missing_for, 0.8)

    def _fit_and_learn(self, frame: Frame, sighting: Sighting, box: Box) -> Box:
        # What is hidden or beyond the frame's edge must not become the target.
        pace = ramp(_share_in_frame(box, frame) / self._first_in_frame, 0.5, 0.9)
        pace = max(pace * (1 - self._parts.occluded_share), 0.05)
        if self.parameters.size_filter:
            box = self._size.fit(frame, box)
        if self.parameters.outline and self.parameters.colour:
            box = self._outline.reshape(sighting, box)
        if self.parameters.size_filter:
            self._size.learn(box, pace)
        self._whole.learn(sighting, box, pace)
        self._parts.learn()
        self._frames_seen += 1
        rate = pace * (0.07 if self._frames_seen > 1 else 1)
        self._usual_score = max(self._usual_score + rate * (sighting.score - self._usual_score), 0.02)
        return box

    def _cues(self, sighting: Sighting) -> Cues:
        return Cues(
            peak=math.log(max(sighting.peak, 0.02)),
            doubt=self._doubt,
            contrast=sighting.fill[0] - sighting.fill[1],
            mismatch=self._parts.mean_distance,
            missing=math.log1p(self._missing_for),
        )

    def _step(self, box: Box, confidence: float, sighting: Sighting | None, redetected: bool) -> Step:
        if self._missing_for > LOST_AFTER:
            state = State.LOST
        elif self._parts.occluded_share >= OCCLUDED_SHARE:
            state = State.OCCLUDED
        else:
            state = State.UNCERTAIN if self._missing_for or confidence < 0.5 else State.TRACKING
        if not self.diagnostics:
            return Step(box, confidence, state)
        diagnostics = Diagnostics(
            parts=self._parts.record(),
            response=sighting.record() if sighting else None,
            events=(*self._parts.events, *([Event(EventKind.REDETECTED)] if redetected else [])),
        )
        return Step(box, confidence, state, diagnostics=diagnostics)


def _share_in_frame(box: Box, frame: Frame) -> float:
    return box.intersection(frame_box(frame)).area / box.area


def compile_kernels(parameters: object, progress: Progress) -> None:
    """Compile the loops, or load them from the disk, so that the first frames do not wait for it."""
    if not _compiled.is_set():
        frame = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
        with compiling(progress):
            tracker = PartsTracker(PartsParameters())
            tracker.start(frame, Box(16, 16, 32, 32))
            tracker.update(frame)
        _compiled.set()
