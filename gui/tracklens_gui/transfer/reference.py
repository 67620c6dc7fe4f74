"""Ground truth in the window: it opens together with a sequence folder, and shows on the canvas."""

from functools import partial

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter

from tracklens import formats
from tracklens.geometry import Box
from tracklens.progress import Progress
from tracklens.project import REFERENCE, OnConflict
from tracklens_gui.actions import Action
from tracklens_gui.messages import inform
from tracklens_gui.panels.ink import pen
from tracklens_gui.session import Session
from tracklens_gui.transfer.importing import add_labels, contents


class GroundTruth:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._shown = True
        session.opened.connect(self._open_with_sequence)

    @property
    def loaded(self) -> bool:
        return bool(self._session.project and self._session.project.layer(REFERENCE).tracks)

    def rows(self) -> list[Action]:
        session = self._session
        row = partial(
            Action, menu="File/Ground truth", group=40, enabled=lambda: self.loaded and session.editable
        )
        return [
            row(
                "adopt_reference",
                "Copy into the labels",
                "Add its objects to the labels, to edit and export",
                self._copy,
            ),
            row(
                "remove_reference",
                "Remove",
                "Take the ground truth out of the project",
                lambda: session.require_project().set_reference(None),
            ),
            Action(
                "overlay_truth",
                "Ground truth",
                "On the video, show the true boxes in black and white",
                self._toggle,
                menu="View/Overlays",
                enabled=lambda: self.loaded,
                checked=lambda: self._shown,
            ),
        ]

    def paint(self, painter: QPainter) -> None:
        if self._shown and (project := self._session.project):
            for row in project.layer(REFERENCE).at(self._session.image_frame).values():
                if row.box:
                    paint_truth(painter, row.box)

    def _toggle(self) -> None:
        self._shown = not self._shown
        self._session.overlay_changed.emit()

    def _copy(self) -> None:
        session, project = self._session, self._session.require_project()
        add = partial(add_labels, session, on_conflict=OnConflict.NEW_TRACKS)
        session.tasks.run(lambda _: project.annotations(REFERENCE), add, title="Importing")

    def _open_with_sequence(self) -> None:
        session, project, video = self._session, self._session.project, self._session.video
        if not (project and video and session.ready) or self.loaded:
            return

        def work(progress: Progress) -> "formats.Imported | None":
            if not (found := formats.ground_truth_of(video.path)):
                return None
            truth = formats.read_annotations(*found, project.footage, progress)
            project.preload_reference(truth.annotations)
            return truth

        def done(truth: "formats.Imported | None") -> None:
            if truth and project is session.project:
                session.notice.emit(f"Opened with its ground truth: {contents(truth.annotations)}.")
                if truth.problems:
                    inform(session.window, f"In the ground truth, {truth.problems.describe()}")

        def failed(error: Exception) -> None:
            if project is session.project:
                session.tasks.show_error(error)

        session.tasks.run(work, done, failed=failed)


def paint_truth(painter: QPainter, box: Box) -> None:
    """In black and white, which no track's colour is."""
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for stroke in (pen("black", 2), pen("white", 2, Qt.PenStyle.DotLine)):
        painter.setPen(stroke)
        painter.drawRect(QRectF(*box))
