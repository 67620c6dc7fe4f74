"""Where a video's project is, and where a project's video is."""

import hashlib
import os
import zlib
from contextlib import suppress
from enum import Enum
from pathlib import Path, PurePosixPath
from typing import Self

from msgspec import Struct

from tracklens.files import absolute, data_folder, replacing
from tracklens.video import Video, VideoError, open_video

SUFFIX = ".tracklens"
_LONGEST_NAME = 255


class VideoStatus(Enum):
    FOUND = "found"
    MISSING = "missing"
    DIFFERENT = "different"
    """Other footage is where the video was."""


class VideoLink(Struct, frozen=True):
    """How a project knows its video again. Paths have forward slashes on every system."""

    absolute: str
    relative: str
    """From the project's folder."""
    fingerprint: str

    @classmethod
    def between(cls, project: Path | None, video: Path, fingerprint: str) -> Self:
        relative = video.name
        with suppress(ValueError):  # There is no relative path between two Windows drives.
            relative = Path(os.path.relpath(video, (project or video).parent)).as_posix()
        return cls(video.as_posix(), relative, fingerprint)

    def search(self, project: Path) -> tuple[Path, VideoStatus]:
        beside = (project.parent / PurePosixPath(self.absolute).name, project.with_suffix(""))
        places = dict.fromkeys((absolute(project.parent / self.relative), Path(self.absolute), *beside))
        others = []
        for place in places:
            with suppress(VideoError), open_video(place) as video:
                if video.matches(self.fingerprint):
                    return video.path, VideoStatus.FOUND
                others.append(video.path)
        return (others[0], VideoStatus.DIFFERENT) if others else (Path(self.absolute), VideoStatus.MISSING)


def is_project_path(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() == SUFFIX


def project_path_for(video: str | os.PathLike[str] | Video) -> Path:
    """Where the video's project was moved to, or else `NAME.tracklens` beside it. It may not exist."""
    video = video.path if isinstance(video, Video) else absolute(video)
    with suppress(OSError):
        if (elsewhere := Path(os.fsdecode(_pointer(video).read_bytes()))).is_file():
            return elsewhere
    return _beside(video)


def spare_path_for(video: Path) -> Path:
    """Where the project goes when the video's folder is read-only. Its folder is made."""
    folder = data_folder() / "projects" / _digest(video)
    folder.mkdir(parents=True, exist_ok=True)
    return folder / _beside(video).name


def note_project_path(video: Path, project: Path) -> None:
    """Have `project_path_for` find `project`."""
    pointer = _pointer(video)
    if project == _beside(video):
        pointer.unlink(missing_ok=True)
        return
    pointer.parent.mkdir(parents=True, exist_ok=True)
    with replacing(pointer) as draft:
        draft.write_bytes(os.fsencode(project))


def _beside(video: Path) -> Path:
    name = os.fsencode(video.name)
    fits = len(name + b".tracklens-journal") <= _LONGEST_NAME
    return video.parent / ((video.name if fits else f"{video.name[:50]}-{zlib.crc32(name):08x}") + SUFFIX)


def _pointer(video: Path) -> Path:
    return data_folder() / "places" / _digest(video)


def _digest(video: Path) -> str:
    return hashlib.sha256(os.fsencode(os.path.normcase(video))).hexdigest()[:20]
