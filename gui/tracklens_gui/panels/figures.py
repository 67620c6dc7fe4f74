"""Each record as a figure in frame pixels. The panels and the overlays on the canvas paint the same ones."""

from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QPainter, QPainterPath

from tracklens.diagnostics import Part, PartsRecord, RedetectionRecord, ResponseRecord
from tracklens.geometry import Box
from tracklens_gui.panels.ink import (
    as_image,
    colour_table,
    draw_map,
    draw_outlined,
    draw_tag,
    levels,
    part_colour,
    pen,
    polygon,
    saved,
    square_round,
)
from tracklens_gui.theme import translucent

Point = tuple[float, float]

HEAT = "inferno"
SCORES = ("#3d5afe", "#00bfd0", "#b4ffb4")
"""Cool colours, which show on the heat map, and grow lighter with the score."""
RIVAL = "#ffb000"
CHOICE = "#eaffff"
_MASK = "#56b4e9"
_ROOM_FOR_A_TAG = 30
_TAG_RISE = 13
_SMOOTH_SIDE = 192
_SCORE_SHADES = 8
_MOST_CANDIDATES = 120


class PartsFigure:
    """Each part is filled from the bottom, like a gauge, to its confidence, and hatched when occluded."""

    def __init__(self, record: PartsRecord) -> None:
        self.record = record

    def part_at(self, point: QPointF) -> int | None:
        return next((part.id for part, shape, _ in self._shapes if shape.contains(point)), None)

    def paint_background(self, painter: QPainter) -> None:
        """Dim all that is no part, and rule the superpixels' borders."""
        region = self.record.region
        beyond = QPainterPath()
        for box in (region, square_round(region, 10)):
            beyond.addRect(QRectF(*box))
        painter.fillPath(beyond, QColor(0, 0, 0, 150))
        draw_map(painter, region, self._veil)

    def paint(self, painter: QPainter, selected: int | None = None) -> None:
        for part, shape, _ in self._shapes:
            colour, bounds = part_colour(part.id), shape.boundingRect()
            level = bounds.adjusted(0, bounds.height() * (1 - min(max(part.confidence, 0), 1)), 0, 0)
            with saved(painter):
                painter.setClipRect(level, Qt.ClipOperation.IntersectClip)
                painter.fillPath(shape, translucent(colour, 0.55 if selected in (None, part.id) else 0.2))
            if part.occluded:
                painter.fillPath(shape, QColor(0, 0, 0, 60))
                painter.fillPath(shape, QBrush(QColor("white"), Qt.BrushStyle.BDiagPattern))
            if part.id == selected:
                draw_outlined(painter, shape, "white", 4)
            painter.strokePath(shape, pen(colour, 2))
        for part, shape, heart in self._shapes:
            self._tag(painter, part, shape.boundingRect(), heart)

    def paint_boxes(self, painter: QPainter, selected: int | None = None) -> None:
        for part in self.record.parts:
            style = Qt.PenStyle.DotLine if part.occluded else Qt.PenStyle.SolidLine
            draw_outlined(painter, part.box, part_colour(part.id), 3 if part.id == selected else 1.2, style)
        for part in self.record.parts:
            self._tag(painter, part, QRectF(*part.box), part.box.center)

    def paint_particles(self, painter: QPainter, selected: int | None = None) -> None:
        """A dot a particle, larger the likelier it is, and the part's number beside its cloud."""
        for part in self.record.parts:
            if selected in (None, part.id) and len(part.particles):
                sizes = np.digitize(
                    part.particles[:, 2], np.array([1 / 3, 2 / 3]) * part.particles[:, 2].max()
                )
                for size in range(3):
                    dots = pen(translucent(part_colour(part.id), 0.6 + 0.2 * size), 1.5 + 1.5 * size)
                    dots.setCapStyle(Qt.PenCapStyle.RoundCap)
                    painter.setPen(dots)
                    painter.drawPoints(polygon(part.particles[sizes == size, :2]))
                left, y = part.particles[:, 0].min(), part.particles[:, 1].mean()
                x = left - 10 / painter.worldTransform().m11()
                draw_tag(painter, float(x), float(y), str(part.id), part_colour(part.id))

    def _tag(self, painter: QPainter, part: Part, bounds: QRectF, heart: Point) -> None:
        """The part's number: at its heart, or on its outer side where it would hide the part."""
        (x, y), zoom = heart, painter.worldTransform().m11()
        if min(bounds.width(), bounds.height()) * zoom < _ROOM_FOR_A_TAG:
            x = bounds.left() - 9 / zoom if x < self.record.region.center[0] else bounds.right() + 9 / zoom
        draw_tag(painter, x, y, str(part.id), part_colour(part.id))

    @cached_property
    def _shapes(self) -> list[tuple[Part, QPainterPath, Point]]:
        """Each part's superpixel, as far as it lies in the part's box. Shared pixels go to the nearer."""
        region, labels, parts = self.record.region, self.record.superpixels, self.record.parts
        if not parts:
            return []
        height, width = labels.shape
        xs = (region.x + (np.arange(width) + 0.5) * region.w / width).astype(np.float32)
        ys = (region.y + (np.arange(height)[:, None] + 0.5) * region.h / height).astype(np.float32)
        remoteness = np.full((len(parts) + 1, height, width), np.inf, np.float32)
        remoteness[-1] = 9
        for part, claim in zip(parts, remoteness, strict=False):
            (x, y), (_, _, w, h) = part.box.center, part.box.scaled(0.6)
            dx, dy = (xs - x) / w, (ys - y) / h
            in_box = (abs(dx) <= 1) & (abs(dy) <= 1)
            own = in_box & (labels == part.superpixel)
            # A part that has slid off its superpixel is shown by its box.
            np.copyto(claim, dx**2 + dy**2, where=own if own.sum() > in_box.sum() / 8 else in_box)
        owners = remoteness.argmin(0)
        shapes = []
        for index, part in enumerate(parts):
            shape, heart = outline(own := owners == index, region), part.box.center
            if shape.isEmpty():
                shape.addRect(QRectF(*part.box))
            else:
                column, row = cv2.minMaxLoc(cv2.distanceTransform(own.view(np.uint8), cv2.DIST_L2, 3))[3]
                heart = float(xs[column]), float(ys[row, 0])
            shapes.append((part, shape, heart))
        return shapes

    @cached_property
    def _veil(self) -> QImage:
        labels = cv2.medianBlur(_enlarged(self.record.superpixels, cv2.INTER_NEAREST), 5)
        shades = np.full((256, 4), (0, 0, 0, 110), np.uint8)
        shades[[part.superpixel for part in self.record.parts]] = 0
        veil = shades.view(np.uint32)[:, 0].take(labels.astype(np.intp))
        borders = cv2.morphologyEx(labels, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) > 0
        veil[borders] = np.array([255, 255, 255, 130], np.uint8).view(np.uint32)[0]
        return as_image(veil[..., None].view(np.uint8))


