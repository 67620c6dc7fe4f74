"""Clips of any size and length for timing, made from the sample, on which no tracker was trained."""

from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np

from tracklens import Box
from tracklens.files import cache_folder
from tracklens.video.sample import FPS, HEIGHT, WIDTH, sample_boxes, sample_frames
from tracklens.video.writer import write_mp4

LOOP = 100


def clip(size: tuple[int, int], frames: int) -> Path:
    """The sample's first frames, played forth and back for as long as it takes. Kept in the cache folder."""
    path = cache_folder("benchmarks") / f"{size[0]}x{size[1]}-{frames}.mp4"
    if not path.exists():
        loop = list(islice(sample_frames(), min(frames, LOOP)))
        pictures = islice(cycle(loop + loop[-2:0:-1]), frames)
        write_mp4(path, (np.asarray(cv2.resize(picture, size), np.uint8) for picture in pictures), FPS)
    return path


def first_boxes(size: tuple[int, int], objects: int = 1) -> list[Box]:
    """The target's box on the first frame of a `clip`, and a grid of such boxes for the other objects."""
    target = sample_boxes()[0]
    assert target is not None
    grid = [target._replace(x=8.0 + 62 * (n % 10), y=8.0 + 70 * (n // 10 % 5)) for n in range(objects - 1)]
    scale = np.tile(np.divide(size, (WIDTH, HEIGHT)), 2)
    return [Box(*(scale * box).tolist()) for box in (target, *grid)]
