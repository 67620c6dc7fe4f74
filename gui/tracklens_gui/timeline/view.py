"""The timeline widget. The lanes are painted once for each view, and only the playhead on every frame."""

from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPoint, QPointF, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QToolTip

from tracklens.project import Mark, Track
from tracklens_gui.actions import Action
from tracklens_gui.messages import plain_tip
from tracklens_gui.session import Session, row_text, track_colour, track_title
from tracklens_gui.theme import blend, colours, text_on, theme, translucent
from tracklens_gui.timeline.lanes import LANE, paint_lane
from tracklens_gui.timeline.scale import Scale

NAMES, RULER = 124, 20
"""The width of the column of names, and the height of the ruler."""
_RIGHT_MARGIN = 8
_ZOOM_STEP = 1.3
_HELP = "Drag on the ruler to scrub, or in a lane to select frames. The wheel zooms; with Shift it pans."


class Timeline(QAbstractScrollArea):
    menu_requested = Signal(QPoint)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.scale = Scale()
        self._tracks: list[Track] = []
        self._sheet: QImage | None = None
        self._pressed_at: QPointF | None = None
        self._anchor = 0
        self.setAccessibleName("Timeline")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumHeight(RULER + 2 * LANE)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.horizontalScrollBar().actionTriggered.connect(self._scroll_by_bar)
        session.opened.connect(self._reset)
        session.labels_changed.connect(self._read_tracks)
        session.selection_changed.connect(self._show_selection)
        session.frame_changed.connect(self._show_playhead)
        theme().changed.connect(self._redraw)

    def rows(self) -> list[Action]:
        def zoom(factor: float) -> None:
            self.zoom_by(factor, self.scale.x_of(self._session.frame + 0.5))

        row = partial(Action, menu="View", group=20, enabled=lambda: self._session.length > 1)
        return [
            row(
                "lanes_in",
                "Zoom the timeline in",
                "Show fewer frames",
                lambda: zoom(2),
                keys=("Ctrl+=", "Ctrl++"),
            ),
            row(
                "lanes_out", "Zoom the timeline out", "Show more frames", lambda: zoom(0.5), keys=("Ctrl+-",)
            ),
        ]

    def zoom_by(self, factor: float, x: float) -> None:
        self.scale.zoom_by(factor, x)
        self._redraw()

    def sizeHint(self) -> QSize:
        return QSize(600, RULER + 5 * LANE)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._sheet is None or self._sheet.devicePixelRatio() != self.devicePixelRatio():
            self._sheet = self._paint_sheet()
        accent, height = QColor(colours().accent), self.viewport().height()
        with QPainter(self.viewport()) as painter:
            painter.drawImage(0, 0, self._sheet)
            painter.setClipRect(NAMES, 0, self.scale.width + _RIGHT_MARGIN, height)
            painter.translate(NAMES, 0)
            if span := self._session.span:
                left, right = (
                    min(max(self.scale.x_of(end), -2), self.width()) for end in (span.start, span.stop)
                )
                painter.setPen(accent)
                painter.setBrush(translucent(accent, 0.22))
                painter.drawRect(QRectF(left, -1, right - left, height + 1))
            x = self.scale.x_of(self._session.frame + 0.5)
            if 0 <= x <= self.scale.width:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                self._paint_playhead(painter, x, height)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.scale.width = max(self.viewport().width() - NAMES - _RIGHT_MARGIN, 1)
        self._redraw()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        self._sheet = None
        self.viewport().update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        session, point = self._session, event.position()
        if track := self._track_at(point):
            session.select(track.id)
        if event.button() == Qt.MouseButton.RightButton:
            self.menu_requested.emit(event.globalPosition().toPoint())
        elif point.x() >= NAMES:
            frame, extend = self._frame_at(point), event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            self._pressed_at, self._anchor = point, session.frame if extend else frame
            if extend or point.y() >= RULER:
                session.select_span(span_between(self._anchor, frame) if extend else None)
            session.seek(frame)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed_at is None:
            return
        frame, moved = self._frame_at(event.position()), abs(event.position().x() - self._pressed_at.x()) > 3
        if self._pressed_at.y() >= RULER:
            if not (moved or self._session.span):
                return
            self._session.select_span(span_between(self._anchor, frame))
        self._session.seek(frame)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = None

    def wheelEvent(self, event: QWheelEvent) -> None:
        turn, x = event.angleDelta(), event.position().x() - NAMES
        if x < 0:
            super().wheelEvent(event)
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier or abs(turn.x()) > abs(turn.y()):
            self.scale.scroll_to(self.scale.first - (turn.x() or turn.y()) / 1200 * self.scale.count)
            self._redraw()
        else:
            self.zoom_by(_ZOOM_STEP ** (turn.y() / 120), x)

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() != QEvent.Type.ToolTip or not isinstance(event, QHelpEvent):
            return super().viewportEvent(event)
        point, text = QPointF(event.pos()), _HELP
        if (track := self._track_at(point)) and self._session.project:
            frame = self._frame_at(point)
            row = self._session.project.row(track.id, frame)
            text = f"{track_title(track)}, frame {frame}: {row_text(row)}\n{text}"
        QToolTip.showText(event.globalPos(), plain_tip(text), self)
        return True

    def _frame_at(self, point: QPointF) -> int:
        return self.scale.frame_at(point.x() - NAMES)

    def _track_at(self, point: QPointF) -> Track | None:
        lane = int(point.y() - RULER) // LANE + self.verticalScrollBar().value()
        return self._tracks[lane] if point.y() >= RULER and lane < len(self._tracks) else None

    def _reset(self) -> None:
        self.scale.reset(self._session.length)
        self._read_tracks()

    def _read_tracks(self) -> None:
        self._tracks = list(self._session.project.tracks.values()) if self._session.project else []
        self._redraw()

    def _show_selection(self) -> None:
        lanes = self.verticalScrollBar()
        lane = next(
            (index for index, track in enumerate(self._tracks) if track.id == self._session.selected), None
        )
        if lane is not None:
            lanes.setValue(min(max(lanes.value(), lane - lanes.pageStep() + 1), lane))
        self._redraw()

    def _show_playhead(self) -> None:
        first = self.scale.first
        if self._pressed_at is None:
            self.scale.reveal(self._session.frame)
        if first != self.scale.first or self._session.jobs.running:  # The lane keeps up with a run.
            self._redraw()
        self.viewport().update()

    def _scroll_by_bar(self) -> None:
        self.scale.scroll_to(self.horizontalScrollBar().sliderPosition())
        self._redraw()

    def _redraw(self) -> None:
        frames, lanes, scale = self.horizontalScrollBar(), self.verticalScrollBar(), self.scale
        frames.setRange(0, round(scale.length - scale.count))
        frames.setPageStep(round(scale.count))
        frames.setSingleStep(max(round(scale.count / 20), 1))
        frames.setValue(round(scale.first))
        lanes.setPageStep(max((self.viewport().height() - RULER) // LANE, 1))
        lanes.setRange(0, max(len(self._tracks) - lanes.pageStep(), 0))
        self.scrollContentsBy(0, 0)

    def _paint_sheet(self) -> QImage:
        c, ratio = colours(), self.devicePixelRatio()
        sheet = QImage(self.viewport().size() * ratio, QImage.Format.Format_RGB32)
        sheet.setDevicePixelRatio(ratio)
        sheet.fill(QColor(c.base))
        top = self.verticalScrollBar().value()
        with QPainter(sheet) as painter:
            self._paint_ruler(painter)
            self._paint_lanes(painter, self._tracks[top : top + self.verticalScrollBar().pageStep() + 1])
            painter.setPen(QColor(c.line))
            painter.drawLine(NAMES - 1, 0, NAMES - 1, self.height())
            painter.drawLine(0, RULER - 1, self.width(), RULER - 1)
            if not self._tracks:
                painter.setPen(QColor(c.muted))
                area = self.viewport().rect().adjusted(NAMES, RULER, 0, 0)
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter, "Each object gets a lane here.")
        return sheet

    def _paint_ruler(self, painter: QPainter) -> None:
        painter.fillRect(0, 0, self.width(), RULER, QColor(colours().window))
        painter.setPen(QColor(colours().muted))
        for frame in self.scale.ticks():
            x = NAMES + self.scale.x_of(frame + 0.5)
            if x >= NAMES:
                painter.drawLine(QLineF(x, RULER - 7, x, RULER - 1))
                painter.drawText(QPointF(x + 4, RULER - 6), str(frame))

    def _paint_lanes(self, painter: QPainter, tracks: list[Track]) -> None:
        if not self._session.project:
            return
        c, ratio, layer = colours(), self.devicePixelRatio(), self._session.project.layer()
        columns = max(round(self.scale.width * ratio), 1)
        edges, bins = self.scale.bins(columns)
        middles = (bins.searchsorted(np.arange(len(edges) - 1)) + np.bincount(bins) // 2).astype(np.intp)
        pixels = np.empty((round(LANE * ratio), columns), np.uint32)
        for index, track in enumerate(tracks):
            top = RULER + index * LANE
            ground = blend(c.base, c.accent, 0.2 if track.id == self._session.selected else 0)
            painter.fillRect(0, top, self.width(), LANE, ground)
            flags, confidence = layer.lane(track.id, edges)
            pixels[:] = ground.rgb()
            paint_lane(pixels, flags[bins], confidence[bins], middles[flags & int(Mark.KEY) != 0])
            lane = QImage(pixels.data, columns, len(pixels), QImage.Format.Format_RGB32)
            painter.drawImage(QRect(NAMES, top, self.scale.width, LANE), lane)
            painter.fillRect(8, top + 4, 10, LANE - 8, track_colour(track))
            painter.setPen(QColor(c.muted if track.hidden else c.text))
            name = painter.fontMetrics().elidedText(
                track_title(track), Qt.TextElideMode.ElideRight, NAMES - 28
            )
            painter.drawText(QRect(24, top, NAMES - 26, LANE), Qt.AlignmentFlag.AlignVCenter, name)

    def _paint_playhead(self, painter: QPainter, x: float, height: int) -> None:
        ink, text = QColor(colours().text), str(self._session.frame)
        painter.setPen(QPen(ink, 1.5))
        painter.drawLine(QLineF(x, RULER - 3, x, height))
        width = painter.fontMetrics().horizontalAdvance(text) + 10
        flag = QRectF(
            min(max(x - width / 2, 1), self.scale.width - width + _RIGHT_MARGIN - 1), 2, width, RULER - 5
        )
        painter.setBrush(ink)
        painter.drawRoundedRect(flag, 3, 3)
        painter.setPen(text_on(ink))
        painter.drawText(flag, Qt.AlignmentFlag.AlignCenter, text)


def span_between(one: int, other: int) -> range:
    return range(min(one, other), max(one, other) + 1)
