"""Reads what there is to train on: sequences with ground truth, and stills with a `boxes.csv`."""

import zipfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import cast

import numpy as np

from tracklens import formats
from tracklens.errors import InputError
from tracklens.formats.inputs import File, files_in
from tracklens.geometry import Box
from tracklens.progress import Progress
from tracklens.training.footage import Labelled
from tracklens.video import open_video
from tracklens.video.folder import read_image

STILLS_TABLE = "boxes.csv"
MOST_FRAMES = 20_000
"""Of all sequences together. Beyond it each is thinned evenly, which bounds the scratch file."""


def read_sources(paths: Sequence[Path], progress: Progress) -> Iterator[Labelled]:
    """Each path is a zip of stills, or a folder with sequences, stills, or zips of stills."""
    sequences: list[formats.Sequence] = []
    stills: list[Path] = []
    for path in paths:
        found = formats.find_sequences(path) if path.is_dir() else []
        tables = [one for one in (path, *sorted(path.glob("*"))) if _holds_stills(one)]
        if not found and not tables:
            raise InputError(
                f"{path} holds neither sequences with ground truth nor stills with a {STILLS_TABLE}."
            )
        sequences += found
        stills += tables
    for number, path in enumerate(stills):
        yield from _stills(path, number, progress)
    for number, sequence in enumerate(sequences):
        progress("Reading sequences", number, len(sequences))
        yield from _frames(sequence, number, max(4, MOST_FRAMES // len(sequences)))


def _holds_stills(path: Path) -> bool:
    if path.suffix.lower() != ".zip":
        return (path / STILLS_TABLE).is_file()
    with files_in(path) as files:
        return any(file.name == STILLS_TABLE for file in files)


def _stills(path: Path, number: int, progress: Progress) -> Iterator[Labelled]:
    with files_in(path) as files:
        listing: File = min(
            (file for file in files if file.name == STILLS_TABLE), key=lambda file: len(str(file))
        )
        table = formats.read_table(listing, ("image", "x", "y", "w", "h"))
        objects: dict[str, dict[str, Box]] = {}
        rows = zip(table.texts("image"), table.numbers("x", "y", "w", "h").tolist(), table.lines, strict=True)
        for image, numbers, line in rows:
            if not (box := Box(*numbers)).is_valid:
                raise InputError(f"{listing}, line {line}: this is not a box.")
            if not (listing.parent / image).is_file():
                raise InputError(f"{listing}, line {line}: there is no image {image}.")
            objects.setdefault(image, {})[f"{image}:{number}:{line}"] = box
        for done, (image, boxes) in enumerate(objects.items()):
            progress("Reading stills", done, len(objects))
            yield Labelled(read_image(cast("Path | zipfile.Path", listing.parent / image)), boxes)


def _frames(sequence: formats.Sequence, number: int, most: int) -> Iterator[Labelled]:
    with open_video(sequence.source) as video:
        boxes = sequence.boxes[: len(video) - sequence.first]
        shown = np.flatnonzero(np.isfinite(boxes).all(axis=1)) + sequence.first
        with closing(video.frames(shown[:: len(shown) // most + 1].tolist())) as frames:
            for index, frame in frames:
                yield Labelled(
                    frame, {f"{sequence.name}:{number}": Box(*boxes[index - sequence.first].tolist())}
                )