class ResponseFigure:
    def __init__(self, record: ResponseRecord) -> None:
        self.record = record
        self._heat = as_image(colour_table(HEAT)[levels(record.response)])

    def is_rival(self, index: int) -> bool:
        ratio = self.record.rival_ratio
        return index > 0 and ratio is not None and self.record.peaks[index].ratio > ratio

    def paint_heat(self, painter: QPainter, opacity: float) -> None:
        draw_map(painter, self.record.region, self._heat, opacity)

    def paint_peaks(self, painter: QPainter) -> None:
        """A cross on the main peak, and a ring with its ratio on each other one."""
        tagged: list[QPointF] = []
        for index, peak in enumerate(self.record.peaks):
            colour = RIVAL if self.is_rival(index) else "white"
            with saved(painter):
                at = painter.worldTransform().map(QPointF(peak.x, peak.y))
                painter.setWorldMatrixEnabled(False)
                mark = QPainterPath()
                if index:
                    mark.addEllipse(at, 4, 4)
                for arm in () if index else (QPointF(6, 0), QPointF(0, 6)):
                    mark.moveTo(at - arm)
                    mark.lineTo(at + arm)
                draw_outlined(painter, mark, colour, 1.5)
            # A lower peak's ratio must hide neither a higher one's nor the cross.
            if not index:
                tagged.append(at + QPointF(0, _TAG_RISE))
            elif (index == 1 and self.is_rival(index)) or all(
                abs(at.x() - other.x()) > 30 or abs(at.y() - other.y()) > 13 for other in tagged
            ):
                tagged.append(at)
                text = f"{peak.ratio:.2f}{'!' if self.is_rival(index) else ''}"
                ground = RIVAL if self.is_rival(index) else "#202020"
                draw_tag(painter, peak.x, peak.y, text, ground, rise=_TAG_RISE)


def paint_candidates(painter: QPainter, record: RedetectionRecord) -> None:
    """Boxes coloured by score, the best on top, and the choice in bold."""
    if len(record.scores):
        order = np.argsort(record.scores)
        order = order[:: -(-len(order) // _MOST_CANDIDATES)]
        shades = levels(record.scores)[order] // (256 // _SCORE_SHADES)
        with saved(painter):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
            painter.setBrush(Qt.BrushStyle.NoBrush)
            for shade in range(_SCORE_SHADES):
                colour = QColor(*colour_table(SCORES)[shade * 255 // (_SCORE_SHADES - 1)].tolist())
                painter.setPen(pen(translucent(colour, 0.85)))
                painter.drawRects(
                    [QRectF(*box) for box in record.candidates[order[shades == shade]].tolist()]
                )
    choice = record.choice
    draw_outlined(painter, choice, CHOICE, 2)
    draw_tag(painter, choice.center[0], choice.y + choice.h, "choice", CHOICE, rise=-9)


def paint_mask(painter: QPainter, shape: QPainterPath) -> None:
    painter.fillPath(shape, translucent(_MASK, 0.35))
    draw_outlined(painter, shape, _MASK, 1.5)


def outline(inside: NDArray[np.bool_], region: Box) -> QPainterPath:
    """The smoothed outline of a mask that covers `region`."""
    smooth = _enlarged(inside.astype(np.uint8) * 255, cv2.INTER_LINEAR) > 127
    scale = region.w / smooth.shape[1], region.h / smooth.shape[0]
    shape = QPainterPath()
    for contour in cv2.findContours(smooth.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        corners = cv2.approxPolyDP(contour, 0.8, True)[:, 0]
        shape.addPolygon(polygon((corners + 0.5) * scale + (region.x, region.y)))
        shape.closeSubpath()
    return shape


def _enlarged(small: NDArray[np.uint8], interpolation: int) -> NDArray[np.uint8]:
    factor = max(_SMOOTH_SIDE / max(small.shape), 1)
    return np.asarray(cv2.resize(small, None, fx=factor, fy=factor, interpolation=interpolation), np.uint8)
