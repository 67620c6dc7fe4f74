"""A video file as FFmpeg sees it: packets in, pictures out."""

import os
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import TypeAlias

import av
from av.stream import Disposition

from tracklens.video.base import MAX_PIXELS, VideoError, check_size

Packet: TypeAlias = "av.Packet[av.VideoStream]"

# Formats with no index of their own, in which a byte offset is the only exact address.
_STREAM_FORMATS = frozenset({"mpegts", "mpeg", "mpegvideo", "h264", "hevc", "m4v", "h263", "vc1", "mjpeg"})
_OTHER_FORMATS = "mov,matroska,avi,flv,asf,ogg,mxf,gif,apng,dv,ivf,obu,nut,rm,wtv,dhav,yuv4mpegpipe,jpeg_pipe"
# Playlists would make FFmpeg open other files and URLs, and it would play a text file as a terminal's screen.
_OPEN_OPTIONS = {
    "format_whitelist": ",".join([*_STREAM_FORMATS, _OTHER_FORMATS]),
    "protocol_whitelist": "file",
}
_PIXELS_OF_4K = 3840 * 2160


def signature(packet: Packet) -> int:
    """With its byte offset, this tells which packet a seek has landed on."""
    return zlib.crc32(memoryview(packet)[:256], packet.size)


def _check_memory(pixels: int = 0) -> None:
    """Raise `MemoryError` unless a few more pictures, of 4K or more, would fit.

    FFmpeg's codes do not tell a lack of memory from damage, and taking it for damage would shift the frames.
    """
    bytes(12 * min(max(pixels, _PIXELS_OF_4K), MAX_PIXELS))


class Source:
    """One open file with its decoder, for use by one thread at a time."""

    def __init__(self, path: Path, *, parallel: bool = False) -> None:
        """`parallel` decodes several frames at once, which loses good frames next to a damaged packet."""
        try:
            self.container = av.open(
                path,
                options={"max_pixels": str(MAX_PIXELS)},
                container_options=_OPEN_OPTIONS,
                metadata_errors="replace",
            )
        except av.FFmpegError:
            _check_memory()
            raise VideoError(
                f"{path.name} is not a video that can be read: it is another kind of file, or it is damaged "
                "or was cut short before its index was written."
            ) from None
        try:
            self.stream = self._video_stream(path)
        except VideoError:
            self.close()
            raise
        self.format = self.container.format.name.partition(",")[0]
        self.is_stream = self.format in _STREAM_FORMATS
        self.codec = self.stream.codec_context
        self.codec.options = {"max_pixels": str(MAX_PIXELS)}
        self.codec.thread_type = "AUTO" if parallel else "NONE"
        threads = os.environ.get("OMP_NUM_THREADS", "")
        self.codec.thread_count = int(threads) if threads.isdigit() else min(os.cpu_count() or 1, 6)
        self.read_failed = False
        self.refused = 0
        """How many packets the decoder could not use."""

    def _video_stream(self, path: Path) -> av.VideoStream:
        videos = [s for s in self.container.streams.video if not s.disposition & Disposition.attached_pic]
        if not videos:
            raise VideoError(f"{path.name} holds no video.")
        readable = [stream for stream in videos if stream.codec_context is not None]
        if not readable:
            raise VideoError(f"{path.name} uses a video codec that FFmpeg cannot decode.")
        stream = max(readable, key=lambda stream: stream.width * stream.height)
        check_size(path.name, stream.width, stream.height)
        return stream

    def packets(self, *, every_stream: bool = False) -> Iterator[Packet]:
        """The packets from the present place to the end, or to where the file can no longer be read."""
        try:
            for packet in self.container.demux(() if every_stream else (self.stream,)):
                if packet.size:
                    yield packet
        except av.FFmpegError:
            _check_memory()
            self.read_failed = True

    def decode(self, packet: "Packet | None", number: int = 0) -> list[av.VideoFrame]:
        """The pictures that come out when `packet` goes in; None drains the decoder.

        Each picture's `pts` is the `number` of the packet that it came from. Unlike the file's own
        timestamps, those are never missing or repeated.
        """
        if packet is not None:
            packet.pts = packet.dts = number
        try:
            return self.codec.decode(packet)
        except av.FFmpegError:
            _check_memory(self.codec.width * self.codec.height)
            self.refused += 1
            return []

    def pictures(self) -> Iterator[av.VideoFrame]:
        """A start-to-end decode."""
        for number, packet in enumerate(self.packets()):
            yield from self.decode(packet, number)
        yield from self.decode(None)

    def close(self) -> None:
        self.container.close()
