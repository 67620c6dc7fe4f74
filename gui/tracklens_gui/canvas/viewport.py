"""Which part of the frame the canvas shows, and how large."""

import math

import cv2
import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF
from PySide6.QtGui import QImage, QPainter, QTransform

from tracklens.geometry import Box, Frame

_MARGIN = 8
_MOST_ZOOM = 64.0
_BLOCKY_FROM = 4.0
"""From this many screen pixels a frame pixel, pixels show as squares, so that an edge can be put on one."""


class Viewport:
    """Maps frame pixels to the widget's, in floats throughout. It fits the frame until the user zooms."""

    def __init__(self) -> None:
        self.size = QSizeF(1, 1)
        self.frame = Box(0, 0, 1, 1)
        self.pixel_aspect = 1.0
        self._zoom: float | None = None
        self._centre = QPointF()

    @property
    def zoom(self) -> float:
        return self._zoom or self._fitting_zoom()

    @property
    def transform(self) -> QTransform:
        centre = self._centre if self._zoom else QPointF(*self.frame.center)
        across, down = self.zoom * self.pixel_aspect, self.zoom
        left, top = self.size.width() / 2 - centre.x() * across, self.size.height() / 2 - centre.y() * down
        return QTransform(across, 0, 0, down, left, top)

    def to_frame(self, point: QPointF) -> QPointF:
        return self.transform.inverted()[0].map(point)

    def to_widget(self, box: Box) -> QRectF:
        return self.transform.mapRect(QRectF(*box))

    def fit(self) -> None:
        self._zoom = None

    def zoom_by(self, factor: float, anchor: QPointF | None = None) -> None:
        """Zoom, keeping the frame pixel under `anchor`, or the middle, where it is."""
        anchor = self._middle if anchor is None else anchor
        pixel = self.to_frame(anchor)
        fitting = self._fitting_zoom()
        self._zoom = min(max(self.zoom * factor, min(fitting / 2, 1)), max(_MOST_ZOOM, fitting))
        self.pan(anchor - self.transform.map(pixel))

    def pan(self, shift: QPointF) -> None:
        self.centre_on(self.to_frame(self._middle - shift))

    def centre_on(self, pixel: QPointF) -> None:
        self._zoom = self.zoom
        self._centre = QPointF(min(max(pixel.x(), 0), self.frame.w), min(max(pixel.y(), 0), self.frame.h))

    def close_in_on(self, box: Box) -> None:
        """Show `box` with room round it."""
        shown = self.to_widget(box.scaled(3))
        self.zoom_by(min(self.size.width() / shown.width(), self.size.height() / shown.height()))
        self._zoom = max(self.zoom, self._fitting_zoom())
        self.centre_on(QPointF(*box.center))

    @property
    def _middle(self) -> QPointF:
        return QPointF(self.size.width() / 2, self.size.height() / 2)

    def _fitting_zoom(self) -> float:
        width, height = max(self.size.width() - 2 * _MARGIN, 1), max(self.size.height() - 2 * _MARGIN, 1)
        return min(width / (self.frame.w * self.pixel_aspect), height / self.frame.h)


class Picture:
    """The visible part of a frame, resampled once by OpenCV, which is quicker than Qt and frees the GIL."""

    def __init__(self) -> None:
        self._frame: Frame | None = None
        self._view: object = None
        self._pixels = np.zeros((1, 1, 4), np.uint8)

    def paint(self, painter: QPainter, frame: Frame, viewport: Viewport) -> None:
        seen = viewport.transform.inverted()[0].mapRect(QRectF(QPointF(), viewport.size))
        left, top = max(math.floor(seen.left()), 0), max(math.floor(seen.top()), 0)
        right = min(math.ceil(seen.right()), frame.shape[1])
        bottom = min(math.ceil(seen.bottom()), frame.shape[0])
        if right <= left or bottom <= top:
            return
        target = viewport.to_widget(Box.from_corners(left, top, right, bottom))
        ratio = painter.device().devicePixelRatio()
        size = max(round(target.width() * ratio), 1), max(round(target.height() * ratio), 1)
        view = (left, top, right, bottom, size)
        if frame is not self._frame or view != self._view:
            self._frame, self._view = frame, view
            visible = frame[top:bottom, left:right]
            blocky = viewport.zoom >= _BLOCKY_FROM
            self._pixels = np.asarray(
                cv2.cvtColor(visible if blocky else _resized(visible, size), cv2.COLOR_RGB2BGRA)
            )
        height, width = self._pixels.shape[:2]
        painter.drawImage(target, QImage(self._pixels.data, width, height, QImage.Format.Format_RGB32))


def _resized(picture: Frame, size: tuple[int, int]) -> Frame:
    # Halving has a fast path, and keeps the linear step from skipping pixels.
    while picture.shape[1] > 2 * size[0] and picture.shape[0] > 2 * size[1]:
        height, width = picture.shape[0] // 2, picture.shape[1] // 2
        even = picture[: 2 * height, : 2 * width]
        picture = np.asarray(cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA))
    return np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_LINEAR))
