"""Panels that plot numbers over frames, in lanes that share one time axis."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtCore import QEvent, QLineF, QObject, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QWheelEvent

from tracklens_gui.panels.feed import Feed
from tracklens_gui.panels.ink import CENTRE, LEFT, RIGHT, pen, small_font
from tracklens_gui.panels.panel import Panel
from tracklens_gui.theme import colours

_GUTTER_COLUMNS = 7.5
_LANE_GAP = 3
_GAP = np.full((2, 1), np.nan)
_EVERYWHERE = QRectF(-1e8, -1e4, 2e8, 2e4)
_UNCLIPPED = Qt.TextFlag.TextDontClip


class Stroke(NamedTuple):
    colour: str
    width: float = 1.0
    style: Qt.PenStyle = Qt.PenStyle.SolidLine


class Line(NamedTuple):
    frames: NDArray[Any]
    values: NDArray[Any]
    """NaN leaves a gap."""
    stroke: Stroke
    pieces: NDArray[Any] | None = None
    """The line also breaks wherever this changes."""


class Lane(NamedTuple):
    name: str
    lines: Sequence[Line]
    top: float = 1.0
    """The value at its upper edge; the lower edge is 0."""
    share: float = 1.0


class Key(NamedTuple):
    """An entry of the legend: a sample of a line, or a glyph, and what it means."""

    sample: Stroke | str
    text: str


class _Curve(pg.PlotCurveItem):  # type: ignore[misc]
    def boundingRect(self) -> QRectF:
        """The whole view is painted anyway, and working out the data's bounds costs more than that."""
        return _EVERYWHERE


