"""The fast half of `fusion`: the Siamese network, with a correlation filter that learns on its features."""

from typing import NamedTuple

import numpy as np

from tracklens.diagnostics import Peak, ResponseRecord
from tracklens.geometry import Box, Frame
from tracklens.trackers.fusion.lookalikes import Lookalikes
from tracklens.trackers.fusion.spec import FusionParameters
from tracklens.trackers.kernel import Floats
from tracklens.trackers.peaks import apce
from tracklens.trackers.protocol import bounded
from tracklens.trackers.siamese.layout import RESPONSE_CELLS, search_region
from tracklens.trackers.siamese.model import Search, load_model
from tracklens.trackers.siamese.response import find_peaks, map_region
from tracklens.trackers.siamese.target import Target, shaped

COMPONENTS, COMPONENT_RATE = 5, 0.1
DISTANCE_COST = 0.15
"""What the response loses for each target size away from where the target is expected."""
SHAPE_RATE = 0.25
HEAD_SHARE = 0.5
USUAL_RATE = 0.05


class Guess(NamedTuple):
    box: Box
    headed: Box
    """The box head's own answer, of which `box` takes only a share."""
    quality: float
    """The IoU that the box head expects."""
    score: float
    strength: float
    """The score over its usual value."""
    prominence: float
    peaks: list[Peak]
    search: Search
    response: Floats

    @property
    def rival(self) -> float:
        return self.peaks[1].ratio if len(self.peaks) > 1 else 0.0

    @property
    def answer(self) -> Box:
        """Nearer the head's box than `box`, which the next frame starts from and where errors add up."""
        return self.box.toward(self.headed, HEAD_SHARE * self.quality)

    @property
    def steadiness(self) -> float:
        """It falls when the target changes its shape faster than the box follows."""
        return self.headed.iou(self.box)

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
            region=map_region(self.search.region),
            response=self.response,
            peaks=tuple(self.peaks),
            apce=apce(self.response),
        )


class Carrier:
    def __init__(self, frame: Frame, box: Box, parameters: FusionParameters) -> None:
        model = load_model(parameters.siamese(), one_thread=True)
        self.target = Target(model, frame, box, COMPONENTS, COMPONENT_RATE, online=parameters.online_filter)
        self._distance_cost = DISTANCE_COST * parameters.motion
        self._usual_score = 0.0
        self._lookalikes = Lookalikes(self.target) if parameters.lookalikes else None

    def search(self, frame: Frame, around: Box) -> Search:
        """The network's pass, which runs without the interpreter lock."""
        return self.target.search(frame, search_region(bounded(around, frame)))

    def guess(self, search: Search, expected: Box, certainty: float = 0.0) -> Guess:
        """The best box of about the expected size, near the expected place as far as that is certain."""
        evidence = self.target.mixture.combine(search.responses) + self.target.votes(search)
        cost = self._distance_cost * (1 + 2 * certainty) * _distances(search.region, expected)
        response = np.asarray(evidence - cost, np.float32)
        peaks = find_peaks(response, search.region, expected)
        x, y = peaks[0].x, peaks[0].y
        headed, quality = self.target.box_at(search, x, y)
        box = shaped(expected.centred_on(x, y), headed, quality, SHAPE_RATE)
        score = float(evidence.flat[response.argmax()])
        self._usual_score = self._usual_score or max(score, 0.5)
        return Guess(
            box, headed, quality, score, score / self._usual_score, search.prominence, peaks, search, response
        )

    def remember_lookalikes(self, guess: Guess) -> None:
        if self._lookalikes and guess.strong:
            others = [guess.box.centred_on(peak.x, peak.y) for peak in guess.peaks[1:]]
            self._lookalikes.learn(guess.search, guess.box, others)

    def is_impostor(self, guess: Guess) -> bool:
        return bool(self._lookalikes and self._lookalikes.includes(guess.search, guess.box))

    def adapt(self, guess: Guess, box: Box) -> None:
        self.target.adapt(guess.search, box)
        self._usual_score += USUAL_RATE * (max(guess.score, 0.5) - self._usual_score)


def _distances(region: Box, expected: Box) -> Floats:
    """In target sizes, and rounded off at the centre so that it does not pull a peak toward it."""
    x, y = expected.relative_to(region).center
    cells = np.linspace(0, 1, RESPONSE_CELLS, dtype=np.float32)
    return np.asarray(np.sqrt(16 * ((cells - x) ** 2 + (cells[:, None] - y) ** 2) + 0.1))
