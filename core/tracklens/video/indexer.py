"""Building a file's index.

Frames are those of a start-to-end decode. In a sound file of a common kind the packets alone tell which these
are, a hundred times sooner; that answer is checked against the decoder. Any doubt means decoding it all.
"""

from array import array
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from tracklens.progress import Progress
from tracklens.video.base import DEFAULT_FPS, MAX_FRAMES, VideoError, check_unchanged
from tracklens.video.cursor import Cursor
from tracklens.video.index import FrameIndex, load_index, store_index
from tracklens.video.source import Packet, Source, signature

_CHECKED_FRAMES = 12
_PIXELS_DECODED_IN_A_BLINK = 50_000_000
_ONE_FRAME_A_PACKET = {"av1", "gif", "h264", "hevc", "mpeg1video", "mpeg2video", "mpeg4", "vp8", "vp9"}
_HEADERS_CAN_BE_CHECKED = {"h264", "hevc"}
_TRANSPORT_PACKET_SIZES = (188, 192, 204)


def index_file(path: Path, fingerprint: str, progress: Progress) -> FrameIndex:
    """The cached index if there is one."""
    check_unchanged(path, fingerprint)
    key = fingerprint, path.stat().st_mtime_ns
    if (index := load_index(key)) is None:
        with closing(Source(path)) as source:
            scan = _Scan(path, source, progress)
        index = _index_from(scan, path, fingerprint, progress)
        check_unchanged(path, fingerprint)
        if not source.read_failed:  # The disk or the network may be at fault, and do better next time.
            store_index(key, index)
    return index


def _index_from(scan: "_Scan", path: Path, fingerprint: str, progress: Progress) -> FrameIndex:
    if scan.plain:
        shown = np.flatnonzero(scan.shown)
        index = scan.index(shown[np.argsort(np.asarray(scan.stamps)[shown])])
        if _head_agrees(path, index) and (
            not (scan.is_stream or scan.cut_short) or _tail_agrees(Cursor(path, fingerprint, index), index)
        ):
            return index
    sound = not (scan.damaged or scan.cut_short)
    packet_of, flawed = _decode_all(path, len(scan.offsets), progress, parallel=sound)
    if flawed and sound:
        packet_of, flawed = _decode_all(path, len(scan.offsets), progress, parallel=False)
    return replace(scan.index(packet_of), damaged=scan.damaged or flawed)


class _Scan:
    """One pass over the packets."""

    def __init__(self, path: Path, source: Source, progress: Progress) -> None:
        self.offsets, self.signatures, self.stamps = array("q"), array("q"), array("d")
        self.is_key, self.shown = array("b"), array("b")
        self.tick = float(source.stream.time_base or 0)
        self.period = 1 / float(source.stream.guessed_rate or DEFAULT_FPS)
        self.is_stream = source.is_stream
        codec = source.codec.codec
        self.plain = codec.canonical_name in _ONE_FRAME_A_PACKET or codec.intra_only
        if source.format == "avi" and source.codec.has_b_frames:
            self.plain = False  # AVI does not store the order of showing.
        self.damaged = self.cut_short = False
        self._read(path, source, progress)
        # Only decoding finds all damage, so a small file gets that.
        self.plain &= (
            len(self.offsets) * source.stream.width * source.stream.height > _PIXELS_DECODED_IN_A_BLINK
        )
        self.plain &= not self.damaged and any(self.shown)
        self.plain &= bool((np.diff(np.sort(self.stamps), prepend=-np.inf) > 0).all())

    def _read(self, path: Path, source: Source, progress: Progress) -> None:
        codec, video, size = source.codec.codec.canonical_name, source.stream.index, path.stat().st_size
        source.codec.skip_frame = "ALL"
        last_of_stream: dict[int, Packet] = {}
        last_dts, flaws = None, []
        for packet in source.packets(every_stream=True):
            last_of_stream[packet.stream_index] = packet
            if packet.stream_index != video:
                continue
            number, pts, dts = len(self.offsets), packet.pts, packet.dts
            if number % 256 == 0:
                progress("Indexing the video", (packet.pos or 0) >> 10, size >> 10)
            if number == MAX_FRAMES:
                raise VideoError(f"{path.name} has more than {MAX_FRAMES:,} frames, which is the limit.")
            self.offsets.append(packet.pos or -1)
            self.signatures.append(signature(packet))
            self.stamps.append(np.nan if pts is None else pts)
            self.is_key.append(packet.is_keyframe)
            self.shown.append(not packet.is_discard and _is_shown(codec, packet))
            if dts is not None and last_dts is not None and dts <= last_dts:
                self.plain = False  # Recordings joined end to end: the clock starts again.
            if codec == "mpeg4" and packet.size < 12:
                self.plain = False  # Perhaps a placeholder that codes no picture.
            last_dts, refused = dts, source.refused
            if codec in _HEADERS_CAN_BE_CHECKED:
                source.decode(packet)
                packet.pts, packet.dts = pts, dts
            if packet.is_corrupt or source.refused > refused:
                flaws.append(number)
                self.shown[-1] &= source.refused == refused
        self.cut_short = (
            source.read_failed
            or len(self.offsets) - 1 in flaws
            or self._header_promises_more(source, size, last_of_stream)
        )
        self.damaged = any(number < len(self.offsets) - 1 for number in flaws)

    def _header_promises_more(self, source: Source, size: int, last_of_stream: dict[int, Packet]) -> bool:
        stream = source.stream
        if source.format == "mov":
            last = stream.index_entries[-1]
            return last.pos + last.size > size
        if source.format == "avi":
            return stream.frames > (last_of_stream[stream.index].dts or 0) + 1 + 2 * self.period / self.tick
        if source.format == "mpegts":
            steps = np.diff([offset for offset in self.offsets[:1000] if offset >= 0])
            fitting = [unit for unit in _TRANSPORT_PACKET_SIZES if not (steps % unit).any()]
            return all(size % unit for unit in fitting or _TRANSPORT_PACKET_SIZES)
        if source.format in ("matroska", "flv") and source.container.duration:
            ends = [float(((p.pts or 0) + (p.duration or 0)) * p.time_base) for p in last_of_stream.values()]
            end = max(*ends, np.nanmax(self.stamps) * self.tick + self.period)
            return bool(source.container.duration / av.time_base - end > max(0.1, 2 * self.period))
        return False

    def index(self, packet_of: NDArray[np.int64]) -> FrameIndex:
        stamps = np.asarray(self.stamps)
        return FrameIndex(
            offsets=np.asarray(self.offsets),
            signatures=np.asarray(self.signatures),
            stamps=stamps,
            is_key=np.asarray(self.is_key, bool),
            packet_of=packet_of,
            times=self._times(stamps[packet_of]),
            cut_short=self.cut_short,
            damaged=self.damaged,
        )

    def _times(self, stamps: NDArray[np.float64]) -> NDArray[np.float64]:
        """Rising times from 0. The stated frame rate bridges timestamps that are missing or that jump."""
        if not self.is_stream and not np.isnan(stamps).any():
            stamps = np.sort(stamps)
        steps = np.diff(stamps)
        trusted = (steps > 0) & (steps * self.tick < (10 if self.is_stream else np.inf))
        return np.append(0, np.where(trusted, steps, self.period / self.tick).cumsum() * self.tick)


