"""A track's rows, one for each frame on which it has anything: singly, and as numpy records in bulk."""

import math
from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple, Self, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tracklens.errors import InputError
from tracklens.geometry import Box
from tracklens.video.base import MAX_FRAMES


class Source(IntEnum):
    """Who made a row. The numbers are stored in project files."""

    DRAWN = 0
    IMPORTED = 1
    ACCEPTED = 2
    TRACKED = 3
    INTERPOLATED = 4

    @property
    def is_users(self) -> bool:
        """Whether this is the user's own work, which no tracker changes."""
        return self <= Source.ACCEPTED


class Visibility(IntEnum):
    """The numbers are stored in project files."""

    VISIBLE = 0
    OCCLUDED = 1
    OUTSIDE = 2
    LOST = 3

    @property
    def has_box(self) -> bool:
        return self <= Visibility.OCCLUDED


ROW = np.dtype(
    [
        ("frame", "<i4"),
        ("box", "<f8", (4,)),  # NaN when outside or lost.
        ("confidence", "<f4"),  # NaN where there is none.
        ("run", "<u4"),  # 0 where no run made the row.
        ("source", "u1"),
        ("visibility", "u1"),
    ]
)
Rows: TypeAlias = NDArray[np.void]
"""An array of `ROW` records. Those that a project hands out are read-only and in frame order."""

NO_ROWS: Rows = np.frombuffer(b"", ROW)


class Row(NamedTuple):
    frame: int
    box: Box | None
    source: Source
    visibility: Visibility
    confidence: float | None
    run: int | None

    @classmethod
    def of(cls, record: np.void) -> Self:
        frame, box, confidence, run, source, visibility = cast(tuple[Any, ...], record.item())
        return cls(
            frame,
            Box(*box.tolist()) if visibility <= Visibility.OCCLUDED else None,
            Source(source),
            Visibility(visibility),
            None if math.isnan(confidence) else confidence,
            run or None,
        )

    @property
    def is_key(self) -> bool:
        return self.box is not None and self.source <= Source.IMPORTED


def checked_box(sides: Sequence[float]) -> Box:
    if not (box := Box(*map(float, sides))).is_valid:
        raise InputError(f"A box needs finite numbers, and a width and height above 0; got {tuple(box)}.")
    return box


def make_rows(
    frames: ArrayLike,
    boxes: ArrayLike = np.nan,
    source: ArrayLike = Source.IMPORTED,
    visibility: ArrayLike = Visibility.VISIBLE,
    confidence: ArrayLike = np.nan,
    run: ArrayLike = 0,
) -> Rows:
    """Records from columns, or from single values that hold for all. Outside and lost rows lose their box."""
    rows = np.empty(np.size(frames), ROW)
    if len(rows):
        for name, column in zip(
            ROW.names or (), (frames, boxes, confidence, run, source, visibility), strict=True
        ):
            rows[name] = column
        rows["box"][~has_box(rows)] = np.nan
    return rows


def has_box(rows: Rows) -> NDArray[np.bool_]:
    return np.asarray(rows["visibility"] <= Visibility.OCCLUDED.value)


def is_users(rows: Rows) -> NDArray[np.bool_]:
    """Drawn, imported or accepted."""
    return np.asarray(rows["source"] <= Source.ACCEPTED.value)


def is_key(rows: Rows) -> NDArray[np.bool_]:
    """A drawn or imported box."""
    return np.asarray(rows["source"] <= Source.IMPORTED.value) & has_box(rows)


def has_bad_box(rows: Rows) -> NDArray[np.bool_]:
    """Where a row should have a box, but has one that is not finite or has no area."""
    x, y, w, h = rows["box"].T
    with np.errstate(all="ignore"):
        return np.asarray(has_box(rows) & ~(np.isfinite(x + y + w + h) & (w > 0) & (h > 0)))


def check_rows(rows: Rows) -> None:
    """What a project file may hold. The same check on writing and reading keeps every file readable."""
    known = (rows["source"] < len(Source)) & (rows["visibility"] < len(Visibility))
    sound = known & (rows["frame"] >= 0) & (rows["frame"] < MAX_FRAMES) & ~has_bad_box(rows)
    if not sound.all():
        raise InputError(f"The row on frame {rows['frame'][sound.argmin()]} makes no sense.")


def matching(ours: Rows, theirs: Rows) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Where each has the frames that both have."""
    _, i, j = np.intersect1d(ours["frame"], theirs["frame"], assume_unique=True, return_indices=True)
    return i, j


def overlay(under: Rows, over: Rows) -> Rows:
    """Both, in frame order; where both have a frame, `over`'s row."""
    if not len(under):
        return over
    kept = under.compress(~np.isin(under["frame"], over["frame"]))
    both = np.frombuffer(kept.tobytes() + over.tobytes(), ROW)
    return both.take(both["frame"].argsort(kind="stable"))


def absent_from(rows: Rows, others: Rows) -> NDArray[np.bool_]:
    """Which of `rows` have no identical row among `others`. Both are in frame order."""
    if not len(others):
        return np.ones(len(rows), np.bool_)
    facing = others.take(others["frame"].searchsorted(rows["frame"]), mode="clip")
    raw = f"V{ROW.itemsize}"  # As bytes, NaN equals NaN.
    return np.asarray(rows.view(raw) != facing.view(raw))


def editable(rows: Rows) -> Rows:
    """A copy that can be changed. Copying as bytes is many times faster than field by field."""
    return np.frombuffer(bytearray(rows.data), ROW) if len(rows) else NO_ROWS.copy()
