"""Importing labels or ground truth: the file is read first, and the user sees what it holds."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QLineEdit

from tracklens import formats
from tracklens.formats.problems import MOST_LISTED, counted
from tracklens.progress import Progress
from tracklens.project import Annotations, OnConflict, has_box
from tracklens.project.errors import ImportConflictError
from tracklens.project.places import SUFFIX
from tracklens_gui.messages import ask, choose_file, choose_folder, open_dialog, tipped
from tracklens_gui.session import Session
from tracklens_gui.transfer.planning import PlanningDialog

_SUFFIXES = (".csv", ".tsv", ".txt", ".xml", ".json", ".zip")
_FILTERS = f"Labels ({' '.join(f'*{suffix}' for suffix in (*_SUFFIXES, SUFFIX))});;All files (*)"


class ImportDialog(PlanningDialog["formats.Imported"]):
    def __init__(self, session: Session, path: Path, titles: dict[str, str], *, as_reference: bool) -> None:
        super().__init__(
            session, *(("Load ground truth", "Load") if as_reference else ("Import labels", "Import"))
        )
        self._path, self._as_reference, self._project = path, as_reference, session.require_project()
        self.form.addRow("From", tipped(QLineEdit(str(path), readOnly=True), "What is read"))
        self.format = tipped(QComboBox(), "The format that it is in")
        self.format.addItem("Recognise it", None)
        for name, title in titles.items():
            self.format.addItem(title, name)
        self.form.addRow("&Format", self.format)
        self.same_ids = tipped(QComboBox(), "What becomes of an object whose id is already in use here")
        self.same_ids.addItem("Join them to the objects here", OnConflict.REFUSE)
        self.same_ids.addItem("Add them as new objects", OnConflict.NEW_TRACKS)
        self.form.addRow("&Ids in use", self.same_ids)
        self.form.setRowVisible(self.same_ids, False)
        self.lay_out()
        self.format.setFocus()
        self.format.currentIndexChanged.connect(self.replan)
        self.replan()

    def planner(self) -> Callable[[Progress], "formats.Imported"]:
        path, name, footage = self._path, self.format.currentData(), self._project.footage
        return lambda progress: formats.read_annotations(path, name, footage, progress)

    def describe(self, plan: "formats.Imported") -> tuple[str, list[str]]:
        taken = not self._as_reference and not self._project.tracks.keys().isdisjoint(plan.annotations.tracks)
        self.form.setRowVisible(self.same_ids, taken)
        # An id that the file does not state says nothing about which object it is.
        self.same_ids.setCurrentIndex(0 if plan.has_ids else 1)
        problems = [plan.problems.describe(MOST_LISTED)] if plan.problems else []
        return f"It holds {contents(plan.annotations)}.", [*plan.notes, *problems] or [
            "Every row can be used."
        ]

    def refused(self, error: Exception) -> None:
        if isinstance(error, formats.AmbiguousFormatError):
            titles = ", ".join(formats.format_titles()[name] for name in error.choices)
            self.show_plan(None, "Choose its format.", [f"It could be in any of these: {titles}."])
        else:
            super().refused(error)

    def confirm(self) -> None:
        session, project, plan, choice = self.session, self._project, self.plan, self.same_ids.currentData()
        self.accept()
        if plan and self._as_reference:
            session.tasks.run(
                lambda _: project.set_reference(plan.annotations),
                lambda _: session.notice.emit(f"Loaded the ground truth: {contents(plan.annotations)}."),
                title="Loading ground truth",
            )
        elif plan:
            add_labels(session, plan.annotations, choice)


def is_label_file(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES


def import_labels(session: Session, *, folder: bool = False) -> None:
    chosen = partial(import_file, session)
    if folder:
        choose_folder(session.window, "Import a folder of labels", chosen, session.output_folder)
    else:
        title = "Import a file of labels (for a folder, use File > Import a folder)"
        choose_file(session.window, title, chosen, session.output_folder, _FILTERS)


def load_reference(session: Session) -> None:
    choose_file(
        session.window,
        "Load ground truth",
        partial(import_file, session, as_reference=True),
        session.output_folder,
        _FILTERS,
    )


def add_labels(session: Session, annotations: Annotations, on_conflict: OnConflict) -> None:
    """One undo step. The user is asked before any of their own work is replaced."""
    project = session.require_project()

    def done(ids: dict[int, int]) -> None:
        if project is session.project and session.selected is None:
            session.select(next(iter(ids.values()), None))
        session.notice.emit(f"Imported {contents(annotations)}.")

    def failed(error: Exception) -> None:
        if isinstance(error, ImportConflictError) and project is session.project:
            choices = {
                "Keep mine": OnConflict.KEEP,
                "Replace mine": OnConflict.REPLACE,
                "Add as new objects": OnConflict.NEW_TRACKS,
            }
            ask(
                session.window,
                str(error),
                {text: partial(add_labels, session, annotations, choice) for text, choice in choices.items()},
            )
        else:
            session.tasks.show_error(error)

    session.tasks.run(
        lambda _: project.import_annotations(annotations, on_conflict), done, failed=failed, title="Importing"
    )


def contents(annotations: Annotations) -> str:
    boxes = int(has_box(annotations.rows).sum())
    return f"{counted(boxes, 'box')} of {counted(len(annotations.tracks), 'object')}"


def import_file(session: Session, path: Path, *, as_reference: bool = False) -> None:
    def show(titles: dict[str, str]) -> None:
        if session.editable:
            open_dialog(ImportDialog(session, path, titles, as_reference=as_reference))

    session.tasks.run(lambda _: formats.format_titles(), show)  # The first call loads the formats' modules.
