"""The sample clip, rendered from the public-domain and CC0 photos that scikit-image installs.

A cat's face floats over a launch pad. It passes behind a pillar, meets its mirror image, leaves the picture
and comes back elsewhere.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from tracklens.files import cache_folder
from tracklens.geometry import Box, Frame, crop
from tracklens.progress import Progress, silent
from tracklens.video.base import VideoError
from tracklens.video.opening import open_video
from tracklens.video.writer import write_mp4

WIDTH, HEIGHT, FRAMES, FPS = 640, 360, 300, 30
_EDITION = 1
"""Part of the file's name, so that labels on an older sample are not put on a changed one."""

# Frame, centre x, centre y, side.
_TARGET_PATH = [
    (0, 102, 182, 64),
    (30, 160, 150, 66),
    (75, 290, 190, 72),
    (115, 400, 160, 80),
    (150, 480, 190, 76),
    (180, 570, 140, 68),
    (205, 720, 110, 64),
    (225, 720, 250, 64),
    (255, 550, 265, 70),
    (299, 410, 215, 78),
]
_LOOK_ALIKE_PATH = [
    (0, 560, 70, 56),
    (60, 540, 110, 62),
    (105, 530, 250, 72),
    (140, 450, 235, 76),
    (175, 375, 120, 70),
    (230, 420, 70, 62),
    (299, 540, 80, 58),
]
_PILLAR = Box(262, 0, 48, HEIGHT)


def sample_video(progress: Progress = silent) -> Path:
    """The clip's file in the cache folder, rendered if it is missing or damaged."""
    path = cache_folder("sample") / f"sample-{_EDITION}.mp4"
    try:
        open_video(path).close()
    except VideoError:
        write_mp4(path, sample_frames(progress), FPS)
    return path


def sample_boxes() -> list[Box | None]:
    """The target's whole box on each frame, also where the pillar hides it; None while it is out of view."""
    view = Box(0, 0, WIDTH, HEIGHT)
    return [box if box.intersection(view).area else None for box in _boxes(_TARGET_PATH)]


def look_alike_boxes() -> list[Box]:
    return _boxes(_LOOK_ALIKE_PATH)


def sample_frames(progress: Progress = silent) -> Iterator[Frame]:
    from skimage import data

    scene = data.rocket()
    face = cv2.resize(data.chelsea()[8:296, 100:388], (96, 96), interpolation=cv2.INTER_AREA)
    cat = _framed(face)
    twin = _framed(cv2.convertScaleAbs(face[:, ::-1], alpha=0.94))
    pillar = _pillar(data.brick())
    for number, (target, look_alike) in enumerate(zip(_boxes(_TARGET_PATH), look_alike_boxes(), strict=True)):
        progress("Rendering the sample", number, FRAMES)
        pan = (1 - np.cos(np.pi * number / FRAMES)) / 2
        frame = crop(scene, Box(14 - 14 * pan, 88 - 36 * pan, 592, 333), WIDTH, HEIGHT)
        _paste(frame, twin, look_alike, tilt=7 * np.sin(number / 19))
        _paste(frame, cat, target, tilt=6 * np.sin(number / 23))
        _paste(frame, pillar, _PILLAR)
        yield frame


def _boxes(path: list[tuple[int, int, int, int]]) -> list[Box]:
    from scipy.interpolate import PchipInterpolator

    points = np.array(path)
    smooth = PchipInterpolator(points[:, 0], points[:, 1:])(np.arange(FRAMES))
    return [Box.around(x, y, side, side) for x, y, side in smooth]


def _framed(photo: NDArray[np.generic]) -> Frame:
    """The photo as RGBA, with round corners and a pale rim."""
    side = photo.shape[0]
    y, x = np.abs(np.mgrid[:side, :side] - (side - 1) / 2)
    inside = side / 2 - (x**3 + y**3) ** (1 / 3)
    rim = np.clip(3.5 - inside, 0, 1)[..., None]
    colour = photo.astype(float) * (1 - rim) + np.array([245, 235, 215]) * rim
    return np.dstack([colour, 255 * np.clip(inside, 0, 1)]).astype(np.uint8)


def _pillar(bricks: Frame) -> Frame:
    """The photo of paving as RGBA, turned on its side and shaded to look round."""
    width, height = int(_PILLAR.w), int(_PILLAR.h)
    grey = cv2.resize(bricks.T[:, 150:218], (width, height), interpolation=cv2.INTER_AREA).astype(float)
    shade = 0.55 + 0.55 * np.sin(np.linspace(0.5, 2.9, width))
    shaded = np.clip(grey * shade, 0, 255)
    return np.dstack([shaded, shaded, shaded, np.full((height, width), 255)]).astype(np.uint8)


def _paste(frame: Frame, sprite: Frame, box: Box, tilt: float = 0.0) -> None:
    """Draw an RGBA sprite into `box`, turned by `tilt` degrees."""
    area = box.scaled(1.2).intersection(Box(0, 0, WIDTH, HEIGHT))
    left, top, right, bottom = map(round, area.corners)
    if right <= left or bottom <= top:
        return
    middle = (sprite.shape[1] - 1) / 2, (sprite.shape[0] - 1) / 2
    placing = cast(NDArray[np.float64], cv2.getRotationMatrix2D(middle, tilt, box.w / sprite.shape[1]))
    placing[:, 2] += np.subtract(box.center, middle) - (left + 0.5, top + 0.5)
    placed = cv2.warpAffine(sprite, placing, (right - left, bottom - top)).astype(np.float32)
    behind = frame[top:bottom, left:right]
    behind[:] = behind + (placed[..., :3] - behind) * placed[..., 3:] / 255