def _is_shown(codec: str, packet: Packet) -> bool:
    """VP8 and VP9 can spend a whole packet on a frame that is only for reference."""
    if codec not in ("vp8", "vp9"):
        return True
    data = memoryview(packet)
    if codec == "vp8":
        return bool(data[0] & 0x10)
    if data[-1] & 0xE0 == 0xC0 and _is_superframe(data):
        return True
    flags = data[0] << 1 if data[0] & 0x30 == 0x30 else data[0]  # Profile 3 has one more bit.
    return bool(flags & 0b1010)  # show_existing_frame or show_frame


def _is_superframe(data: memoryview) -> bool:
    length = 2 + ((data[-1] & 7) + 1) * ((data[-1] >> 3 & 3) + 1)
    return len(data) >= length and data[-length] == data[-1]


def _head_agrees(path: Path, index: FrameIndex) -> bool:
    """Whether the first frames decode as indexed. A cut leaves some there without their references."""
    with closing(Source(path, parallel=True)) as source:
        head = [picture.pts for picture in islice(source.pictures(), _CHECKED_FRAMES)]
        return not source.refused and head == index.packet_of[:_CHECKED_FRAMES].tolist()


def _tail_agrees(cursor: Cursor, index: FrameIndex) -> bool:
    """Whether the last frames decode as indexed. A file may end in the middle of one."""
    with closing(cursor):
        for frame in range(len(index))[-_CHECKED_FRAMES:]:
            picture = cursor.read(frame)
            if picture.pts != index.packet_of[frame] or (picture.is_corrupt and not index.cut_short):
                return False
    return True


def _decode_all(
    path: Path, total: int, progress: Progress, *, parallel: bool
) -> tuple[NDArray[np.int64], bool]:
    """The packet of each frame, and whether any packet was damaged."""
    packet_of, flawed = array("q"), False
    with closing(Source(path, parallel=parallel)) as source:
        source.codec.options["skip_loop_filter"] = "all"  # Only the order of the pictures matters here.
        for picture in source.pictures():
            if len(packet_of) % 16 == 0:
                progress("Counting the frames", len(packet_of), total)
            if picture.pts is None:  # MPEG-4 repeats its last picture when the stream ends on a placeholder.
                picture.pts = total - 1
            packet_of.append(picture.pts)
            flawed |= picture.is_corrupt
        return np.asarray(packet_of), flawed or source.refused > 0
