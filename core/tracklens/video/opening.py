"""Opening whatever a path names, and finding the videos beside it."""

import os
from pathlib import Path

from tracklens.files import absolute
from tracklens.video.base import Video, VideoError
from tracklens.video.file import VideoFile
from tracklens.video.folder import IMAGE_SUFFIXES, ImageFolder, files_in, find_images, natural_order

_SUFFIXES = """.264 .265 .3g2 .3gp .asf .avi .dav .dv .flv .gif .h264 .h265 .hevc .ivf .m2t .m2ts .m2v .m4v
.mjpeg .mjpg .mkv .mov .mp4 .mpeg .mpg .mts .mxf .ogv .ts .vob .webm .wmv .y4m"""
VIDEO_SUFFIXES = frozenset(_SUFFIXES.split())
"""For file dialogs and folder listings. A file is opened by its content, whatever its name."""


def open_video(path: str | os.PathLike[str]) -> Video:
    """Open a local video file, a folder of images, or a sequence folder that holds one video file."""
    if "://" in os.fspath(path):
        raise VideoError(f"{path} is a URL. Only local files are read, so download it first.")
    path = absolute(path)
    try:
        if path.is_dir():
            return _open_folder(path)
        if not path.is_file():
            raise VideoError(
                f"{path} is not a file or folder." if path.exists() else f"{path} does not exist."
            )
        if path.suffix.lower() in IMAGE_SUFFIXES:
            raise VideoError(f"{path.name} is a single image. Open its folder to use the images as frames.")
        return VideoFile(path)
    except OSError as error:
        raise VideoError(f"Cannot read {path}: {error.strerror}.") from None


def _open_folder(folder: Path) -> Video:
    images, videos = find_images(folder), files_in(folder, VIDEO_SUFFIXES)
    if len(videos) == 1 and len(images) <= 1:  # One image beside a video is its thumbnail.
        return VideoFile(videos[0])
    if images:
        return ImageFolder(folder, images)
    if videos:
        raise VideoError(f"{folder} holds {len(videos)} videos and no images. Open one of the videos.")
    raise VideoError(f"{folder} holds no images ({', '.join(sorted(IMAGE_SUFFIXES))}) and no video.")


def neighbour(path: Path, step: int) -> Path | None:
    """The next (`step` 1) or previous (-1) video or image folder in the folder that holds `path`."""
    here = natural_order(path.name)
    beside = sorted(((natural_order(other.name), other) for other in path.parent.iterdir()), reverse=step < 0)
    onward = (other for key, other in beside if (key > here if step > 0 else key < here))
    return next(filter(_is_footage, onward), None)


def _is_footage(path: Path) -> bool:
    if path.name.startswith(".") or not os.access(path, os.R_OK):
        return False
    return bool(find_images(path)) if path.is_dir() else path.suffix.lower() in VIDEO_SUFFIXES
