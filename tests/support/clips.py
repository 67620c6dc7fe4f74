"""Small generated clips whose right answers are known."""

from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from tracklens import Box
from tracklens.video.writer import write_mp4

BITS = 20


def numbered_frame(number, size=(160, 96)):
    """Stripes across the top half spell `number` in binary. The bottom half scrolls."""
    width, height = size
    bits = (number >> (np.arange(width) * BITS // width)) & 1
    frame = np.empty((height, width, 3), np.uint8)
    frame[: height // 2] = np.where(bits, 225, 30)[:, None]
    frame[height // 2 :] = ((np.arange(width)[:, None] + 2 * number) * (3, 5, 7)) % 256
    return frame


def frame_number(frame):
    height, width = frame.shape[:2]
    stripes = frame[height // 4, ((np.arange(BITS) + 0.5) * width / BITS).astype(int), 1]
    return sum(1 << bit for bit in range(BITS) if stripes[bit] > 128)


def numbered_clip(
    path,
    count=30,
    size=(160, 96),
    *,
    codec="libx264",
    pix_fmt="yuv420p",
    options=None,
    muxer_options=None,
    fps=25,
    stamps=None,
    configure=None,
):
    """A video of `numbered_frame`s, or an image folder if `path` has no suffix.

    `stamps` are the frames' times in frame periods; `configure` is called with the stream before encoding.
    """
    path = Path(path)
    frames = (numbered_frame(number, size) for number in range(count))
    if not path.suffix:
        return write_images(path, frames)
    with av.open(path, "w", container_options=muxer_options or {}) as output:
        stream = output.add_stream(codec, fps, options or {"g": "12", "preset": "veryfast"})
        stream.width, stream.height, stream.pix_fmt = *size, pix_fmt
        if configure:
            configure(stream)
        for number, frame in enumerate(frames):
            picture = av.VideoFrame.from_ndarray(frame, "rgb24")
            picture.pts, picture.time_base = stamps[number] if stamps else number, Fraction(1, fps)
            output.mux(stream.encode(picture))
        output.mux(stream.encode(None))
    return path


def write_images(folder, frames):
    folder.mkdir(parents=True, exist_ok=True)
    for number, frame in enumerate(frames):
        cv2.imencode(".png", frame[..., ::-1])[1].tofile(folder / f"{number + 1:04}.png")
    return folder


def moving_frames(count=30, size=(240, 180), hidden=range(0), seed=0):
    """A colourful target that drifts over a dull background: its frames, and its boxes (None when hidden)."""
    rng = np.random.default_rng(seed)
    width, height = size
    side = min(size) // 5
    background = cv2.resize(rng.integers(70, 130, (12, 16, 3), np.uint8), size, interpolation=cv2.INTER_CUBIC)
    target = cv2.resize(
        rng.integers(0, 256, (4, 4, 3), np.uint8), (side, side), interpolation=cv2.INTER_NEAREST
    )
    frames, boxes = [], []
    for number in range(count):
        x = round((width - side) * (0.5 - 0.35 * np.cos(number / 30)))
        y = round((height - side) * (0.5 + 0.25 * np.sin(number / 20)))
        frames.append(background.copy())
        boxes.append(None if number in hidden else Box(float(x), float(y), float(side), float(side)))
        if number not in hidden:
            frames[-1][y : y + side, x : x + side] = target
    return frames, boxes


def moving_clip(path, count=30, size=(240, 180), hidden=range(0), seed=0):
    """Write `moving_frames` as an MP4, or as an image folder if `path` has no suffix. Gives the boxes."""
    path = Path(path)
    frames, boxes = moving_frames(count, size, hidden, seed)
    if path.suffix:
        write_mp4(path, frames, 25)
    else:
        write_images(path, frames)
    return boxes
