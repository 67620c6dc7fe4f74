"""Small things that panels and overlays draw with."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, cast

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QGuiApplication, QImage, QPainter, QPainterPath, QPen, QPolygonF
from PySide6.QtWidgets import QGraphicsItem, QStyleOptionGraphicsItem, QWidget

from tracklens.geometry import Box
from tracklens_gui.theme import series_colour, text_on

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip
CENTRE = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip

_PART_SERIES = (0, 1, 2, 5, 4, 6, 7, 11, 3, 8, 9, 10)
"""The theme's colours with the easiest to tell apart first, since a target has only a few parts."""


class Sketch(QGraphicsItem):
    """An item that a function paints. One of these costs far less than an item for each thing drawn."""

    def __init__(self, draw: Callable[[QPainter], None]) -> None:
        super().__init__()
        self._draw = draw
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)

    def boundingRect(self) -> QRectF:
        return QRectF(-1e4, -1e4, 2e4, 2e4)

    def paint(
        self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None
    ) -> None:
        with saved(painter):
            self._draw(painter)


@contextmanager
def saved(painter: QPainter) -> Iterator[None]:
    painter.save()
    try:
        yield
    finally:
        painter.restore()


def part_colour(part: int) -> QColor:
    return series_colour(_PART_SERIES[(part - 1) % len(_PART_SERIES)])


@cache
def small_font() -> QFont:
    font = QGuiApplication.font()
    font.setPointSizeF(font.pointSizeF() * 0.9)
    return font


@cache
def colour_table(colours: str | tuple[str, ...]) -> NDArray[np.uint8]:
    """256 RGB rows of one of pyqtgraph's colour maps, such as "viridis", or of a ramp through colours."""
    ramp = pg.colormap.get(colours) if isinstance(colours, str) else pg.ColorMap(None, list(colours))
    return np.asarray(ramp.getLookupTable(nPts=256, alpha=False))


def levels(values: NDArray[Any]) -> NDArray[np.uint8]:
    """`values` stretched so that the lowest is 0 and the highest 255."""
    values = np.nan_to_num(np.asarray(values, np.float32), posinf=0, neginf=0)
    return np.asarray((values - values.min()) * (255 / max(float(np.ptp(values)), 1e-12)) + 0.5, np.uint8)


def pen(colour: QColor | str, width: float = 1, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
    """A pen whose width is the same at any zoom. Qt would not widen it for a scaled screen."""
    made = QPen(
        QColor(colour), width * cast(QGuiApplication, QGuiApplication.instance()).devicePixelRatio(), style
    )
    made.setCosmetic(True)
    return made


def square_round(box: Box, context: float) -> Box:
    side = max(box.w, box.h) * context
    return Box.around(*box.center, side, side)


def enclosing(*boxes: Box) -> Box:
    left, top, right, bottom = zip(*(box.corners for box in boxes), strict=True)
    return Box.from_corners(min(left), min(top), max(right), max(bottom))


def tiles(area: QRectF, count: int, foot: float, gap: float = 4) -> list[QRectF]:
    """The largest `count` squares that fit into `area`, each with `foot` pixels free below it."""

    def side(columns: int) -> float:
        return min(area.width() / columns - gap, area.height() / math.ceil(count / columns) - foot)

    columns = max(range(count, 0, -1), key=side)
    size = max(side(columns), 4)
    places = (divmod(index, columns) for index in range(count))
    return [QRectF(area.x() + x * (size + gap), area.y() + y * (size + foot), size, size) for y, x in places]


def as_image(pixels: NDArray[np.uint8]) -> QImage:
    """A copy of an RGB or RGBA array."""
    height, width, channels = pixels.shape
    layout = QImage.Format.Format_RGB888 if channels == 3 else QImage.Format.Format_RGBA8888
    return QImage(pixels.tobytes(), width, height, width * channels, layout).copy()


def draw_map(painter: QPainter, region: Box, image: QImage, opacity: float = 1) -> None:
    with saved(painter):
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.setOpacity(opacity)
        painter.drawImage(QRectF(*region), image)


def polygon(points: NDArray[Any]) -> QPolygonF:
    made: QPolygonF = pg.functions.create_qpolygonf(len(points))
    if len(points):  # The view of an empty polygon cannot be written to.
        pg.functions.ndarray_from_qpolygonf(made)[:] = points
    return made


def draw_outlined(
    painter: QPainter,
    shape: QPainterPath | Box,
    colour: QColor | str,
    width: float,
    style: Qt.PenStyle = Qt.PenStyle.SolidLine,
) -> None:
    """A line with a dark rim, which shows on any footage."""
    if isinstance(shape, Box):
        box, shape = shape, QPainterPath()
        shape.addRect(QRectF(*box))
    painter.strokePath(shape, pen(QColor(0, 0, 0, 170), width + 2))
    painter.strokePath(shape, pen(colour, width, style))


def draw_tag(painter: QPainter, x: float, y: float, text: str, colour: QColor | str, rise: float = 0) -> None:
    """`text` on a plate centred `rise` screen pixels above a point. It keeps its size at any zoom."""
    with saved(painter):
        centre = painter.worldTransform().map(QPointF(x, y))
        room = painter.worldTransform().mapRect(painter.clipBoundingRect())
        painter.setWorldMatrixEnabled(False)
        painter.setFont(small_font())
        metrics = painter.fontMetrics()
        plate = QRectF(0, 0, metrics.horizontalAdvance(text) + 5, metrics.ascent() + 1)
        plate.moveCenter(centre - QPointF(0, rise))
        if room.contains(centre):
            plate.moveLeft(min(max(plate.left(), room.left()), room.right() - plate.width()))
            plate.moveTop(min(max(plate.top(), room.top()), room.bottom() - plate.height()))
        painter.fillRect(plate, QColor(colour))
        painter.setPen(text_on(QColor(colour)))
        painter.drawText(plate, CENTRE, text)
