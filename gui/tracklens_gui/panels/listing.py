"""A plain table of any items, which asks for the text of only the rows in view."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from tracklens_gui.messages import plain_tip

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_DISPLAY, _TIP, _SWATCH = (
    Qt.ItemDataRole.DisplayRole,
    Qt.ItemDataRole.ToolTipRole,
    Qt.ItemDataRole.DecorationRole,
)


class Items(QAbstractTableModel):
    def __init__(
        self,
        headers: Sequence[str],
        cells: Callable[[Any], Sequence[str]],
        swatch: Callable[[Any], QColor | None] = lambda _: None,
        tip: Callable[[Any], str] | None = None,
    ) -> None:
        super().__init__()
        self.items: Sequence[Any] = ()
        self._headers, self._cells, self._swatch = headers, cells, swatch
        self._tip = tip or (lambda item: ", ".join(filter(None, cells(item))))

    def replace(self, items: Sequence[Any]) -> None:
        if len(items) != len(self.items):
            self.beginResetModel()
            self.items = items
            self.endResetModel()
        elif items:
            self.items = items
            self.dataChanged.emit(self.index(0, 0), self.index(len(items) - 1, len(self._headers) - 1))

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.items)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self._headers)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> str | None:
        return (
            self._headers[section] if role == _DISPLAY and orientation == Qt.Orientation.Horizontal else None
        )

    def data(self, index: Index, role: int = _DISPLAY) -> object:
        if role == _DISPLAY:
            return self._cells(self.items[index.row()])[index.column()]
        if role == _SWATCH and index.column() == 0:
            return self._swatch(self.items[index.row()])
        return plain_tip(self._tip(self.items[index.row()])) if role == _TIP else None


class Listing(QTableView):
    """`columns` gives each header and a sample of its widest text; the one with no sample takes the rest."""

    chosen = Signal(object)
    """The user clicked an item, or moved to it with the keys."""

    def __init__(
        self, name: str, columns: Mapping[str, str], cells: Callable[[Any], Sequence[str]], **looks: Any
    ) -> None:
        super().__init__()
        self.rows = Items(list(columns), cells, **looks)
        self.setModel(self.rows)
        self.setAccessibleName(name)
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setIconSize(self.fontMetrics().size(0, "n"))
        self.setMinimumHeight(3 * self.fontMetrics().height())
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(0)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 5)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setHighlightSections(False)
        for index, (title, sample) in enumerate(columns.items()):
            header.resizeSection(index, max(map(self.fontMetrics().horizontalAdvance, (title, sample))) + 12)
            if not sample:
                header.setSectionResizeMode(index, QHeaderView.ResizeMode.Stretch)
        self.clicked.connect(lambda index: self.chosen.emit(self.rows.items[index.row()]))

    def mark(self, row: int | None) -> None:
        """Highlight a row and scroll to it, without `chosen`."""
        if row is None:
            self.clearSelection()
        else:
            self.setCurrentIndex(self.rows.index(row, 0))
            self.scrollTo(self.currentIndex())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        for index in self.selectedIndexes()[:1]:
            self.scrollTo(index)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        before = self.currentIndex().row()
        super().keyPressEvent(event)
        if (row := self.currentIndex().row()) != before and row >= 0:
            self.chosen.emit(self.rows.items[row])
