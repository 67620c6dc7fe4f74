"""Changes of scale and of aspect, from one-dimensional correlation filters as in DSST (Danelljan et al., 2014)."""

import cv2
import numpy as np
from scipy import fft

from tracklens.geometry import Box, Frame
from tracklens.trackers.parts.colour import Exposure
from tracklens.trackers.parts.hog import CELL, hog
from tracklens.trackers.parts.kernel import Floats, grid_size

SAMPLES = 13
STEP = 0.04
"""The logarithm of the ratio between neighbouring samples' sides."""
CONTEXT = 1.2
SIDE = 6
SIGMA = 0.8
RATE = 0.025
_LADDER = np.arange(SAMPLES) - SAMPLES // 2
_FINE = np.linspace(-3, 3, 121)


class SizeFilter:
    """Changes are pairs of logarithms: of the scale, and of the stretch that widens and lowers the box."""

    def __init__(self, frame: Frame, box: Box, exposure: Exposure) -> None:
        self._exposure = exposure
        width, height = (CELL * round(side) for side in grid_size(box.w / box.h, SIDE, 3))
        self._reach = float(np.exp(STEP * _LADDER[-1]))
        self._crop_size = round(1.5 * self._reach * width), round(1.5 * self._reach * height)
        growth = np.exp(STEP * _LADDER)
        x = _sample_points(width, self._crop_size[0], np.r_[growth, growth] / self._reach)
        y = _sample_points(height, self._crop_size[1], np.r_[growth, 1 / growth] / self._reach)
        self._maps = [
            a.reshape(-1, width)
            for a in map(np.ascontiguousarray, np.broadcast_arrays(x[:, None], y[..., None]))
        ]
        self._window = np.hanning(SAMPLES + 2)[1:-1, None].astype(np.float32)
        self._frequencies = fft.rfftfreq(SAMPLES)
        self._sample = self._extract(frame, box)
        self._numerator = np.zeros_like(self._sample)
        self._denominator = np.zeros(self._sample.shape[:2], np.float32)
        self._interpolation = np.exp(2j * np.pi * self._frequencies[:, None] * _FINE)
        self.learn(np.zeros(2), 1.0)

    def measure(self, frame: Frame, box: Box):
        """The change that would fit `box` to the target."""
        self._sample = self._extract(frame, box)
        spectrum = np.vecdot(self._numerator, self._sample) / (self._denominator + 1e-2)
        response = (spectrum @ self._interpolation).real
        # The slight preference for no change decides where the picture is flat.
        return STEP * _FINE[(response - 1e-3 * _FINE**2).argmax(1)]

    def learn(self, change, rate: float) -> None:
        """Learn from the last sample, whose box has since been given `change`."""
        f = self._frequencies
        label = np.exp(-2 * (np.pi * SIGMA * f) ** 2 + 2j * np.pi * f * change[:, None] / STEP)
        self._numerator *= np.float32(1 - rate)
        self._numerator += (rate * label).astype(np.complex64)[..., None] * self._sample
        self._denominator += rate * (np.vecdot(self._sample, self._sample).real - self._denominator)

    def _extract(self, frame: Frame, box: Box):
        image = self._exposure.crop(frame, box.scaled(CONTEXT * self._reach), *self._crop_size)
        grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
        tiles = cv2.remap(grey, *self._maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        features = hog(tiles, 2 * SAMPLES).reshape(2, SAMPLES, -1)
        return fft.rfft(features * self._window, axis=1)


def _sample_points(count: int, extent: int, shares) -> Floats:
    """For each share, `count` even points over that middle share of `extent` pixels."""
    spread = (np.arange(count) + 0.5) / count - 0.5
    return np.asarray((extent - 1) / 2 + extent * shares[:, None] * spread, np.float32)
