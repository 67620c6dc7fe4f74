"""Where each frame of a file is and when it is shown, and the cache that keeps this between runs."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from tracklens.files import cache_folder, replacing

_LAYOUT = 1
_CACHED_VIDEOS = 500


@dataclass(frozen=True)
class FrameIndex:
    """Packets are numbered in file order, and frames in the order in which they are shown."""

    offsets: NDArray[np.int64]
    """Each packet's byte offset, or -1."""
    signatures: NDArray[np.int64]
    """Each packet's `signature`."""
    stamps: NDArray[np.float64]
    """Each packet's timestamp in the stream's time base, or NaN."""
    is_key: NDArray[np.bool_]
    packet_of: NDArray[np.int64]
    """The packet that each frame comes from."""
    times: NDArray[np.float64]
    cut_short: bool
    damaged: bool
    """Whether the decoder stumbles on the way to some frame."""

    def __len__(self) -> int:
        return len(self.packet_of)

    @cached_property
    def last_packet(self) -> int:
        """The last packet that gives a frame."""
        return int(self.packet_of.max())

    @cached_property
    def frame_of(self) -> NDArray[np.int64]:
        """The first frame that each packet gives, or -1."""
        frames = np.full(len(self.offsets), -1, np.int64)
        packets, first = np.unique(self.packet_of, return_index=True)
        frames[packets] = first
        return frames

    @cached_property
    def entries(self) -> NDArray[np.int64]:
        """The frames at which decoding can begin: frame 0, from the start of the file, and the key frames."""
        return np.union1d([0], self.frame_of[self.is_key & (self.frame_of >= 0)])

    def entry_for(self, frame: int) -> int:
        """The last entry at or before `frame`. An open GOP's leading frames so fall to the GOP before."""
        return int(self.entries[max(0, int(np.searchsorted(self.entries, frame, side="right")) - 1)])

    def has_packet(self, number: int, signature: int) -> bool:
        return number < len(self.signatures) and self.signatures[number] == signature

    def identify(self, offset: int | None, signature: int) -> int | None:
        """The number of the only packet with this offset and signature."""
        order, offsets = self._by_offset
        there = order[slice(*np.searchsorted(offsets, [offset, offset + 1]))] if offset else order[:0]
        found = there[self.signatures[there] == signature]
        return int(found[0]) if len(found) == 1 else None

    @cached_property
    def _by_offset(self) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
        order = np.argsort(self.offsets, kind="stable")
        return order, self.offsets[order]


def load_index(key: object) -> FrameIndex | None:
    # zipfile raises many kinds of error on a damaged file, and numpy stops reading before the checksums.
    with suppress(Exception), _cache_path(key).open("rb") as file, np.load(file) as arrays:
        if arrays.zip.testzip() is None:
            return FrameIndex(**{name: array[()] for name, array in arrays.items()})
    return None


def store_index(key: object, index: FrameIndex) -> None:
    with suppress(OSError):  # A full or read-only cache only costs time.
        path = _cache_path(key)
        with replacing(path) as draft:
            np.savez(draft, **{field.name: getattr(index, field.name) for field in fields(index)})
        for old in sorted(path.parent.iterdir(), key=lambda other: other.stat().st_mtime)[:-_CACHED_VIDEOS]:
            old.unlink()


def _cache_path(key: object) -> Path:
    digest = hashlib.sha256(repr((key, _LAYOUT, av.library_versions)).encode()).hexdigest()[:32]
    return cache_folder("indexes") / f"{digest}.npz"
