"""Where a box can be taken hold of, and what dragging it there does."""

from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt

from tracklens.geometry import Box

_REACH = 6.0
_LEAST_SIDE = 1.0


class Grip(NamedTuple):
    """The edges that move: -1 for left or top, 1 for right or bottom. Neither means the whole box."""

    across: int
    down: int

    @property
    def cursor(self) -> Qt.CursorShape:
        if self.across and self.down:
            same = self.across == self.down
            return Qt.CursorShape.SizeFDiagCursor if same else Qt.CursorShape.SizeBDiagCursor
        if self.across:
            return Qt.CursorShape.SizeHorCursor
        return Qt.CursorShape.SizeVerCursor if self.down else Qt.CursorShape.SizeAllCursor

    def dragged(self, box: Box, dx: float, dy: float) -> Box:
        if self == WHOLE:
            return box.moved(dx, dy)
        left, top, right, bottom = box.corners
        left, right = sorted((left + dx * (self.across < 0), right + dx * (self.across > 0)))
        top, bottom = sorted((top + dy * (self.down < 0), bottom + dy * (self.down > 0)))
        return Box(left, top, max(right - left, _LEAST_SIDE), max(bottom - top, _LEAST_SIDE))


WHOLE = Grip(0, 0)
FAR_CORNER = Grip(1, 1)


def grip_at(rect: QRectF, point: QPointF) -> Grip | None:
    if not rect.adjusted(-_REACH, -_REACH, _REACH, _REACH).contains(point):
        return None
    return Grip(_side(point.x(), rect.left(), rect.right()), _side(point.y(), rect.top(), rect.bottom()))


def handles(rect: QRectF) -> list[QPointF]:
    """The corners, and the middle of each edge that is long enough."""
    across = (0, 0.5, 1) if rect.width() > 5 * _REACH else (0, 1)
    down = (0, 0.5, 1) if rect.height() > 5 * _REACH else (0, 1)
    shares = [(x, y) for x in across for y in down if (x, y) != (0.5, 0.5)]
    return [QPointF(rect.left() + x * rect.width(), rect.top() + y * rect.height()) for x, y in shares]


def _side(position: float, low: float, high: float) -> int:
    inside = min(_REACH, (high - low) / 4)  # A small box keeps a middle to move it by.
    return -1 if position < low + inside else 1 if position > high - inside else 0
