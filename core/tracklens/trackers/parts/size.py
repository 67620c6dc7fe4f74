"""Changes of scale and aspect, from one-dimensional correlation filters (DSST, Danelljan et al., 2014)."""

import math
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from tracklens.geometry import Box, Frame
from tracklens.trackers.kernel import Floats, Spectrum
from tracklens.trackers.parts.exposure import Exposure
from tracklens.trackers.parts.grid import grid_size
from tracklens.trackers.parts.hog import CELL, hog

Change: TypeAlias = NDArray[np.float64]
"""Two logarithms: of the scale, and of the stretch that makes a box wider and lower."""

SAMPLES = 13
STEP = 0.04
"""The logarithm of the ratio between the sides of neighbouring samples."""
CELLS = 6
OVERSAMPLING = 1.75
RATE = 0.025
GAINS = 0.7, 0.3
"""How much of a measured change of scale, and of aspect, is believed."""

_LADDER = np.arange(SAMPLES) - SAMPLES // 2
_FREQUENCIES = np.fft.rfftfreq(SAMPLES)[:, None]
_CHOICES = np.linspace(-3, 3, 121)
_GAUSSIAN_AT_CHOICES = np.exp(2j * np.pi * _FREQUENCIES * _CHOICES - 2 * (0.8 * np.pi * _FREQUENCIES) ** 2)
_REACH = math.exp(STEP * (SAMPLES // 2))


class SizeFilter:
    def __init__(self, frame: Frame, box: Box, exposure: Exposure) -> None:
        self._exposure = exposure
        width, height = (CELL * round(side) for side in grid_size(box.w / box.h, CELLS, 3))
        self._crop_size = round(OVERSAMPLING * _REACH * width), round(OVERSAMPLING * _REACH * height)
        growth = np.exp(STEP * _LADDER)
        x = _sample_points(width, self._crop_size[0], np.r_[growth, growth] / _REACH)
        y = _sample_points(height, self._crop_size[1], np.r_[growth, 1 / growth] / _REACH)
        self._map_x, self._map_y = x.repeat(height, axis=0), y.reshape(-1, 1).repeat(width, axis=1)
        self._extract(frame, box)
        self._model = self._spectrum(np.zeros(2))
        self._energy = np.vecdot(self._model, self._model).real

    def fit(self, frame: Frame, box: Box) -> Box:
        """`box`, resized toward the target at its centre."""
        self._extract(frame, box)
        product = np.vecdot(self._model, self._spectrum(np.zeros(2))) / (self._energy + 1e-2)
        # The slight preference for no change decides where the picture is flat.
        response = (product @ _GAUSSIAN_AT_CHOICES).real - 1e-3 * _CHOICES**2
        scale, stretch = STEP * _CHOICES[response.argmax(1)] * GAINS
        return Box.around(*box.center, box.w * math.exp(scale + stretch), box.h * math.exp(scale - stretch))

    def learn(self, box: Box, pace: float) -> None:
        """Learn that the target last fitted had the size of `box`. `pace` is from 0 to 1."""
        wider, taller = math.log(box.w / self._box.w), math.log(box.h / self._box.h)
        sample = self._spectrum(np.array([wider + taller, wider - taller]) / 2)
        self._model += RATE * pace * (sample - self._model)
        self._energy += RATE * pace * (np.vecdot(sample, sample).real - self._energy)

    def _extract(self, frame: Frame, box: Box) -> None:
        image = self._exposure.crop(frame, box.scaled(_REACH), *self._crop_size)
        grey = cv2.GaussianBlur(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), (5, 5), 0.8)
        tiles = cv2.remap(grey, self._map_x, self._map_y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        self._box = box
        self._features = hog(np.asarray(tiles, np.uint8), 2 * SAMPLES).reshape(2, SAMPLES, -1)

    def _spectrum(self, centre: Change) -> Spectrum:
        """The windowed transform of the samples, as if they had been taken around `centre`."""
        rungs = _LADDER - centre[:, None, None] / STEP
        window = np.cos(np.pi * np.clip(rungs / (SAMPLES + 1), -0.5, 0.5)) ** 2
        basis = window * np.exp(-2j * np.pi * _FREQUENCIES * rungs)
        # Two real products are small enough that BLAS starts no threads; one complex product is not.
        real, imaginary = (half.astype(np.float32) @ self._features for half in (basis.real, basis.imag))
        return np.asarray(real + 1j * imaginary)


def _sample_points(count: int, extent: int, shares: NDArray[np.float64]) -> Floats:
    """For each share, `count` even points over that middle share of `extent` pixels."""
    spread = (np.arange(count) + 0.5) / count - 0.5
    return np.asarray((extent - 1) / 2 + extent * shares[:, None] * spread, np.float32)
