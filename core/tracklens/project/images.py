"""Keeps labels with their images when a folder gains or loses some.

What was on a removed image is parked under its name, and comes back if the image does.
"""

from bisect import bisect_left
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from tracklens.project.draft import Draft
from tracklens.project.model import Series, Value
from tracklens.project.rows import ROW, editable
from tracklens.video.base import MAX_FRAMES


class Parked(Struct, frozen=True):
    layer: int
    track: int
    row: bytes
    values: dict[str, Value | None]
    """Of the attributes that change by frame."""


ParkedByImage: TypeAlias = dict[str, list[Parked]]


def follow_names(
    draft: Draft, old: Sequence[str], new: Sequence[str], parked: ParkedByImage
) -> ParkedByImage:
    """Renumber every layer's frames from the order `old` to `new`, and return what is then parked."""
    position = {name: frame for frame, name in enumerate(new)}
    # One more entry stands for any frame beyond the old images.
    moved = np.array([*(position.get(name, -1) for name in old), -1])
    staying = np.flatnonzero(moved >= 0).tolist()
    parked = {name: list(entries) for name, entries in parked.items()}
    for layer in list(draft.contents.layers.values()):
        for track in list(layer.tracks.values()):
            rows = editable(layer.rows(track.id))
            frames = moved.take(rows["frame"], mode="clip")
            for row in rows.compress(frames < 0):
                frame = int(row["frame"])
                values = {name: series.at(frame) for name, series in track.series.items()}
                image = old[frame] if frame < len(old) else f"frame {frame}"
                parked.setdefault(image, []).append(Parked(layer.id, track.id, row.tobytes(), values))
            rows["frame"] = frames
            draft.replace_rows(
                track.id, range(MAX_FRAMES), rows.take(frames.argsort()[(frames < 0).sum() :]), layer.id
            )
            series = {name: _renumbered(each, staying, moved) for name, each in track.series.items()}
            draft.put_track(replace(track, series=series), layer.id)
    for name in parked.keys() & position.keys():
        for entry in parked.pop(name):
            _restore(draft, entry, position[name])
    return parked


def _renumbered(series: Series, staying: list[int], moved: np.ndarray) -> Series:
    """A change on a removed image passes to the next image that stays."""
    places = (bisect_left(staying, frame) for frame in series.frames)
    changes = {
        int(moved[staying[i]]): value
        for i, value in zip(places, series.values, strict=True)
        if i < len(staying)
    }
    return Series.of(sorted(changes.items(), key=lambda change: change[0]))


def _restore(draft: Draft, entry: Parked, frame: int) -> None:
    if track := draft.get((entry.layer, entry.track)):
        row = np.frombuffer(bytearray(entry.row), ROW)
        row["frame"] = frame
        draft.put_rows(track.id, row, entry.layer)
        series = {
            name: track.series[name].spliced(Series((0,), (value,)), frame, frame + 1)
            for name, value in entry.values.items()
            if name in track.series
        }
        draft.put_track(replace(track, series=track.series | series), entry.layer)
