"""Writing frames as an MP4 that common players show."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, VideoReformatter
from numpy.typing import NDArray

from tracklens.errors import InputError
from tracklens.files import replacing
from tracklens.geometry import Frame
from tracklens.video.base import VideoError

_TICK = Fraction(1, 90_000)


def write_mp4(
    path: Path,
    frames: Iterable[Frame],
    fps: float,
    pixel_aspect: float = 1.0,
    times: Sequence[float] | NDArray[np.float64] | None = None,
) -> None:
    """Write H.264, whole or not at all. `times` gives each frame's time in seconds, for a variable rate.

    H.264 needs an even size, so an odd one gains a column or row at the right or bottom.
    """
    frames = iter(frames)
    first = next(frames, None)
    if first is None:
        raise InputError(f"There are no frames to write to {path.name}.")
    height, width = first.shape[:2]
    padding = ((0, height % 2), (0, width % 2), (0, 0))
    reformatter = VideoReformatter()
    try:
        with (
            replacing(path.absolute()) as draft,
            av.open(draft, "w", "mp4", {"movflags": "faststart"}) as output,
        ):
            rate = Fraction(fps).limit_denominator(1001)
            stream = output.add_stream("libx264", rate, {"crf": "18", "preset": "veryfast"})
            codec = stream.codec_context
            codec.width, codec.height, codec.pix_fmt = width + width % 2, height + height % 2, "yuv420p"
            codec.sample_aspect_ratio = Fraction(pixel_aspect).limit_denominator(10_000)
            codec.time_base, codec.gop_size, codec.thread_type = _TICK, 60, "AUTO"
            codec.colorspace, codec.color_range = Colorspace.ITU709, ColorRange.MPEG
            codec.color_primaries, codec.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
            for number, frame in enumerate(chain([first], frames)):
                even = np.pad(frame, padding, "edge") if height % 2 or width % 2 else frame
                picture = reformatter.reformat(
                    av.VideoFrame.from_ndarray(even, "rgb24"),
                    format="yuv420p",
                    dst_colorspace=Colorspace.ITU709,
                    dst_color_range=ColorRange.MPEG,
                )
                seconds = number / fps if times is None else times[number] - times[0]
                picture.pts, picture.time_base = round(seconds / float(_TICK)), _TICK
                output.mux(stream.encode(picture))
            output.mux(stream.encode(None))
    except av.FFmpegError as error:
        raise VideoError(f"Cannot write {path}: {error.strerror}.") from None
