"""The timeline widget. The lanes are painted once for each view, and only the playhead on every frame."""

from functools import partial

from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QToolTip

from tracklens.project import Track
from tracklens_gui.actions import Action
from tracklens_gui.captions import row_text, track_title
from tracklens_gui.messages import plain_tip
from tracklens_gui.session import Session
from tracklens_gui.theme import colours, theme, translucent
from tracklens_gui.timeline.lanes import LANE
from tracklens_gui.timeline.painting import (
    NAMES,
    RIGHT_MARGIN,
    RULER,
    paint_ground,
    paint_lanes,
    paint_ruler,
)
from tracklens_gui.timeline.scale import Scale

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
        select = partial(row, menu="Edit", group=25)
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
            select(
                "select_from",
                "Select from here",
                "Make this the first of the selected frames",
                self._select_from,
                keys=("[",),
            ),
            select(
                "select_to",
                "Select up to here",
                "Make this the last of the selected frames",
                self._select_to,
                keys=("]",),
            ),
            select(
                "select_all",
                "Select the object's frames",
                "Select every frame of the selected object",
                self._select_extent,
                keys=("Ctrl+A",),
                enabled=lambda: self._session.track is not None,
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
            painter.setClipRect(NAMES, 0, self.scale.width + RIGHT_MARGIN, height)
            painter.translate(NAMES, 0)
            if span := self._session.span:
                left, right = (
                    min(max(self.scale.x_of(end), -2), self.width()) for end in (span.start, span.stop)
                )
                painter.setPen(accent)
                painter.setBrush(translucent(accent, 0.22))
                painter.drawRect(QRectF(left, -1, right - left, height + 1))
            paint_ruler(painter, self.scale, self._session.frame, height)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.scale.width = max(self.viewport().width() - NAMES - RIGHT_MARGIN, 1)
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

    def _select_from(self) -> None:
        frame, span = self._session.frame, self._session.span
        self._session.select_span(range(frame, max(span.stop if span else 0, frame + 1)))

    def _select_to(self) -> None:
        frame, span = self._session.frame, self._session.span
        self._session.select_span(range(min(span.start if span else frame, frame), frame + 1))

    def _select_extent(self) -> None:
        session = self._session
        session.select_span(session.require_project().layer().extent(session.require_track().id))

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
        ratio, lanes, project = self.devicePixelRatio(), self.verticalScrollBar(), self._session.project
        sheet = QImage(self.viewport().size() * ratio, QImage.Format.Format_RGB32)
        sheet.setDevicePixelRatio(ratio)
        with QPainter(sheet) as painter:
            tracks = self._tracks[lanes.value() : lanes.value() + lanes.pageStep() + 1]
            paint_ground(painter, self.viewport().rect(), empty=not tracks)
            if project:
                paint_lanes(painter, self.scale, project.layer(), tracks, self._session.selected)
        return sheet


def span_between(one: int, other: int) -> range:
    return range(min(one, other), max(one, other) + 1)
