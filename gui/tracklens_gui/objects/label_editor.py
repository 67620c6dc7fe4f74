"""The dialog for a project's labels and their attributes."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import count
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QAbstractItemView,
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QGridLayout,
    QHBoxLayout,
    QHeaderView,
    QPushButton,
    QTableWidget,
    QTableWidgetItem,
)

from tracklens.errors import InputError
from tracklens.project import Attribute, AttributeKind, Label, load_label_set, save_label_set
from tracklens.project.label_set import check_value, checked
from tracklens_gui.messages import choose_file, choose_target, explaining, plain_label, tipped
from tracklens_gui.objects.attributes import parse_value, value_text
from tracklens_gui.session import LABEL_KEYS, Session

_FILTER = "Label sets (*.json)"
_LABEL_NAME = 2
_NAME, _KIND, _PER_FRAME, _CHOICES, _DEFAULT = range(5)


class LabelEditor(QDialog):
    """Edits a copy of the label set, which OK applies as one undo step."""

    def __init__(self, session: Session) -> None:
        super().__init__(session.window)
        self.setWindowTitle("Labels and attributes")
        self._session = session
        self._labels = list(session.labels)
        self._label_table = _table(
            ["Key", "Class id", "Name"], _LABEL_NAME, "Double-click a name to change it"
        )
        self._attribute_table = _table(
            ["Name", "Kind", "By frame", "Choices", "Default"],
            _CHOICES,
            "Double-click a cell to change it. Part the choices with commas.",
        )
        self._attribute_table.setColumnWidth(_NAME, 120)
        self._label_table.itemChanged.connect(self._rename_label)
        self._label_table.currentCellChanged.connect(self._show_attributes)
        self._attribute_table.itemChanged.connect(explaining(self, self._edit_attribute))
        self._standard = QCheckBox("Start new projects with these labels")
        self._standard.setToolTip("Videos that have no labels yet get this set, with the same class ids")
        self._standard.setChecked(bool(self._labels) and tuple(self._labels) == session.standard_labels)
        self._was_standard = self._standard.isChecked()

        buttons = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel
        )
        buttons.accepted.connect(explaining(self, self._apply))
        buttons.rejected.connect(self.reject)
        grid = QGridLayout(self)
        grid.addWidget(plain_label("Labels"), 0, 0)
        grid.addWidget(plain_label("Attributes of the selected label"), 0, 1)
        grid.addWidget(self._label_table, 1, 0)
        grid.addWidget(self._attribute_table, 1, 1)
        grid.addLayout(
            self._buttons(
                {
                    "Add label": ("Add a label with the next class id", self._add_label),
                    "Remove": (
                        "Remove the selected label; the others keep their class ids",
                        self._remove_label,
                    ),
                    "Load…": ("Take the labels and class ids from a file", self._ask_load),
                    "Save…": ("Write the set to a file, for other projects and colleagues", self._ask_save),
                }
            ),
            2,
            0,
        )
        grid.addLayout(
            self._buttons(
                {
                    "Add attribute": ("Add an attribute to the selected label", self._add_attribute),
                    "Remove attribute": (
                        "Remove the selected attribute, with its values",
                        self._remove_attribute,
                    ),
                }
            ),
            2,
            1,
        )
        grid.addWidget(self._standard, 3, 0)
        grid.addWidget(buttons, 3, 1)
        grid.setColumnStretch(1, 1)
        self.resize(880, 400)
        self._show_labels(0)

    def _buttons(self, rows: Mapping[str, tuple[str, Callable[[], object]]]) -> QHBoxLayout:
        layout = QHBoxLayout()
        for text, (tip, run) in rows.items():
            button = tipped(QPushButton(text, autoDefault=False), tip)
            button.pressed.connect(self.setFocus)  # Commits a cell that is being typed in.
            button.clicked.connect(lambda _=False, run=run: explaining(self, run)())
            layout.addWidget(button)
        layout.addStretch()
        return layout

    @property
    def _attributes(self) -> list[Attribute]:
        row = self._label_table.currentRow()
        return list(self._labels[row].attributes) if 0 <= row < len(self._labels) else []

    def _set_attributes(self, attributes: list[Attribute]) -> None:
        row = self._label_table.currentRow()
        self._labels[row] = replace(self._labels[row], attributes=tuple(attributes))

    def _show_labels(self, current: int) -> None:
        table = self._label_table
        with QSignalBlocker(table):
            table.setRowCount(len(self._labels))
            for row, label in enumerate(self._labels):
                for column, text in enumerate((LABEL_KEYS[row : row + 1], str(label.id), label.name)):
                    table.setItem(row, column, _cell(text, editable=column == _LABEL_NAME))
            table.setCurrentCell(min(current, len(self._labels) - 1), _LABEL_NAME)
        self._show_attributes()

    def _show_attributes(self) -> None:
        table = self._attribute_table
        with QSignalBlocker(table):
            table.setRowCount(len(self._attributes))
            for row, attribute in enumerate(self._attributes):
                kind = tipped(QComboBox(), "What sort of value it holds")
                kind.addItems(list(AttributeKind))
                kind.setCurrentText(attribute.kind)
                kind.textActivated.connect(partial(self._change_kind, row))
                per_frame = _cell("", editable=False)
                per_frame.setCheckState(
                    Qt.CheckState.Checked if attribute.per_frame else Qt.CheckState.Unchecked
                )
                table.setItem(row, _NAME, _cell(attribute.name))
                table.setCellWidget(row, _KIND, kind)
                table.setItem(row, _PER_FRAME, per_frame)
                table.setItem(
                    row,
                    _CHOICES,
                    _cell(", ".join(attribute.choices), editable=attribute.kind is AttributeKind.CHOICE),
                )
                table.setItem(row, _DEFAULT, _cell(value_text(attribute.default)))

    def _add_label(self) -> None:
        name = _fresh_name("label", {label.name for label in self._labels})
        # Past the removed ones too: a reused id would read as that label renamed.
        ids = [label.id for label in (*self._labels, *self._session.labels)]
        self._labels.append(Label(max(ids, default=-1) + 1, name))
        self._show_labels(len(self._labels))
        self._label_table.edit(self._label_table.currentIndex())

    def _remove_label(self) -> None:
        if (row := self._label_table.currentRow()) >= 0:
            del self._labels[row]
            self._show_labels(row)

    def _rename_label(self, item: QTableWidgetItem) -> None:
        self._labels[item.row()] = replace(self._labels[item.row()], name=item.text().strip())

    def _add_attribute(self) -> None:
        if not self._labels:
            raise InputError("Add a label first: each attribute belongs to one.")
        attributes = self._attributes
        self._set_attributes(
            [*attributes, Attribute(_fresh_name("attribute", {each.name for each in attributes}))]
        )
        self._show_attributes()
        self._attribute_table.setCurrentCell(len(attributes), _NAME)
        self._attribute_table.edit(self._attribute_table.currentIndex())

    def _remove_attribute(self) -> None:
        if (row := self._attribute_table.currentRow()) >= 0:
            self._set_attributes([each for index, each in enumerate(self._attributes) if index != row])
            self._show_attributes()

    def _change_kind(self, row: int, kind: str) -> None:
        attributes = self._attributes
        if kind != attributes[row].kind:
            attributes[row] = replace(attributes[row], kind=AttributeKind(kind), choices=(), default=None)
            self._set_attributes(attributes)
            self._show_attributes()

    def _edit_attribute(self, item: QTableWidgetItem) -> None:
        attributes, text = self._attributes, item.text()
        attribute = attributes[item.row()]
        if item.column() == _NAME:
            attribute = replace(attribute, name=text.strip())
        elif item.column() == _PER_FRAME:
            attribute = replace(attribute, per_frame=item.checkState() == Qt.CheckState.Checked)
        elif item.column() == _CHOICES:
            attribute = replace(
                attribute, choices=tuple(dict.fromkeys(filter(None, map(str.strip, text.split(",")))))
            )
        else:
            attribute = replace(attribute, default=parse_value(attribute, text))
        attributes[item.row()] = attribute
        self._set_attributes(attributes)

    def _ask_load(self) -> None:
        def load(path: Path) -> None:
            self._session.require_project().use_label_set(load_label_set(path))
            self._labels = list(self._session.labels)
            self._show_labels(0)

        choose_file(self, "Load a label set", load, filters=_FILTER)

    def _ask_save(self) -> None:
        labels = self._checked()
        suggestion = (self._session.require_project().path or Path.home() / "project").with_name(
            "labels.json"
        )
        choose_target(self, "Save the label set", partial(save_label_set, labels), suggestion, _FILTER)

    def _checked(self) -> tuple[Label, ...]:
        for attribute in (each for label in self._labels for each in label.attributes):
            if attribute.default is not None:
                check_value(attribute, attribute.default)
        return checked(self._labels)

    def _apply(self) -> None:
        labels = self._checked()
        self._session.require_project().set_labels(labels)
        if self._standard.isChecked() or self._was_standard:
            self._session.set_standard_labels(labels if self._standard.isChecked() else ())
        self.accept()


def _table(headers: list[str], widest: int, tip: str) -> QTableWidget:
    table = QTableWidget(0, len(headers))
    table.setHorizontalHeaderLabels(headers)
    table.setToolTip(tip)
    table.setTabKeyNavigation(False)
    table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
    table.verticalHeader().hide()
    table.horizontalHeader().setDefaultSectionSize(88)
    table.horizontalHeader().setSectionResizeMode(widest, QHeaderView.ResizeMode.Stretch)
    return table


def _cell(text: str, *, editable: bool = True) -> QTableWidgetItem:
    item = QTableWidgetItem(text)
    if not editable:
        item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsEditable)
    return item


def _fresh_name(stem: str, taken: set[str]) -> str:
    return next(name for number in count(len(taken) + 1) if (name := f"{stem} {number}") not in taken)
