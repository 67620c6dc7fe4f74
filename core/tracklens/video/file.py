"""A video file as a `Video`."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from tracklens.geometry import Frame
from tracklens.progress import Progress, silent
from tracklens.video.base import Video, VideoError, content_digest
from tracklens.video.cursor import Cursor
from tracklens.video.index import FrameIndex
from tracklens.video.indexer import index_file
from tracklens.video.picture import Upright
from tracklens.video.read_ahead import ReadAhead, may_wait_for_readers
from tracklens.video.readers import Run, Stepper
from tracklens.video.source import Source

# Bytes of decoded pictures held for stepping, and for a backward run.
_STEPPING_MEMORY = 256 << 20
_BACKWARD_MEMORY = 512 << 20
_MOST_PICTURES = 300
# With pictures of more bytes than this, as at 4K, stepping leaves its memory to a backward run.
_LARGE_PICTURE = 8 << 20

_log = logging.getLogger(__name__)


class VideoFile(Video):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.fingerprint = content_digest(path)
        with closing(Source(path)) as source:
            first = next(source.pictures(), None)
            aspect = float(source.stream.sample_aspect_ratio or 1)
        if first is None:
            raise VideoError(f"No frame of {path.name} can be decoded: the file is damaged or cut short.")
        self._upright = Upright(first)
        self._first = self._upright(first)
        self._picture_bytes = sum(plane.buffer_size for plane in first.planes)
        self.width, self.height = self._upright.width, self._upright.height
        self.pixel_aspect = 1 / aspect if self._upright.transposed else aspect
        self._built: FrameIndex | None = None
        self._stepper: Stepper | None = None
        self._late_notices: tuple[str, ...] = ()
        self._backward_runs = 0
        self._indexing, self._stepping = threading.Lock(), threading.RLock()

    @property
    def indexed(self) -> bool:
        return self._built is not None

    def build_index(self, progress: Progress = silent) -> None:
        self._index(progress)

    @property
    def times(self) -> NDArray[np.float64]:
        return self._index().times

    @property
    def notices(self) -> tuple[str, ...]:
        index = self._index()
        if index.cut_short:
            return (f"{self.path.name} is truncated: it ends early, after {len(index):,} frames.",)
        if index.damaged:
            return (f"{self.path.name} is damaged or truncated: {len(index):,} frames could be decoded.",)
        return self._late_notices

    def close(self) -> None:
        super().close()
        with self._stepping:
            self._drop_stepper()

    def _index(self, progress: Progress = silent) -> FrameIndex:
        if self._built is not None:
            return self._built

        def unless_closed(what: str, done: int, total: int | None) -> None:
            self._check_open()
            progress(what, done, total)

        with self._indexing:
            if self._built is None:
                self._built = index_file(self.path, self.fingerprint, unless_closed)
                for notice in self.notices:
                    _log.warning("%s", notice)
            return self._built

    def _read(self, index: int) -> Frame:
        if index == 0:
            return self._first.copy()
        with self._stepping:
            if self._stepper is None:
                crowded = self._backward_runs and self._picture_bytes > _LARGE_PICTURE
                capacity = 1 if crowded else self._capacity(_STEPPING_MEMORY)
                self._stepper = Stepper(self._new_cursor, self._index(), capacity)
            return self._frame(index, self._stepper.read(index))

    def _read_many(self, indices: Sequence[int]) -> Iterator[tuple[int, Frame]]:
        with self._room_for(indices) as capacity:
            run = self._closed_with_video(Run(self._new_cursor(), self._index(), indices, capacity))
            converted = ReadAhead(lambda index: self._frame(index, run.take(index)), indices, depth=2)
            with closing(self._closed_with_video(converted)), closing(run):
                for index in indices:
                    yield index, converted.take(index)

    def _frame(self, index: int, picture: av.VideoFrame) -> Frame:
        stands_in = picture.pts not in (None, self._index().packet_of[index])
        if (stands_in or picture.is_corrupt) and not self.notices:
            self._late_notices = (f"{self.path.name} is damaged, at frame {index} and perhaps elsewhere.",)
            _log.warning("%s", *self._late_notices)
        return self._upright(picture)

    @contextmanager
    def _room_for(self, indices: Sequence[int]) -> Iterator[int]:
        """How many pictures a run may hold. Each further backward run gets half as many."""
        capacity = self._capacity(_BACKWARD_MEMORY >> self._backward_runs)
        if indices[0] <= indices[-1]:
            yield capacity
            return
        self._count_backward_runs(+1)
        try:
            yield capacity
        finally:
            self._count_backward_runs(-1)

    def _count_backward_runs(self, change: int) -> None:
        self._backward_runs += change
        if self._picture_bytes > _LARGE_PICTURE and may_wait_for_readers():
            with self._stepping:
                self._drop_stepper()

    def _drop_stepper(self) -> None:
        if self._stepper:
            self._stepper.close()
        self._stepper = None

    def _capacity(self, memory: int) -> int:
        return min(max(3, memory // self._picture_bytes), _MOST_PICTURES)

    def _new_cursor(self) -> Cursor:
        return self._closed_with_video(Cursor(self.path, self.fingerprint, self._index()))
