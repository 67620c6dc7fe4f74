"""The two pictures of a contest: each contender's box side by side, and its errors over time."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QTransform

from tracklens.geometry import Box, crop
from tracklens_gui.debugger.contenders import Contender, Contest
from tracklens_gui.panels.feed import Feed
from tracklens_gui.panels.ink import (
    CENTRE,
    LEFT,
    as_image,
    draw_outlined,
    draw_tag,
    saved,
    square_round,
    tiles,
)
from tracklens_gui.panels.panel import Panel
from tracklens_gui.panels.snapshot import Snapshot
from tracklens_gui.panels.time_plot import Key, Lane, Line, Stroke, TimePanel, round_up
from tracklens_gui.theme import colours
from tracklens_gui.transfer.reference import paint_truth

_CONTEXT = 1.8
_CROP_SIDE = 160
_STYLES = (Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine, Qt.PenStyle.DotLine, Qt.PenStyle.DashDotLine)


class SideBySidePanel(Panel):
    title = "Side by side"
    tip = "Where each run has the object on this frame. The black and white box is the ground truth."

    def __init__(self, feed: Feed) -> None:
        super().__init__(feed)
        self.contest = Contest()
        self.tiles: list[tuple[Contender, Box | None, QImage | None]] = []
        self._truth: Box | None = None

    def display(self, snapshot: Snapshot) -> str:
        frame, image = snapshot.request.frame, snapshot.request.image
        self.tiles, self._truth = [], self.contest.true_box(frame)
        if image is None or not self.contest.contenders:
            return "Select an object, and run trials from its box."
        for contender in self.contest.contenders:
            box = contender.box(frame)
            picture = box and as_image(
                crop(image, square_round(box, _CONTEXT), _CROP_SIDE, _CROP_SIDE, fill=40)
            )
            self.tiles.append((contender, box, picture))
        return ""

    def annotate(self, painter: QPainter) -> None:
        line, area = painter.fontMetrics().height(), self.area.adjusted(3, 3, 0, 0)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        for (contender, box, picture), tile in zip(
            self.tiles, tiles(area, len(self.tiles), line), strict=True
        ):
            painter.setPen(QColor(colours().text))
            overlap = f"IoU {box.iou(self._truth) if box else 0:.2f}" if self._truth else contender.title
            foot = QRectF(tile.left(), tile.bottom(), tile.width(), line)
            painter.drawText(
                foot,
                LEFT,
                painter.fontMetrics().elidedText(overlap, Qt.TextElideMode.ElideRight, int(foot.width())),
            )
            if box and picture:
                painter.drawImage(tile, picture)
                region = square_round(box, _CONTEXT)
                scale = tile.width() / region.w
                with saved(painter):
                    painter.setClipRect(tile)
                    placed = QTransform.fromTranslate(tile.left(), tile.top()).scale(scale, scale)
                    painter.setTransform(placed.translate(-region.x, -region.y), combine=True)
                    if self._truth:
                        paint_truth(painter, self._truth)
                    draw_outlined(painter, box, contender.colour, 1.5)
            else:
                painter.fillRect(tile, QColor(colours().window))
                painter.drawText(tile, CENTRE, "no box")
            draw_tag(painter, tile.left() + 7, tile.top() + 7, contender.tag, contender.colour)


class AccuracyPanel(TimePanel):
    title = "Accuracy"
    tip = "IoU and centre error in pixels against the ground truth. Click to go to a frame; the wheel zooms."
    plots_curves = False

    def __init__(self, feed: Feed) -> None:
        super().__init__(feed)
        self.contest = Contest()

    def display(self, snapshot: Snapshot) -> str:
        if not self.contest.reference or not self.contest.reference.tracks:
            return "Load ground truth to plot IoU and centre error."
        if self.contest.truth is None:
            return "No track of the ground truth overlaps this object's key frames."
        page = snapshot.request.page
        overlaps, distances, legend, worst = [], [], [], 10.0
        for index, contender in enumerate(self.contest.contenders):
            if errors := contender.errors:
                shown = slice(*errors.frames.searchsorted([page.start, page.stop]))
                frames = errors.frames[shown]
                stroke = Stroke(contender.colour.name(), 1.5, _STYLES[index % len(_STYLES)])
                unbroken = frames - np.arange(len(frames))
                overlaps.append(Line(frames, errors.overlap[shown], stroke, unbroken))
                distances.append(Line(frames, errors.centre_error[shown], stroke, unbroken))
                worst = max(worst, np.nan_to_num(errors.centre_error[shown]).max(initial=0))
                legend.append(Key(stroke, contender.tag))
        self.show_lanes([Lane("IoU", overlaps), Lane("error px", distances, round_up(worst))], legend)
        return ""
