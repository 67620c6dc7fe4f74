"""The template as a Gaussian mixture with identity covariance (equations 8 and 9)."""

import numpy as np
from numpy.typing import NDArray

from tracklens.diagnostics import TemplatesRecord
from tracklens.geometry import Box, Frame, crop

THUMBNAIL_SIZE = 32
SOFTNESS = 0.05
"""Of the soft maximum over the components' responses, which run from -1 to 1."""


class Mixture:
    """Component 0 is the first frame's, and is never dropped or merged."""

    def __init__(self, kernel: NDArray[np.float32], thumbnail: Frame, size: int, rate: float) -> None:
        self.size, self.rate = size, rate
        self.means = kernel[None]
        self.weights = np.ones(1)
        self._thumbnails = [thumbnail]

    def add(self, kernel: NDArray[np.float32], thumbnail: Frame) -> None:
        self.means = np.concatenate([self.means, kernel[None]])
        self.weights = np.append(self.weights * (1 - self.rate), self.rate)
        self._thumbnails.append(thumbnail)
        if len(self.weights) > self.size:
            lightest = 1 + int(self.weights[1:].argmin())
            faded = self.weights[lightest] < self.rate * (1 - self.rate) ** (2 * self.size)
            self._remove(lightest if faded else self._merge_closest())

    def combine(self, responses: NDArray[np.float32]) -> NDArray[np.float32]:
        """A weighted soft maximum, so that each component keeps its own voice.

        Half of the answer is the first frame's alone, which keeps the template from drifting.
        """
        loudest = SOFTNESS * np.log(np.tensordot(self.weights, np.exp(responses / SOFTNESS), 1))
        return np.asarray((responses[0] + loudest) / 2, np.float32)

    def record(self) -> TemplatesRecord:
        return TemplatesRecord(thumbnails=tuple(self._thumbnails), weights=tuple(self.weights.tolist()))

    def _merge_closest(self) -> int:
        """Fold the lighter of the two closest components into the other, and give the lighter's index."""
        flat = self.means[1:].reshape(len(self.means) - 1, -1)
        distances = np.linalg.norm(flat[:, None] - flat, axis=2)
        np.fill_diagonal(distances, np.inf)
        pair = 1 + np.array(np.unravel_index(distances.argmin(), distances.shape))
        lighter, heavier = pair[np.argsort(self.weights[pair])]
        self.means[heavier] = np.average(self.means[pair], axis=0, weights=self.weights[pair])
        self.weights[heavier] = self.weights[pair].sum()
        self.weights[lighter] = 0
        return int(lighter)

    def _remove(self, index: int) -> None:
        self.means, weights = np.delete(self.means, index, 0), np.delete(self.weights, index)
        self.weights = weights / weights.sum()
        del self._thumbnails[index]


def thumbnail(frame: Frame, box: Box) -> Frame:
    side = max(box.w, box.h)
    return crop(frame, Box.around(*box.center, side, side), THUMBNAIL_SIZE, THUMBNAIL_SIZE)
