"""What video files and image folders have in common."""

import hashlib
import operator
import threading
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import Protocol, Self, SupportsIndex, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from tracklens.errors import InputError, TracklensError
from tracklens.geometry import Frame
from tracklens.progress import Progress, silent

MAX_FRAMES = 10_000_000
"""Frame numbers stay below this: 46 hours at 60 frames a second."""
MAX_PIXELS = 8192 * 8192
DEFAULT_FPS = 30.0
"""The rate of footage that states none, such as an image folder."""


class VideoError(TracklensError):
    """A video that cannot be opened, or a frame that cannot be read."""


class FrameIndexError(VideoError, IndexError):
    """A frame number beyond the video's ends."""


class VideoClosedError(VideoError):
    def __str__(self) -> str:
        return "The video has been closed."


class _Closable(Protocol):
    def close(self) -> None: ...


_Reader = TypeVar("_Reader", bound=_Closable)


class Video(ABC):
    """Upright RGB frames of one size, counted from 0. Safe to use from several threads.

    The size and the first frame are known at once. All else needs the index, which is built on first need;
    `build_index` builds it beforehand, with progress.
    """

    width: int
    height: int
    fingerprint: str
    """Identifies the content, wherever it is kept. Compare with `matches`."""
    pixel_aspect: float = 1.0
    """How much wider than high a pixel is shown. Frames and boxes stay in stored pixels."""
    images: tuple[Path, ...] | None = None
    """An image folder's files, one a frame."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._closed = False
        self._readers: WeakKeyDictionary[_Closable, None] = WeakKeyDictionary()  # In order of opening.
        self._readers_lock = threading.Lock()

    @cached_property
    def names(self) -> tuple[str, ...] | None:
        """An image folder's file names, one a frame."""
        return None if self.images is None else tuple(image.name for image in self.images)

    @property
    def indexed(self) -> bool:
        """Whether the length, times and notices are known without waiting."""
        return True

    def build_index(self, progress: Progress = silent) -> None:  # noqa: B027  A folder needs no index.
        """Find every frame. If `progress` cancels it, the next call starts again."""

    @property
    def notices(self) -> tuple[str, ...]:
        """What the user should know, such as that the file is cut short."""
        return ()

    @property
    @abstractmethod
    def times(self) -> NDArray[np.float64]:
        """When each frame appears, in seconds from the first."""

    @property
    def fps(self) -> float:
        """The mean frame rate."""
        return float((len(self) - 1) / self.times[-1]) if len(self) > 1 else DEFAULT_FPS

    def time(self, index: int) -> float:
        return float(self.times[self._checked(index)])

    def index_at(self, seconds: float) -> int:
        """The frame on screen at `seconds`; the first or the last beyond the ends."""
        # Half a millisecond of slack makes a time that was rounded for display find its frame again.
        return max(0, int(np.searchsorted(self.times, seconds + 5e-4, side="right")) - 1)

    def matches(self, fingerprint: str) -> bool:
        """Whether this is the footage that once had `fingerprint`."""
        return fingerprint == self.fingerprint

    def frames(self, indices: Sequence[int] | None = None) -> Generator[tuple[int, Frame], None, None]:
        """Each of `indices`, rising or falling, with its frame; all frames by default.

        Other threads read ahead, in bounded memory. Close the generator to stop them early.
        """
        indices = range(len(self)) if indices is None else indices
        if len(indices):
            if not isinstance(indices, range) and set(np.sign(np.diff(indices))) not in ({1}, {-1}, set()):
                raise InputError("Frames are read in rising or in falling order, each of them once.")
            for end in (indices[0], indices[-1]):
                if not 0 <= end < len(self):
                    raise self._no_such_frame(end)
            yield from self._read_many(indices)

    def close(self) -> None:
        """Release the file. Reading and indexing under way on other threads end with a `VideoError`."""
        with self._readers_lock:
            self._closed = True
        for reader in list(self._readers):
            reader.close()

    def __len__(self) -> int:
        return len(self.times)

    def __bool__(self) -> bool:
        return True  # Not by `__len__`, which may have to build the index.

    def __getitem__(self, index: SupportsIndex) -> Frame:
        self._check_open()
        index = operator.index(index)
        return self._read(self._checked(index) if index else 0)

    def __iter__(self) -> Iterator[Frame]:
        return self._pictures(range(len(self)))

    def __reversed__(self) -> Iterator[Frame]:
        return self._pictures(range(len(self))[::-1])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @abstractmethod
    def _read(self, index: int) -> Frame: ...

    @abstractmethod
    def _read_many(self, indices: Sequence[int]) -> Iterator[tuple[int, Frame]]: ...

    def _closed_with_video(self, reader: _Reader) -> _Reader:
        with self._readers_lock:
            if not self._closed:
                self._readers[reader] = None
                return reader
        reader.close()
        raise VideoClosedError

    def _check_open(self) -> None:
        if self._closed:
            raise VideoClosedError

    def _pictures(self, indices: range) -> Iterator[Frame]:
        with closing(self.frames(indices)) as frames:
            yield from (frame for _, frame in frames)

    def _checked(self, index: int) -> int:
        if not -len(self) <= index < len(self):
            raise self._no_such_frame(index)
        return index % len(self)

    def _no_such_frame(self, index: int) -> FrameIndexError:
        return FrameIndexError(
            f"There is no frame {index}: {self.path.name} has frames 0 to {len(self) - 1}."
        )


def check_size(name: str, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise VideoError(f"{name} is {width} x {height} pixels; the limit is the area of 8192 x 8192.")


def content_digest(path: Path) -> str:
    """A digest of the file's size and of blocks spread over it, so that it is quick at any size."""
    block, size = 1 << 16, path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for start in range(0, size, max(block, (size - block) // 15)):
            file.seek(start)
            digest.update(file.read(block))
    return digest.hexdigest()[:32]


def check_unchanged(path: Path, digest: str) -> None:
    try:
        unchanged = content_digest(path) == digest
    except OSError:
        raise VideoError(f"{path} has been moved or deleted, or can no longer be read.") from None
    if not unchanged:
        raise VideoError(f"{path.name} has changed on disk. Open it again.")
