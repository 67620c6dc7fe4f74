"""Boxes, their overlap, and crops of frames.

A box is `x, y, w, h` in float pixels of the upright frame, counted from 0 at its top-left corner.
"""

import math
from typing import NamedTuple, Self, TypeAlias, cast

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

Frame: TypeAlias = NDArray[np.uint8]
"""An RGB picture, height x width x 3."""


class Box(NamedTuple):
    x: float
    y: float
    w: float
    h: float

    @classmethod
    def around(cls, cx: float, cy: float, w: float, h: float) -> Self:
        return cls(float(cx - w / 2), float(cy - h / 2), float(w), float(h))

    @classmethod
    def from_corners(cls, left: float, top: float, right: float, bottom: float) -> Self:
        return cls(float(left), float(top), float(right - left), float(bottom - top))

    @property
    def center(self) -> tuple[float, float]:
        return self.x + self.w / 2, self.y + self.h / 2

    @property
    def corners(self) -> tuple[float, float, float, float]:
        """Left, top, right, bottom."""
        return self.x, self.y, self.x + self.w, self.y + self.h

    @property
    def area(self) -> float:
        return self.w * self.h

    @property
    def is_valid(self) -> bool:
        """Whether the box is finite and has an area."""
        return all(map(math.isfinite, self)) and self.w > 0 and self.h > 0

    def scaled(self, factor: float) -> Self:
        """The box grown about its centre."""
        return self.around(*self.center, self.w * factor, self.h * factor)

    def centred_on(self, cx: float, cy: float) -> Self:
        return self.around(cx, cy, self.w, self.h)

    def moved(self, dx: float, dy: float) -> Self:
        return self._replace(x=float(self.x + dx), y=float(self.y + dy))

    def toward(self, other: "Box", share: float) -> Self:
        """Linear interpolation: this box at 0, `other` at 1."""
        return type(self)(*(float(a + (b - a) * share) for a, b in zip(self, other, strict=True)))

    def relative_to(self, other: "Box") -> Self:
        """This box in units of `other`, which is then 0, 0, 1, 1."""
        x, y, w, h = other
        return type(self)((self.x - x) / w, (self.y - y) / h, self.w / w, self.h / h)

    def placed_in(self, other: "Box") -> Self:
        """The inverse of `relative_to`."""
        x, y, w, h = other
        return type(self)(x + self.x * w, y + self.y * h, self.w * w, self.h * h)

    def intersection(self, other: "Box") -> Self:
        """The part shared with `other`; it has no area if they are apart."""
        left, top = max(self.x, other.x), max(self.y, other.y)
        right, bottom = min(self.x + self.w, other.x + other.w), min(self.y + self.h, other.y + other.h)
        return self.from_corners(left, top, max(left, right), max(top, bottom))

    def iou(self, other: "Box") -> float:
        shared = self.intersection(other).area
        return shared / (self.area + other.area - shared) if shared > 0 else 0.0


def frame_box(frame: Frame) -> Box:
    """The box that covers the whole frame."""
    return Box(0.0, 0.0, float(frame.shape[1]), float(frame.shape[0]))


def iou(a: ArrayLike, b: ArrayLike) -> NDArray[np.float64]:
    """Intersection over union of two broadcastable arrays of boxes, shaped (..., 4). NaN boxes score 0."""
    a, b = np.asarray(a, np.float64), np.asarray(b, np.float64)
    low = np.maximum(a[..., :2], b[..., :2])
    high = np.minimum(a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:])
    shared = np.clip(high - low, 0, None).prod(-1)
    union = a[..., 2:].prod(-1) + b[..., 2:].prod(-1) - shared
    return np.asarray(np.nan_to_num(shared / np.maximum(union, 1e-12)))


def crop(frame: Frame, region: Box, width: int, height: int, fill: int | None = None) -> Frame:
    """`region` resampled to `width` x `height`, at a cost that does not depend on the region's size.

    Beyond the frame the edge pixels repeat, or the grey level `fill` is used.
    """
    # Four samples a pixel keep a strongly reduced crop from shimmering.
    oversample = 2 if region.area > 4 * width * height else 1
    size = (width * oversample, height * oversample)
    step_x, step_y = region.w / size[0], region.h / size[1]
    to_frame = np.array(
        [[step_x, 0, region.x + step_x / 2 - 0.5], [0, step_y, region.y + step_y / 2 - 0.5]], np.float64
    )
    # Blending the neighbours of so many samples triples the cost, and their mean hardly changes.
    blending = cv2.INTER_NEAREST if oversample > 1 and width * height >= 128**2 else cv2.INTER_LINEAR
    patch = cv2.warpAffine(
        frame,
        to_frame,
        size,
        flags=blending | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE if fill is None else cv2.BORDER_CONSTANT,
        borderValue=(fill or 0,) * 3,
    )
    if oversample > 1:
        patch = cv2.resize(patch, (width, height), interpolation=cv2.INTER_AREA)
    return cast(Frame, patch)
