"""What the left mouse button does on the canvas: select, draw, move and resize."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from PySide6.QtCore import QObject, QPointF, Qt, Signal

from tracklens.geometry import Box
from tracklens.project import Row, Track
from tracklens_gui.canvas.grips import FAR_CORNER, Grip, grip_at
from tracklens_gui.canvas.viewport import Viewport
from tracklens_gui.session import Session

_DRAG_FROM = 3.0
_DOUBTFUL_BELOW = 0.5


class Tool(Enum):
    SELECT = auto()
    NEW = auto()
    """The next box is a new object, wherever it starts."""
    REDRAW = auto()
    """The next box is the selected object's, wherever it starts."""


class Hit(NamedTuple):
    track: Track
    box: Box
    grip: Grip


@dataclass
class Drag:
    frame: int
    start: QPointF
    """In frame pixels, so that the view may zoom or pan meanwhile."""
    original: Box
    grip: Grip
    track: int | None
    """None for a new object."""
    drawing: bool = False
    box: Box | None = None
    """None until the mouse has really moved."""


class Pointer(QObject):
    changed = Signal()
    placed = Signal(object, int, object)
    """A track or None for a new one, a frame, and its box."""

    def __init__(self, session: Session, viewport: Viewport, parent: QObject) -> None:
        super().__init__(parent)
        self._session, self._viewport = session, viewport
        self.tool = Tool.SELECT
        self.drag: Drag | None = None
        self._selected_before: int | None = None
        session.opened.connect(self.cancel)
        session.image_changed.connect(self._drop_stale_drag)

    @property
    def busy(self) -> bool:
        return self.drag is not None or self.tool is not Tool.SELECT

    def take(self, tool: Tool) -> None:
        self.tool, self.drag = tool, None
        self.changed.emit()

    def cancel(self) -> None:
        self.take(Tool.SELECT)

    def shown(self) -> list[tuple[Track, Row]]:
        """The objects that have a box on the picture, the selected one last."""
        session = self._session
        if not session.project:
            return []
        layer = session.project.layer()
        found = [(layer.tracks[id], row) for id, row in layer.at(session.image_frame).items() if row.box]
        return sorted(
            (pair for pair in found if not pair[0].hidden), key=lambda pair: pair[0].id == session.selected
        )

    def hits(self, point: QPointF) -> list[Hit]:
        """The boxes under `point`, smallest first."""
        found = [
            Hit(track, row.box, grip)
            for track, row in self.shown()
            if row.box and (grip := grip_at(self._viewport.to_widget(row.box), point))
        ]
        return sorted(found, key=lambda hit: (hit.box.area, hit.track.id))

    def hit(self, point: QPointF) -> Hit | None:
        """What a drag from `point` takes: the selected box if it is there, or else the smallest."""
        return min(self.hits(point), key=lambda hit: hit.track.id != self._session.selected, default=None)

    def cursor(self, point: QPointF) -> Qt.CursorShape:
        if self.drag:
            return Qt.CursorShape.CrossCursor if self.drag.drawing else self.drag.grip.cursor
        if not self._session.editable:
            return Qt.CursorShape.ArrowCursor
        hit = self.hit(point) if self.tool is Tool.SELECT else None
        if hit is None:
            return Qt.CursorShape.CrossCursor
        return Qt.CursorShape.ForbiddenCursor if hit.track.locked else hit.grip.cursor

    def press(self, point: QPointF, redraw: bool) -> None:
        session = self._session
        if self.drag:  # The second click of a box that is drawn with two.
            self.move(point)
            return
        session.sought.emit()  # The picture must hold still under the mouse.
        self._selected_before = session.selected
        if redraw and session.can_edit_track():
            self.tool = Tool.REDRAW
        pixel = self._viewport.to_frame(point)
        hit = self.hit(point) if self.tool is Tool.SELECT else None
        if hit:
            track, box, grip = hit
            session.select(track.id)
            if session.editable and not track.locked:
                self.drag = Drag(session.image_frame, pixel, box, grip, track.id)
        elif session.editable:
            corner = Box(pixel.x(), pixel.y(), 0, 0)
            self.drag = Drag(session.image_frame, pixel, corner, FAR_CORNER, None, drawing=True)
        self.changed.emit()

    def move(self, point: QPointF) -> None:
        drag = self.drag
        if drag is None:
            return
        if (
            drag.box is None
            and (point - self._viewport.transform.map(drag.start)).manhattanLength() < _DRAG_FROM
        ):
            return
        shift = self._viewport.to_frame(point) - drag.start
        drag.box = drag.grip.dragged(drag.original, shift.x(), shift.y())
        if drag.drawing:
            drag.box = drag.box.intersection(self._viewport.frame)
            drag.track = self._owner_of(drag.box)

    def release(self, point: QPointF) -> None:
        self.move(point)
        drag = self.drag
        if drag and drag.box is None and self.tool is not Tool.SELECT:
            return  # A first click: the box follows the mouse until the second.
        self.cancel()
        if drag and drag.box:
            travel = point - self._viewport.transform.map(drag.start)
            is_slip = drag.drawing and min(abs(travel.x()), abs(travel.y())) < _DRAG_FROM
            if drag.box.intersection(self._viewport.frame).is_valid and not is_slip:
                self.placed.emit(drag.track, drag.frame, drag.box)
            return
        if drag and drag.drawing:
            self._session.select(None)
        elif self._selected_before in (ids := [hit.track.id for hit in self.hits(point)]):
            # Clicking again reaches a box that lies within or behind the selected one.
            self._session.select(ids[(ids.index(self._selected_before) + 1) % len(ids)])
        self._session.canvas_clicked.emit(self._viewport.to_frame(point))

    def _owner_of(self, box: Box) -> int | None:
        """A drawn box goes to the selected object if it plainly corrects it, and to a new object if not."""
        session, track = self._session, self._session.track
        if self.tool is Tool.NEW or track is None or session.project is None:
            return None
        if self.tool is Tool.REDRAW:
            return track.id
        if track.locked or track.hidden:
            return None
        row = session.project.row(track.id, session.image_frame)
        if row is None or row.box is None:
            return track.id
        doubtful = row.confidence is not None and row.confidence < _DOUBTFUL_BELOW
        return track.id if not row.is_key and (doubtful or box.iou(row.box) > 0) else None

    def _drop_stale_drag(self) -> None:
        if self.drag and self.drag.frame != self._session.image_frame:
            self.take(self.tool)
