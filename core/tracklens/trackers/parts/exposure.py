"""Keeps colours steady when the brightness of the whole picture jumps."""

import cv2
import numpy as np

from tracklens.geometry import Box, Frame, crop, frame_box
from tracklens.trackers.kernel import Floats


class Exposure:
    def __init__(self, frame: Frame) -> None:
        self._last = _thumbnail(frame)
        self.gain = 1.0

    def update(self, frame: Frame) -> None:
        """Take in the next frame. Only a change of three quarters of the picture counts."""
        now = _thumbnail(frame)
        if now.max() < 8:
            return  # A black frame says nothing about the light.
        low, middle, high = np.sort(self._last / now)[len(now) // 4 :: len(now) // 4].tolist()
        self._last = now
        # The gain fades, so that the models come to learn the new light and errors cannot pile up.
        self.gain **= 0.998
        if low > 1.05 or high < 1 / 1.05:
            self.gain = min(max(self.gain * middle, 0.2), 8)

    def crop(self, frame: Frame, region: Box, width: int, height: int) -> Frame:
        """A crop as it would have looked before the jumps."""
        image = crop(frame, region, width, height)
        if abs(self.gain - 1) < 0.01:
            return image
        return np.asarray(cv2.convertScaleAbs(image, alpha=self.gain), np.uint8)


def _thumbnail(frame: Frame) -> Floats:
    grey = cv2.cvtColor(crop(frame, frame_box(frame), 16, 16), cv2.COLOR_RGB2GRAY)
    return np.maximum(grey.ravel(), 1).astype(np.float32)
