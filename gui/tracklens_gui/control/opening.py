"""The slow part of opening, for a worker: from a path to a project, its video and the first frame."""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from tracklens.geometry import Frame
from tracklens.project import Project, VideoStatus, is_project_path, project_path_for
from tracklens.project.errors import ProjectError
from tracklens.video import Video, open_video


@dataclass(frozen=True)
class Opened:
    project: Project
    video: Video | None = None
    """None where the project's video is missing, or other footage is in its place."""
    image: Frame | None = None

    def close(self) -> None:
        self.project.close()
        if self.video:
            self.video.close()


@dataclass(frozen=True)
class Refused:
    project_path: Path
    error: ProjectError
    video: Video | None
    """The closed video whose project it is, unless the project file itself was asked for."""


def open_path(path: Path, *, read_only: bool) -> Opened | Refused:
    with ExitStack() as held:
        video = None if is_project_path(path) else held.enter_context(open_video(path))
        try:
            project = held.enter_context(Project.open(video or path, read_only=read_only))
        except ProjectError as error:
            return Refused(project_path_for(video) if video else path, error, video)
        if project.video_status is not VideoStatus.FOUND or project.video_path is None:
            held.pop_all()
            if video:
                video.close()
            return Opened(project)
        video = video or held.enter_context(open_video(project.video_path))
        opened = Opened(project, video, video[0])
        held.pop_all()
        return opened
