"""A memory of look-alikes. What was once seen beside the target is not the target, however alike it is."""

from collections import deque

import numpy as np

from tracklens.geometry import Box
from tracklens.trackers.kernel import Floats
from tracklens.trackers.siamese.model import Search
from tracklens.trackers.siamese.target import Target

MOST_REMEMBERED = 24
ALIKE = 0.65
"""Of the inner product of SINT's descriptions."""


class Lookalikes:
    def __init__(self, target: Target) -> None:
        self._target = target
        self._descriptions: deque[Floats] = deque(maxlen=MOST_REMEMBERED)

    def learn(self, search: Search, target: Box, others: list[Box]) -> None:
        """Remember those of `others` that look like the target and lie beside it."""
        if beside := [box for box in others if box.iou(target) < 0.2]:
            described = self._target.model.describe(search, beside)
            self._descriptions.extend(described[self._likeness(described) > ALIKE])

    def includes(self, search: Search, box: Box) -> bool:
        """Whether what is in `box` is more like a look-alike than like the target."""
        if not self._descriptions:
            return False
        described = self._target.model.describe(search, [box])
        return bool((described @ np.stack(self._descriptions).T).max() > self._likeness(described)[0])

    def _likeness(self, described: Floats) -> Floats:
        own = np.stack([self._target.first.descriptor, self._target.recent.descriptor])
        return np.asarray((described @ own.T).max(1))
