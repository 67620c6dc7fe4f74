"""Opens and closes videos and projects. What is open stays open until the next has loaded."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path

from PySide6.QtCore import QCoreApplication, QEvent, QObject, QTimer, Signal
from PySide6.QtWidgets import QApplication, QMessageBox

from tracklens.progress import Progress
from tracklens.project import DEFAULT_LABEL, Project, is_project_path, set_aside
from tracklens.project.errors import DamagedProjectError, NotAProjectError, ProjectInUseError
from tracklens.video import Video
from tracklens_gui.control.opening import Opened, Refused, open_path
from tracklens_gui.messages import ask, inform, reject_dialogs
from tracklens_gui.session import Session
from tracklens_gui.tasks import Task

_REMEMBER_MS = 2000


class Documents(QObject):
    video_missing = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._opening: Task | None = None
        self._next: Callable[[], None] | None = None
        self._closer = ThreadPoolExecutor(1, "tracklens closing")
        self._remember_soon = QTimer(self, singleShot=True, interval=_REMEMBER_MS)
        self._remember_soon.timeout.connect(self._remember_place)
        session.frame_changed.connect(self._remember_soon.start)
        self._expected_path: Path | None = None
        session.labels_changed.connect(self._tell_if_stored_elsewhere)

    def open(self, path: Path, *, read_only: bool = False, afresh: Path | None = None) -> None:
        """`afresh` is a project file to set aside first."""
        path = path.absolute()
        if self._opening:  # It may hold the very project that is wanted, so it must let go first.
            self._opening.cancel()
            self._next = partial(self.open, path, read_only=read_only, afresh=afresh)
            return
        closed = self._closer.submit(lambda: None)

        def work(progress: Progress) -> Opened | Refused:
            closed.result()
            if afresh:
                set_aside(afresh)
            return open_path(path, read_only=read_only)

        self._opening = self._session.tasks.run(
            work,
            partial(self._take, path),
            failed=self._fail,
            cancelled=self._abandon,
            title=f"Opening {path.name}",
        )

    def close(self) -> None:
        self.replace(None)

    def shut_down(self) -> None:
        """After `close`, wait until no worker is left."""
        self._next = None
        tasks = self._session.tasks
        while not tasks.idle:
            for thread in tasks.cancel_all():
                thread.join()
            QCoreApplication.sendPostedEvents(tasks, QEvent.Type.MetaCall)
        self._session.loader.shut_down()
        self._closer.shutdown()

    def _take(self, path: Path, outcome: Opened | Refused) -> None:
        self._opening = None
        if isinstance(outcome, Refused):
            self._explain(path, outcome)
            return
        if not outcome.project.tracks and self._shows(outcome.project.path, outcome.video):
            self._close_later(outcome.close)  # It had no file to be locked, but may have been edited since.
            return
        self._session.preferences.remember(path)
        self.replace(outcome)
        if outcome.video is None:
            self._restore_place(outcome.project)
            self.video_missing.emit()

    def _holds(self, project_path: Path | None) -> bool:
        project = self._session.project
        return project is not None and project.path == project_path and not project.read_only

    def _shows(self, project_path: Path | None, video: Video | None) -> bool:
        """Whether this project is open already, with the footage that `video` found on disk."""
        shown = self._session.video
        if not (shown and video and self._holds(project_path)):
            return False
        return (shown.fingerprint, shown.names) == (video.fingerprint, video.names)

    def _close_later(self, close: Callable[[], None]) -> None:
        self._closer.submit(close).add_done_callback(Future.result)  # The executor logs what this raises.

    def _fail(self, error: Exception) -> None:
        self._opening = None
        self._session.tasks.show_error(error)

    def _abandon(self, outcome: Opened | Refused | None) -> None:
        following, self._opening, self._next = self._next, None, None
        if isinstance(outcome, Opened):
            self._close_later(outcome.close)
        if following:
            following()

    def _explain(self, path: Path, refused: Refused) -> None:
        session, choices = self._session, {}
        if isinstance(refused.error, ProjectInUseError):
            if self._holds(refused.project_path):
                # Its video may be back, or have changed on disk.
                if not self._shows(refused.project_path, refused.video or session.video):
                    self.close()
                    self.open(path)
                return
            choices["Open read-only"] = partial(self.open, path, read_only=True)
        elif isinstance(refused.error, DamagedProjectError | NotAProjectError) and not is_project_path(path):
            choices["Set it aside and start afresh"] = partial(self.open, path, afresh=refused.project_path)
        ask(
            session.window,
            str(refused.error),
            choices,
            dismiss="Cancel" if choices else "OK",
            icon=QMessageBox.Icon.Warning,
        )

    def replace(self, opened: Opened | None) -> None:
        """Show `opened`, and close whatever it does not carry over."""
        session = self._session
        project, video = session.project, session.video
        # What was typed or asked for this project must not reach the next.
        if field := QApplication.focusWidget():
            field.clearFocus()
        if project:
            reject_dialogs(session.window)
        self._remember_place()
        session.closing.emit()
        session.jobs.cancel(*session.jobs.entries)
        if session.indexing:
            session.indexing.cancel()
        session.indexing = self._index(opened.project, opened.video) if opened and opened.video else None
        self._expected_path = opened.project.path if opened else None
        session.load(*((opened.project, opened.video, opened.image) if opened else (None, None, None)))
        if project and project is not session.project:
            self._close_later(project.close)
        if video:
            self._close_later(video.close)

    def _index(self, project: Project, video: Video) -> Task:
        session = self._session

        def work(progress: Progress) -> None:
            video.build_index(progress)
            project.attach(video)

        def done(_: None) -> None:
            session.indexing = None
            session.mark_ready()
            self._restore_place(project)
            remarks = list(video.notices)
            if absent := project.absent_images:
                remarks.append(
                    f"{len(absent)} labelled images, such as {absent[0]}, are missing. "
                    "Their labels are kept until they return."
                )
            if remarks:
                inform(session.window, "\n\n".join(remarks))

        def failed(error: Exception) -> None:
            self.close()
            session.tasks.show_error(error)

        return session.tasks.run(work, done, failed=failed)

    def _tell_if_stored_elsewhere(self) -> None:
        """The first edit moves a project out of a read-only folder."""
        if (project := self._session.project) and project.path != self._expected_path:
            self._expected_path = project.path
            self._session.notice.emit(f"The labels are kept in {project.path}")

    def _remember_place(self) -> None:
        session = self._session
        if session.project and session.editable:
            session.project.remember("place", [session.frame, session.selected])

    def _restore_place(self, project: Project) -> None:
        session = self._session
        match project.recall("place"):
            case [int(frame), int(track)] if track in project.tracks:
                session.select(track)
                session.seek(frame)
            case [int(frame), _]:
                session.seek(frame)
        used = session.track.label if session.track else None
        names = [label.name for label in session.labels]
        if session.label not in names:
            session.label = used or next(iter(names), DEFAULT_LABEL)
            session.selection_changed.emit()
