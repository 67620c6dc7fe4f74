"""A row of the tracker list: the name, what the tracker is good for, and its terms."""

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from tracklens.trackers.registry import tracker_spec
from tracklens_gui.theme import colours
from tracklens_gui.widgets import Index

_PADDING = 6


class TrackerDelegate(QStyledItemDelegate):
    WIDTH = 620

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        heights = (self._height(option, text) for text, _ in _paragraphs(index))
        return QSize(self.WIDTH, sum(heights) + 2 * _PADDING)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        selected = option.state & QStyle.StateFlag.State_Selected
        painter.save()
        painter.fillRect(option.rect, colours().selection if selected else QColor(colours().base))
        area = option.rect.adjusted(_PADDING, _PADDING, -_PADDING, 0)
        for number, (text, colour) in enumerate(_paragraphs(index)):
            font = QFont(option.font)
            font.setBold(number == 0)
            painter.setFont(font)
            painter.setPen(QColor(colour))
            painter.drawText(area, Qt.TextFlag.TextWordWrap, text)
            area.setTop(area.top() + self._height(option, text))
        painter.restore()

    def _height(self, option: QStyleOptionViewItem, text: str) -> int:
        area = QRect(0, 0, self.WIDTH - 4 * _PADDING, 0)
        return option.fontMetrics.boundingRect(area, Qt.TextFlag.TextWordWrap, text).height()


def _paragraphs(index: Index) -> list[tuple[str, str]]:
    spec, c = tracker_spec(index.data()), colours()
    return [
        pair for pair in ((spec.name, c.text), (spec.summary, c.muted), (spec.terms, c.warning)) if pair[0]
    ]
