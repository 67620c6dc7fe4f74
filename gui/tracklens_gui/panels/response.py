"""The panels that picture a response map, a mask and a set of templates."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QImage, QPainter

from tracklens.diagnostics import MaskRecord, Record, ResponseRecord
from tracklens.geometry import Box
from tracklens_gui.panels.feed import Feed
from tracklens_gui.panels.figures import HEAT, SCORES, ResponseFigure, outline, paint_candidates, paint_mask
from tracklens_gui.panels.ink import CENTRE, LEFT, as_image, enclosing, tiles
from tracklens_gui.panels.panel import Panel
from tracklens_gui.panels.picture import Content, PicturePanel, Reading
from tracklens_gui.panels.snapshot import Snapshot
from tracklens_gui.theme import colours

_LISTED_PEAKS = 5


class ResponsePanel(PicturePanel):
    title = "Response"
    tip = (
        "How well each place in the search region matches the template. The cross is the main peak; rings "
        "are the others, with their ratio to it. Re-detection's candidates are coloured by score."
    )
    records = (Record.RESPONSE, Record.REDETECTION)

    def content(self, record: ResponseRecord, snapshot: Snapshot) -> Content:
        figure, redetected = ResponseFigure(record), snapshot.seen.get(Record.REDETECTION)

        def paint(painter: QPainter) -> None:
            figure.paint_heat(painter, 0.62)
            if redetected:
                paint_candidates(painter, redetected.record)
            figure.paint_peaks(painter)

        gate = "" if record.apce_gate is None else f" (gate {record.apce_gate:.1f})"
        readings = [
            Reading(f"{record.response.min():.2f}", f"{record.response.max():.2f}", colour_bar=HEAT),
            Reading("APCE", f"{record.apce:.1f}{gate}"),
        ]
        for index, peak in enumerate(record.peaks[1:_LISTED_PEAKS], 1):
            rival = figure.is_rival(index)
            readings.append(Reading(f"peak {index + 1}{' rival' * rival}", f"{peak.ratio:.2f}", alert=rival))
        if record.rival_ratio is not None:
            readings.append(Reading("rival threshold", f"{record.rival_ratio:.2f}"))
        region = record.region
        if redetected and len(scores := redetected.record.scores):
            readings += [
                Reading("re-detection", f"{len(scores)} boxes", alert=True),
                Reading(f"{scores.min():.2f}", f"{scores.max():.2f}", colour_bar=SCORES),
            ]
            region = enclosing(region, redetected.record.choice.scaled(1.2))
        return Content(region, paint, readings)


class MaskPanel(PicturePanel):
    title = "Mask"
    tip = "The outline that the segmenter found, and its score. A tracker may not ask for one on every frame."
    records = (Record.MASK,)

    def content(self, record: MaskRecord, snapshot: Snapshot) -> Content:
        area = record.mask.mean() * record.region.area
        readings = [
            Reading("score", f"{record.score:.2f}"),
            Reading("area", f"{area:,.0f} px" if area else "empty"),
        ]
        shape = outline(record.mask, record.region)
        view = snapshot.seen[Record.MASK].box
        if not shape.isEmpty():
            bounds = shape.boundingRect()
            view = enclosing(view, Box(bounds.x(), bounds.y(), bounds.width(), bounds.height()))
        return Content(view.scaled(1.5), lambda painter: paint_mask(painter, shape), readings)


class TemplatesPanel(Panel):
    title = "Templates"
    tip = "The components of the template mixture, each with its weight."
    records = (Record.TEMPLATES,)

    def __init__(self, feed: Feed) -> None:
        super().__init__(feed)
        self.components: list[tuple[QImage, float]] = []
        self._caption = ""

    def display(self, snapshot: Snapshot) -> str:
        seen = snapshot.seen.get(Record.TEMPLATES)
        if seen is None or not seen.record.weights:
            self.components = []
            return self.feed.why_missing(Record.TEMPLATES)
        self.components = list(zip(map(as_image, seen.record.thumbnails), seen.record.weights, strict=False))
        self._caption = self.feed.caption(seen)
        return ""

    def annotate(self, painter: QPainter) -> None:
        line = painter.fontMetrics().height()
        area = self.area.adjusted(6, 3, -2, -2)
        painter.setPen(QColor(colours().muted))
        painter.drawText(QRectF(area.left(), area.top(), area.width(), line), LEFT, self._caption)
        area.setTop(area.top() + line + 2)
        heaviest = max(weight for _, weight in self.components) or 1
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.setPen(QColor(colours().text))
        for (image, weight), tile in zip(
            self.components, tiles(area, len(self.components), line + 5), strict=True
        ):
            painter.drawImage(tile, image)
            bar = QRectF(tile.left(), tile.bottom() + 1, tile.width() * weight / heaviest, 3)
            painter.fillRect(bar, QColor(colours().accent))
            painter.drawText(
                QRectF(tile.left() - 2, bar.bottom(), tile.width() + 4, line), CENTRE, f"{weight:.3f}"
            )