class TimePanel(Panel):
    """Subclasses call `show_lanes` from `display`. A click or drag moves the playhead; the wheel zooms."""

    plots_curves = True

    def __init__(self, feed: Feed) -> None:
        super().__init__(feed)
        self.lanes: Sequence[Lane] = ()
        self.strip = QRectF()
        """The room below the lanes that `show_lanes` was asked to leave."""
        self._legend: Sequence[Key] = ()
        self._lane_areas: list[QRectF] = []
        self._page = range(1)
        self._curves: list[Any] = []
        self.plot.setMouseEnabled(False, False)

    def show_lanes(self, lanes: Sequence[Lane], legend: Sequence[Key], strip: float = 0) -> None:
        self.lanes, self._legend = lanes, legend
        metrics = QFontMetrics(small_font())
        line, gutter = metrics.height(), _GUTTER_COLUMNS * metrics.horizontalAdvance("n")
        scale = max(
            metrics.horizontalAdvance(text) for text in (".75", *(f"{lane.top:.0f}" for lane in lanes))
        )
        area = self.area.adjusted(gutter, line + 4, -scale - 4, -line - 2)
        self._set_view(area, self.feed.snapshot.request.page)
        strip = min(strip, 0.36 * area.height())
        self.strip = QRectF(area.left(), area.bottom() - strip, area.width(), strip)
        unit, top = (area.height() - strip) / sum(lane.share for lane in lanes), area.top()
        self._lane_areas = []
        for lane in lanes:
            self._lane_areas.append(QRectF(area.left(), top, area.width(), lane.share * unit - _LANE_GAP))
            top += lane.share * unit
        self._set_curves()

    def x_of(self, frames: Any) -> Any:
        """Where frames lie, in the panel's pixels."""
        return self.strip.left() + (frames - self._page.start + 0.5) * self.strip.width() / len(self._page)

    def pressed(self, point: QPointF, dragged: bool) -> None:
        index = (point.x() - self.strip.left()) * len(self._page) // self.strip.width()
        if index >= 0 or dragged:
            self.feed.go_to(self._page[min(max(int(index), 0), len(self._page) - 1)])

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QWheelEvent):
            self.feed.zoom_time(0.7 ** (event.angleDelta().y() / 120))
            return True
        return super().eventFilter(watched, event)

    def annotate(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        line = painter.fontMetrics().height()
        for lane, area in zip(self.lanes, self._lane_areas, strict=True):
            painter.setPen(pen(colours().line))
            painter.drawRect(area)
            gutter = QRectF(0, area.top(), area.left() - 4, area.height())
            painter.setPen(QColor(colours().text))
            painter.drawText(gutter, RIGHT, lane.name)
            painter.setPen(QColor(colours().muted))
            scale = QRectF(area.right() + 2, area.top() - 2, line, area.height() + 4)
            painter.drawText(scale, _UNCLIPPED | Qt.AlignmentFlag.AlignTop, f"{lane.top:g}".removeprefix("0"))
            if area.height() > 2 * line:
                painter.drawText(scale, _UNCLIPPED | Qt.AlignmentFlag.AlignBottom, "0")
        bottom = self.strip.bottom()
        painter.drawText(QRectF(0, bottom + 2, self.strip.left() - 14, line), RIGHT, "frame")
        for frame in _round_frames(self._page, self.strip.width()):
            x = self.x_of(frame)
            painter.drawLine(QLineF(x, bottom, x, bottom + 2))
            painter.drawText(QRectF(x - 40, bottom + 2, 80, line), CENTRE, str(frame))
        self._draw_legend(painter, QRectF(6, 2, self.area.width() - 6, line))
        playhead = self.x_of(self.feed.snapshot.request.frame)
        painter.setPen(pen(colours().text))
        painter.drawLine(QLineF(playhead, line + 4, playhead, self.strip.bottom()))

    def _draw_legend(self, painter: QPainter, room: QRectF) -> None:
        metrics = painter.fontMetrics()
        for sample, text in self._legend:
            if isinstance(sample, Stroke):
                painter.setPen(pen(sample.colour, max(sample.width, 2), sample.style))
                painter.drawLine(QLineF(room.left(), room.center().y(), room.left() + 13, room.center().y()))
                room.setLeft(room.left() + 17)
            else:
                text = f"{sample} {text}".strip()
            painter.setPen(QColor(colours().muted))
            painter.drawText(
                room, LEFT, metrics.elidedText(text, Qt.TextElideMode.ElideRight, int(room.width()))
            )
            room.setLeft(room.left() + metrics.horizontalAdvance(text) + 9)

    def _set_view(self, area: QRectF, page: range) -> None:
        """The view's x is in frames and its y in the panel's pixels."""
        if (area, page) != (self.plot.geometry(), self._page):
            self._page = page
            self.plot.setGeometry(area)
            self.plot.setRange(xRange=(page.start - 0.5, page.stop - 0.5), yRange=(area.top(), area.bottom()))

    def _set_curves(self) -> None:
        """All lines of one stroke go into one curve, since each item costs more than its points do."""
        crowding = round(2 * len(self._page) / self.strip.width())
        by_stroke: dict[Stroke, list[NDArray[np.float64]]] = defaultdict(list)
        for lane, area in zip(self.lanes, self._lane_areas, strict=True):
            for frames, values, stroke, pieces in lane.lines:
                y = area.bottom() - np.clip(values / lane.top, 0, 1) * area.height()
                points = np.array([frames, y], float)
                breaks = [] if pieces is None else (np.flatnonzero(pieces[1:] != pieces[:-1]) + 1).tolist()
                for start, stop in pairwise((0, *breaks, len(y))):
                    by_stroke[stroke] += [_thinned(points[:, start:stop], crowding), _GAP]
        while len(self._curves) < len(by_stroke):
            self._curves.append(_Curve())
            self.plot.addItem(self._curves[-1], ignoreBounds=True)
        boldest_last = sorted(by_stroke.items(), key=lambda entry: entry[0].width)
        for curve, (stroke, parts) in zip(self._curves, boldest_last, strict=False):
            line = pen(*stroke)
            # Qt draws a wide line far quicker as separate segments.
            curve.setSegmentedLineMode(
                "on" if line.widthF() > 1 and line.style() == Qt.PenStyle.SolidLine else "off"
            )
            x, y = np.concatenate(parts, 1)
            known = np.isfinite(y)  # pyqtgraph makes a path far quicker from flags than from NaNs.
            joins = np.append(known[1:], False)[known]
            curve.setData(x[known], y[known], pen=line, antialias=True, connect=joins, skipFiniteCheck=True)
        for index, curve in enumerate(self._curves):
            curve.setVisible(index < len(by_stroke))


def round_up(value: float) -> float:
    """The next of 1, 2, 5, 10, 20 and so on, so that a scale seldom changes."""
    power = 10.0 ** np.floor(np.log10(max(value, 1)))
    return float(next(step * power for step in (1, 2, 5, 10) if step * power >= value))


def _thinned(points: NDArray[np.float64], crowding: int) -> NDArray[np.float64]:
    """Only the extremes of every `crowding` points, which is all that can be seen of them."""
    if crowding < 3 or points.shape[1] <= crowding:
        return points
    starts = np.arange(0, points.shape[1], crowding)
    extremes = np.column_stack([extreme.reduceat(points[1], starts) for extreme in (np.fmin, np.fmax)])
    return np.array([points[0, starts].repeat(2), extremes.ravel()])


def _round_frames(page: range, width: float) -> range:
    step = int(round_up(len(page) * 45 / max(width, 1)))
    return range(-(-page.start // step) * step, page.stop, step)
