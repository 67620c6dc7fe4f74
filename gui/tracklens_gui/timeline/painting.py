"""How the timeline looks: its ruler, the names beside the lanes, and the playhead."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from tracklens.project import Layer, Mark, Track
from tracklens_gui.captions import track_colour, track_title
from tracklens_gui.icons import swatch
from tracklens_gui.theme import colours, text_on
from tracklens_gui.timeline.lanes import LANE, paint_lane
from tracklens_gui.timeline.scale import Scale

NAMES, RULER = 124, 20
"""The width of the column of names, and the height of the ruler."""
RIGHT_MARGIN = 8


def paint_ground(painter: QPainter, area: QRect, *, empty: bool) -> None:
    c = colours()
    painter.fillRect(area, QColor(c.base))
    painter.fillRect(0, 0, area.width(), RULER, QColor(c.window))
    painter.setPen(QColor(c.line))
    painter.drawLine(NAMES - 1, 0, NAMES - 1, area.height())
    painter.drawLine(0, RULER - 1, area.width(), RULER - 1)
    painter.setPen(QColor(c.muted))
    if empty:
        lanes = area.adjusted(NAMES, RULER, 0, 0)
        painter.drawText(lanes, Qt.AlignmentFlag.AlignCenter, "Each object gets a lane here.")


def paint_lanes(
    painter: QPainter, scale: Scale, layer: Layer, tracks: list[Track], selected: int | None
) -> None:
    c, ratio = colours(), painter.device().devicePixelRatio()
    columns = max(round(scale.width * ratio), 1)
    edges, bins = scale.bins(columns)
    middles = (bins.searchsorted(np.arange(len(edges) - 1)) + np.bincount(bins) // 2).astype(np.intp)
    pixels = np.empty((round(LANE * ratio), columns), np.uint32)
    for index, track in enumerate(tracks):
        top, ground = RULER + index * LANE, QColor(c.base)
        if track.id == selected:
            painter.fillRect(0, top, NAMES + scale.width + RIGHT_MARGIN, LANE, ground := c.selection)
        flags, confidence = layer.lane(track.id, edges)
        pixels[:] = ground.rgb()
        paint_lane(pixels, flags[bins], confidence[bins], middles[flags & int(Mark.KEY) != 0])
        lane = QImage(pixels.data, columns, len(pixels), QImage.Format.Format_RGB32)
        painter.drawImage(QRect(NAMES, top, scale.width, LANE), lane)
        swatch(track_colour(track).name()).paint(painter, 4, top + 1, LANE - 2, LANE - 2)
        painter.setPen(QColor(c.muted if track.hidden else c.text))
        name = painter.fontMetrics().elidedText(track_title(track), Qt.TextElideMode.ElideRight, NAMES - 28)
        flow = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine
        painter.drawText(QRect(24, top, NAMES - 26, LANE), flow, name)


def paint_ruler(painter: QPainter, scale: Scale, frame: int, height: int) -> None:
    """The frame numbers and the playhead. The painter's origin is at the lanes' left edge."""
    x, ink, measure = scale.x_of(frame + 0.5), QColor(colours().text), painter.fontMetrics().horizontalAdvance
    width, right = measure(str(frame)) + 10, scale.width + RIGHT_MARGIN
    flag = QRectF(min(max(x - width / 2, 1), right - width - 1), 2, width, RULER - 5)
    in_view = 0 <= x <= scale.width
    painter.setPen(QColor(colours().muted))
    for tick in scale.ticks():
        label = QRectF(scale.x_of(tick + 0.5), 2, measure(str(tick)) + 4, RULER)
        painter.drawLine(QLineF(label.left(), RULER - 7, label.left(), RULER - 1))
        if label.left() >= 0 and label.right() <= right and not (in_view and label.intersects(flag)):
            painter.drawText(QPointF(label.left() + 4, RULER - 6), str(tick))
    if in_view:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(ink, 1.5))
        painter.drawLine(QLineF(x, RULER - 3, x, height))
        painter.setBrush(ink)
        painter.drawRoundedRect(flag, 3, 3)
        painter.setPen(text_on(ink))
        painter.drawText(flag, Qt.AlignmentFlag.AlignCenter, str(frame))
