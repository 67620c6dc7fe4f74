"""Locality sensitive histograms, the illumination invariant feature, and distances between regions."""

from functools import cache

import cv2
import numpy as np

from tracklens.geometry import Frame
from tracklens.trackers.kernel import Bytes, Floats, kernel

INTENSITY_BINS = 32
LAYERS = 4
"""A pixel is described by histograms of Γ, red, green and blue."""
BINS = 8
CHANNELS = LAYERS * BINS
GRID = 10
"""A region is split into GRID x GRID sub-regions: K = 100."""


def lsh(votes: Floats, alpha: float) -> Floats:
    """Equation (1): each pixel's histogram, from all pixels' `votes`, which is height x width x bins."""
    across = _spread(votes, np.float32(alpha))
    return _spread(across.reshape(1, len(votes), -1), np.float32(alpha)).reshape(votes.shape)


def invariant_feature(grey: Bytes, alpha: float, kappa: float) -> Floats:
    """Equation (2): Γ of each pixel, from 0 to 1."""
    histograms = lsh(_intensity_votes().take(grey, axis=0), alpha)
    levels = np.arange(256, dtype=np.float32)
    reach = kappa * np.maximum(1, np.abs(levels - np.float32(cv2.mean(grey)[0])))
    # The floor keeps the weights clear of denormal numbers, which are slow.
    weights = np.exp(np.maximum(_squared_bin_gaps() * (-0.5 / reach**2)[:, None], -30))
    return _weigh(histograms, weights, grey)


class Field:
    """The histograms of every pixel of a crop. Regions are rows of centre x, centre y, width, height."""

    def __init__(self, image: Frame, alpha: float, kappa: float, colour: bool) -> None:
        grey = np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), np.uint8)
        self.invariant = (invariant_feature(grey, alpha, kappa) * 255).astype(np.uint8)
        levels = np.dstack([self.invariant, image] if colour else [self.invariant] * LAYERS)
        # These histograms reach half as far, or a thin target's would be mostly background.
        self.histograms = lsh(_look_up(levels, _soft_votes()), alpha**2)
        self._integral = _integrate(self.histograms)

    def describe(self, region: Floats) -> Floats:
        """Equations (13, 14): the mean histogram of each sub-region."""
        return _describe(self._integral, region)

    def distances(self, model: Floats, regions: Floats) -> Floats:
        """Equation (15): the L1 distance of each region from `model`, from 0 to 1."""
        return _distances(self._integral, model, regions)

    def local_difference(self, region: Floats, surroundings: float = 1.5) -> float:
        """Equation (7): the Kullback-Leibler divergence of a region from the ring around it."""
        return _divergence(self._integral, region, surroundings)


