"""SiamFC without its cosine window: SINT settles rival peaks, and APCE gates a mixture of templates."""

import math

import numpy as np

from tracklens.diagnostics import Diagnostics, Event, EventKind, Peak, RedetectionRecord, ResponseRecord
from tracklens.geometry import Box, Frame
from tracklens.trackers.peaks import apce
from tracklens.trackers.protocol import Step, Tracker, bounded
from tracklens.trackers.siamese.confidence import judge
from tracklens.trackers.siamese.model import Search, load_model
from tracklens.trackers.siamese.response import (
    Map,
    find_peaks,
    height_at,
    is_apart,
    map_region,
    windowed,
)
from tracklens.trackers.siamese.siamfc import search_scales
from tracklens.trackers.siamese.sint import random_candidates
from tracklens.trackers.siamese.spec import RedetectParameters
from tracklens.trackers.siamese.target import Target, shaped

CANDIDATE_SPREAD = 0.08
DEFENCE_RATIO = 0.5
FILTER_APCE_SHARE = 0.5
"""The online filter's own, lower gate: it helps most by learning while rivals blunt the response."""
LEAST_QUALITY = 0.2
"""The box head's expected IoU below which the template is not updated."""


class RedetectTracker(Tracker[RedetectParameters]):
    def begin(self, frame: Frame, box: Box) -> None:
        settings = self.parameters
        self._box = bounded(box, frame)
        self._target = Target(
            load_model(settings),
            frame,
            self._box,
            settings.components,
            settings.learning_rate,
            online=settings.online_filter,
        )
        self._rng = np.random.default_rng(settings.seed)
        self._frames = self._updated_at = 0
        self._mean_apce = 0.0

    def follow(self, frame: Frame) -> Step:
        settings, target = self.parameters, self._target
        search, sized = search_scales(target, frame, self._box, settings)
        matches = target.mixture.combine(search.responses)
        response = windowed(matches, settings.window)
        peaks = find_peaks(response, search.region, sized)
        votes = windowed(matches + target.votes(search, box_head=settings.box_head), settings.window)
        rivals = self._rivals(peaks, votes, search.region, sized)
        peak, redetection = rivals[0], None
        if settings.redetection and len(rivals) > 1:
            peak, redetection = self._redetect(search, rivals, sized)
        box = sized.centred_on(peak.x, peak.y)
        headed, quality = target.box_at(search, peak.x, peak.y)
        self._box = bounded(
            shaped(box, headed, quality, settings.shape_rate) if settings.box_head else box, frame
        )
        confidence, state = judge(target, search, self._box)

        self._frames += 1
        sharpness = apce(response)
        self._mean_apce += (sharpness - self._mean_apce) / self._frames
        gate = settings.apce_share * self._mean_apce
        if sharpness > FILTER_APCE_SHARE * self._mean_apce:
            target.adapt(search, self._box)
        due = settings.mixture and self._frames - self._updated_at >= settings.update_every
        if updated := due and sharpness > gate and quality > LEAST_QUALITY:
            self._updated_at = self._frames
            target.memorise(frame, self._box, confirmed=False)
        if not self.diagnostics:
            return Step(self._box, confidence, state)

        happened = {EventKind.REDETECTED: redetection is not None, EventKind.TEMPLATE_UPDATED: updated}
        seen = Diagnostics(
            response=ResponseRecord(
                region=map_region(search.region),
                response=response,
                peaks=tuple(peaks),
                rival_ratio=settings.rival_ratio if settings.redetection else None,
                apce=sharpness,
                apce_gate=gate,
            ),
            redetection=redetection,
            templates=target.mixture.record() if updated or self._frames == 1 else None,
            events=tuple(Event(kind) for kind, did in happened.items() if did),
        )
        return Step(self._box, confidence, state, diagnostics=seen)

    def _rivals(self, peaks: list[Peak], votes: Map, region: Box, expected: Box) -> list[Peak]:
        """The high peaks of the response with its added `votes`, best first, then SiamFC's own."""
        least, voted = self.parameters.rival_ratio, find_peaks(votes, region, expected)
        rivals = [voted[0], *(peak for peak in voted[1:] if peak.ratio > least)]
        nearest = min(voted, key=lambda peak: math.dist((peak.x, peak.y), expected.center))
        leaps = expected.centred_on(voted[0].x, voted[0].y).iou(expected) < 0.2
        if self.parameters.defend and leaps and nearest not in rivals and nearest.ratio > DEFENCE_RATIO:
            rivals.append(nearest)
        high = [peak for peak in peaks if peak.ratio > least]
        added = [peak for peak in high if is_apart(peak.x, peak.y, rivals, expected)]
        if len(high) > 1 and len(rivals) + len(added) == 1:  # The vote fell between two of them.
            added = high
        rivals += [Peak(peak.x, peak.y, height_at(votes, region, peak.x, peak.y)) for peak in added]
        return rivals

    def _redetect(self, search: Search, rivals: list[Peak], sized: Box) -> tuple[Peak, RedetectionRecord]:
        """The peak whose random candidates SINT likes best."""
        count = self.parameters.candidates
        candidates = np.vstack(
            [
                random_candidates(sized.centred_on(peak.x, peak.y), count, CANDIDATE_SPREAD, self._rng)
                for peak in rivals
            ]
        )
        wanted = (self._target.first.descriptor + self._target.recent.descriptor) / 2
        moves = np.array([math.dist((peak.x, peak.y), sized.center) for peak in rivals])
        heights = np.array([peak.ratio for peak in rivals])
        priors = heights - self.parameters.distance_cost * moves / math.sqrt(sized.area)
        likeness = self._target.model.describe(search, candidates) @ wanted
        scores = (likeness + priors.repeat(count)).astype(np.float32)
        best = int(scores.argmax())
        choice = Box(*candidates[best].tolist())
        return rivals[best // count], RedetectionRecord(
            candidates=candidates.astype(np.float32), scores=scores, choice=choice
        )
