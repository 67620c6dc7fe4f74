"""One part: its particle filter, its two occlusion tests, and its model with the pool of stable ones.

Everything is in the pixels of the working crop, where the target's box always has the same place and size.
"""

import math
from collections import deque

import numpy as np

from tracklens.trackers.parts.kernel import Floats
from tracklens.trackers.parts.lsh import Field
from tracklens.trackers.parts.spec import PartsParameters

SCALE_STEP = 0.03
LEASH = 0.12
"""How far a part is expected to stray from its place in the box, as a share of the target's size."""
WIDENING = 2.0
HOME_RATE = 0.03


class ChangeTest:
    """Equations (19, 20): a value's change over its recent mean, against a threshold that grows with its noise."""

    def __init__(self, direction: int, least_threshold: float, least_mean: float) -> None:
        self._direction, self._least_threshold, self._least_mean = direction, least_threshold, least_mean
        self.restart()

    def restart(self) -> None:
        self.mean = self.change = self._noise = 0.0
        self._count = 0

    @property
    def threshold(self) -> float:
        return max(self._least_threshold, min(2 * self._noise, 2 * self._least_threshold))

    def fires(self, value: float) -> bool:
        if self._count:
            self.change = self._direction * (value - self.mean) / max(self.mean, self._least_mean)
        return self.change > self.threshold

    def learn(self, value: float, rate: float) -> None:
        self._count += 1
        rate = max(rate, 1 / self._count)
        self.mean += rate * (value - self.mean)
        self._noise += rate * (abs(self.change) - self._noise)


class TrackedPart:
    def __init__(
        self, number: int, region: Floats, field: Field, size: float, parameters: PartsParameters
    ) -> None:
        self.number = number
        self.parameters = parameters
        self._size = size
        self.home = region.copy()
        """Where the part belongs in the box. Its offset from the crop's centre is the paper's d_i."""
        self.region = region.copy()
        self.model = field.describe(region)
        self.pool = deque([self.model], maxlen=parameters.pool_size)
        self.particles = np.tile(region, (parameters.particles, 1))
        self.likelihoods = np.ones(parameters.particles, np.float32)
        self.drop = ChangeTest(-1, parameters.confidence_drop, 0.15)
        self.rise = ChangeTest(1, parameters.distance_rise, 0.06)
        self.distance = self.local_confidence = self.target_confidence = self.confidence = self.weight = 0.0
        self.superpixel = 0
        self.selected = self.updated = False
        self.hidden_for = 0
        """Frames since the part was flagged, counting that one; 0 while it is stable."""

    @property
    def occluded(self) -> bool:
        return self.hidden_for > 0

    def search(self, field: Field, random: np.random.Generator) -> None:
        """Equations (5, 16): resample, move and weigh the particles, and settle on their mean."""
        count, widening = len(self.particles), WIDENING if self.occluded else 1
        ladder = self.likelihoods.cumsum()
        parents = ladder.searchsorted((np.arange(count) + 0.5) * (ladder[-1] / count))
        particles = self.particles[parents]
        # A share starts from the part's place, since the box's move may have left the others behind.
        particles[::3] = self.home
        noise = random.standard_normal((count, 3), np.float32)
        particles[:, :2] += noise[:, :2] * (self.parameters.motion * self._size * widening)
        particles[:, 2:] = self.home[2:] * np.exp(noise[:, 2:] * SCALE_STEP)
        distances = field.distances(self.model, particles)
        strayed = ((particles[:, :2] - self.home[:2]) ** 2).sum(1) / (LEASH * self._size * widening) ** 2
        cost = ((distances / self.parameters.sigma) ** 2 + strayed) / 2
        self.particles, self.likelihoods = particles, np.exp(np.maximum(cost.min() - cost, -30))
        self.region = self.likelihoods @ particles / self.likelihoods.sum()
        if self.occluded:
            self._resume_from_pool(field)
        self.distance = float(field.distances(self.model, self.region[None])[0])
        self.local_confidence = 1 - math.exp(-LD * field.local_difference(self.region))

    def test(self) -> None:
        """Flag the part when both tests fire, and clear it when either stops."""
        suspected, confirmed = self.drop.fires(self.target_confidence), self.rise.fires(self.distance)
        self.hidden_for = self.hidden_for + 1 if suspected and confirmed else 0
        self.updated = False

    def learn(self, field: Field) -> None:
        """Equation (21). A flagged part keeps its model, and only slowly takes its new scores as normal."""
        rate = 0.005 if self.occluded else MEAN_RATE
        self.drop.learn(self.target_confidence, rate)
        self.rise.learn(self.distance, rate)
        if self.occluded:
            return
        self.model = self.model + self.parameters.update_rate * (field.describe(self.region) - self.model)
        self.pool.append(self.model)
        self.updated = True

    def _resume_from_pool(self, field: Field) -> None:
        gaps = np.abs(np.array(self.pool) - field.describe(self.region)).sum((1, 2, 3))
        self.model = self.pool[int(gaps.argmin())]


MEAN_RATE = 0.04
LD = 5.0
