"""Labelled pictures, decoded once into a scratch file that the loading processes share."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracklens.geometry import Box, Frame, crop, frame_box

LONGEST_SIDE = 960
SMALLEST_BOX = 4


class Labelled(NamedTuple):
    """A picture and its objects. Objects with the same name are one object at different times."""

    picture: Frame
    objects: dict[str, Box]


class View(NamedTuple):
    """One object on one stored picture."""

    offset: int
    height: int
    width: int
    box: Box


Subject = list[View]
"""One object: a single view for a still, and its views in order of time for a sequence."""


@dataclass
class Footage:
    path: Path
    subjects: dict[str, Subject]

    @classmethod
    def store(cls, pictures: Iterable[Labelled], path: Path) -> "Footage":
        subjects: dict[str, Subject] = {}
        with path.open("wb") as file:
            for picture, objects in pictures:
                scale = min(1, LONGEST_SIDE / max(picture.shape))
                height, width = (max(1, round(side * scale)) for side in picture.shape[:2])
                whole = Box(0, 0, width, height)
                for name, given in objects.items():
                    box = Box(*(value * scale for value in given)).intersection(whole)
                    if min(box.w, box.h) >= SMALLEST_BOX:
                        subjects.setdefault(name, []).append(View(file.tell(), height, width, box))
                file.write(
                    (picture if scale == 1 else crop(picture, frame_box(picture), width, height)).tobytes()
                )
        return cls(path, subjects)

    def picture(self, view: View) -> Frame:
        size = view.height * view.width * 3
        return self._pixels[view.offset : view.offset + size].reshape(view.height, view.width, 3)

    @cached_property
    def _pixels(self) -> NDArray[np.uint8]:
        return np.asarray(np.memmap(self.path, np.uint8, "r"))

    def __reduce__(self) -> tuple[type["Footage"], tuple[Path, dict[str, Subject]]]:
        # A loading process maps the file itself; a pickled map would be a copy of it.
        return Footage, (self.path, self.subjects)
