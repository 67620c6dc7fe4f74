"""The frames and crops of an export, made in one pass over the video."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path, PurePosixPath

import cv2
import numpy as np
from PIL import ExifTags, Image

from tracklens.geometry import Frame
from tracklens.video import open_video

from .clip import Clip, safe_name
from .problems import FormatError
from .spec import Picture
from .staging import Stage

JPEG_QUALITY = 95


def write_images(stage: Stage, clip: Clip, pictures: Sequence[Picture], *, crops: bool) -> None:
    assert clip.video is not None
    paths: dict[int, list[str]] = defaultdict(list)
    with open_video(clip.video) as video:
        video.build_index(clip.progress)
        for done, (path, _, frame) in enumerate(pictures):
            if video.images and _can_copy(video.images[frame], path, (video.width, video.height)):
                clip.progress("Copying images", done, len(pictures))
                stage.add(path, [video.images[frame].read_bytes()])
            else:
                paths[frame].append(path)
        boxed = clip.annotations.rows["frame"][clip.boxed].tolist() if crops else []
        wanted = sorted({*paths, *boxed})
        with closing(video.frames(wanted)) as frames:
            for done, (frame, image) in enumerate(frames):
                clip.progress("Writing images", done, len(wanted))
                for path in paths.get(frame, ()):
                    stage.add(path, [_encode(image, path)])
                for path, patch in _crops(clip, frame, image) if crops else ():
                    stage.add(path, [_encode(patch, path)])


def _crops(clip: Clip, frame: int, image: Frame) -> Iterator[tuple[str, Frame]]:
    for track, box, _ in clip.boxes_on(frame):
        left, top, right, bottom = np.clip(np.round(box.corners), 0, image.shape[1::-1] * 2).astype(int)
        if right > left and bottom > top:
            name = f"{clip.name}-{track.id}/frame_{frame:06}.jpg"
            yield f"crops/{safe_name(track.label)}/{name}", image[top:bottom, left:right]


def _can_copy(source: Path, path: str, size: tuple[int, int]) -> bool:
    """Whether any reader gets the labelled frame from the file as it is. Decoding names what is wrong."""
    if source.suffix != PurePosixPath(path).suffix:
        return False
    with suppress(OSError, Image.DecompressionBombError), Image.open(source) as image:
        upright = image.getexif().get(ExifTags.Base.Orientation, 1) == 1
        return upright and image.mode in ("RGB", "L") and image.size == size
    return False


def _encode(image: Frame, path: str) -> bytes:
    suffix = PurePosixPath(path).suffix.lower()
    pixels = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY if suffix == ".pgm" else cv2.COLOR_RGB2BGR)
    settings = [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY] if suffix in (".jpg", ".jpeg") else []
    encoded, data = cv2.imencode(suffix, pixels, settings)
    if not encoded:
        raise FormatError(f"Cannot encode {path}.")
    return data.tobytes()
