"""A plain table of any items, which asks for the text of only the rows in view."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from tracklens_gui.icons import swatch as swatch_icon
from tracklens_gui.messages import plain_tip
from tracklens_gui.widgets import ROOT, Index, paint_if_empty

_MEASURED_ROWS = 200
_SWATCH_SIDE = 16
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

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.items)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self._headers)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> str | None:
        return (
            self._headers[section] if role == _DISPLAY and orientation == Qt.Orientation.Horizontal else None
        )

    def data(self, index: Index, role: int = _DISPLAY) -> object:
        if role == _DISPLAY:
            return self._cells(self.items[index.row()])[index.column()]
        if role == _SWATCH and index.column() == 0:
            colour = self._swatch(self.items[index.row()])
            return None if colour is None else swatch_icon(colour.name(QColor.NameFormat.HexArgb))
        return plain_tip(self._tip(self.items[index.row()])) if role == _TIP else None


class Listing(QTableView):
    """Each column is as wide as its text, but for the `widest`, which takes the rest."""

    chosen = Signal(object)
    """The user clicked an item, or moved to it with the keys."""

    def __init__(
        self,
        name: str,
        headers: Sequence[str],
        cells: Callable[[Any], Sequence[str]],
        *,
        widest: int,
        swatch: Callable[[Any], QColor | None],
        tip: Callable[[Any], str],
    ) -> None:
        super().__init__()
        self.empty_text = ""
        self.rows = Items(headers, cells, swatch, tip)
        self._headers, self._cells = headers, cells
        self.setModel(self.rows)
        self.setAccessibleName(name)
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setIconSize(QSize(_SWATCH_SIDE, _SWATCH_SIDE))
        self.setMinimumHeight(3 * self.fontMetrics().height())
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(0)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 5)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setHighlightSections(False)
        header.setSectionResizeMode(widest, QHeaderView.ResizeMode.Stretch)
        self._fit_columns()
        self.clicked.connect(lambda index: self.chosen.emit(self.rows.items[index.row()]))

    def show_items(self, items: Sequence[Any]) -> None:
        self.rows.replace(items)
        self._fit_columns()

    def mark(self, row: int | None) -> None:
        """Highlight a row and scroll to it, without `chosen`."""
        if row is None:
            self.clearSelection()
        else:
            self.setCurrentIndex(self.rows.index(row, 0))
            self.scrollTo(self.currentIndex())

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        paint_if_empty(self, self.empty_text)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        for index in self.selectedIndexes()[:1]:
            self.scrollTo(index)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        before = self.currentIndex().row()
        super().keyPressEvent(event)
        if (row := self.currentIndex().row()) != before and row >= 0:
            self.chosen.emit(self.rows.items[row])

    def _fit_columns(self) -> None:
        """Qt's own fitting asks the model for every role of every cell, which is slow in Python."""
        width = self.fontMetrics().horizontalAdvance
        sample = [
            self._cells(item) for item in self.rows.items[:: len(self.rows.items) // _MEASURED_ROWS + 1]
        ]
        for column, header in enumerate(self._headers):
            longest = max((cells[column] for cells in sample), key=len, default="")
            self.setColumnWidth(
                column, max(width(header), width(longest) + (column == 0) * (_SWATCH_SIDE + 4)) + 14
            )
