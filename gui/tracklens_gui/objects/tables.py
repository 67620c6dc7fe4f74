"""The two tables of the label editor. Each edits its own list in place."""

from functools import partial
from itertools import count

from msgspec.structs import replace
from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QAbstractItemView, QComboBox, QHeaderView, QTableWidget, QTableWidgetItem

from tracklens.project import Attribute, AttributeKind, Label
from tracklens_gui.messages import explaining, tipped
from tracklens_gui.objects.attributes import parse_value, value_text
from tracklens_gui.session import LABEL_KEYS
from tracklens_gui.widgets import paint_if_empty, tab_through

_LABEL_NAME = 2
_NAME, _KIND, _PER_FRAME, _CHOICES, _DEFAULT = range(5)


class _Table(QTableWidget):
    def __init__(self, name: str, columns: dict[str, int], tip: str, empty: str) -> None:
        """`columns` gives each header's width in letters; the one with none takes the rest."""
        super().__init__(0, len(columns))
        self._empty = empty
        self.setAccessibleName(name)
        self.setToolTip(tip)
        self.setHorizontalHeaderLabels(list(columns))
        self.setTabKeyNavigation(False)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 12)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        for column, letters in enumerate(columns.values()):
            header.resizeSection(column, letters * self.fontMetrics().horizontalAdvance("n"))
            if not letters:
                header.setSectionResizeMode(column, QHeaderView.ResizeMode.Stretch)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        paint_if_empty(self, self._empty)

    def put(self, row: int, column: int, text: str, *, editable: bool = True) -> QTableWidgetItem:
        item = QTableWidgetItem(text)
        if not editable:
            item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsEditable)
        self.setItem(row, column, item)
        return item


class LabelTable(_Table):
    chosen = Signal()
    """`current` is another label."""

    def __init__(self) -> None:
        columns = {"Key": 6, "Class id": 9, "Name": 0}
        super().__init__("Labels", columns, "Double-click a name to change it", "There are no labels yet.")
        self.labels: list[Label] = []
        self.itemChanged.connect(self._rename)
        self.currentCellChanged.connect(self.chosen)

    @property
    def current(self) -> Label | None:
        return self.labels[row] if 0 <= (row := self.currentRow()) < len(self.labels) else None

    def show_labels(self, labels: list[Label], current: int = 0) -> None:
        self.labels = labels
        with QSignalBlocker(self):
            self.setRowCount(len(labels))
            for row, label in enumerate(labels):
                for column, text in enumerate((LABEL_KEYS[row : row + 1], str(label.id), label.name)):
                    self.put(row, column, text, editable=column == _LABEL_NAME)
            self.setCurrentCell(min(current, len(labels) - 1), _LABEL_NAME)
        self.chosen.emit()

    def add(self, least_id: int) -> None:
        id = max([least_id, *(label.id + 1 for label in self.labels)])
        name = _fresh_name("label", {label.name for label in self.labels})
        self.show_labels([*self.labels, Label(id, name)], len(self.labels))
        self.edit(self.currentIndex())

    def remove(self) -> None:
        self.show_labels([label for label in self.labels if label is not self.current], self.currentRow())

    def set_attributes(self, attributes: list[Attribute]) -> None:
        if label := self.current:
            self.labels[self.currentRow()] = replace(label, attributes=tuple(attributes))

    def _rename(self, item: QTableWidgetItem) -> None:
        self.labels[item.row()] = replace(self.labels[item.row()], name=item.text().strip())


class AttributeTable(_Table):
    edited = Signal(object)
    """With all the attributes."""

    def __init__(self) -> None:
        super().__init__(
            "Attributes",
            {"Name": 15, "Kind": 13, "By frame": 10, "Choices": 0, "Default": 11},
            "Double-click a cell to change it. Separate the choices with commas.",
            "An attribute is something to note about an object, such as its colour or its pose.",
        )
        self._attributes: list[Attribute] = []
        self.itemChanged.connect(explaining(self, self._take))

    def show_attributes(self, attributes: list[Attribute]) -> None:
        self._attributes = attributes
        with QSignalBlocker(self):
            self.setRowCount(len(attributes))
            for row, attribute in enumerate(attributes):
                kind = tipped(QComboBox(), "What sort of value it holds", "Kind")
                kind.addItems(list(AttributeKind))
                kind.setCurrentText(attribute.kind)
                kind.textActivated.connect(partial(self._change_kind, row))
                self.put(row, _NAME, attribute.name)
                self.setCellWidget(row, _KIND, kind)
                self.put(row, _PER_FRAME, "", editable=False).setCheckState(
                    Qt.CheckState.Checked if attribute.per_frame else Qt.CheckState.Unchecked
                )
                choices = ", ".join(attribute.choices)
                self.put(row, _CHOICES, choices, editable=attribute.kind is AttributeKind.CHOICE)
                self.put(row, _DEFAULT, value_text(attribute.default))
        tab_through(self, *(self.cellWidget(row, _KIND) for row in range(len(attributes))))

    def add(self) -> None:
        name = _fresh_name("attribute", {each.name for each in self._attributes})
        self._replace([*self._attributes, Attribute(name)])
        self.setCurrentCell(self.rowCount() - 1, _NAME)
        self.edit(self.currentIndex())

    def remove(self) -> None:
        self._replace([each for row, each in enumerate(self._attributes) if row != self.currentRow()])

    def _replace(self, attributes: list[Attribute]) -> None:
        self.show_attributes(attributes)
        self.edited.emit(attributes)

    def _change_kind(self, row: int, kind: str) -> None:
        attributes = self._attributes
        if kind != attributes[row].kind:
            attributes[row] = replace(attributes[row], kind=AttributeKind(kind), choices=(), default=None)
            self._replace(attributes)
            if kind == AttributeKind.CHOICE:
                self.setCurrentCell(row, _CHOICES)
                self.edit(self.currentIndex())

    def _take(self, item: QTableWidgetItem) -> None:
        attribute, text = self._attributes[item.row()], item.text()
        if item.column() == _NAME:
            attribute = replace(attribute, name=text.strip())
        elif item.column() == _PER_FRAME:
            attribute = replace(attribute, per_frame=item.checkState() == Qt.CheckState.Checked)
        elif item.column() == _CHOICES:
            choices = filter(None, map(str.strip, text.split(",")))
            attribute = replace(attribute, choices=tuple(dict.fromkeys(choices)))
        else:
            try:
                attribute = replace(attribute, default=parse_value(attribute, text))
            finally:  # A default that is refused must not stay in the cell.
                with QSignalBlocker(self):
                    item.setText(value_text(attribute.default))
        self._attributes[item.row()] = attribute
        self.edited.emit(self._attributes)


def _fresh_name(stem: str, taken: set[str]) -> str:
    return next(name for number in count(len(taken) + 1) if (name := f"{stem} {number}") not in taken)
