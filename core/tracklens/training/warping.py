"""Random crops that bend, turn and stretch an object, and pasting of one crop on another."""

import math
from typing import NamedTuple, cast

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from tracklens.geometry import Box, Frame
from tracklens.trackers.siamese.layout import TEMPLATE_SIZE, template_region

_ANGLES = np.linspace(0, 2 * np.pi, 24, endpoint=False)
_CIRCLE = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], 1)
# Objects do not fill the corners of their boxes, so a rounded outline gives a turned object's bounds best.
_OUTLINE = np.sign(_CIRCLE) * np.abs(_CIRCLE) ** 0.75
_GRID = 18


class Crop(NamedTuple):
    picture: Frame
    box: Box


class Distortion(NamedTuple):
    """Standard deviations: of the log of scale and aspect, the angle in radians, and bending in pixels."""

    scale: float
    aspect: float
    angle: float
    bend: float


def warped(
    picture: Frame,
    box: Box,
    size: int,
    shift: NDArray[np.float64],
    how: Distortion,
    flip: bool,
    rng: Generator,
    backdrop: Frame | None = None,
) -> Crop:
    """A crop at about the tracker's scale, with the object `shift` pixels from its centre.

    Beyond the picture's edges it shows `backdrop`, or else the edge pixels repeat as they do in tracking.
    """
    scale, aspect, angle, shear = np.clip(rng.normal(size=4), -2.5, 2.5) * (*how[:3], how.angle / 3)
    turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    stretch = np.array([[math.exp(aspect) * (-1 if flip else 1), shear], [0, math.exp(-aspect)]])
    forward = turn @ stretch * (math.exp(scale) * TEMPLATE_SIZE / template_region(box).w)
    centre = shift + size / 2
    knots = rng.normal(0, how.bend, (size // 32 + 1, size // 32 + 1, 2))
    bend = cv2.resize(knots, (_GRID, _GRID), interpolation=cv2.INTER_CUBIC)

    # The map is worked out on a coarse grid, whose outermost cells lie beyond the crop.
    cell = size // (_GRID - 2)
    ticks = (np.arange(_GRID) - 0.5) * cell
    points = np.stack(np.meshgrid(ticks, ticks), -1) + bend - centre
    source = (points @ np.linalg.inv(forward).T + box.center - 0.5).astype(np.float32)
    xs, ys = (cv2.resize(axis, None, fx=cell, fy=cell)[cell:-cell, cell:-cell] for axis in cv2.split(source))
    pixels = cv2.remap(picture, xs, ys, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    if backdrop is not None:
        beyond = (xs < 0) | (ys < 0) | (xs > picture.shape[1]) | (ys > picture.shape[0])
        cv2.copyTo(backdrop, beyond.view(np.uint8), pixels)

    outline = (_OUTLINE * (box.w / 2, box.h / 2)) @ forward.T + centre
    columns, rows = np.clip(outline / cell + 1, 0, _GRID - 1).astype(int).T
    outline -= bend[rows, columns]
    return Crop(cast(Frame, pixels), Box.from_corners(*outline.min(0), *outline.max(0)))


def paste(canvas: Frame, source: Frame, box: Box, dx: int, dy: int, rng: Generator) -> None:
    """Blend a ragged, soft blob that covers most of `box` from `source` onto `canvas`, moved by dx, dy."""
    on_canvas = Box(-dx, -dy, canvas.shape[1], canvas.shape[0])
    area = box.scaled(1.4).intersection(Box(0, 0, source.shape[1], source.shape[0])).intersection(on_canvas)
    left, top, right, bottom = map(int, area.corners)
    if right - left < 2 or bottom - top < 2:
        return
    reach = _OUTLINE * rng.uniform(0.95, 1.2, (len(_OUTLINE), 1)) * (box.w / 2, box.h / 2)
    blob = np.zeros((bottom - top, right - left), np.float32)
    cv2.fillPoly(blob, [(reach + box.center - (left, top)).astype(np.int32)], (1.0,))
    softness = int(rng.integers(1, 8))
    alpha = cv2.blur(blob, (softness, softness))
    under = canvas[top + dy : bottom + dy, left + dx : right + dx]
    under[:] = cv2.blendLinear(source[top:bottom, left:right], under, alpha, 1 - alpha)


def recoloured(picture: Frame, strength: float, rng: Generator) -> Frame:
    """The picture under another light: exposure, contrast, saturation and colour cast."""
    exposure, contrast, saturation = np.exp(rng.normal(0, strength, 3) * (1.2, 1, 1.3))
    mixing = saturation * np.eye(3) + (1 - saturation) / 3 + rng.normal(0, strength / 8, (3, 3))
    offset = np.full((3, 1), 110 * (1 - contrast))
    return cast(Frame, cv2.transform(picture, exposure * np.hstack([contrast * mixing, offset])))


def degraded(picture: Frame, rng: Generator) -> Frame:
    """Sometimes blurred by motion, or by low resolution."""
    chance, size = rng.random(), picture.shape[0]
    if chance < 0.15:
        streak = np.zeros((13, 13), np.float32)
        dx, dy = map(int, rng.integers(-6, 7, 2))
        cv2.line(streak, (6 - dx, 6 - dy), (6 + dx, 6 + dy), (1.0,))
        return cast(Frame, cv2.filter2D(picture, -1, streak / streak.sum()))
    if chance < 0.4:
        small = int(size / rng.uniform(1.5, 4))
        return cast(Frame, cv2.resize(cv2.resize(picture, (small, small)), (size, size)))
    return picture
