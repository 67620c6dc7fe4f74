"""SLIC superpixels, and the ladder of settings that is climbed until enough of them are parts."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from tracklens.geometry import Frame
from tracklens.trackers.kernel import Bytes, Floats, kernel


class Settings(NamedTuple):
    count_wanted: int
    compactness: float
    iterations: int
    bandwidth: float


def settings_ladder() -> Iterator[Settings]:
    """The paper's four settings, raised together from their start to their most."""
    for step in range(41):
        yield Settings(10 + step, min(10 + 5 * step, 60), min(3 + step, 15), min(0.1 + 0.02 * step, 0.3))


class Superpixels:
    """A segmentation of a crop. Labels run from 0 to `count` - 1, and some may be unused."""

    def __init__(self, image: Frame, settings: Settings) -> None:
        height, width, _ = image.shape
        spacing = math.sqrt(height * width / settings.count_wanted)
        columns = max(1, round(width / spacing))
        rows = max(1, round(settings.count_wanted / columns))
        planes = np.ascontiguousarray(
            cv2.cvtColor(cv2.blur(image, (3, 3)), cv2.COLOR_RGB2YCrCb).transpose(2, 0, 1), np.float32
        )
        self.labels = _slic(planes, rows, columns, float(settings.compactness), settings.iterations)
        self.count = rows * columns
        self.areas = np.bincount(self.labels.ravel(), minlength=self.count).astype(np.float32)

    def means(self, values: Floats) -> Floats:
        """Each superpixel's mean of `values`, which is height x width x channels."""
        sums = _sum_by_label(self.labels, values, self.count)
        return np.asarray(sums / np.maximum(self.areas, 1)[:, None])

    def regions(self) -> Floats:
        """The rectangle with each superpixel's centre and spread: centre x, centre y, width, height."""
        y, x = np.indices(self.labels.shape, np.float32) + np.float32(0.5)
        moments = self.means(np.dstack([x, y, x * x, y * y]))
        variance = np.maximum(moments[:, 2:] - moments[:, :2] ** 2, 0)
        return np.hstack([moments[:, :2], np.sqrt(12 * variance + 1)])

    def under(self, region: Floats) -> int:
        """The superpixel that covers most of `region`."""
        cx, cy, w, h = region.tolist()
        height, width = self.labels.shape
        left, top = min(max(int(cx - w / 2), 0), width - 1), min(max(int(cy - h / 2), 0), height - 1)
        covered = self.labels[top : top + math.ceil(h), left : left + math.ceil(w)]
        return int(np.bincount(covered.ravel()).argmax())


@kernel
def _slic(planes: Floats, rows: int, columns: int, compactness: float, iterations: int) -> Bytes:
    """Achanta et al. (2012). On crops this small, scikit-image's spends a fifth of the frame's time."""
    _, height, width = planes.shape
    step_x, step_y = width / columns, height / rows
    stiffness = np.float32(compactness**2 / (step_x * step_y))
    labels = np.empty((height, width), np.uint8)
    for y in range(height):
        for x in range(width):
            labels[y, x] = int(y / step_y) * columns + int(x / step_x)
    nearest = np.empty((height, width), np.float32)
    for _ in range(iterations):
        before = labels.copy()
        sums = np.zeros((rows * columns, 6), np.float32)
        for y in range(height):
            for x in range(width):
                label = labels[y, x]
                for c in range(3):
                    sums[label, c] += planes[c, y, x]
                sums[label, 3] += x
                sums[label, 4] += y
                sums[label, 5] += 1
                nearest[y, x] = 1e30
        for k in range(rows * columns):
            area = sums[k, 5]
            if area == 0:
                continue
            c0, c1, c2 = sums[k, 0] / area, sums[k, 1] / area, sums[k, 2] / area
            cx, cy = sums[k, 3] / area, sums[k, 4] / area
            left, right = np.uint32(max(cx - step_x, 0)), np.uint32(min(cx + step_x + 1, width))
            for row in range(np.uint32(max(cy - step_y, 0)), np.uint32(min(cy + step_y + 1, height))):
                for column in range(left, right):
                    d0, d1 = planes[0, row, column] - c0, planes[1, row, column] - c1
                    d2, dx, dy = planes[2, row, column] - c2, np.float32(column) - cx, np.float32(row) - cy
                    # Chroma spans less of its range than lightness does.
                    cost = d0 * d0 + np.float32(4) * (d1 * d1 + d2 * d2) + stiffness * (dx * dx + dy * dy)
                    if cost < nearest[row, column]:
                        nearest[row, column], labels[row, column] = cost, k
        if np.count_nonzero(labels != before) < labels.size // 50:
            break
    return labels


@kernel
def _sum_by_label(labels: Bytes, values: Floats, count: int) -> Floats:
    sums = np.zeros((count, values.shape[2]), np.float32)
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            label = labels[y, x]
            for c in range(values.shape[2]):
                sums[label, c] += values[y, x, c]
    return sums
