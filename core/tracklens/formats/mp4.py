"""The video with its boxes drawn on it, to show to someone who has no labelling tool."""

from collections.abc import Generator
from contextlib import closing
from pathlib import Path

import cv2

from tracklens.geometry import Box, Frame
from tracklens.palette import series_hex
from tracklens.project import Track, Visibility
from tracklens.video import Video, open_video
from tracklens.video.writer import write_mp4

from .clip import Clip, one_line

_FONT = cv2.FONT_HERSHEY_SIMPLEX


def write_drawn_video(clip: Clip, target: Path) -> None:
    """Each frame keeps its own time, so every n-th frame plays at the video's speed."""
    assert clip.video is not None
    with open_video(clip.video) as video:
        video.build_index(clip.progress)
        times = video.times[clip.frames[clip.frames < len(video)]]
        with closing(_drawn_frames(clip, video)) as frames:
            write_mp4(target, frames, video.fps / clip.step, video.pixel_aspect, times)


def _drawn_frames(clip: Clip, video: Video) -> Generator[Frame, None, None]:
    with closing(video.frames(clip.frames.tolist())) as frames:
        for done, (frame, original) in enumerate(frames):
            clip.progress("Drawing frames", done, len(clip.frames))
            image = original.copy()
            for track, box, visibility in clip.boxes_on(frame):
                _draw(image, track, box, occluded=visibility is Visibility.OCCLUDED)
            yield image


def _draw(image: Frame, track: Track, box: Box, *, occluded: bool) -> None:
    red, green, blue = colour = tuple(bytes.fromhex((track.colour or series_hex(track.id - 1))[1:]))
    unit = max(1.0, min(image.shape[:2]) / 540)
    left, top, right, bottom = map(round, box.corners)
    cv2.rectangle(image, (left, top), (right - 1, bottom - 1), colour, round(unit if occluded else 2 * unit))
    if right <= 0 or bottom <= 0 or left >= image.shape[1] or top >= image.shape[0]:
        return

    title = one_line(f"#{track.id} {track.name or track.label}{' (occluded)' if occluded else ''}")
    (width, height), below = cv2.getTextSize(title, _FONT, 0.45 * unit, 1)
    pad = round(2 * unit)
    x = max(0, min(left, image.shape[1] - width - 2 * pad))
    y = max(0, top - height - below - pad)
    cv2.rectangle(image, (x, y), (x + width + 2 * pad, y + height + below + pad), colour, cv2.FILLED)
    ink = (0, 0, 0) if 0.299 * red + 0.587 * green + 0.114 * blue > 130 else (255, 255, 255)
    cv2.putText(image, title, (x + pad, y + height + pad), _FONT, 0.45 * unit, ink, 1, cv2.LINE_AA)
