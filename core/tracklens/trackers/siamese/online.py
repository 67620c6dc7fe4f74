"""A correlation filter that learns on SiamFC's embedding while tracking.

A template knows only the target. The filter also learns what lies around it, look-alikes included.
"""

import numpy as np

from tracklens.geometry import Box
from tracklens.trackers.correlation import CorrelationFilter
from tracklens.trackers.kernel import Floats, Spectrum
from tracklens.trackers.siamese.layout import RESPONSE_CELLS
from tracklens.trackers.siamese.model import Search

WEIGHT = 2.0
"""Of the filter's response, beside SiamFC's own at 1."""
INERTIA = 15.0
_CELLS = RESPONSE_CELLS - 1


class OnlineFilter:
    def __init__(self, search: Search, box: Box) -> None:
        """`search` is centred on `box`."""
        across, down = np.clip(np.multiply(box[2:], _CELLS / search.region.w), 4, _CELLS / 2)
        self._filter = CorrelationFilter(_features(search), (across, down))
        self._last: tuple[Search, Spectrum] | None = None

    def respond(self, search: Search) -> Floats:
        return np.asarray(WEIGHT * np.pad(self._filter.respond(self._sample(search)), (0, 1), "wrap"))

    def learn(self, search: Search, box: Box) -> None:
        dx, dy = np.subtract(box.center, search.region.center) * _CELLS / search.region.w
        self._filter.learn(self._sample(search), (dx, dy), INERTIA)

    def _sample(self, search: Search) -> Spectrum:
        if self._last is None or self._last[0] is not search:
            self._last = search, self._filter.transform(_features(search))
        return self._last[1]


def _features(search: Search) -> Floats:
    embedding = search.embedding
    return np.ascontiguousarray((embedding - embedding.mean((1, 2), keepdims=True)).transpose(1, 2, 0))
