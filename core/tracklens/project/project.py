"""An open project: its edits, the file that keeps them, and the video that they belong to."""

import logging
import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from tracklens.files import absolute
from tracklens.project import places
from tracklens.project.annotations import Annotations
from tracklens.project.document import Change
from tracklens.project.draft import Draft
from tracklens.project.errors import (
    DifferentVideoError,
    NotAProjectError,
    ProjectError,
    ProjectWriteError,
    ReadOnlyPlaceError,
)
from tracklens.project.images import follow_names
from tracklens.project.loading import is_sound
from tracklens.project.model import REFERENCE, Footage
from tracklens.project.object_edits import ObjectEdits
from tracklens.project.places import VideoLink, VideoStatus
from tracklens.project.runs import RunLog
from tracklens.project.store import Store, holds_something, read_file
from tracklens.project.tables import Commit, Stored, setting_text
from tracklens.project.transfers import Transfers, fill_reference
from tracklens.video import Video, open_video

_log = logging.getLogger(__name__)


class Project(ObjectEdits, Transfers, RunLog):
    """Every edit is stored before it returns, so there is nothing to save. Any thread may use it."""

    def __init__(self, path: Path | None, *, read_only: bool = False, may_move: bool = False) -> None:
        """The project in the file at `path`, which need not exist yet. `open_project` also finds its video.

        With `may_move`, it goes to the user's data folder if `path` turns out to be read-only.
        """
        self.path = path = path and absolute(path)
        """The file, which is made by the first edit."""
        self.read_only = read_only
        self.video_path: Path | None = None
        self.video_status = VideoStatus.MISSING
        self._may_move = may_move
        self._closed = False
        self._store: Store | None = None
        self._unwritable: ProjectWriteError | None = None
        super().__init__(self._load(path) if path and holds_something(path) else Stored())
        self.footage = self._stored.setting("footage") or Footage()
        self._link: VideoLink | None = self._stored.setting("video")

    @classmethod
    def in_memory(cls) -> Self:
        """A project with no file, until `move_to` gives it one."""
        return cls(None)

    @classmethod
    def open(cls, source: str | os.PathLike[str] | Video, *, read_only: bool = False) -> Self:
        """Open a project file, or a video's project, without waiting for the video's index. Then `attach`."""
        if isinstance(source, Video):
            project = cls(places.project_path_for(source), read_only=read_only, may_move=True)
            project.video_path = source.path
            project.video_status = VideoStatus.FOUND if project._fits(source) else VideoStatus.DIFFERENT
            if not project._link:
                project._link = VideoLink.between(project.path, source.path, source.fingerprint)
                project._stored.settings["video"] = setting_text(project._link)
            return project
        path = absolute(source)
        if not places.is_project_path(path):
            if path.exists() or not places.project_path_for(path).exists():
                with open_video(source) as video:
                    return cls.open(video, read_only=read_only)
            path = places.project_path_for(path)
        if not path.is_file() or not holds_something(path):
            raise NotAProjectError(f"{path} {'holds no project' if path.exists() else 'does not exist'}.")
        project = cls(path, read_only=read_only)
        if project._link:
            project.video_path, project.video_status = project._link.search(path)
        return project

    @property
    def exists(self) -> bool:
        """Whether the project has a file yet."""
        return bool(self.path and holds_something(self.path))

    @property
    def absent_images(self) -> list[str]:
        """Labelled images that are no longer in the folder. Their labels return when they do."""
        return sorted(self._stored.setting("parked") or ())

    def attach(self, video: Video, *, force: bool = False) -> None:
        """Take the video's place, length, size and times, and have labels follow its images' names.

        Other footage than the labels were made on is refused, unless `force` says that it shows the same.
        """
        footage = footage_of(video)
        if not force and not self._fits(video):
            raise DifferentVideoError(f"{video.path} is not the video that {self.path} was labelled on.")
        with self._lock:
            self._refuse_within_step("attach a video")
            link = VideoLink.between(self.path, video.path, video.fingerprint)
            draft, settings = Draft(self._stored.contents), dict[str, object]()
            if link != self._link:
                settings["video"] = link
            if footage != self.footage:
                # A damaged video's rate must not make the file unreadable.
                settings["footage"] = footage if is_sound(footage) else None
            old, new = self.footage.images, footage.images
            if old != new and self._shares_images(video):
                settings["parked"] = follow_names(draft, old, new, self._stored.setting("parked") or {})
            revisions = draft.finish()
            texts = {name: setting_text(value) for name, value in settings.items()}
            self._keep_if_stored(draft, Commit(revisions, settings=texts))
            if revisions:  # Steps and jobs from before speak of the old frame numbers.
                self._undo, self._redo = [], []
                self._stop_all_jobs()
            self.footage, self._link = footage, link
            self.video_path, self.video_status = video.path, VideoStatus.FOUND
        if "parked" in settings and self.absent_images:
            _log.warning(
                "Labelled images are missing (%d, such as %s). Their labels are kept until they return.",
                len(self.absent_images),
                self.absent_images[0],
            )
        self._announce(Change(structure=True))

    def assume(self, footage: Footage) -> None:
        """Until a video is attached, take the frame size and rate that imported labels state."""
        with self._lock:
            self._refuse_within_step("describe the video")
            known = Footage(name=footage.name, width=footage.width, height=footage.height, fps=footage.fps)
            if (
                self._link is None
                and not self.footage.width
                and (known.width or known.fps)
                and is_sound(known)
            ):
                settings = {"footage": setting_text(known)}
                self._keep_if_stored(Draft(self._stored.contents), Commit(settings=settings))
                self.footage = known

    def relink(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Tell the project where its video now is. Opening that video then finds this project."""
        with open_video(path) as video:
            self.attach(video, force=force)
        if self.path and not self.read_only and not places.project_path_for(video).exists():
            places.note_project_path(video.path, self.path)

    def move_to(self, path: str | os.PathLike[str]) -> None:
        """Keep the project in a new file from now on, where opening its video finds it. The old file goes."""
        path = absolute(path)
        path = path if places.is_project_path(path) else path.with_name(path.name + places.SUFFIX)
        with self._lock:
            self._refuse_within_step("move the project")
            if path != self.path or not self.exists:
                if path == self.path:  # The file was deleted while it was open.
                    self._close_store()
                self._create(path, self._stored)
                self.read_only = False
        self._announce(Change(structure=True))

    def preload_reference(self, annotations: Annotations) -> None:
        """Show the ground truth that came with the video, unless the user has chosen. It is no edit."""
        self._check_importable(annotations)
        with self._lock:
            self._refuse_within_step("preload a reference")
            edited = (layer for step in (*self._undo, *self._redo) for layer, _ in step.tracks)
            if self.layer(REFERENCE).tracks or REFERENCE in edited:
                return
            draft = Draft(self._stored.contents)
            fill_reference(draft, annotations)
            revisions = draft.finish()
            self._keep_if_stored(draft, Commit(revisions))
        self._tell(revisions)

    def remember(self, key: str, value: object) -> None:
        """Keep a JSON value, such as the frame last seen. It cannot be undone, and makes no file."""
        name, text = f"note:{key}", setting_text(value)
        with self._lock:
            self._refuse_within_step("remember a value")
            if text != self._stored.settings.get(name):
                with suppress(ProjectError):  # Not worth an interruption: the next edit reports the cause.
                    self._keep_if_stored(Draft(self._stored.contents), Commit(settings={name: text}))

    def recall(self, key: str, default: Any = None) -> Any:
        value = self._stored.setting(f"note:{key}")
        return default if value is None else value

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._stop_all_jobs()
            self._close_store()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _load(self, path: Path) -> Stored:
        if not self.read_only:
            try:
                self._store, stored = Store.open(path)
                return stored
            except ProjectWriteError as error:  # It can still be read, and the first edit tells the cause.
                self._unwritable = type(error)(f"{error} Once it can be written, open it again.")
        return read_file(path)

    def _write(self, commit: Commit, outcome: Stored) -> None:
        if self._closed or self.read_only:
            raise ProjectWriteError(
                f"The project is {'closed' if self._closed else 'open for reading only'}."
            )
        if self._store:
            self._store.write(commit)
        elif self.path:
            try:
                if self._unwritable:
                    raise self._unwritable
                self._create(self.path, outcome)
            except ReadOnlyPlaceError:
                if not (self._may_move and self.video_path):
                    raise
                self._create(places.spare_path_for(self.video_path), outcome)

    def _keep_if_stored(self, draft: Draft, commit: Commit) -> None:
        """For what is not worth a file of its own. A file that is made later gets it too."""
        if self._store:
            self._commit(draft, commit)
        else:
            self._stored = self._stored.after(commit, draft.contents)

    def _create(self, path: Path, stored: Stored) -> None:
        link = self._link
        if link and self.video_path:
            link = VideoLink.between(path, self.video_path, link.fingerprint)
        settings = stored.settings | {"video": setting_text(link)}
        store = Store.create(path, replace(stored, settings=settings))
        moved = self.path not in (None, path)
        if moved and self.video_path:
            try:
                places.note_project_path(self.video_path, path)
            except OSError as error:
                moved = False
                _log.warning("Opening the video will not find %s, so open that file itself: %s", path, error)
        self._close_store(remove=moved)
        self._store, self.path = store, path

    def _close_store(self, *, remove: bool = False) -> None:
        store, self._store = self._store, None
        if store:
            store.close(remove=remove)

    def _fits(self, video: Video) -> bool:
        if self._link is None or not any(layer.tracks for layer in self._contents.layers.values()):
            return True
        renamed = bool(video.names and self.footage.images) and not self._shares_images(video)
        return video.matches(self._link.fingerprint) and not renamed

    def _shares_images(self, video: Video) -> bool:
        return not {*self.footage.images, *self.absent_images}.isdisjoint(video.names or ())

    def _stop_all_jobs(self) -> None:
        for permit in self._permits:
            permit.runs = {}


def footage_of(video: Video) -> Footage:
    """This waits for the video's index."""
    return Footage(
        name=video.path.name,
        frames=len(video),
        width=video.width,
        height=video.height,
        fps=video.fps,
        times=tuple(video.times.round(6).tolist()),
        images=video.names or (),
    )


def open_project(path: str | os.PathLike[str], *, read_only: bool = False) -> Project:
    """Open a `.tracklens` file, or the project of a video or image folder, which the first edit creates.

    A project file opens without its video too. With `read_only` it opens even while a window is editing it.
    """
    project = Project.open(path, read_only=read_only)
    try:
        given_video = not places.is_project_path(path) and project.video_status is VideoStatus.DIFFERENT
        if project.video_path and (project.video_status is VideoStatus.FOUND or given_video):
            with open_video(project.video_path) as video:
                project.attach(video)
    except BaseException:
        project.close()
        raise
    return project
