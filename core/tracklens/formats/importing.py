"""Reading labels from a file, folder, zip or project."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from tracklens.progress import Progress, silent
from tracklens.project import (
    Annotations,
    Footage,
    VideoStatus,
    footage_of,
    is_project_path,
    open_project,
    project_path_for,
)
from tracklens.video import VIDEO_SUFFIXES, Video, open_video
from tracklens.video.folder import files_in as media_in
from tracklens.video.folder import find_images

from .inputs import files_in
from .problems import FormatError, Problems
from .reading import Reading
from .registry import format_spec, recognise
from .spec import Frames
from .staging import exported_format


@dataclass(frozen=True)
class Imported:
    annotations: Annotations
    video: Path | None = None
    """Where the frames are, if that is known."""
    problems: Problems = field(default_factory=Problems)
    """The rows that could not be used."""
    notes: tuple[str, ...] = ()
    """What was assumed or changed on the way in."""
    has_ids: bool = True
    """Whether the file states every track's id. If not, some were merely numbered in turn."""

    def messages(self) -> list[str]:
        """All that the user should be told."""
        return [*self.notes, *([self.problems.describe()] if self.problems else [])]


def read_annotations(
    path: Path | str,
    format: str | None = None,
    video: Path | str | Video | Footage | None = None,
    progress: Progress = silent,
) -> Imported:
    """Read a file, a folder or a zip in any of the formats, or a project's labels.

    `format` is needed where the path fits several. `video` supplies the frames' size, rate and names, and
    rows past its end are then unusable. A sequence folder is its own video.
    """
    path = Path(path)
    if is_project_path(path):
        return _read_project(path, video, progress)
    if path.suffix.lower() in VIDEO_SUFFIXES and path.is_file():
        project = project_path_for(path)
        advice = f"Its labels are in {project}; name that." if project.is_file() else "It has no project yet."
        raise FormatError(f"{path} is a video, not a file of labels. {advice}")
    with files_in(path) as files:
        spec = format_spec(format or exported_format(path) or recognise(path, files))
        if video is None and spec.frames is Frames.CONSECUTIVE and holds_frames(path):
            video = path
        footage, frames = describe_video(video, progress)
        reading = Reading(files, footage, progress)
        # Arithmetic on cells that hold no number is harmless: those rows are turned away afterwards.
        with np.errstate(invalid="ignore", over="ignore"):
            annotations = spec.read(reading)
    if reading.problems and not len(annotations.rows):
        raise FormatError(
            f"{path} has no box that can be read as {spec.title}. {reading.problems.describe()}"
        )
    return Imported(annotations, frames, reading.problems, tuple(reading.notes), reading.has_ids)


def holds_frames(folder: Path) -> bool:
    """Whether this is a folder with a video's frames, as images or as one file."""
    return folder.is_dir() and (len(find_images(folder)) > 1 or len(media_in(folder, VIDEO_SUFFIXES)) == 1)


def describe_video(
    video: Path | str | Video | Footage | None, progress: Progress
) -> tuple[Footage, Path | None]:
    if video is None or isinstance(video, Footage):
        return video or Footage(), None
    if isinstance(video, Video):
        video.build_index(progress)
        return footage_of(video), video.path
    with open_video(video) as opened:
        return describe_video(opened, progress)


def _read_project(path: Path, video: Path | str | Video | Footage | None, progress: Progress) -> Imported:
    with open_project(path, read_only=True) as project:
        annotations = project.annotations()
        frames = project.video_path if project.video_status is VideoStatus.FOUND else None
    if video is not None:
        footage, frames = describe_video(video, progress)
        ours = annotations.footage
        if ours.frames and (ours.width, ours.height, ours.frames) != (
            footage.width,
            footage.height,
            footage.frames,
        ):
            raise FormatError(
                f"{path.name} was made on {ours.frames} frames of {ours.width} x {ours.height}, "
                f"and {footage.name} has {footage.frames} of {footage.width} x {footage.height}."
            )
        if ours.images != footage.images and not set(ours.images).isdisjoint(footage.images):
            raise FormatError(
                f"{path.name} was made on other images than {footage.name} has now, so its frames would "
                "shift. Open the project in the window, and point it at this folder with Find the video."
            )
        annotations = replace(annotations, footage=footage)
    return Imported(annotations, frames)
