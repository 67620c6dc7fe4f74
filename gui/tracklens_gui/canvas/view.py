"""The canvas widget: it paints the picture and its boxes, and passes the mouse on."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, QSizeF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QGuiApplication,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from tracklens.geometry import Box, frame_box
from tracklens.project import Change, Mark, Row, Track, Visibility
from tracklens_gui.actions import Action
from tracklens_gui.canvas.boxes import paint_crosshair, paint_objects, paint_outline, paint_tag
from tracklens_gui.canvas.pointer import Drag, Pointer, Tool
from tracklens_gui.canvas.viewport import Picture, Viewport
from tracklens_gui.captions import track_colour, track_title
from tracklens_gui.contribution import Overlay
from tracklens_gui.session import Session
from tracklens_gui.theme import colours, theme

_ZOOM_STEP = 1.25
_PATIENCE_MS = 250
"""After this long, the canvas says that its picture is not yet the playhead's."""


class Canvas(QWidget):
    menu_requested = Signal(QPoint)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.viewport = Viewport()
        self.pointer = Pointer(session, self.viewport, self)
        self.overlays: Sequence[Overlay] = ()
        self._following = False
        self._revealed: int | None = None
        """A newly selected object is brought into view, once."""
        self._picture = Picture()
        self._painted: list[tuple[Track, Row]] = []
        self._mouse: QPointF | None = None
        self._pan_from: QPointF | None = None
        self._panned = False
        self.setAccessibleName("Video canvas")
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setMinimumSize(200, 110)
        self._patience = QTimer(self, singleShot=True, interval=_PATIENCE_MS)
        self._patience.timeout.connect(self._refresh)
        session.frame_changed.connect(self._patience.start)
        session.closing.connect(self._fit)
        for signal in (session.opened, session.image_changed, session.selection_changed):
            signal.connect(self._keep_up)
        session.labels_changed.connect(self._follow_labels)
        for signal in (session.overlay_changed, self.pointer.changed, theme().changed):
            signal.connect(self._refresh)

    def rows(self) -> list[Action]:
        row = partial(Action, menu="View", group=10, enabled=lambda: self._session.project is not None)
        zoom_in, zoom_out = partial(self._zoom, _ZOOM_STEP), partial(self._zoom, 1 / _ZOOM_STEP)
        return [
            row("zoom_in", "Zoom in", "Zoom in; the mouse wheel does so too", zoom_in, keys=("+", "=")),
            row("zoom_out", "Zoom out", "Zoom out", zoom_out, keys=("-",)),
            row("fit", "Fit the frame", "Show the whole frame", self._fit, keys=("Ctrl+0",), icon="fit"),
            row(
                "follow",
                "Follow the selected object",
                "Zoom in on the selected object and keep it in the middle",
                self._toggle_following,
                keys=("Z",),
                icon="follow",
                checked=lambda: self._following,
            ),
        ]

    def paintEvent(self, event: QPaintEvent) -> None:
        session = self._session
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colours().backdrop))
            if session.image is None:
                self._paint_blank(painter)
            else:
                self._picture.paint(painter, session.image, self.viewport)
            for overlay in self.overlays:
                painter.save()
                painter.setTransform(self.viewport.transform)
                overlay(painter)
                painter.restore()
            drag = self.pointer.drag
            if self._mouse is not None and (drag.drawing if drag else self.pointer.tool is not Tool.SELECT):
                paint_crosshair(painter, self._mouse)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_objects(painter, drag.track if drag and drag.box else None)
            self._paint_last_seen(painter)
            if drag and drag.box:
                self._paint_drag(painter, drag, drag.box)
            if session.image_frame != session.frame and not self._patience.isActive():
                paint_tag(
                    painter, QRectF(9, 30, 1, 1), f"Reading frame {session.frame}…", QColor(colours().text)
                )

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.viewport.size = QSizeF(self.size())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        keys = event.modifiers()
        if event.button() == Qt.MouseButton.LeftButton and not keys & Qt.KeyboardModifier.ControlModifier:
            self.pointer.press(event.position(), redraw=bool(keys & Qt.KeyboardModifier.ShiftModifier))
        else:
            self._pan_from, self._panned = event.position(), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._mouse = event.position()
        if self._pan_from is None:
            self.pointer.move(self._mouse)
            self.setCursor(self.pointer.cursor(self._mouse))
        elif self._panned or (self._mouse - self._pan_from).manhattanLength() > 3:
            self.viewport.pan(self._mouse - self._pan_from)
            self._pan_from, self._panned = self._mouse, True
            self.setCursor(Qt.CursorShape.ClosedHandCursor)
        if self.pointer.busy or self._pan_from is not None:
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        was_panning, self._pan_from = self._pan_from is not None, None
        if event.button() == Qt.MouseButton.LeftButton and (self.pointer.drag or not was_panning):
            self.pointer.release(event.position())
        elif event.button() == Qt.MouseButton.RightButton and not self._panned and not self.pointer.drag:
            if hit := self.pointer.hit(event.position()):
                self._session.select(hit.track.id)
            self.menu_requested.emit(event.globalPosition().toPoint())
        self._refresh()

    def leaveEvent(self, event: QEvent) -> None:
        self._mouse = None
        self._refresh()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._zoom(_ZOOM_STEP ** (event.angleDelta().y() / 120), event.position())

    def event(self, event: QEvent) -> bool:
        if (
            isinstance(event, QNativeGestureEvent)
            and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture
        ):
            self._zoom(1 + event.value(), event.position())
            return True
        return super().event(event)

    def _zoom(self, factor: float, anchor: QPointF | None = None) -> None:
        self.viewport.zoom_by(factor, anchor)
        self.update()

    def _fit(self) -> None:
        self._following = False
        self.viewport.fit()
        self.update()

    def _toggle_following(self) -> None:
        if self._following:
            self._fit()
            return
        self._following = True
        if box := self._selected_box():
            self.viewport.close_in_on(box)
        self.update()

    def _selected_box(self) -> Box | None:
        project, selected = self._session.project, self._session.track
        row = project.row(selected.id, self._session.image_frame) if project and selected else None
        return row.box if row else None

    def _keep_up(self) -> None:
        session = self._session
        self.viewport.pixel_aspect = session.video.pixel_aspect if session.video else 1.0
        if session.image is not None:
            self.viewport.frame = frame_box(session.image)
        elif session.project and not session.video:
            footage = session.project.footage
            self.viewport.frame = Box(0, 0, footage.width or 1920, footage.height or 1080)
        # Not when a press selects a box, which would pull it from under the mouse.
        pressed = self.underMouse() and QGuiApplication.mouseButtons() != Qt.MouseButton.NoButton
        if not pressed and (box := self._selected_box()):
            in_view = self.viewport.to_widget(box).intersects(QRectF(self.rect()))
            if self._following or (session.selected != self._revealed and not in_view):
                self.viewport.centre_on(QPointF(*box.center))
        if session.image_frame == session.frame:
            self._revealed = session.selected
        self.update()

    def _follow_labels(self, change: Change) -> None:
        if not change.by_run or self.pointer.shown() != self._painted:  # A run mostly writes other frames.
            self._refresh()

    def _refresh(self) -> None:
        if self._mouse is not None:
            self.setCursor(self.pointer.cursor(self._mouse))
        self.update()

    def _paint_blank(self, painter: QPainter) -> None:
        rect = self.viewport.to_widget(self.viewport.frame)
        painter.fillRect(rect, QColor(colours().base))
        painter.setPen(QColor(colours().muted))
        text = self._session.image_problem or "The video is missing"
        painter.drawText(QRectF(self.rect()), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, text)

    def _paint_objects(self, painter: QPainter, dragged: int | None) -> None:
        self._painted = self.pointer.shown()
        objects = [
            (self.viewport.to_widget(row.box), track, row)
            for track, row in self._painted
            if row.box and track.id != dragged
        ]
        paint_objects(painter, objects, self._session.selected)

    def _paint_last_seen(self, painter: QPainter) -> None:
        """Where the selected object last had a box, to remind the user which one a drag here is for."""
        session, track = self._session, self._session.track
        if not (session.project and track) or track.hidden:
            return
        layer = session.project.layer()
        row = layer.row(track.id, session.image_frame)
        if (row and row.visibility is not Visibility.LOST) or (row is None and session.jobs.running):
            return
        seen = layer.find(track.id, session.image_frame, -1, Mark.BOX | Mark.OUTSIDE)
        if seen is not None and (last := layer.row(track.id, seen)) and last.box:
            rect = self.viewport.to_widget(last.box)
            paint_outline(painter, rect, track_colour(track), Qt.PenStyle.DotLine, 2)
            words = f"#{track.id} {'lost; last seen' if row else 'was here'} on frame {seen}"
            paint_tag(painter, rect, words, QColor(colours().base))

    def _paint_drag(self, painter: QPainter, drag: Drag, box: Box) -> None:
        session = self._session
        track = session.project.tracks.get(drag.track) if session.project and drag.track is not None else None
        colour = track_colour(track) if track else QColor("white")
        title = track_title(track) if track else f"New {session.label}"
        rect = self.viewport.to_widget(box)
        paint_outline(painter, rect, colour, Qt.PenStyle.SolidLine, 1)
        paint_tag(painter, rect, f"{title}  {box.w:.0f} x {box.h:.0f}", colour)
