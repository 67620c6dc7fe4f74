"""The dialog for a project's labels and their attributes."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QDialog, QGridLayout, QPushButton

from tracklens.project import Label, load_label_set, save_label_set
from tracklens.project.label_set import check_value, checked, united
from tracklens_gui.messages import choose_file, choose_target, explaining, plain_label, tipped
from tracklens_gui.objects.tables import AttributeTable, LabelTable
from tracklens_gui.session import Session
from tracklens_gui.widgets import beside, dialog_buttons, push_button

_FILTER = "Label sets (*.json)"


class LabelEditor(QDialog):
    """Edits a copy of the label set, which OK applies as one undo step."""

    def __init__(self, session: Session) -> None:
        super().__init__(session.window)
        self.setWindowTitle("Labels and attributes")
        self._session = session
        labels, attributes = self._labels, self._attributes = LabelTable(), AttributeTable()
        # Past the removed ones too: a reused id would read as that label renamed.
        next_id = max((label.id + 1 for label in session.labels), default=0)
        button = self._button
        for_labels = [
            button("Add label", "Add a label with the next class id", partial(labels.add, next_id)),
            button("Remove", "Remove the selected label; the others keep their class ids", labels.remove),
            button("Load…", "Take the labels and class ids from a file", self._ask_load),
            button("Save…", "Write the set to a file, for other projects and colleagues", self._ask_save),
        ]
        self._for_attributes = beside(
            button("Add attribute", "Add an attribute to the selected label", attributes.add),
            button("Remove attribute", "Remove the selected attribute, with its values", attributes.remove),
            stretch=True,
        )
        self._was_standard = bool(session.labels) and session.labels == session.standard_labels
        self._standard = tipped(
            QCheckBox("Start new projects with these labels"),
            "Videos that have no labels yet get this set, with the same class ids",
        )
        self._standard.setChecked(self._was_standard)
        grid = QGridLayout(self)
        grid.setHorizontalSpacing(16)
        columns = (
            (plain_label("Labels"), labels, beside(*for_labels)),
            (plain_label("Attributes of the selected label"), attributes, self._for_attributes),
        )
        for column, widgets in enumerate(columns):
            for row, widget in enumerate(widgets):
                grid.addWidget(widget, row, column)
        grid.setRowMinimumHeight(3, 6)
        grid.addWidget(self._standard, 4, 0)
        buttons, _ = dialog_buttons(self, "OK", "Apply the changes, as one undo step")
        grid.addWidget(buttons, 4, 1)
        grid.setColumnStretch(1, 1)
        self.resize(920, 400)
        buttons.accepted.connect(explaining(self, self._apply))
        labels.chosen.connect(self._show_attributes)
        attributes.edited.connect(labels.set_attributes)
        labels.show_labels(list(session.labels))

    def _button(self, text: str, tip: str, run: Callable[[], object]) -> QPushButton:
        button = push_button(text, tip, run)
        button.pressed.connect(button.setFocus)  # Commits a cell that is being typed in.
        return button

    def _show_attributes(self) -> None:
        label = self._labels.current
        self._attributes.show_attributes(list(label.attributes) if label else [])
        self._for_attributes.setEnabled(label is not None)

    def _ask_load(self) -> None:
        def load(path: Path) -> None:
            used = {track.label for track in self._session.require_project().tracks.values()}
            kept = [label for label in self._session.labels if label.name in used]
            self._labels.show_labels(list(united(load_label_set(path), kept)))

        choose_file(self, "Load a label set", load, self._session.output_folder, _FILTER)

    def _ask_save(self) -> None:
        save, suggestion = (
            partial(save_label_set, self._checked()),
            self._session.output_folder / "labels.json",
        )
        choose_target(self, "Save the label set", save, suggestion, _FILTER)

    def _checked(self) -> tuple[Label, ...]:
        for attribute in (each for label in self._labels.labels for each in label.attributes):
            if attribute.default is not None:
                check_value(attribute, attribute.default)
        return checked(self._labels.labels)

    def _apply(self) -> None:
        labels = self._checked()
        self._session.require_project().set_labels(labels)
        if self._standard.isChecked() or self._was_standard:
            self._session.set_standard_labels(labels if self._standard.isChecked() else ())
        self.accept()
