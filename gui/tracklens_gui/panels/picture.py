"""Panels that show a record over its region of the frame, with its numbers beside it."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QTransform

from tracklens.geometry import Box, crop
from tracklens_gui.panels.feed import Feed
from tracklens_gui.panels.ink import LEFT, RIGHT, Sketch, as_image, colour_table, part_colour, small_font
from tracklens_gui.panels.panel import Panel
from tracklens_gui.panels.snapshot import Snapshot
from tracklens_gui.theme import colours

_GAP = 6
_TEXT_COLUMNS = 26
_LARGEST_CROP = 512
_BEYOND_THE_FRAME = 40


class Reading(NamedTuple):
    """A line of the text beside the picture."""

    name: str
    value: str = ""
    part: int | None = None
    """Adds the part's colour, and a click selects the part."""
    alert: bool = False
    colour_bar: str | tuple[str, ...] = ""
    """Makes the line a colour bar, running from `name` to `value`."""


class Content(NamedTuple):
    region: Box
    """What must be in view."""
    paint: Callable[[QPainter], None]
    """Paints over the picture, in frame pixels."""
    readings: Sequence[Reading]


class PicturePanel(Panel):
    """Subclasses write `content`. The wheel zooms the picture."""

    def __init__(self, feed: Feed) -> None:
        super().__init__(feed)
        self.readings: list[Reading] = []
        self._content: Content | None = None
        self._text_area = QRectF()
        self._line_height = 1.0
        self._image = pg.ImageItem(axisOrder="row-major")
        self._figure = Sketch(self._draw_figure)
        for item in (self._image, self._figure):
            self.plot.addItem(item, ignoreBounds=True)
        # The picture fills the unit square whatever its region, so that a zoom lasts from frame to frame.
        self.plot.setLimits(xMin=0, xMax=1, yMin=0, yMax=1, minXRange=0.1, minYRange=0.1)
        self.plot.setRange(QRectF(0, 0, 1, 1))

    def content(self, record: Any, snapshot: Snapshot) -> Content:
        """What to show of `record`, the first of `records`."""
        raise NotImplementedError

    def part_at(self, point: QPointF) -> int | None:
        """The part at `point`, in frame pixels."""
        return None

    def display(self, snapshot: Snapshot) -> str:
        seen, frame = snapshot.seen.get(self.records[0]), snapshot.request.image
        if seen is None or frame is None:
            self.readings, self._content = [], None
            return self.feed.why_missing(self.records[0])
        content = self._content = self.content(seen.record, snapshot)
        if not content.region.is_valid:
            return f"The tracker gave this record the region {tuple(content.region)}, which has no area."
        self.readings = [Reading(self.feed.caption(seen)), *content.readings]
        cell = self._arrange()
        scale = min(cell.width() / content.region.w, cell.height() / content.region.h)
        view = Box.around(*content.region.center, cell.width() / scale, cell.height() / scale)
        sharpness = min(self.devicePixelRatioF(), _LARGEST_CROP / max(cell.width(), cell.height()))
        size = (cell.size() * sharpness).toSize().toTuple()
        picture = crop(frame, view.moved(*snapshot.shift(seen)), *size, fill=_BEYOND_THE_FRAME)
        self._image.setImage(picture, autoLevels=False, levels=None)
        self._image.setRect(0, 0, 1, 1)
        self._figure.setTransform(QTransform.fromScale(1 / view.w, 1 / view.h).translate(-view.x, -view.y))
        return ""

    def pressed(self, point: QPointF, dragged: bool) -> None:
        if dragged or self._content is None:
            return
        if self.plot.geometry().contains(point):
            self.feed.select_part(self.part_at(self._figure.mapFromScene(point)))
        else:
            line = int((point.y() - self._text_area.top()) // self._line_height)
            part = self.readings[line].part if 0 <= line < len(self.readings) else None
            self.feed.select_part(None if part == self.feed.selected_part else part)

    def annotate(self, painter: QPainter) -> None:
        line = QRectF(self._text_area)
        line.setHeight(self._line_height)
        for index, reading in enumerate(self.readings):
            ink = colours().warning if reading.alert else colours().text if index else colours().muted
            painter.setPen(QColor(ink))
            _draw_reading(painter, line.translated(0, index * self._line_height), reading)

    def _arrange(self) -> QRectF:
        """Put the text beside or below the picture, whichever leaves it larger. Returns its place."""
        metrics = QFontMetrics(small_font())
        inner = self.area.adjusted(_GAP / 2, _GAP / 2, -_GAP, -_GAP / 2)
        text_width, text_height = _TEXT_COLUMNS * metrics.horizontalAdvance("n"), 10 * metrics.height()
        beside = min(max(inner.width() - text_width, inner.width() / 3), 1.3 * inner.height())
        below = min(inner.width(), inner.height() - text_height)
        if beside >= below:
            cell = QRectF(inner.left(), inner.top(), beside, inner.height())
            self._text_area = inner.adjusted(beside + _GAP, 0, 0, 0)
        else:
            cell = QRectF(inner.left(), inner.top(), inner.width(), below)
            self._text_area = inner.adjusted(_GAP, below + _GAP, 0, 0)
        self._text_area.setWidth(min(self._text_area.width(), 1.5 * text_width))
        self._line_height = min(metrics.height() + 1, self._text_area.height() / len(self.readings))
        self.plot.setGeometry(cell := QRectF(cell.toRect()))
        return cell

    def _draw_figure(self, painter: QPainter) -> None:
        if self._content:
            self._content.paint(painter)


def _draw_reading(painter: QPainter, line: QRectF, reading: Reading) -> None:
    metrics = painter.fontMetrics()
    if reading.part is not None:
        painter.fillRect(QRectF(line.left(), line.center().y() - 4, 8, 8), part_colour(reading.part))
        line = line.adjusted(12, 0, 0, 0)
    room = line.width() - metrics.horizontalAdvance(reading.value) - (4 if reading.value else 0)
    name = metrics.elidedText(reading.name, Qt.TextElideMode.ElideRight, int(room))
    painter.drawText(line, LEFT, name)
    painter.drawText(line, RIGHT, reading.value)
    if reading.colour_bar:
        bar = line.adjusted(metrics.horizontalAdvance(name) + 4, 3, room - line.width(), -3)
        painter.drawImage(bar, as_image(colour_table(reading.colour_bar)[None]))
