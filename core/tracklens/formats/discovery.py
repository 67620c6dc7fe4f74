"""Finding sequences with ground truth, in the OTB, VOT, GOT-10k and LaSOT layouts."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from natsort import natsorted
from numpy.typing import NDArray

from tracklens.files import absolute

from . import got10k, lasot, otb, vot
from .importing import holds_frames
from .inputs import File, called, inside, of_kind, read_text
from .problems import FormatError
from .sequences import Lines, is_ground_truth
from .staging import exported_format

# LaSOT comes before VOT, which takes whatever has no other's marks.
_LAYOUTS = {"otb": otb, "got10k": got10k, "lasot": lasot, "vot": vot}
_MOST_DEPTH = 4
_ANNOTATION_SUFFIXES = (".txt", ".label", ".tag", ".ini")


@dataclass(frozen=True, eq=False)
class Sequence:
    """One object's true boxes, and where its frames are."""

    name: str
    """Its folder's, with a number where the folder has several objects. Unique among those found."""
    source: Path
    """For `open_video`."""
    boxes: NDArray[np.float64]
    """N x 4, from pixel 0, and NaN where the object is absent."""
    attributes: tuple[str, ...]
    """What makes it hard, where the data set says so."""
    format: str
    origin: int
    """The number of the first pixel in that format."""
    first: int = 0
    """The frame of `boxes[0]`. There may be more frames than boxes at the end too."""


def find_sequences(folder: Path | str, unreadable: dict[str, str] | None = None) -> list[Sequence]:
    """The sequences in and below `folder`, in the natural order of their paths.

    One that cannot be read is an error, unless there is `unreadable` to take its name and the reason.
    """
    root = absolute(folder)
    if not root.is_dir():
        raise FormatError(f"There is no folder {folder}.")
    found: list[Sequence] = []
    for place, layout, files in _search(root, _MOST_DEPTH):
        try:
            found += list(_sequences(place, layout, files))
        except FormatError as error:
            if unreadable is None:
                raise
            unreadable[place.name] = str(error)
    times = Counter(sequence.name for sequence in found)
    return [
        replace(each, name="-".join((*each.source.parent.relative_to(root).parts, each.name)))
        if times[each.name] > 1
        else each
        for each in found
    ]


def ground_truth_of(video: Path) -> tuple[Path, str] | None:
    """The sequence folder and its format, if a video or image folder has ground truth with it."""
    own = video.is_dir() and video.name.lower() not in ("img", "img1", "color")
    folder = video if own else video.parent
    if not holds_frames(folder):
        return None
    if inside(inside(folder, "gt"), "gt.txt").is_file():
        return folder, exported_format(folder) or "mot"
    name = _layout(_annotation_files(folder))
    return (folder, name) if name else None


def read_boxes(file: Path, origin: int) -> NDArray[np.float64]:
    """A file with a box on each line, such as a tracker's results: N x 4, from pixel 0, NaN for no box."""
    return _boxes(file, vot.read_file(file)) - (origin, origin, 0, 0)


def _search(folder: Path, depth: int) -> Iterator[tuple[Path, str, list[File]]]:
    files = _annotation_files(folder)
    if name := _layout(files):
        yield folder, name, files
    elif depth:
        for child in natsorted(folder.iterdir(), key=lambda path: path.name):
            if not child.name.startswith(".") and child.is_dir():
                yield from _search(child, depth - 1)


def _annotation_files(folder: Path) -> list[File]:
    names = (name for name in os.listdir(folder) if name.lower().endswith(_ANNOTATION_SUFFIXES))  # noqa: PTH208
    return [folder / name for name in natsorted(names)]


def _layout(files: list[File]) -> str | None:
    fitting = (name for name, module in _LAYOUTS.items() if module.fits(files))
    return next(fitting, None) if any(map(is_ground_truth, files)) else None


def _sequences(folder: Path, name: str, files: list[File]) -> Iterator[Sequence]:
    module, attributes = _LAYOUTS[name], _attributes(files)
    truths = filter(is_ground_truth, files)
    objects = [(file, lines) for file in truths if len((lines := module.read_file(file)).lines)]
    for number, (file, lines) in enumerate(objects, 1):
        title = folder.name if len(objects) == 1 else f"{folder.name}.{number}"
        yield Sequence(title, folder, _boxes(file, lines), attributes, name, module.ORIGIN, lines.first)


def _boxes(file: File, lines: Lines) -> NDArray[np.float64]:
    absent = lines.outside | lines.unknown | (lines.boxes[:, 2:] < 0).any(axis=1)
    if len(broken := np.flatnonzero(~absent & ~np.isfinite(lines.boxes).all(axis=1))):
        raise FormatError(f"{file}, line {lines.lines[broken[0]]}: this is not a box.")
    return np.where(absent[:, None], np.nan, lines.boxes)


def _attributes(files: list[File]) -> tuple[str, ...]:
    """OTB lists them in a file; the others have a file of flags for each."""
    listed = map(read_text, called(files, "attrs.txt", "attributes.txt"))
    flags = [*of_kind(files, ".tag", ".label"), *called(files, *lasot.FLAG_FILES)]
    raised = (name for file in flags if (name := file.stem.lower()) != "cover" and "1" in read_text(file))
    named = (name.strip() for text in listed for name in re.split(r"[,;\n]", text))
    return tuple(sorted({*raised, *named} - {""}))
