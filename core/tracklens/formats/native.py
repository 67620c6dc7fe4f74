"""The native CSV: a header, and a row for each frame on which a track has anything. It holds everything."""

import re
from collections.abc import Iterator, Mapping
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from tracklens.project import Annotations, Footage, Source, Value, Visibility

from .attributes import PREFIX, Column, typed, value_text
from .cells import format_numbers, guard, join_rows, unguard
from .clip import Clip
from .inputs import File, of_kind, read_bytes, the_one
from .problems import on_lines
from .reading import Found, Reading
from .spec import Format, Holds, Layout, Text, pictures
from .table import COLUMNS, Table, column_names, read_table

_DECIMAL_COMMA = re.compile(r"-?\d+,\d+")


def read(reading: Reading) -> Annotations:
    file = the_one(reading.files, of_kind(reading.files, ".csv", ".tsv"), "CSV file")
    table = read_table(file, ("frame", "x", "y", "w", "h"), reading.problems, reading.progress)
    numbers = table.numbers("frame", "x", "y", "w", "h", "time", "confidence")
    filled = np.asarray(~np.isnan(numbers[:, :5]).all(axis=1))
    if not filled.all():
        table, numbers = table.where(filled), numbers[filled]
    frames, times = numbers[:, 0], numbers[:, 5]
    _learn_times(reading, frames, times)
    source = _members(table, "source", Source, Source.IMPORTED)
    visibility = _members(table, "visibility", Visibility, Visibility.VISIBLE)
    if "source" not in table:
        source[visibility == Visibility.LOST] = Source.TRACKED
    ids = table.numbers("track")[:, 0]
    reading.has_ids = "track" in table
    faults = {
        f"its source is none of {_listed(Source)}": source < 0,
        f"its visibility is none of {_listed(Visibility)}": visibility < 0,
        "it has no track id": np.isnan(ids) & ~np.isnan(ids).all(),
    }
    return reading.assemble(
        Found(
            on_lines(file, table.lines),
            frames,
            numbers[:, 1:5],
            np.where(np.isnan(ids), 1, ids),
            table.texts("label"),
            visibility,
            source,
            numbers[:, 6],
            _attributes(table),
            faults,
        )
    )


def _members(table: Table, column: str, kind: type[IntEnum], default: IntEnum) -> NDArray[np.int64]:
    """Each cell's number in the enum, or -1."""
    texts = table.column(column).tolist()
    numbers = {
        text: int(kind.__members__.get(text.strip().upper() or default.name, -1)) for text in set(texts)
    }
    return np.fromiter(map(numbers.__getitem__, texts), np.int64, len(texts))


def _listed(kind: type[IntEnum]) -> str:
    return ", ".join(member.name.lower() for member in kind)


def _attributes(table: Table) -> dict[str, Column]:
    columns = {}
    for place, heading in enumerate(unguard(table.headings)):
        if table.names[place] not in COLUMNS and (name := heading.removeprefix(PREFIX)).strip():
            cells = table.cells[:, place].tolist()
            if table.separator != "," and all(
                _DECIMAL_COMMA.fullmatch(cell) for cell in cells if "," in cell
            ):
                cells = [cell.replace(",", ".") for cell in cells]
            columns[name] = typed(np.array([text or None for text in unguard(cells)], object))
    return columns


def _learn_times(reading: Reading, frames: NDArray[np.float64], times: NDArray[np.float64]) -> None:
    timed = np.isfinite(times) & (frames >= 0) & (frames < 1e7)
    frames, first = np.unique(frames[timed], return_index=True)
    times = times[timed][first]
    if len(frames) and frames[0] > 0:
        frames, times = np.append(0, frames), np.append(0, times)
    if len(frames) > 1 and (np.diff(times) > 0).all():
        fps = round(float(frames[-1] / (times[-1] - times[0])), 3)
        reading.learn(fps=fps)
        if np.abs(times * fps - frames).max() > 1e-5 * fps:
            reading.learn(times=tuple(np.interp(np.arange(frames[-1] + 1), frames, times).tolist()))


def text(clip: Clip) -> Iterator[str]:
    annotations = clip.annotations
    used = {name for track in annotations.tracks.values() for name in (*track.attributes, *track.series)}
    names = list(
        {each.name: 0 for label in annotations.labels for each in label.attributes if each.name in used}
    )
    yield ",".join([*COLUMNS, *map(_heading, names)]) + "\n"

    def cells(values: Mapping[str, Value]) -> str:
        return ",".join(_cell(values.get(name, "")) for name in names)

    labels = clip.by_track(lambda track: guard(track.label))
    extras = [clip.by_attributes(cells)] if names else []
    sources, visibilities = (np.array(_listed(kind).split(", "), object) for kind in (Source, Visibility))
    times = _times(clip.footage, annotations.rows["frame"])
    for index, ids, rows in clip.blocks(np.argsort(annotations.rows["frame"], kind="stable")):
        yield join_rows(
            [
                format_numbers(rows["frame"]),
                format_numbers(times[index], 6),
                format_numbers(ids),
                labels[index].tolist(),
                *map(format_numbers, rows["box"].T),
                sources[rows["source"]].tolist(),
                visibilities[rows["visibility"]].tolist(),
                format_numbers(rows["confidence"]),
                *(extra[index].tolist() for extra in extras),
            ]
        )


def _heading(name: str) -> str:
    clashes = column_names([name], {})[0] in COLUMNS or name.startswith(PREFIX)
    return guard(PREFIX + name if clashes else name)


def _cell(value: Value) -> str:
    return guard(value) if isinstance(value, str) else value_text(value)


def _times(footage: Footage, frames: NDArray[np.int32]) -> NDArray[np.float64]:
    if len(footage.times) > frames.max(initial=0):
        return np.array(footage.times)[frames]
    return frames / (footage.fps or np.nan)


def layout(clips: list[Clip]) -> Layout:
    for clip in clips:
        yield Text(f"{clip.folder}{clip.name}.csv", text(clip))
        yield from pictures(clip, f"{clip.folder}images/")


def fits(files: list[File]) -> bool:
    if len(files) != 1 or files[0].suffix.lower() in (".csv", ".tsv", ".xml", ".json"):
        return bool(of_kind(files, ".csv", ".tsv"))
    # Under another suffix its header tells, unless that could be one put on MOT's columns.
    lines = read_bytes(files[0], 4096).lower().splitlines()
    headers = (set(re.findall(rb"[a-z]+", line)) for line in lines)
    return any({b"frame", b"x", b"y", b"w", b"h"} <= words and b"id" not in words for words in headers)


CSV = Format(
    name="csv",
    title="tracklens CSV",
    suffix=".csv",
    holds=~Holds.NOTHING,
    read=read,
    fits=fits,
    layout=layout,
    text=text,
)
