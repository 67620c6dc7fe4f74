"""The panels that picture a `PartsRecord`."""

from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from tracklens.diagnostics import Part, PartsRecord, Record
from tracklens.geometry import Frame
from tracklens_gui.panels.figures import PartsFigure
from tracklens_gui.panels.ink import as_image, colour_table, draw_map, enclosing, square_round
from tracklens_gui.panels.picture import Content, PicturePanel, Reading
from tracklens_gui.panels.snapshot import Snapshot
from tracklens_gui.theme import colours

_CLOSE_UP = 0.8
_TARGET_MAP = "viridis"


class PartsPanel(PicturePanel):
    title = "Parts"
    tip = (
        "The superpixels round the target; the background is dim. Each part is filled to its confidence, "
        "and hatched when occluded. Click a part, or press Up or Down, for its numbers."
    )
    records = (Record.PARTS,)
    focus = Qt.FocusPolicy.StrongFocus
    _figure_shown: PartsFigure

    def content(self, record: PartsRecord, snapshot: Snapshot) -> Content:
        figure = self._figure_shown = PartsFigure(record)
        selected = self.feed.selected_part
        return self.picture(figure, selected if any(part.id == selected for part in record.parts) else None)

    def picture(self, figure: PartsFigure, selected: int | None) -> Content:
        def paint(painter: QPainter) -> None:
            figure.paint_background(painter)
            figure.paint(painter, selected)

        record = figure.record
        chosen = next((part for part in record.parts if part.id == selected), None)
        readings = _numbers(chosen, record.selection_threshold) if chosen else _overview(record)
        return Content(record.region.scaled(_CLOSE_UP), paint, list(readings))

    def part_at(self, point: QPointF) -> int | None:
        return self._figure_shown.part_at(point)


class ParticlesPanel(PartsPanel):
    title = "Particles"
    tip = "Each part's particles, larger the likelier. Select a part to see only its own."

    def picture(self, figure: PartsFigure, selected: int | None) -> Content:
        def paint(painter: QPainter) -> None:
            painter.fillRect(QRectF(*square_round(figure.record.region, 10)), QColor(0, 0, 0, 150))
            figure.paint_particles(painter, selected)

        readings = [
            Reading(f"part {part.id}", f"± {part.particles[:, :2].std(0).mean():.1f} px", part.id)
            for part in figure.record.parts
            if len(part.particles)
        ]
        view = enclosing(*(part.box for part in figure.record.parts)) if readings else figure.record.region
        return Content(view.scaled(1.15), paint, [Reading("Spread of the particles"), *readings])


class FeaturePanel(PartsPanel):
    title = "Feature"
    tip = "The illumination invariant feature that the parts are matched on, with each part's box."

    def picture(self, figure: PartsFigure, selected: int | None) -> Content:
        record = figure.record
        distances = [Reading(f"part {part.id}", f"{part.distance:.3f}", part.id) for part in record.parts]
        grey = np.repeat(record.feature[..., None], 3, 2)
        return _map_content(figure, selected, grey, [Reading("Distance to the model"), *distances])


class TargetMapPanel(PartsPanel):
    title = "Target map"
    tip = "How likely each superpixel is to be target rather than background, with each part's box."

    def picture(self, figure: PartsFigure, selected: int | None) -> Content:
        record = figure.record
        shades = (np.nan_to_num(record.target_probability).clip(0, 1) * 255).astype(np.uint8)
        readings = [Reading("background", "target", colour_bar=_TARGET_MAP)]
        readings += [
            Reading(f"part {part.id}", f"{part.target_confidence:.2f}", part.id) for part in record.parts
        ]
        return _map_content(figure, selected, colour_table(_TARGET_MAP)[shades][record.superpixels], readings)


def _map_content(
    figure: PartsFigure, selected: int | None, pixels: Frame, readings: list[Reading]
) -> Content:
    image = as_image(pixels)

    def paint(painter: QPainter) -> None:
        painter.fillRect(QRectF(*square_round(figure.record.region, 10)), QColor(colours().base))
        draw_map(painter, figure.record.region, image)
        figure.paint_boxes(painter, selected)

    return Content(figure.record.region, paint, readings)


def _status(part: Part) -> str:
    return "occluded" if part.occluded else "" if part.selected else "unused"


def _overview(record: PartsRecord) -> Iterator[Reading]:
    for part in record.parts:
        yield Reading(
            f"part {part.id} {_status(part)}".strip(), f"{part.confidence:.2f}", part.id, part.occluded
        )
    yield Reading("threshold", f"{record.selection_threshold:.2f}")


def _numbers(part: Part, threshold: float) -> Iterator[Reading]:
    def test(name: str, value: float, limit: float) -> Reading:
        return Reading(name, _against(value, limit), alert=value > limit)

    yield Reading(f"part {part.id}", _status(part), part.id, part.occluded)
    yield Reading("local confidence", f"{part.local_confidence:.2f}")
    yield Reading("target confidence", f"{part.target_confidence:.2f}")
    yield Reading("both", _against(part.confidence, threshold))
    yield Reading("weight", f"{part.weight:.2f}")
    yield Reading("distance", f"{part.distance:.3f}")
    yield test("conf. drop", part.confidence_drop, part.confidence_drop_threshold)
    yield test("dist. rise", part.distance_rise, part.distance_rise_threshold)
    yield Reading("updated", "yes" if part.updated else "no")


def _against(value: float, limit: float) -> str:
    return f"{value:.2f} {'>' if value > limit else '≤'} {limit:.2f}"
