"""The export dialog: what to write and where, with what the format cannot hold shown beforehand."""

import os
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFileDialog,
    QLineEdit,
    QListView,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from tracklens import formats
from tracklens.errors import InputError
from tracklens.formats.options import ExportOptions
from tracklens.formats.problems import counted
from tracklens.formats.registry import MP4
from tracklens.progress import Progress
from tracklens.project.places import SUFFIX
from tracklens_gui.messages import ask, choose_folder, choose_target, open_dialog, plain_label, tipped
from tracklens_gui.session import Session
from tracklens_gui.transfer.planning import PlanningDialog
from tracklens_gui.transfer.track_choice import TrackChoice
from tracklens_gui.widgets import beside, push_button


class ExportDialog(PlanningDialog["formats.Export"]):
    def __init__(self, session: Session, own: "formats.Imported") -> None:
        super().__init__(session, "Export labels", "Export")
        self._own = own
        self._others: dict[Path, formats.Imported] = {}
        project = session.require_project()
        footage = project.video_path or project.path or Path("labels")
        self._stem, self._suggested = Path(footage.name.removesuffix(SUFFIX)).stem, ""
        self._last_suffix = ""
        self._browsed: Path | None = None
        """The file dialog has already asked whether to replace it."""
        self._folder = session.output_folder

        self.format = tipped(QComboBox(), "The format of the tool that the labels are for")
        for name, title in (formats.format_titles() | {MP4: "MP4 video with the boxes drawn"}).items():
            self.format.addItem(title, name)
        self.format.setMaxVisibleItems(self.format.count())
        self.format.setCurrentIndex(
            max(self.format.findData(session.preferences.get("export", str, "csv")), 0)
        )
        self.form.addRow("&Format", self.format)
        self._add_objects()
        self._add_frames()
        self.checked_only = tipped(
            QCheckBox("&Only drawn and accepted boxes"),
            "Leave out the boxes that a tracker or interpolation made and no one has checked",
        )
        self.images = tipped(QCheckBox("Frames as &images"), "Makes a data set that trains as it is")
        self.crops = tipped(QCheckBox("Each object's c&rops"), "The pixels of each box, under crops/")
        self.form.addRow("Boxes", self.checked_only)
        self.form.addRow("Also write", beside(self.images, self.crops, stretch=True))
        self._add_projects()
        self.target = tipped(QLineEdit(), "A file, a folder, or a name that ends in .zip")
        self.form.addRow(
            "Write to",
            beside(self.target, push_button("&Browse…", "Choose where to write", self._browse)),
        )

        for signal in (
            self.format.currentIndexChanged,
            self.tracks.dataChanged,
            *(box.valueChanged for box in (self.first, self.last, self.every, self.validation)),
            *(box.toggled for box in (self.checked_only, self.images, self.crops)),
        ):
            signal.connect(self._choice_changed)
        self.target.textChanged.connect(self.replan)
        self._choice_changed()
        self.lay_out()

    def planner(self) -> Callable[[Progress], "formats.Export"]:
        if not self.target.text().strip():
            raise InputError("Say where to write it.")
        if not (self._others or self.tracks.ticked):
            has_objects = self._own.annotations.tracks
            raise InputError(
                "Tick an object." if has_objects else "There is nothing to export. Draw a box first."
            )
        whole = self._others or (self.first.value(), self.last.value()) == (0, self.last.maximum())
        options = ExportOptions(
            tracks=None if self._others else self.tracks.chosen,
            frames=None if whole else range(self.first.value(), self.last.value() + 1),
            every=self.every.value(),
            checked_only=self.checked_only.isChecked(),
            images=self.images.isEnabled() and self.images.isChecked(),
            crops=self.crops.isEnabled() and self.crops.isChecked(),
            validation=self.validation.value() / 100,
        )
        sources, target, name = [self._own, *self._others.values()], self._target, self.format.currentData()
        return lambda _: formats.Export(sources, target, name, options)

    def describe(self, plan: "formats.Export") -> tuple[str, list[str]]:
        notes = ["Tracking is still running. Its newest boxes are not included."] * self.session.jobs.running
        notes += plan.notes
        return f"{counted(plan.boxes, 'box')} will be written.", notes or ["This format keeps everything."]

    def confirm(self) -> None:
        if self._target.is_file() and self._target != self._browsed:
            ask(self, f"{self._target} is already there.", {"Replace it": self._export})
        else:
            self._export()

    def _export(self) -> None:
        session, plan = self.session, self.plan
        session.preferences.set("export", self.format.currentData())
        self.accept()
        if plan:
            told = f"Exported {counted(plan.boxes, 'box')} to {plan.target}."
            session.tasks.run(plan.run, lambda _: session.notice.emit(told), title="Exporting")

    def _add_objects(self) -> None:
        tracks, selected = self._own.annotations.tracks, self.session.selected
        self.tracks = TrackChoice(tracks.values(), self)
        view = tipped(QListView(uniformItemSizes=True), "The objects to export")
        view.setModel(self.tracks)
        view.setIconSize(QSize(16, 18))
        view.setAccessibleName("Objects")
        view.setFixedHeight(min(max(len(tracks), 3), 7) * 18 + 4)
        only = push_button(
            "Selected",
            "Only the selected object",
            lambda: self.tracks.tick_only(id for id in tracks if id == selected),
        )
        only.setEnabled(selected in tracks)
        buttons = QWidget()
        column = QVBoxLayout(buttons)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(push_button("All", "Every object", lambda: self.tracks.tick_only(tracks)))
        column.addWidget(only)
        column.addStretch()
        self._objects = beside(view, buttons)
        self.form.addRow("Objects", self._objects)

    def _add_frames(self) -> None:
        annotations, span = self._own.annotations, self.session.span
        last = max(annotations.footage.frames or 0, int(annotations.rows["frame"].max(initial=0)) + 1) - 1
        self.first = tipped(QSpinBox(maximum=last), "The first frame")
        self.last = tipped(QSpinBox(maximum=last, value=last), "The last frame")
        self.every = tipped(
            QSpinBox(minimum=1, maximum=100_000, prefix="1 frame in "), "Take only every n-th frame"
        )
        self.every.setSpecialValueText("every frame")

        def take_span() -> None:
            if span:
                self.first.setValue(span[0])
                self.last.setValue(span[-1])

        selection = push_button("Selection", "The frames that are selected on the timeline", take_span)
        selection.setEnabled(span is not None)
        self._range = beside(self.first, plain_label("to"), self.last, selection)
        self.form.addRow("Frames", beside(self._range, self.every, stretch=True))

    def _add_projects(self) -> None:
        self._count = plain_label()
        self.validation = tipped(
            QSpinBox(maximum=90, suffix="% for validation", value=round(100 * ExportOptions.validation)),
            "The share of the videos that is set aside for validation",
        )
        self.add_projects = push_button(
            "&Add…", "Export other projects with this one, as one data set", self._ask_projects
        )
        self._clear = push_button("Clear", "Export this project alone", lambda: self._set_others({}))
        self.form.addRow(
            "Projects", beside(self._count, self.add_projects, self._clear, self.validation, stretch=True)
        )

    def _ask_projects(self) -> None:
        chooser = QFileDialog(self, "Add projects", str(self._folder), f"Projects (*{SUFFIX})")
        chooser.setFileMode(QFileDialog.FileMode.ExistingFiles)
        chooser.accepted.connect(lambda: self._read_projects(list(map(Path, chooser.selectedFiles()))))
        open_dialog(chooser)

    def _read_projects(self, paths: list[Path]) -> None:
        own = self.session.require_project().path
        task = self.session.tasks.run(
            lambda progress: {
                path: formats.read_annotations(path, progress=progress) for path in paths if path != own
            },
            lambda read: self._set_others(self._others | read),
            title="Reading the projects",
        )
        self.finished.connect(lambda _: task.cancel())

    def _set_others(self, others: dict[Path, "formats.Imported"]) -> None:
        self._others = others
        self._choice_changed()

    def _choice_changed(self) -> None:
        several = bool(self._others)
        self._count.setText(f"This one and {len(self._others):,} more" if several else "This one")
        tipped(self._count, "\n".join(map(str, self._others)) or "The projects to export")
        for widget in (self._objects, self._range):
            widget.setEnabled(not several)
        for widget in (self._clear, self.validation):
            widget.setEnabled(several)
        for widget in (self.images, self.crops):
            widget.setEnabled(self.format.currentData() != MP4 and self._own.video is not None)
        self._update_target()
        self.replan()

    def _update_target(self) -> None:
        """Of a name that the user has typed or chosen, only the suffix follows the format."""
        typed, name, suffix = self.target.text(), self.format.currentData(), self._suffix
        if typed == self._suggested:
            stem = "data-set" if self._others else self._stem
            tail = "" if suffix == ".csv" else f"-{name.replace(MP4, 'boxes')}"
            self._suggested = str(self._folder / f"{stem}{tail}{suffix}")
            self.target.setText(self._suggested)
        elif self._last_suffix and typed.endswith(self._last_suffix):
            self.target.setText(typed.removesuffix(self._last_suffix) + suffix)
        self._last_suffix = suffix

    @property
    def _suffix(self) -> str:
        """Empty where the choices make a folder."""
        if (name := self.format.currentData()) == MP4:
            return ".mp4"
        if self._others or self.images.isChecked() or self.crops.isChecked():
            return ""
        return formats.format_spec(name).suffix_for(len(self.tracks.ticked))

    @property
    def _target(self) -> Path:
        return self._folder / os.path.expanduser(self.target.text().strip())  # noqa: PTH111  `Path`'s own raises for "~x".

    def _browse(self) -> None:
        def chosen(path: Path) -> None:
            self._browsed = path
            self.target.setText(str(path))

        if self._suffix:
            choose_target(
                self,
                "Export to",
                chosen,
                self._target.with_suffix(self._suffix) if self._target.name else self._target,
            )
        else:
            choose_folder(self, "Export into", chosen, self._target.parent)


def export_labels(session: Session) -> None:
    project, video = session.require_project(), session.video

    def gather(progress: Progress) -> "formats.Imported":
        formats.format_titles()  # Loads the formats' modules here, and not on the window's thread.
        return formats.Imported(project.annotations(), video.path if video else None)

    def show(own: "formats.Imported") -> None:
        if project is session.project:
            open_dialog(ExportDialog(session, own))

    session.tasks.run(gather, show, title="Gathering the labels")
