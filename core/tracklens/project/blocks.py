"""Rows are kept in immutable blocks, so that splitting, deleting and undoing move references, not boxes."""

from collections.abc import Iterable, Sequence
from enum import IntFlag
from functools import cache
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from msgspec import Struct

from tracklens.project.rows import ROW, Row, Rows, Source, Visibility, is_users

SPAN = 256
"""Block `i` of a track holds its rows on the frames from `i * SPAN` until `(i + 1) * SPAN`."""
NO_CONFIDENCE = 255


class Mark(IntFlag):
    """What the timeline shows of a row. A frame without a row has no marks."""

    BOX = 1
    KEY = 2
    USERS = 4
    OCCLUDED = 8
    OUTSIDE = 16
    LOST = 32
    INTERPOLATED = 64


def _marks(source: Source, visibility: Visibility) -> int:
    return (
        (Mark.BOX, Mark.BOX | Mark.OCCLUDED, Mark.OUTSIDE, Mark.LOST)[visibility]
        | Mark.KEY * (visibility.has_box and source <= Source.IMPORTED)
        | Mark.USERS * source.is_users
        | Mark.INTERPOLATED * (source is Source.INTERPOLATED)
    )


_MARKS = np.array([[_marks(source, visibility) for visibility in Visibility] for source in Source], np.uint8)


@cache
def _matching(marks: Mark) -> bytes:
    return bytes(bool(value & int(marks)) for value in range(256))


class Block(Struct, eq=False, gc=False):
    """At least one row, with a byte a frame of marks and of confidence for quick searching and drawing."""

    data: bytes
    marks: bytes
    confidence: bytes
    """The user's own rows have none: a checked box is no longer in doubt."""

    @property
    def count(self) -> int:
        return len(self.data) // ROW.itemsize

    def has(self, marks: Mark) -> bool:
        return 1 in self.hits(marks)

    def hits(self, marks: Mark) -> bytes:
        """A byte a frame: 1 where the row has any of `marks`."""
        return self.marks.translate(_matching(marks))

    def row(self, frame: int) -> Row | None:
        offset = frame % SPAN
        if not self.marks[offset]:
            return None
        position = offset - self.marks.count(0, 0, offset)
        return Row.of(np.frombuffer(self.data, ROW, 1, position * ROW.itemsize)[0])


Blocks: TypeAlias = dict[int, Block]
"""A track's blocks by index."""


def cut(rows: Rows) -> Blocks:
    """One track's rows, in frame order, as blocks."""
    if not len(rows):
        return {}
    indices = rows["frame"] // SPAN
    starts = [0, *(np.flatnonzero(indices[1:] != indices[:-1]) + 1).tolist()]
    raw = np.ascontiguousarray(rows).view(np.uint8).reshape(-1, ROW.itemsize)
    pieces = [raw[start:stop].tobytes() for start, stop in pairwise([*starts, len(rows)])]
    return dict(zip(indices[starts].tolist(), blocks_from(pieces, rows), strict=True))


def blocks_from(pieces: Sequence[bytes], rows: Rows) -> list[Block]:
    """A block for each piece. `rows` are those of all the pieces together."""
    counts = [len(piece) // ROW.itemsize for piece in pieces]
    cells = np.repeat(np.arange(len(pieces)) * SPAN, counts) + rows["frame"] % SPAN
    marks = np.zeros((len(pieces), SPAN), np.uint8)
    marks.put(cells, _MARKS[rows["source"], rows["visibility"]])
    confidence = np.full_like(marks, NO_CONFIDENCE)
    levels = np.fmin(np.rint(rows["confidence"].clip(0, 1) * (NO_CONFIDENCE - 1)), NO_CONFIDENCE)
    confidence.put(cells, np.where(is_users(rows), NO_CONFIDENCE, levels).astype(np.uint8))
    return [Block(piece, marks[i].tobytes(), confidence[i].tobytes()) for i, piece in enumerate(pieces)]


def joined(blocks: Iterable[Block | None]) -> Rows:
    return np.frombuffer(b"".join([block.data for block in blocks if block]), ROW)


def block_of(rows: Rows) -> Block | None:
    """For rows that lie within one block's frames."""
    return next(iter(cut(rows).values()), None)


def indices_within(blocks: Blocks, frames: range) -> list[int]:
    """The indices, in order, of the blocks that may have rows on `frames`."""
    reach = range(frames.start // SPAN, (frames.stop - 1) // SPAN + 1)
    if len(reach) < len(blocks):
        return [index for index in reach if index in blocks]
    return sorted(index for index in blocks if index in reach)
