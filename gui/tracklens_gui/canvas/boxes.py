"""How a box looks. Its source shows in the line and its state in words, never in colour alone."""

from collections.abc import Sequence

from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPen, QRegion, QTransform

from tracklens.project import Row, Source, Track, Visibility
from tracklens_gui.canvas.grips import handles
from tracklens_gui.captions import track_colour, track_title
from tracklens_gui.theme import text_on, translucent

_LINES = {Source.TRACKED: Qt.PenStyle.DashLine, Source.INTERPOLATED: Qt.PenStyle.DotLine}
_HALO = QColor(0, 0, 0, 130)
_WIDTH, _SELECTED_WIDTH, _HANDLE = 1.6, 2.4, 3.0
_CROWD = 4
"""With more boxes than this, only the selected one is tagged in full."""
_WIDEST_TAG = 260


def paint_objects(
    painter: QPainter, objects: Sequence[tuple[QRectF, Track, Row]], selected: int | None
) -> None:
    """All lines first, so that none crosses a tag."""
    for rect, track, row in objects:
        colour = track_colour(track)
        if row.visibility is Visibility.OCCLUDED:
            _hatch(painter, rect, colour)
        line = _LINES.get(row.source, Qt.PenStyle.SolidLine)
        paint_outline(painter, rect, colour, line, _SELECTED_WIDTH if track.id == selected else _WIDTH)
    taken = QRegion()
    for rect, track, row in objects:
        is_brief = len(objects) > _CROWD and track.id != selected
        text = f"#{track.id}" if is_brief else _tag_text(track, row, track.id == selected)
        taken = taken.united(paint_tag(painter, rect, text, track_colour(track), taken).toRect())
        if track.id == selected and not track.locked:
            painter.setPen(QPen(_HALO, 1))
            painter.setBrush(QColor("white"))
            for centre in handles(rect):
                painter.drawRect(QRectF(centre - QPointF(_HANDLE, _HANDLE), QSizeF(2 * _HANDLE, 2 * _HANDLE)))


def _tag_text(track: Track, row: Row, selected: bool) -> str:
    words = [track_title(track)]
    if row.visibility is Visibility.OCCLUDED:
        words.append("occluded")
    if selected and row.source is Source.TRACKED and row.confidence is not None:
        words.append(f"{row.confidence:.0%}")
    if track.locked:
        words.append("locked")
    return "  ".join(words)


def _hatch(painter: QPainter, rect: QRectF, colour: QColor) -> None:
    brush, ratio = (
        QBrush(translucent(colour, 0.55), Qt.BrushStyle.BDiagPattern),
        painter.device().devicePixelRatio(),
    )
    brush.setTransform(QTransform.fromScale(ratio, ratio))  # Patterns are in the screen's own pixels.
    painter.fillRect(rect, brush)


def paint_outline(painter: QPainter, rect: QRectF, colour: QColor, line: Qt.PenStyle, width: float) -> None:
    # Qt works out every dash, also far off the screen, where most of a strongly zoomed box lies.
    rect = rect.intersected(QRectF(painter.window()).adjusted(-8, -8, 8, 8))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for pen in (QPen(_HALO, width + 1.5), QPen(colour, width, line)):
        pen.setJoinStyle(Qt.PenJoinStyle.MiterJoin)
        painter.setPen(pen)
        painter.drawRect(rect)


def paint_tag(
    painter: QPainter, rect: QRectF, text: str, colour: QColor, taken: QRegion | None = None
) -> QRectF:
    """Put `text` on top of `rect`, or nearby if that is `taken`, and within the widget. Gives its place."""
    window, metrics = QRectF(painter.window()), painter.fontMetrics()
    if not rect.intersects(window):
        return QRectF()
    text = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, _WIDEST_TAG)
    width, height = metrics.horizontalAdvance(text) + 8, metrics.height() + 1
    left = max(min(rect.left() - 1, window.right() - width), 0)
    above = rect.top() - height - 3
    tops = (above, rect.bottom() + 3, above - height - 1, rect.top() + 3, above - 2 * (height + 1))
    places = [QRectF(left, max(min(top, window.bottom() - height), 0), width, height) for top in tops]
    tag = next((each for each in places if taken is None or not taken.intersects(each.toRect())), places[0])
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawRoundedRect(tag, 3, 3)
    painter.setPen(text_on(colour))
    painter.drawText(tag, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextSingleLine, text)
    return tag


def paint_crosshair(painter: QPainter, point: QPointF) -> None:
    window = QRectF(painter.window())
    lines = [
        QLineF(0, point.y(), window.right(), point.y()),
        QLineF(point.x(), 0, point.x(), window.bottom()),
    ]
    for pen in (QPen(_HALO, 0), QPen(QColor(255, 255, 255, 200), 0, Qt.PenStyle.DashLine)):
        painter.setPen(pen)
        painter.drawLines(lines)
