"""Tells a target from its surroundings by colour."""

import numpy as np
from numpy.typing import NDArray

from tracklens.geometry import Box, Frame
from tracklens.trackers.kernel import Floats, kernel

MARGIN = 0.6
"""Surroundings farther from the box than this share of its size count a quarter as much."""


class ColourModel:
    """Colour histograms of a target and of the rest of an image. Boxes are in that image's pixels."""

    def __init__(self, image: Frame, box: Box, bits: int = 5) -> None:
        """`bits` of each of red, green and blue make up a bin."""
        self._bits = bits
        self._histograms = np.zeros((2, 8**bits), np.float32)
        self._posterior = np.empty(8**bits, np.float32)
        self.learn(image, box, 1, 1)

    def learn(self, image: Frame, box: Box, target_rate: float, surroundings_rate: float) -> None:
        rates = np.array([target_rate, surroundings_rate], np.float32)
        _learn(
            self._histograms,
            self._posterior,
            _bins(image, self._bits),
            np.array([*box.center, box.w, box.h]),
            rates,
        )

    def probability(self, image: Frame) -> Floats:
        """For each pixel, the chance that it is the target's."""
        return self._posterior.take(_bins(image, self._bits))


@kernel
def _bins(image: Frame, bits: int) -> NDArray[np.uint16]:
    out = np.empty(image.shape[:2], np.uint16)
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            red, green, blue = (
                image[y, x, 0] >> 8 - bits,
                image[y, x, 1] >> 8 - bits,
                image[y, x, 2] >> 8 - bits,
            )
            out[y, x] = (red << bits | green) << bits | blue
    return out


@kernel
def _learn(
    histograms: Floats, posterior: Floats, bins: NDArray[np.uint16], region: Floats, rates: Floats
) -> None:
    cx, cy, w, h = region[0], region[1], region[2], region[3]
    seen, margin = np.zeros(histograms.shape, np.float32), MARGIN * np.sqrt(w * h)
    inside, outside = 1e-6, 1e-6
    for y in range(bins.shape[0]):
        for x in range(bins.shape[1]):
            dx, dy = abs(x + 0.5 - cx), abs(y + 0.5 - cy)
            if dx <= w / 2 and dy <= h / 2:
                # A box's corners are mostly background.
                weight = max(1 - 2.8 * ((dx / w) ** 2 + (dy / h) ** 2), 0)
                seen[0, bins[y, x]] += weight
                inside += weight
            elif (x | y) & 1 == 0 or (dx < w / 2 + margin and dy < h / 2 + margin):
                seen[1, bins[y, x]] += 1
                outside += 1
    # The surroundings are the larger, and a colour that was never seen is more likely theirs.
    add_inside, add_outside = np.float32(rates[0] / inside), np.float32(1.5 * rates[1] / outside)
    keep_inside, keep_outside = np.float32(1 - rates[0]), np.float32(1 - rates[1])
    tiny, prior = np.float32(1e-12), np.float32(2e-5)  # `tiny` keeps slow denormal numbers away.
    for b in range(len(posterior)):
        target = histograms[0, b] = keep_inside * histograms[0, b] + add_inside * seen[0, b] + tiny
        other = histograms[1, b] = keep_outside * histograms[1, b] + add_outside * seen[1, b] + tiny
        posterior[b] = (target + np.float32(0.2) * prior) / (target + other + prior)
