"""The File menu: what to open, where to keep the project, and finding a video that has moved."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMessageBox

from tracklens.errors import InputError
from tracklens.progress import Progress
from tracklens.project import VideoStatus
from tracklens.project.errors import DifferentVideoError
from tracklens.project.places import SUFFIX
from tracklens.video import VIDEO_SUFFIXES, neighbour, open_video
from tracklens_gui.actions import Action
from tracklens_gui.control.documents import Documents
from tracklens_gui.control.opening import Opened
from tracklens_gui.messages import ask, choose_file, choose_folder, choose_target
from tracklens_gui.preferences import RECENT_LIMIT
from tracklens_gui.session import Session, is_the_samples

_SAME_FOOTAGE = "If it shows the same frames, as a re-encoded copy does, the labels can be used on it."


def _filter(name: str, suffixes: Iterable[str]) -> str:
    return f"{name} ({' '.join(f'*{suffix}' for suffix in sorted(suffixes))});;All files (*)"


class FileMenu:
    def __init__(self, session: Session, documents: Documents) -> None:
        self._session, self._documents = session, documents
        documents.video_missing.connect(self._offer_relink)

    def rows(self) -> list[Action]:
        session = self._session
        row = partial(Action, menu="File", group=10)
        beside = partial(row, group=20, enabled=lambda: session.video is not None)
        opened = partial(row, group=30, enabled=lambda: session.project is not None)
        return [
            row("open", "Open…", "Open a video or a project", self._ask_file, keys=("Ctrl+O",), icon="open"),
            row(
                "open_folder",
                "Open image folder…",
                "Open a folder of images as a video",
                self._ask_folder,
                keys=("Ctrl+Shift+O",),
                icon="folder",
            ),
            *(
                row(
                    f"recent_{index}",
                    "Recent file",
                    "Open it again",
                    partial(self._open_recent, index),
                    menu="File/Open recent",
                    caption=partial(self._recent_name, index),
                )
                for index in range(RECENT_LIMIT)
            ),
            beside(
                "previous_video",
                "Previous video",
                "Open the video before this one in its folder",
                partial(self._open_beside, -1),
                keys=("Ctrl+PgUp",),
            ),
            beside(
                "next_video",
                "Next video",
                "Open the video after this one in its folder",
                partial(self._open_beside, 1),
                keys=("Ctrl+PgDown",),
            ),
            opened(
                "save",
                "Save",
                "Every edit is stored at once, so there is nothing to save",
                self._reassure,
                keys=("Ctrl+S",),
            ),
            opened(
                "move",
                "Keep the project elsewhere…",
                "Move the project file, and go on working in the new place",
                self._ask_place,
                keys=("Ctrl+Shift+S",),
            ),
            opened("relink", "Find the video…", "Tell the project where its video is now", self._ask_video),
            opened(
                "close",
                "Close",
                "Close the video and its project",
                self._documents.close,
                keys=("Ctrl+W",),
                group=99,
            ),
        ]

    @property
    def _folder(self) -> Path | None:
        recent = self._session.preferences.recent
        return next((path.parent for path in recent if not is_the_samples(path)), None)

    def _ask_file(self) -> None:
        filters = _filter("Videos and projects", {*VIDEO_SUFFIXES, SUFFIX})
        choose_file(self._session.window, "Open", self._documents.open, self._folder, filters)

    def _ask_folder(self) -> None:
        choose_folder(self._session.window, "Open an image folder", self._documents.open, self._folder)

    def _recent_name(self, index: int) -> str | None:
        recent = self._session.preferences.recent
        return str(recent[index]) if index < len(recent) else None

    def _open_recent(self, index: int) -> None:
        if name := self._recent_name(index):
            self._documents.open(Path(name))

    def _open_beside(self, step: int) -> None:
        def found(path: Path | None) -> None:
            if path:
                self._documents.open(path)
            else:
                self._session.warning.emit(
                    f"This is the {'last' if step > 0 else 'first'} video in its folder."
                )

        if video := self._session.video:
            self._session.tasks.run(lambda _: neighbour(video.path, step), found)

    def _reassure(self) -> None:
        self._session.notice.emit(f"Every edit is stored at once, in {self._session.require_project().path}.")

    def _ask_place(self) -> None:
        session, project = self._session, self._session.require_project()

        def move(path: Path) -> None:
            session.tasks.run(lambda _: project.move_to(path), moved, title="Moving the project")

        def moved(_: None) -> None:
            session.selection_changed.emit()  # A read-only project can now be edited.
            session.notice.emit(f"The project is now kept in {project.path}.")

        choose_target(
            session.window,
            "Keep the project in",
            move,
            project.path or Path(f"labels{SUFFIX}"),
            _filter("Projects", [SUFFIX]),
        )

    def _offer_relink(self) -> None:
        project = self._session.require_project()
        path, choices = (
            project.video_path,
            dict[str, Callable[[], object]]({"Find the video…": self._ask_video}),
        )
        text = f"The project's video is no longer at {path}." if path else "The project has no video yet."
        if path and project.video_status is VideoStatus.DIFFERENT:
            text = f"{path} is not the video that these labels were made on. {_SAME_FOOTAGE}"
            choices["Use the labels on it"] = partial(self._relink, path, force=True)
            choices["Set them aside"] = partial(self._start_afresh, path, project.path)
        ask(self._session.window, text, choices, dismiss="Go on without it", icon=QMessageBox.Icon.Warning)

    def _start_afresh(self, video: Path, project: Path | None) -> None:
        self._documents.close()
        self._documents.open(video, afresh=project)

    def _ask_video(self) -> None:
        window, footage = self._session.window, self._session.require_project().footage
        title = f"Find {footage.name or 'the video'}"
        if footage.images:
            choose_folder(window, title, self._relink, self._folder)
        else:
            choose_file(window, title, self._relink, self._folder, _filter("Videos", VIDEO_SUFFIXES))

    def _relink(self, path: Path, *, force: bool = False) -> None:
        session, project = self._session, self._session.require_project()
        if session.jobs.running:
            raise InputError("Stop the tracking first.")

        def work(progress: Progress) -> Opened:
            with ExitStack() as held:
                video = held.enter_context(open_video(path))
                video.build_index(progress)
                project.relink(path, force=force)
                opened = Opened(project, video, video[0])
                held.pop_all()
            return opened

        def done(opened: Opened | None) -> None:
            if opened and opened.video:
                self._documents.replace(opened) if project is session.project else opened.video.close()

        def failed(error: Exception) -> None:
            if isinstance(error, DifferentVideoError):
                ask(
                    session.window,
                    f"{error} {_SAME_FOOTAGE}",
                    {"Use the labels on it": partial(self._relink, path, force=True)},
                )
            else:
                session.tasks.show_error(error)

        session.tasks.run(work, done, failed=failed, cancelled=done, title=f"Reading {path.name}")
