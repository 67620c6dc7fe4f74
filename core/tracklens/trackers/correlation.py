"""A correlation filter for any feature map: as large as the target, but trained on all its surroundings.

It learns as STRCF does (Li et al., CVPR 2018), by fitting the new sample while staying near the filter so
far. One step a frame, cut back to the target's extent, takes the place of that paper's ADMM iterations.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft

from tracklens.trackers.kernel import Floats, Spectrum, kernel

LABEL_WIDTH = 1 / 14
"""The standard deviation of the wanted response, as a share of the target's size."""


class CorrelationFilter:
    """Maps are rows x columns x channels, with even sides. Sizes and offsets are x, y in cells."""

    def __init__(self, features: Floats, target_size: tuple[float, float]) -> None:
        """Learn a target that lies at the centre of `features`."""
        self._shape = rows, columns = features.shape[:2]
        width, height = target_size
        self._window = _separable(np.hanning(rows + 2)[1:-1], np.hanning(columns + 2)[1:-1])
        self._support = _separable(_covered(rows, height), _covered(columns, width))
        self._frequencies = fft.rfftfreq(columns), fft.fftfreq(rows)[:, None]
        self._sigma = LABEL_WIDTH * (width * height) ** 0.5
        sample = self.transform(features)
        self._filter = np.zeros_like(sample)
        for _ in range(4):
            self.learn(sample, (0, 0), inertia=1)

    def transform(self, features: Floats) -> Spectrum:
        """The sample that `respond` and `learn` take."""
        return np.asarray(fft.rfft2(features * self._window, axes=(0, 1)))

    def respond(self, sample: Spectrum, zoom: int = 1) -> Floats:
        """The score of each offset, `zoom` to a cell. No offset is at index (rows, columns) * zoom / 2."""
        rows, columns = self._shape
        product = _correlate(sample, self._filter)
        padded = np.zeros((rows * zoom, columns * zoom // 2 + 1), np.complex64)
        padded[: rows // 2, : columns // 2] = product[: rows // 2, :-1]
        padded[1 - rows // 2 :, : columns // 2] = product[1 - rows // 2 :, :-1]
        return np.asarray(fft.fftshift(fft.irfft2(padded)) * np.float32(zoom * zoom))

    def learn(self, sample: Spectrum, offset: tuple[float, float], inertia: float) -> None:
        """Fit a sample whose target lies `offset` from its centre. More `inertia` learns less."""
        _fit(self._filter, sample, self._label(offset), np.float32(inertia))
        spatial = fft.irfft2(self._filter, axes=(0, 1))
        spatial *= self._support
        self._filter = fft.rfft2(spatial, axes=(0, 1))

    def _label(self, offset: tuple[float, float]) -> Spectrum:
        """The spectrum of a Gaussian of height 1 at `offset`."""
        along_x, along_y = (
            np.exp(-2 * (np.pi * self._sigma * f) ** 2 - 2j * np.pi * f * shift)
            for f, shift in zip(self._frequencies, offset, strict=True)
        )
        return np.asarray(2 * np.pi * self._sigma**2 * along_x * along_y, np.complex64)


def _separable(down: ArrayLike, across: ArrayLike) -> Floats:
    return np.outer(np.asarray(down, np.float32), np.asarray(across, np.float32))[..., None]


def _covered(cells: int, extent: float) -> ArrayLike:
    """How much of each cell lies within the middle `extent` of a line of `cells`."""
    return np.asarray(np.clip(extent / 2 + 0.5 - np.abs(np.arange(cells) - (cells - 1) / 2), 0, 1))


@kernel
def _correlate(sample: Spectrum, weights: Spectrum) -> Spectrum:
    out = np.empty(sample.shape[:2], np.complex64)
    for y in range(sample.shape[0]):
        for x in range(sample.shape[1]):
            total = np.complex64(0)
            for c in range(sample.shape[2]):
                total += sample[y, x, c] * np.conj(weights[y, x, c])
            out[y, x] = total
    return out


@kernel
def _fit(weights: Spectrum, sample: Spectrum, label: Spectrum, inertia: np.float32) -> None:
    """At each frequency, minimise |response - label|² + inertia · mean energy · |change of weights|²."""
    rows, columns, channels = sample.shape
    response = _correlate(sample, weights)
    energy = _correlate(sample, sample).real
    damping = inertia * energy.mean() + np.float32(1e-3)
    for y in range(rows):
        for x in range(columns):
            step = np.complex64(np.conj(label[y, x] - response[y, x]) / (energy[y, x] + damping))
            for c in range(channels):
                weights[y, x, c] += step * sample[y, x, c]
