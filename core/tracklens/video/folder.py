"""A folder of images as a video."""

import io
import os
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import cast

import cv2
import numpy as np
from natsort import natsort_keygen, ns
from numpy.typing import NDArray
from PIL import Image

from tracklens.geometry import Frame
from tracklens.video.base import DEFAULT_FPS, Video, VideoError, check_size, content_digest
from tracklens.video.read_ahead import ReadAhead

IMAGE_SUFFIXES = frozenset({".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"})

# Where OTB and LaSOT, MOTChallenge, VOT and others keep a sequence's images.
_IMAGE_SUBFOLDERS = ("img", "img1", "color", "images")
_DIGITS_TO_ZERO = str.maketrans("123456789", "0" * 9)
_natural = natsort_keygen(alg=ns.IGNORECASE)


def natural_order(name: str) -> tuple[object, ...]:
    """A sort key that puts `2.jpg` before `10.jpg`, and is the same on every system."""
    return _natural(name.rpartition(".")[0] or name), name


def files_in(folder: Path, suffixes: frozenset[str]) -> list[Path]:
    """The folder's files of these kinds in natural order, without hidden or empty ones."""
    with os.scandir(folder) as entries:
        names = [
            entry.name
            for entry in entries
            if not entry.name.startswith(".")
            and entry.name[entry.name.rfind(".") :].lower() in suffixes
            and entry.is_file()
            and entry.stat().st_size
        ]
    # Numbers padded to one width, as most are, sort naturally as plain text, which is quicker.
    padded = len({name.translate(_DIGITS_TO_ZERO) for name in names}) == 1
    return [folder / name for name in sorted(names, key=None if padded else natural_order)]


def find_images(folder: Path) -> list[Path]:
    """The frames of a sequence folder: its own images or a usual subfolder's, whichever are more."""
    places = [*(folder / name for name in _IMAGE_SUBFOLDERS), folder]
    return max((files_in(place, IMAGE_SUFFIXES) for place in places if place.is_dir()), key=len)


def read_image(path: Path | zipfile.Path) -> Frame:
    """The image upright by its EXIF orientation, as 8-bit RGB. Alpha is dropped."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise VideoError(f"Cannot read {path}: {error.strerror}.") from None
    try:
        with Image.open(io.BytesIO(data)) as header:
            check_size(path.name, *header.size)
        image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB)
    except Image.DecompressionBombError:
        raise VideoError(f"{path.name} has more pixels than the limit, the area of 8192 x 8192.") from None
    except (OSError, ValueError, cv2.error):
        image = None
    if image is None:
        raise VideoError(f"{path} is damaged, or is not an image of 8 or 16 bits.")
    return cast(Frame, image)


class ImageFolder(Video):
    images: tuple[Path, ...]

    def __init__(self, path: Path, images: Sequence[Path]) -> None:
        super().__init__(path)
        self.images = tuple(images)
        self.height, self.width = read_image(images[0]).shape[:2]
        self.fingerprint = f"{content_digest(images[0])}/{images[0].name}"

    @cached_property
    def times(self) -> NDArray[np.float64]:
        return np.arange(len(self.images)) / DEFAULT_FPS

    @property
    def fps(self) -> float:
        return DEFAULT_FPS

    def matches(self, fingerprint: str) -> bool:
        """Images may come and go, so only a known name with other content tells of other footage."""
        digest, _, name = fingerprint.partition("/")
        return bool(name) and all(
            content_digest(image) == digest for image in self.images if image.name == name
        )

    def _read(self, index: int) -> Frame:
        image = read_image(self.images[index])
        height, width = image.shape[:2]
        if (width, height) != (self.width, self.height):
            # Scaling it would leave its boxes wrong for the file that data-set exports refer to.
            raise VideoError(
                f"{self.images[index].name} (frame {index}) is {width} x {height} pixels, but the folder's "
                f"first image is {self.width} x {self.height}. All frames need one size: resize or remove it."
            )
        return image

    def _read_many(self, indices: Sequence[int]) -> Iterator[tuple[int, Frame]]:
        with closing(self._closed_with_video(ReadAhead(self._read, indices, depth=4, threads=2))) as ahead:
            for index in indices:
                yield index, ahead.take(index)
