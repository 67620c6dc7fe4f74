"""Telling a target from its surroundings by colour, and keeping colours steady when the exposure jumps."""

import cv2
import numpy as np

from tracklens.geometry import Box, Frame, crop, frame_box
from tracklens.trackers.parts.kernel import Floats, kernel

SHIFT = 3
LEVELS = 256 >> SHIFT
MARGIN = 0.6
"""The surroundings reach this share of the target's size beyond its box."""


class ColourModel:
    """Colour histograms of a target and of its surroundings. Boxes are in the pixels of the image given."""

    def __init__(self, image: Frame, box: Box) -> None:
        self._histograms = np.zeros((2, LEVELS**3), np.float32)
        self._posterior = np.empty(LEVELS**3, np.float32)
        self.learn(image, box, 1.0)

    def learn(self, image: Frame, box: Box, rate: float) -> None:
        _learn(self._histograms, self._posterior, image, *box.center, box.w, box.h, np.float32(rate))

    def probability(self, image: Frame) -> Floats:
        """For each pixel, the chance that it is the target's."""
        return _back_project(self._posterior, image)


class Exposure:
    """Follows sudden changes in the brightness of the whole picture, and gives the gain that undoes them."""

    def __init__(self, frame: Frame) -> None:
        self._last = _thumbnail(frame)
        self.gain = 1.0

    def update(self, frame: Frame) -> None:
        now = _thumbnail(frame)
        if now.max() < 8:
            return  # A black frame says nothing about the light.
        low, middle, high = np.sort(self._last / now)[[len(now) // 4, len(now) // 2, 3 * len(now) // 4]]
        self._last = now
        # The gain fades, so that the models come to learn the new light and errors cannot pile up.
        self.gain **= 0.99
        if low > 1.05 or high < 1 / 1.05:
            self.gain = min(max(self.gain * float(middle), 0.2), 8)

    def crop(self, frame: Frame, region: Box, width: int, height: int) -> Frame:
        image = crop(frame, region, width, height)
        if abs(self.gain - 1) < 0.01:
            return image
        return np.asarray(cv2.convertScaleAbs(image, alpha=self.gain), np.uint8)


def _thumbnail(frame: Frame) -> Floats:
    grey = cv2.cvtColor(crop(frame, frame_box(frame), 16, 16), cv2.COLOR_RGB2GRAY)
    return np.maximum(grey.ravel(), 1).astype(np.float32)


@kernel
def _bin(image: Frame, y: int, x: int) -> np.uint32:
    red, green, blue = image[y, x, 0] >> SHIFT, image[y, x, 1] >> SHIFT, image[y, x, 2] >> SHIFT
    return np.uint32((red * LEVELS + green) * LEVELS + blue)


@kernel
def _learn(
    histograms: Floats,
    posterior: Floats,
    image: Frame,
    cx: float,
    cy: float,
    w: float,
    h: float,
    rate: np.float32,
) -> None:
    seen = np.zeros_like(histograms)
    margin = MARGIN * np.sqrt(w * h)
    inside, outside = 1e-6, 1e-6
    for y in range(max(int(cy - h / 2 - margin), 0), min(int(cy + h / 2 + margin), image.shape[0])):
        for x in range(max(int(cx - w / 2 - margin), 0), min(int(cx + w / 2 + margin), image.shape[1])):
            u, v = 2 * (x + 0.5 - cx) / w, 2 * (y + 0.5 - cy) / h
            if abs(u) > 1 or abs(v) > 1:
                seen[1, _bin(image, y, x)] += 1
                outside += 1
            else:
                # A box's corners are mostly background.
                weight = max(1 - 0.7 * (u * u + v * v), 0)
                seen[0, _bin(image, y, x)] += weight
                inside += weight
    keep, add_inside, add_outside = (
        np.float32(1) - rate,
        np.float32(rate / inside),
        np.float32(rate / outside),
    )
    tiny, prior = np.float32(1e-12), np.float32(2e-5)
    for b in range(LEVELS**3):
        target = histograms[0, b] = keep * histograms[0, b] + add_inside * seen[0, b] + tiny
        other = histograms[1, b] = keep * histograms[1, b] + add_outside * seen[1, b] + tiny
        posterior[b] = (target + np.float32(0.2) * prior) / (target + other + prior)


@kernel
def _back_project(posterior: Floats, image: Frame) -> Floats:
    out = np.empty(image.shape[:2], np.float32)
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            out[y, x] = posterior[_bin(image, y, x)]
    return out
