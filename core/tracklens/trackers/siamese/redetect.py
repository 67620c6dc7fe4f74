"""SiamFC without its cosine window: SINT settles rival peaks, and APCE gates a mixture of templates."""

import math

import numpy as np

from tracklens.diagnostics import Diagnostics, Event, EventKind, Peak, RedetectionRecord, ResponseRecord
from tracklens.geometry import Box, Frame
from tracklens.trackers.protocol import State, Step, Tracker, bounded
from tracklens.trackers.siamese.confidence import judge
from tracklens.trackers.siamese.mixture import Mixture, thumbnail
from tracklens.trackers.siamese.model import Search, load_model
from tracklens.trackers.siamese.response import apce, find_peaks, map_region, on_response_grid, windowed
from tracklens.trackers.siamese.siamfc import search_scales
from tracklens.trackers.siamese.sint import random_candidates
from tracklens.trackers.siamese.spec import RedetectParameters

VOTE = 0.3
CENTRE = 0.7
RESP = 0.5
UQ = 0.5


class RedetectTracker(Tracker[RedetectParameters]):
    def begin(self, frame: Frame, box: Box) -> None:
        settings = self.parameters
        self._model = load_model(settings)
        self._box = bounded(box, frame)
        self._first = self._recent = self._model.learn(frame, self._box)
        self._mixture = Mixture(
            self._first.kernel, thumbnail(frame, self._box), settings.components, settings.learning_rate
        )
        self._rng = np.random.default_rng(settings.seed)
        self._frames = self._updated_at = 0
        self._mean_apce = 0.0

    def follow(self, frame: Frame) -> Step:
        settings = self.parameters
        search, sized = search_scales(
            lambda region: self._model.search(frame, region, self._mixture.means, self._first, self._recent),
            self._box,
            settings,
        )
        response = self._mixture.combine(search.responses)
        if settings.box_head:
            response += VOTE * on_response_grid(search.quality)
        response = windowed(response, settings.window)
        peaks = find_peaks(response, search.region, sized)
        rivals = [peak for peak in peaks if peak.ratio > settings.rival_ratio]
        peak, redetection = peaks[0], None
        if settings.redetection and len(rivals) > 1:
            peak, redetection = self._redetect(search, rivals, sized)
        self._box = bounded(self._shaped(search, sized.centred_on(peak.x, peak.y)), frame)
        confidence, state = judge(search, self._box)

        self._frames += 1
        sharpness = apce(response)
        self._mean_apce += (sharpness - self._mean_apce) / self._frames
        gate = settings.apce_share * self._mean_apce
        due = settings.mixture and self._frames - self._updated_at >= settings.update_every
        if updated := due and sharpness > gate and state is State.TRACKING and confidence > UQ:
            self._recent, self._updated_at = self._model.learn(frame, self._box), self._frames
            self._mixture.add(self._recent.kernel, thumbnail(frame, self._box))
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
            templates=self._mixture.record() if updated or self._frames == 1 else None,
            events=tuple(Event(kind) for kind, did in happened.items() if did),
        )
        return Step(self._box, confidence, state, diagnostics=seen)

    def _redetect(self, search: Search, rivals: list[Peak], sized: Box) -> tuple[Peak, RedetectionRecord]:
        """The peak whose random candidates SINT likes best."""
        count = self.parameters.candidates
        candidates = np.vstack(
            [random_candidates(sized.centred_on(peak.x, peak.y), count, 0.08, self._rng) for peak in rivals]
        )
        wanted = (self._first.descriptor + self._recent.descriptor) / 2
        moves = np.array([math.dist((peak.x, peak.y), sized.center) for peak in rivals]) / math.sqrt(
            sized.area
        )
        priors = RESP * np.array([peak.ratio for peak in rivals]) - self.parameters.distance_cost * moves
        scores = (self._model.describe(search, candidates) @ wanted + priors.repeat(count)).astype(np.float32)
        best = int(scores.argmax())
        choice = Box(*candidates[best].tolist())
        return rivals[best // count], RedetectionRecord(
            candidates=candidates.astype(np.float32), scores=scores, choice=choice
        )

    def _shaped(self, search: Search, box: Box) -> Box:
        if not self.parameters.box_head:
            return box
        seen, quality = search.box_at(*box.center)
        return box.toward(seen, self.parameters.shape_rate * quality).centred_on(
            *box.toward(seen, CENTRE).center
        )
