"""Attributes as files have them, a value on each row, and as tracks have them."""

import math
import re
from collections.abc import Collection, Mapping
from itertools import groupby
from typing import TypeAlias

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from tracklens.project import AttributeKind, Label, Rows, Series, Track, Value, has_box

from .inputs import check_attributes

Column: TypeAlias = NDArray[np.object_]
"""A Python value for each row; None where there is none."""

PREFIX = "attribute:"
"""Sets an attribute apart from a field of the format that has the same name."""
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?(e-?\d+)?", re.ASCII)
_TRUTH = {"true": True, "false": False}


class SparseColumns:
    """Gathers values from formats in which each row names its own attributes."""

    def __init__(self) -> None:
        self._columns: dict[str, tuple[list[int], list[object]]] = {}

    def add(self, row: int, name: str, value: object) -> None:
        column = self._columns.get(name) or self._columns.setdefault(name, ([], []))
        column[0].append(row)
        column[1].append(value)

    def dense(self, rows: int) -> dict[str, Column]:
        check_attributes("The file", len(self._columns), rows)
        columns = {name: np.full(rows, None, object) for name in self._columns}
        for name, (indices, values) in self._columns.items():
            columns[name][indices] = np.fromiter(values, object, len(values))
        return columns


def escaped(name: str, reserved: Collection[str]) -> str:
    return PREFIX + name if name in reserved or name.startswith(PREFIX) else name


def value_text(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def typed(texts: Column, kind: AttributeKind | None = None) -> Column:
    """Texts as values of `kind`. Without one, they are numbers or ticks if all read back the same as such."""
    distinct = set(texts.tolist()) - {None}
    values: dict[str, Value | None] = {}
    if kind in (None, AttributeKind.CHECKBOX):
        values = {text: _TRUTH.get(text.strip().lower()) for text in distinct}
    if kind is AttributeKind.NUMBER or (kind is None and None in values.values()):
        values = {text: _number(text, exactly=kind is None) for text in distinct}
    if not values or (kind is None and None in values.values()):
        return texts
    return np.fromiter(
        (text if values.get(text) is None else values[text] for text in texts), object, len(texts)
    )


def _number(text: str, *, exactly: bool) -> int | float | None:
    if not _NUMBER.fullmatch(text.strip()):
        return None
    number = int(text) if text.strip().lstrip("-").isdigit() else float(text)
    return number if math.isfinite(number) and (not exactly or str(number) == text) else None


def attach(
    tracks: list[Track],
    ids: NDArray[np.int64],
    rows: Rows,
    columns: Mapping[str, Column],
    labels: tuple[Label, ...],
) -> tuple[list[Track], tuple[Label, ...]]:
    """The tracks with their values, and the labels with every attribute that does change marked so."""
    if not columns:
        return tracks, labels
    label_of = {track.id: track.label for track in tracks}
    changing = {(label.name, each.name) for label in labels for each in label.attributes if each.per_frame}
    series: dict[int, dict[str, Series]] = {}
    for name, values in columns.items():
        # A row with no box need not repeat the values round it.
        stated = has_box(rows) | np.not_equal(values, None)  # type: ignore[call-overload]
        for id, steps in _series(ids[stated], rows["frame"][stated], values[stated]):
            series.setdefault(id, {})[name] = steps
            if len(steps.values) > 1:
                changing.add((label_of[id], name))

    def filled(track: Track) -> Track:
        own = series.get(track.id, {})
        varying = {
            name: Series.of(zip(steps.frames, steps.values, strict=True))
            for name, steps in own.items()
            if (track.label, name) in changing
        }
        whole = {name: steps.values[0] for name, steps in own.items() if name not in varying}
        return replace(track, attributes=whole, series=varying)

    def marked(label: Label) -> Label:
        definitions = (
            replace(each, per_frame=(label.name, each.name) in changing) for each in label.attributes
        )
        return replace(label, attributes=tuple(definitions))

    return [filled(track) for track in tracks], tuple(map(marked, labels))


def _series(ids: NDArray[np.int64], frames: NDArray[np.int32], values: Column) -> list[tuple[int, Series]]:
    """The steps of each track that has any value. It starts with a step to None if its first row has none."""
    changes = np.diff(ids, prepend=-1) != 0
    changes[1:] |= values[1:] != values[:-1]
    steps = zip(ids[changes].tolist(), frames[changes].tolist(), values[changes].tolist(), strict=True)
    found = []
    for id, group in groupby(steps, key=lambda step: step[0]):
        _, starts, held = zip(*group, strict=True)
        if held != (None,):
            found.append((id, Series(starts, held)))
    return found
