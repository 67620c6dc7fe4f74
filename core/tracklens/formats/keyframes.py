"""The rows that CVAT and Label Studio imply between their key frames, and rotated boxes' upright bounds."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracklens.project import Annotations, Source, has_box

from .inputs import MOST_ROWS
from .problems import FormatError


class Exits(NamedTuple):
    """The boxes that outside rows have in the file."""

    ids: NDArray[np.float64]
    frames: NDArray[np.float64]
    boxes: NDArray[np.float64]


def fill_between(keys: Annotations, exits: Exits | None = None, step: int = 1) -> Annotations:
    """A row on every `step`-th frame between each track's first and last.

    Boxes are interpolated, and an outside row lasts until the next row. The boxes before an outside row move
    towards its box in `exits`.
    """
    ids, rows = keys.track_ids, keys.rows
    distances = np.where(np.diff(ids, append=-1) == 0, np.diff(rows["frame"], append=0), 1)
    spans = -(-distances // step)
    if (total := int(spans.sum())) == len(rows):
        return keys
    if total > MOST_ROWS:
        raise FormatError(f"The key frames imply {total:,} rows, and the limit is {MOST_ROWS:,}.")

    ends = np.roll(rows["box"], -1, axis=0)
    leaving = np.flatnonzero((spans > 1) & has_box(rows) & np.isnan(ends[:, 0]))
    boxes = {(id, at): box for id, at, box in zip(*exits, strict=True)} if exits and len(leaving) else {}
    for index in leaving:
        exit = boxes.get((ids[index], rows["frame"][index + 1]))
        ends[index] = exit if exit is not None and (exit[2:] > 0).all() else rows["box"][index]

    key = np.repeat(np.arange(len(rows)), spans)
    offset = step * (np.arange(total) - np.repeat(np.cumsum(spans) - spans, spans))
    filled = rows[key]
    filled["frame"] += offset
    implied = (offset > 0) & has_box(filled)
    share = (offset / distances[key])[implied, None]
    filled["box"][implied] += share * (ends[key[implied]] - filled["box"][implied])
    filled["source"][implied] = Source.INTERPOLATED
    filled["confidence"][implied] = np.nan
    return replace(keys, track_ids=ids[key], rows=filled)


def upright_bounds(boxes: NDArray[np.float64], degrees: NDArray[np.float64], pivot: float) -> int:
    """Replace turned boxes by their bounds, and count them.

    They turn clockwise about their centre if `pivot` is 0.5, and about their top-left corner if it is 0.
    """
    turned = np.flatnonzero(np.isfinite(degrees) & (degrees != 0) & np.isfinite(boxes).all(axis=1))
    angle, corner, size = np.radians(degrees[turned]), boxes[turned, :2], boxes[turned, 2:]
    rotation = np.moveaxis(np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]), 2, 0)
    center = corner + pivot * size + np.einsum("nij,nj->ni", rotation, (0.5 - pivot) * size)
    bounds = np.einsum("nij,nj->ni", np.abs(rotation), size)
    boxes[turned] = np.hstack([center - bounds / 2, bounds])
    return len(turned)
