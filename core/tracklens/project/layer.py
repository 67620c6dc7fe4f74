"""A set of tracks at one moment, and the questions that a canvas, a timeline or a job asks of it."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from tracklens.project.blocks import NO_CONFIDENCE, SPAN, Block, Blocks, Mark, indices_within, joined
from tracklens.project.model import Track
from tracklens.project.rows import Row, Rows
from tracklens.video.base import MAX_FRAMES

ALL_FRAMES = range(MAX_FRAMES)
ANY_ROW = Mark.BOX | Mark.OUTSIDE | Mark.LOST

_EMPTY = Block(b"", bytes(SPAN), bytes([NO_CONFIDENCE]) * SPAN)
_CONFIDENCE = np.append(np.linspace(0, 1, NO_CONFIDENCE), np.nan).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Layer:
    """Later edits never change it, so any thread may read it. An unknown track reads as an empty one."""

    id: int
    name: str
    tracks: dict[int, Track] = field(default_factory=dict)
    """By id, in order."""
    blocks: dict[int, Blocks] = field(default_factory=dict, repr=False)

    def row(self, track: int, frame: int) -> Row | None:
        block = self.blocks.get(track, {}).get(frame // SPAN)
        return block.row(frame) if block else None

    def at(self, frame: int) -> dict[int, Row]:
        """The rows on one frame, by track."""
        index = frame // SPAN
        near = sorted(track for track, blocks in self.blocks.items() if index in blocks)
        return {track: row for track in near if (row := self.blocks[track][index].row(frame))}

    def rows(self, track: int, frames: range | None = None) -> Rows:
        frames = ALL_FRAMES if frames is None else frames
        blocks = self.blocks.get(track, {})
        rows = joined(blocks[index] for index in indices_within(blocks, frames))
        # Only the outer two blocks can hold rows beyond `frames`.
        before = np.count_nonzero(rows["frame"][:SPAN] < frames.start)
        after = np.count_nonzero(rows["frame"][-SPAN:] >= frames.stop)
        return rows[before : len(rows) - after]

    def extent(self, track: int) -> range:
        """From the track's first row to its last."""
        first, last = self.find(track, -1, 1, ANY_ROW), self.find(track, MAX_FRAMES, -1, ANY_ROW)
        return range(0) if first is None or last is None else range(first, last + 1)

    def next_key(self, track: int, frame: int, direction: int = 1) -> int | None:
        """The nearest frame with a drawn or imported box, after `frame` or, with -1, before it."""
        return self.find(track, frame, direction, Mark.KEY)

    def find(self, track: int, frame: int, direction: int, marks: Mark) -> int | None:
        """The nearest frame beyond `frame` whose row has any of `marks`."""
        blocks = self.blocks.get(track, {})
        frames = range(frame + 1, MAX_FRAMES) if direction > 0 else range(frame)
        for index in indices_within(blocks, frames)[::direction]:
            first, hits = index * SPAN, blocks[index].hits(marks)
            search = hits.find if direction > 0 else hits.rfind
            if (offset := search(1, max(frames.start - first, 0), frames.stop - first)) >= 0:
                return first + offset
        return None

    def lane(self, track: int, edges: NDArray[np.int64]) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
        """For each bin of frames between two `edges`: all its `Mark`s, and its lowest confidence or NaN.

        Edges never fall. A bin between two equal edges shows that frame.
        """
        stop = max(int(edges[-1]), int(edges[-2]) + 1)
        reach = range(int(edges[0]) // SPAN, (stop - 1) // SPAN + 1)
        blocks = self.blocks.get(track, {})
        shown = [blocks.get(index, _EMPTY) for index in reach]
        starts, length = edges[:-1] - reach.start * SPAN, stop - reach.start * SPAN
        marks = np.frombuffer(b"".join([block.marks for block in shown]), np.uint8, length)
        levels = np.frombuffer(b"".join([block.confidence for block in shown]), np.uint8, length)
        return np.bitwise_or.reduceat(marks, starts), _CONFIDENCE[np.minimum.reduceat(levels, starts)]
