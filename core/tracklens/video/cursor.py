"""Decoding any frame of an indexed file, exactly as a start-to-end decode gives it."""

import threading
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

import av
import numpy as np

from tracklens.video.base import VideoClosedError, VideoError, check_unchanged
from tracklens.video.index import FrameIndex
from tracklens.video.read_ahead import may_wait_for_readers
from tracklens.video.source import Packet, Source, signature

# Decoding on is cheaper than a seek to a key frame that is nearer than this.
_SEEK_COST = 8


class Cursor:
    """A decoder and its place in the file. `read` is quickest with rising frame numbers."""

    def __init__(self, path: Path, fingerprint: str, index: FrameIndex) -> None:
        self._path, self._fingerprint, self._index = path, fingerprint, index
        self._source_used = False
        self._source: Source | None = None
        self._pictures: Iterator[tuple[int, av.VideoFrame]] = iter(())
        self._current: tuple[int, av.VideoFrame] | None = None
        self._wanted = -1
        self._lock = threading.Lock()
        self._closed = False

    def read(self, frame: int) -> av.VideoFrame:
        with self._lock:
            self._check_open()
            previous, self._wanted = self._wanted, frame
            if not self._current or frame < previous or self._index.entry_for(frame) > previous + _SEEK_COST:
                self._current = None  # In case the seek fails.
                self._current = self._seek(frame)
            while self._current[0] < frame and (following := next(self._pictures, None)):
                self._current = following
            if self._current[0] != frame:
                # Damage that the index could not see. The nearest picture stands in, so numbers never shift.
                check_unchanged(self._path, self._fingerprint)
            return self._current[1]

    def close(self) -> None:
        """Also stops a `read` that another thread has under way."""
        self._closed = True
        if may_wait_for_readers():
            with self._lock:
                self._release()

    def _seek(self, frame: int) -> tuple[int, av.VideoFrame]:
        """Restart the decoder, and give its first picture, which is `frame` or an earlier one."""
        entries = self._index.entries
        entry, stride = int(np.searchsorted(entries, frame, side="right")) - 1, 1
        source = self._source or self._open()
        while entry > 0:
            key_frame = int(entries[entry])
            if packets := self._packets_from(source, int(self._index.packet_of[key_frame])):
                self._pictures = self._decode(source, packets, key_frame)
                first = next(self._pictures, None)
                # Files flag false key frames. Only H.264's decoder withholds pictures until they are whole.
                if first and first[0] <= frame and (first[1].key_frame or source.codec.name == "h264"):
                    return first
            entry, stride = entry - stride, stride * 2
            self._source_used = True
        self._pictures = self._decode(*self._rewound(source), 0)
        if first := next(self._pictures, None):
            return first
        check_unchanged(self._path, self._fingerprint)
        raise VideoError(f"Frame {frame} of {self._path.name} cannot be decoded.")

    def _rewound(self, source: Source) -> tuple[Source, Iterator[tuple[int, Packet]]]:
        """The packets from the file's first on."""
        if self._source_used:
            # A new decoder is always right, but the old one's memory lasts while any of its pictures does.
            clean_start = source.codec.name in ("h264", "hevc") and not (
                source.is_stream or self._index.damaged
            )
            if clean_start and (packets := self._packets_from(source, 0)):
                return source, packets
            source = self._open()
        return source, enumerate(source.packets())

    def _packets_from(self, source: Source, key: int) -> Iterator[tuple[int, Packet]] | None:
        """Numbered packets from packet `key` on. Seeks land roughly, so each landing is identified."""
        index = self._index
        for margin in (0, 2, 16, 128, 1024):
            aim = max(0, key - margin)
            addressable = index.offsets[aim] >= 0 if source.is_stream else not np.isnan(index.stamps[aim])
            if not addressable:
                continue
            with suppress(av.FFmpegError):
                if source.is_stream:
                    source.container.seek(int(index.offsets[aim]), unsupported_byte_offset=True)
                else:
                    source.container.seek(int(index.stamps[aim]), stream=source.stream)
                packets, number = source.packets(), None
                for packet in packets:
                    number = index.identify(packet.pos, signature(packet)) if number is None else number + 1
                    if number == key:
                        return enumerate(chain([packet], packets), key)
                    if (number or 0) > key or (packet.pos or 0) > index.offsets[key] >= 0:
                        break
        return None

    def _decode(
        self, source: Source, packets: Iterator[tuple[int, Packet]], start: int
    ) -> Iterator[tuple[int, av.VideoFrame]]:
        """The frames from `start` on, with their numbers; some before the wanted one may be left out."""
        index, last = self._index, start - 1
        self._source_used = True
        # Other decoders' idea of a frame that nothing refers to is not exact.
        can_skip = source.codec.name == "h264" and not index.damaged
        for number, packet in chain(packets, [(0, None)]):
            self._check_open()
            if packet is not None and not index.has_packet(number, signature(packet)):
                check_unchanged(self._path, self._fingerprint)
            if index.cut_short and not index.damaged and number > index.last_packet:
                continue  # The stump of a truncated file.
            if can_skip:
                source.codec.skip_frame = "NONREF" if self._unwanted(number) else "DEFAULT"
            for picture in source.decode(packet, number):
                origin = index.last_packet if picture.pts is None else picture.pts
                follows = last + 1 < len(index) and index.packet_of[last + 1] == origin
                frame = last + 1 if follows else int(index.frame_of[origin])
                if frame > last:
                    last = frame
                    yield frame, picture

    def _unwanted(self, packet: int) -> bool:
        """Whether the packet is a frame before the wanted one, and not just its first field."""
        frames = self._index.frame_of[packet : packet + 2].tolist()
        return min(frames) >= 0 and bool(frames[0] < self._wanted)

    def _open(self) -> Source:
        check_unchanged(self._path, self._fingerprint)
        self._release()
        self._source = Source(self._path, parallel=not self._index.damaged)
        self._source_used = False
        return self._source

    def _release(self) -> None:
        self._pictures, self._current = iter(()), None
        if self._source:
            self._source.close()
        self._source = None

    def _check_open(self) -> None:
        if self._closed:
            raise VideoClosedError
