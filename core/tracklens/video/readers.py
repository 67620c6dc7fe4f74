"""The ways of moving through an indexed file: along a run of frames, or wherever the user steps."""

import ctypes
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence

import av
import numpy as np

from tracklens.video.base import VideoError
from tracklens.video.cursor import Cursor
from tracklens.video.index import FrameIndex
from tracklens.video.read_ahead import ReadAhead

_SHORTEST_BLOCK = 16
_LONGEST_STEP = 10
_PIXELS_BETWEEN_TRIMS = 60_000_000


class Run:
    """Decodes `frames` on another thread. They are taken in the same order.

    Decoders only go forward, so falling frames are decoded in rising blocks, the next block filling the room
    that the present one leaves. A GOP longer than `capacity` pictures is decoded more than once.
    """

    def __init__(self, cursor: Cursor, index: FrameIndex, frames: Sequence[int], capacity: int) -> None:
        self._cursor = cursor
        self._falling, self._pixels_taken = frames[0] > frames[-1], 0
        if not self._falling:
            self._ahead = ReadAhead(cursor.read, frames, depth=2)
        else:
            longest_gop = int(np.diff(index.entries, append=len(index)).max())
            depth = min(capacity, 2 * (longest_gop + _SHORTEST_BLOCK))
            self._ahead = ReadAhead(cursor.read, _in_blocks(frames, index, max(1, depth - 2)), depth)

    def take(self, frame: int) -> av.VideoFrame:
        picture = self._ahead.take(frame)
        if self._falling:  # Pictures that stay this long leave the heap full of holes.
            self._pixels_taken += picture.width * picture.height
            if self._pixels_taken > _PIXELS_BETWEEN_TRIMS:
                self._pixels_taken = 0
                _give_memory_back()
        return picture

    def close(self) -> None:
        self._cursor.close()
        self._ahead.close()
        _give_memory_back()


def _give_memory_back() -> None:
    """glibc keeps freed pictures in their decoding thread's heap, out of the next run's reach."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def _in_blocks(falling: Sequence[int], index: FrameIndex, size: int) -> Iterator[int]:
    block: list[int] = []
    entry = 0
    for frame in falling:
        if len(block) == size or frame < entry:
            yield from reversed(block)
            block = []
        if not block:
            entry = index.entry_for(frame - _SHORTEST_BLOCK + 1)
        block.append(frame)
    yield from reversed(block)


class Stepper:
    """Random access that keeps the latest pictures, and reads ahead when the steps go backward."""

    def __init__(self, new_cursor: Callable[[], Cursor], index: FrameIndex, capacity: int) -> None:
        self._new_cursor, self._index, self._capacity = new_cursor, index, capacity
        self._cursor = new_cursor()
        self._kept: deque[av.VideoFrame] = deque(maxlen=max(1, capacity // 4))
        self._first_kept = 0
        self._behind: Run | None = None
        """The frames before the kept ones."""
        self._last = 0

    def read(self, frame: int) -> av.VideoFrame:
        backward = 0 < self._last - frame <= _LONGEST_STEP and self._capacity > 1
        self._last = frame
        try:
            if frame < self._first_kept and backward:
                self._extend_back(frame)
            elif not 0 <= frame - self._first_kept < len(self._kept):
                self._decode_up_to(frame)
            elif backward and self._first_kept:
                self._read_behind()
        except VideoError:
            self._forget()
            raise
        return self._kept[frame - self._first_kept]

    def close(self) -> None:
        self._forget()
        self._cursor.close()
        _give_memory_back()

    def _forget(self) -> None:
        self._stop_behind()
        self._kept.clear()
        self._first_kept = 0

    def _extend_back(self, frame: int) -> None:
        while self._first_kept > frame:
            self._kept.appendleft(self._read_behind().take(self._first_kept - 1))
            self._first_kept -= 1

    def _decode_up_to(self, frame: int) -> None:
        self._stop_behind()
        start = self._first_kept + len(self._kept)
        earliest = max(self._index.entry_for(frame), frame + 1 - (self._kept.maxlen or 1))
        if not earliest <= start <= frame:
            self._kept.clear()
            start = earliest
        self._kept.extend(map(self._cursor.read, range(start, frame + 1)))
        self._first_kept = frame + 1 - len(self._kept)

    def _read_behind(self) -> Run:
        if self._behind is None:
            frames = range(self._first_kept)[::-1]
            self._behind = Run(self._new_cursor(), self._index, frames, self._capacity * 3 // 4)
        return self._behind

    def _stop_behind(self) -> None:
        if self._behind:
            self._behind.close()
        self._behind = None
