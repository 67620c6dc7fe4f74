"""A batch's manifest: a table of `video,frame,x,y,w,h`, and optionally `track` and `label`."""

import os
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np

from tracklens.errors import InputError
from tracklens.files import absolute
from tracklens.formats import Table, read_table
from tracklens.geometry import Box
from tracklens.project import DEFAULT_LABEL, Annotations, Source, Track, make_rows
from tracklens.video.base import MAX_FRAMES


@dataclass(frozen=True)
class Manifest:
    keys: dict[Path, Annotations]
    """Each video's key boxes."""
    faults: dict[Path, str]
    """Videos with a row that cannot be used. None of their objects is tracked."""


def read_manifest(file: Path) -> Manifest:
    table = read_table(file, ("video", "frame", "x", "y", "w", "h"))
    names = table.texts("video")
    if not names:
        raise InputError(f"{file} lists no video.")
    for line, name in zip(table.lines, names, strict=True):
        if not name or "\0" in name:
            raise InputError(f"{file}, line {line}: the row names no video.")
    paths = {name: _locate(file.parent, name) for name in set(names)}
    rows_of: dict[Path, list[int]] = defaultdict(list)
    for row, name in enumerate(names):
        rows_of[paths[name]].append(row)

    rows, manifest = _rows(table), Manifest({}, {})
    for video, own in rows_of.items():
        try:
            manifest.keys[video] = _keys([rows[row] for row in own])
        except InputError as error:
            manifest.faults[video] = f"{file.name}, {error}"
    return manifest


@dataclass(frozen=True)
class _Row:
    line: int
    frame: float
    track: float
    """NaN if the row gives none."""
    box: Box
    label: str

    def fault(self, reason: str) -> InputError:
        return InputError(f"line {self.line}: {reason}.")


def _locate(folder: Path, name: str) -> Path:
    """A link keeps its own name, which the export takes. A manifest from Windows works elsewhere too."""
    path = folder / name.replace("\\", "/")
    return absolute(Path(os.path.realpath(path.parent), path.name))


def _rows(table: Table) -> list[_Row]:
    numbers = table.numbers("frame", "track", "x", "y", "w", "h").tolist()
    labels = [unicodedata.normalize("NFC", label) for label in table.texts("label")]
    columns = zip(table.lines.tolist(), numbers, labels, strict=True)
    return [_Row(line, frame, track, Box(*box), label) for line, (frame, track, *box), label in columns]


def _keys(rows: list[_Row]) -> Annotations:
    """A row without a track is an object of its own."""
    taken = {row.track for row in rows}
    free = (number for number in count(1) if number not in taken)
    boxes: dict[tuple[int, int], Box] = {}
    labels: dict[int, str] = {}
    for row in rows:
        track = float(next(free)) if np.isnan(row.track) else row.track
        for column, value in (("frame", row.frame), ("track", track)):
            if not (value.is_integer() and 0 <= value < MAX_FRAMES):
                raise row.fault(f"the {column} is not a whole number from 0 to {MAX_FRAMES - 1:,}")
        if not row.box.is_valid:
            raise row.fault("a box needs four numbers, with a width and height above 0")
        if boxes.setdefault((int(track), int(row.frame)), row.box) != row.box:
            raise row.fault(f"track {track:.0f} already has another box on frame {row.frame:.0f}")
        if row.label and labels.setdefault(int(track), row.label) != row.label:
            raise row.fault(f"track {track:.0f} already has the label {labels[int(track)]!r}")
    ids, frames = zip(*boxes, strict=True)
    tracks = [Track(id, labels.get(id, DEFAULT_LABEL)) for id in sorted(set(ids))]
    return Annotations.build(ids, make_rows(frames, list(boxes.values()), Source.DRAWN), tracks)
