"""One part: its particle filter, its two occlusion tests, and its model with the pool of stable ones.

Everything is in the pixels of the working crop, where the target's box always has the same place and size.
"""

import math
from collections import deque

import numpy as np

from tracklens.trackers.kernel import Floats
from tracklens.trackers.parts.lsh import Field
from tracklens.trackers.parts.spec import PartsParameters

SIZE = 40
"""The side of a square target in the working crop."""
SCALE_STEP = 0.03
LEASH = 3
"""How many steps a particle may stray from its part's place."""
WIDENING = 1.5
"""How much wider a flagged part searches."""


class ChangeTest:
    """Equations (19, 20): a value's change over its recent mean. The threshold grows with its noise."""

    def __init__(self, direction: int, least_threshold: float, least_mean: float) -> None:
        self._direction, self._least_threshold, self._least_mean = direction, least_threshold, least_mean
        self.restart()

    def restart(self) -> None:
        self.mean = self.change = self._noise = 0.0
        self.threshold = self._least_threshold
        self._count = 0

    def fires(self, value: float, flagged: bool) -> bool:
        """A `flagged` part is held to half the threshold, so that its flag does not flicker."""
        if self._count:
            self.change = self._direction * (value - self.mean) / max(self.mean, self._least_mean)
        adapted = min(max(2 * self._noise, self._least_threshold), 1.3 * self._least_threshold)
        self.threshold = adapted / 2 if flagged else adapted
        return self.change > self.threshold

    def learn(self, value: float, rate: float) -> None:
        self._count += 1
        rate = max(rate, 1 / self._count)
        self.mean += rate * (value - self.mean)
        self._noise += rate * (abs(self.change) - self._noise)


class TrackedPart:
    def __init__(self, number: int, region: Floats, field: Field, parameters: PartsParameters) -> None:
        self.number = number
        self.parameters = parameters
        self.home = self.region = region
        """Where the part belongs in the box. Its offset from the crop's centre is the paper's d_i."""
        self.model = field.describe(region)
        self.pool = deque([self.model], maxlen=parameters.pool_size)
        self.particles = np.tile(region, (parameters.particles, 1))
        self.likelihoods = np.ones(parameters.particles, np.float32)
        self.drop = ChangeTest(-1, parameters.confidence_drop, least_mean=0.15)
        self.rise = ChangeTest(1, parameters.distance_rise, least_mean=0.1)
        self.target_confidence = self.confidence = self.weight = 0.0
        self.superpixel = 0
        self.selected = self.updated = self.occluded = self._suspected = False
        self._measure(field)

    def search(self, field: Field, random: np.random.Generator) -> None:
        """Equations (5, 16): resample, move and weigh the particles, and settle on their mean."""
        count = len(self.particles)
        step = self.parameters.motion * SIZE * (WIDENING if self.occluded else 1)
        ladder = self.likelihoods.cumsum()
        particles = self.particles[ladder.searchsorted((np.arange(count) + 0.5) * (ladder[-1] / count))]
        # A third start from the part's place, since the box's move may have left the others behind.
        particles[::3] = self.home
        noise = random.standard_normal((count, 3), np.float32)
        # The leash keeps a hidden part from sliding onto something like it, where no test would fire.
        strayed = (particles[:, :2] + step * noise[:, :2] - self.home[:2]).clip(-LEASH * step, LEASH * step)
        particles[:, :2] = self.home[:2] + strayed
        particles[:, 2:] = self.home[2:] * np.exp(SCALE_STEP * noise[:, 2:])
        cost = (field.distances(self.model, particles) / self.parameters.sigma) ** 2 / 2
        cost += (strayed**2).sum(1) / (2 * (2 * step) ** 2)
        self.particles, self.likelihoods = particles, np.exp(np.maximum(cost.min() - cost, -30))
        self.region = self.likelihoods @ particles / self.likelihoods.sum()
        if self.occluded:
            self._resume_from_pool(field)
        self._measure(field)

    def test(self) -> None:
        """Flag the part while both tests fire."""
        dropped = self.drop.fires(self.target_confidence, self.occluded)
        risen = self.rise.fires(self.distance, self.occluded)
        self.occluded, self._suspected, self.updated = dropped and risen, dropped or risen, False

    def learn(self, field: Field) -> None:
        """Equation (21). A flagged part keeps its model, and only slowly takes its new scores as normal."""
        rate = 0.005 if self.occluded else 0.01 if self._suspected else 0.05
        self.drop.learn(self.target_confidence, rate)
        self.rise.learn(self.distance, rate)
        if not self.occluded:
            self.model = self.model + self.parameters.update_rate * (field.describe(self.region) - self.model)
            self.pool.append(self.model)
            self.updated = True

    def _measure(self, field: Field) -> None:
        self.distance = float(field.distances(self.model, self.region[None])[0])
        self.local_confidence = 1 - math.exp(-5 * field.local_difference(self.region))

    def _resume_from_pool(self, field: Field) -> None:
        gaps = np.abs(np.array(self.pool) - field.describe(self.region)).sum((1, 2, 3))
        self.model = self.pool[int(gaps.argmin())]