@cache
def _intensity_votes() -> Floats:
    return np.eye(INTENSITY_BINS, dtype=np.float32).repeat(256 // INTENSITY_BINS, axis=0)


@cache
def _squared_bin_gaps() -> Floats:
    own_bin = np.arange(256) * INTENSITY_BINS // 256
    return ((np.arange(INTENSITY_BINS) - own_bin[:, None]) ** 2).astype(np.float32)


@cache
def _soft_votes() -> Floats:
    """Level x bin. Each level is shared by its two nearest bins."""
    places = np.linspace(0, BINS - 1, 256)
    return np.asarray(np.maximum(0, 1 - np.abs(places[:, None] - np.arange(BINS))), np.float32)


@kernel
def _spread(votes: Floats, alpha: np.float32) -> Floats:
    """L + R - Q along the middle axis, over the same filter of ones."""
    lines, length, depth = votes.shape
    out = np.empty_like(votes)
    run = np.empty(depth, np.float32)
    scales = np.empty(length, np.float32)
    for p in range(length):
        scales[p] = (1 - alpha) / (1 + alpha - alpha ** (p + 1) - alpha ** (length - p))
    for line in range(lines):
        run[:] = 0
        for p in range(length):
            for b in range(depth):
                run[b] = out[line, p, b] = votes[line, p, b] + alpha * run[b]
        run[:] = 0
        for p in range(length - 1, -1, -1):
            scale = scales[p]
            for b in range(depth):
                beyond = alpha * run[b]
                out[line, p, b] = (out[line, p, b] + beyond) * scale
                run[b] = votes[line, p, b] + beyond
    return out


@kernel
def _weigh(histograms: Floats, weights: Floats, grey: Bytes) -> Floats:
    out = np.empty(grey.shape, np.float32)
    for y in range(grey.shape[0]):
        for x in range(grey.shape[1]):
            level, total = grey[y, x], np.float32(0)
            for b in range(INTENSITY_BINS):
                total += weights[level, b] * histograms[y, x, b]
            out[y, x] = min(float(total), 1.0)
    return out


@kernel
def _look_up(levels: Bytes, votes: Floats) -> Floats:
    height, width, _ = levels.shape
    out = np.empty((height, width, CHANNELS), np.float32)
    for y in range(height):
        for x in range(width):
            for layer in range(LAYERS):
                level = levels[y, x, layer]
                for b in range(BINS):
                    out[y, x, layer * BINS + b] = votes[level, b]
    return out


@kernel
def _integrate(histograms: Floats) -> Floats:
    height, width, _ = histograms.shape
    out = np.zeros((height + 1, width + 1, CHANNELS), np.float32)
    run = np.empty(CHANNELS, np.float32)
    for y in range(height):
        run[:] = 0
        for x in range(width):
            for c in range(CHANNELS):
                run[c] += histograms[y, x, c]
                out[y + 1, x + 1, c] = out[y, x + 1, c] + run[c]
    return out


@kernel
def _span(centre: float, size: float, index: int, count: int, limit: int) -> tuple[np.uint32, np.uint32]:
    """The pixels of slice `index` of `count`: at least one, and within the crop."""
    start = centre + size * (index / count - 0.5) + 0.5
    low = min(max(int(start), 0), limit - 1)
    return np.uint32(low), np.uint32(min(max(int(start + size / count), low + 1), limit))


@kernel
def _describe(sums: Floats, region: Floats) -> Floats:
    out = np.empty((GRID, GRID, CHANNELS), np.float32)
    for row in range(GRID):
        top, bottom = _span(region[1], region[3], row, GRID, sums.shape[0] - 1)
        for column in range(GRID):
            left, right = _span(region[0], region[2], column, GRID, sums.shape[1] - 1)
            scale = np.float32(1) / np.float32((bottom - top) * (right - left))
            for c in range(CHANNELS):
                total = (
                    sums[bottom, right, c] - sums[bottom, left, c] - sums[top, right, c] + sums[top, left, c]
                )
                out[row, column, c] = total * scale
    return out


@kernel
def _distances(sums: Floats, model: Floats, regions: Floats) -> Floats:
    """`_describe` and the L1 norm in one loop, since this runs for every particle."""
    out, columns = np.empty(len(regions), np.float32), np.empty((GRID, 2), np.uint32)
    for i in range(len(regions)):
        for k in range(GRID):
            columns[k, 0], columns[k, 1] = _span(regions[i, 0], regions[i, 2], k, GRID, sums.shape[1] - 1)
        total = np.float32(0)
        for row in range(GRID):
            top, bottom = _span(regions[i, 1], regions[i, 3], row, GRID, sums.shape[0] - 1)
            for k in range(GRID):
                left, right = columns[k, 0], columns[k, 1]
                scale = np.float32(1) / np.float32((bottom - top) * (right - left))
                for c in range(CHANNELS):
                    seen = (
                        sums[bottom, right, c]
                        - sums[bottom, left, c]
                        - sums[top, right, c]
                        + sums[top, left, c]
                    )
                    total += abs(seen * scale - model[row, k, c])
        out[i] = total / (2 * LAYERS * GRID * GRID)
    return out


@kernel
def _divergence(sums: Floats, region: Floats, surroundings: float) -> float:
    totals = np.empty((2, CHANNELS))
    for k, grow in enumerate((1.0, surroundings)):
        top, bottom = _span(region[1], region[3] * grow, 0, 1, sums.shape[0] - 1)
        left, right = _span(region[0], region[2] * grow, 0, 1, sums.shape[1] - 1)
        for c in range(CHANNELS):
            totals[k, c] = (
                sums[bottom, right, c] - sums[bottom, left, c] - sums[top, right, c] + sums[top, left, c]
            )
    for c in range(CHANNELS):
        totals[1, c] = max(totals[1, c] - totals[0, c], 0) + 0.01
        totals[0, c] = max(totals[0, c], 0) + 0.01
    inner, ring, divergence = totals[0].sum(), totals[1].sum(), 0.0
    for c in range(CHANNELS):
        divergence += totals[0, c] / inner * np.log(totals[0, c] * ring / (totals[1, c] * inner))
    return max(divergence, 0.0)
