"""How a crop of the contact sheet is cut and painted."""

import math
from collections.abc import Sequence
from statistics import median

from PySide6.QtCore import QRect, QRectF, QSize
from PySide6.QtGui import QColor, QFontMetrics, QImage, QPainter
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem, QWidget

from tracklens.geometry import Box, Frame, crop
from tracklens.labelling.review import SURE
from tracklens.project import Row, Source, Visibility
from tracklens_gui.panels.ink import CENTRE, as_image, pen, saved, small_font
from tracklens_gui.panels.listing import Items
from tracklens_gui.theme import colours, confidence_colour, text_on, translucent
from tracklens_gui.widgets import Index

LARGEST_SIDE = 112
_CONTEXT = 1.25
_SHAPES = (0.5, 0.7, 1.0, 1.4, 2.0)
"""Widths over heights. They are few, so that a correction seldom changes the shape of every crop."""


def shape_for(boxes: Sequence[Box]) -> float:
    """A square would show a walker as a sliver."""
    usual = median(box.w / box.h for box in boxes) if boxes else 1
    return min(_SHAPES, key=lambda shape: abs(math.log(shape / usual)))


def cut(picture: Frame, box: Box, shape: float) -> QImage:
    size = _size(LARGEST_SIDE, shape)
    return as_image(crop(picture, _region(box, shape), size.width(), size.height(), fill=40))


class Tiles(QStyledItemDelegate):
    """A crop with its box, over its frame number and a sign: ◆ drawn, ✓ accepted, ? unsure, ◐ occluded."""

    def __init__(self, items: Items, side: int, parent: QWidget) -> None:
        super().__init__(parent)
        self._items = items
        self.side, self.shape = side, 1.0
        self.crops: dict[tuple[int, Box], QImage] = {}
        self.playhead, self.span = 0, range(0)

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return _size(self.side, self.shape) + QSize(2, QFontMetrics(small_font()).height() + 2)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row: Row = self._items.items[index.row()]
        cell = option.rect.adjusted(1, 1, -1, -1)
        tile = QRect(cell.topLeft(), _size(self.side, self.shape))
        with saved(painter):
            painter.setFont(small_font())
            if row.frame in self.span:
                painter.fillRect(option.rect, translucent(colours().accent, 0.45))
            self._paint_crop(painter, tile, row)
            _paint_foot(painter, cell.adjusted(0, tile.height(), 0, 0), row)
            if row.frame == self.playhead:
                painter.setPen(pen(colours().accent, 3))
                painter.drawRect(cell.adjusted(0, 0, -1, -1))

    def _paint_crop(self, painter: QPainter, tile: QRect, row: Row) -> None:
        if row.box and (image := self.crops.get((row.frame, row.box))):
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(tile, image)
            scale = tile.width() / _region(row.box, self.shape).w
            box = QRectF(0, 0, row.box.w * scale, row.box.h * scale)
            box.moveCenter(QRectF(tile).center())
            painter.setPen(pen("white"))
            painter.drawRect(box)
        else:
            painter.fillRect(tile, QColor(colours().window))
            painter.setPen(QColor(colours().muted))
            painter.drawText(
                tile, CENTRE, "" if row.box else "lost" if row.visibility is Visibility.LOST else "out"
            )


def _paint_foot(painter: QPainter, foot: QRect, row: Row) -> None:
    doubted = row.visibility is Visibility.LOST or (row.confidence is not None and row.confidence < SURE)
    unsure = doubted and not row.source.is_users
    painter.setPen(QColor(colours().text))
    if unsure:
        painter.fillRect(foot, shade := confidence_colour(min(row.confidence or 0, 0.5)))
        painter.setPen(text_on(shade))
    sign = "◆" if row.is_key else "✓" if row.source is Source.ACCEPTED else "?" if unsure else ""
    sign = "◐" * (row.visibility is Visibility.OCCLUDED) + sign
    text = f"{row.frame}{sign}"
    fits = painter.fontMetrics().horizontalAdvance(text) <= foot.width()
    painter.drawText(foot, CENTRE, text if fits else sign)


def _size(side: int, shape: float) -> QSize:
    return QSize(round(side * shape**0.5), round(side / shape**0.5))


def _region(box: Box, shape: float) -> Box:
    width = max(box.w, box.h * shape) * _CONTEXT
    return Box.around(*box.center, width, width / shape)
