"""The fast half of `fusion`: the Siamese network, with a correlation filter that learns on its features."""

from typing import NamedTuple

import numpy as np

from tracklens.diagnostics import Peak, ResponseRecord
from tracklens.geometry import Box, Frame
from tracklens.trackers.fusion.spec import FusionParameters
from tracklens.trackers.parts.correlation import CorrelationFilter
from tracklens.trackers.parts.kernel import Spectrum
from tracklens.trackers.siamese.layout import RESPONSE_CELLS, search_region
from tracklens.trackers.siamese.model import Floats, Search, load_model
from tracklens.trackers.siamese.response import apce, find_peaks, map_region, on_response_grid
from tracklens.trackers.siamese.target import Target, shaped

COMPONENTS, COMPONENT_RATE = 5, 0.1
FILTER_WEIGHT, HEAD_WEIGHT = 2.0, 0.3
"""In the response, beside SiamFC's own at 1."""
DISTANCE_COST = 0.15
"""What the response loses for each target size away from where the target is expected."""
FILTER_INERTIA = 15.0
SHAPE_RATE, CENTRE_RATE = 0.25, 0.5
USUAL_RATE = 0.05
_CELLS = RESPONSE_CELLS - 1


class Guess(NamedTuple):
    box: Box
    quality: float
    """The IoU that the box head expects."""
    score: float
    strength: float
    """The score over its usual value."""
    prominence: float
    peaks: list[Peak]
    region: Box
    response: Floats
    sample: Spectrum

    @property
    def rival(self) -> float:
        return self.peaks[1].ratio if len(self.peaks) > 1 else 0.0

    @property
    def strong(self) -> bool:
        return self.strength > 0.75 and self.quality > 0.15

    @property
    def fair(self) -> bool:
        """At least good enough to give a box without SAM 2's support."""
        return self.strong or (self.strength > 0.55 and self.quality > 0.3)

    @property
    def faint(self) -> bool:
        """At least good enough to be followed as the best guess."""
        return self.strength > 0.5 and self.quality > 0.12

    def record(self) -> ResponseRecord:
        return ResponseRecord(
            region=map_region(self.region),
            response=self.response,
            peaks=tuple(self.peaks),
            apce=apce(self.response),
        )


class Carrier:
    def __init__(self, frame: Frame, box: Box, parameters: FusionParameters) -> None:
        self.target = Target(load_model(parameters.siamese()), frame, box, COMPONENTS, COMPONENT_RATE)
        search = self.target.first_search
        across, down = np.clip(np.multiply(box[2:], _CELLS / search.region.w), 4, _CELLS / 2)
        self._filter = CorrelationFilter(_features(search), (across, down))
        self._filter_weight = FILTER_WEIGHT * parameters.online_filter
        self._distance_cost = DISTANCE_COST * parameters.motion
        self._usual_score = 0.0

    def look(self, frame: Frame, expected: Box) -> Guess:
        """The best box of about the expected size, near the expected place."""
        region = search_region(expected)
        search = self.target.search(frame, region)
        sample = self._filter.transform(_features(search))
        evidence = (
            self.target.mixture.combine(search.responses)
            + self._filter_weight * np.pad(self._filter.respond(sample), (0, 1), "wrap")
            + HEAD_WEIGHT * on_response_grid(search.quality)
        )
        response = evidence - self._distance_cost * _DISTANCES
        peaks = find_peaks(response, region, expected)
        x, y = peaks[0].x, peaks[0].y
        headed, quality = self.target.box_at(search, x, y)
        box = shaped(expected.centred_on(x, y), headed, SHAPE_RATE * quality, CENTRE_RATE * quality)
        score = float(evidence.flat[response.argmax()])
        self._usual_score = self._usual_score or max(score, 0.5)
        return Guess(
            box, quality, score, score / self._usual_score, search.prominence, peaks, region, response, sample
        )

    def adapt(self, guess: Guess, box: Box) -> None:
        """Learn that the target was at `box` in a guess's region, and that all else there is not it."""
        dx, dy = np.subtract(box.center, guess.region.center) * _CELLS / guess.region.w
        self._filter.learn(guess.sample, (dx, dy), FILTER_INERTIA)
        self._usual_score += USUAL_RATE * (max(guess.score, 0.5) - self._usual_score)


def _features(search: Search) -> Floats:
    embedding = search.embedding
    return np.ascontiguousarray((embedding - embedding.mean((1, 2), keepdims=True)).transpose(1, 2, 0))


_OFFSETS = np.linspace(-2, 2, RESPONSE_CELLS, dtype=np.float32)
# In target sizes, and rounded off at the centre so that it does not pull a peak toward it.
_DISTANCES = np.sqrt(_OFFSETS**2 + _OFFSETS[:, None] ** 2 + np.float32(0.1))
