"""The panels that plot the parts' confidences and occlusions, and the response's APCE."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from tracklens.diagnostics import EventKind, Record
from tracklens_gui.panels.feed import Feed, suppliers
from tracklens_gui.panels.ink import CENTRE, RIGHT, part_colour
from tracklens_gui.panels.snapshot import Snapshot
from tracklens_gui.panels.time_plot import Key, Lane, Line, Stroke, TimePanel, round_up
from tracklens_gui.theme import blend, colours, translucent

_LANES = {
    "confidence": "both",
    "local_confidence": "local",
    "target_confidence": "target",
    "weight": "weight",
}
_FLAG_ROW = 13
_MARK_ROW = 13


class Life(NamedTuple):
    """One part's rows, and the row of the occlusion strip that it is drawn on."""

    part: int
    rows: NDArray[np.void]
    slot: int


class ConfidencePanel(TimePanel):
    title = "Confidence"
    tip = (
        "Each part's two confidences, both together against the selection threshold, and its weight. "
        "Below, a row a part: a bar while it is occluded, with a dash above when its confidence "
        "dropped and one below when its distance rose. Click to go to a frame; the wheel zooms."
    )
    records = (Record.PARTS,)

    def __init__(self, feed: Feed) -> None:
        super().__init__(feed)
        self.lives: list[Life] = []
        self._slots = 0
        self._strokes: dict[int, Stroke] = {}

    def display(self, snapshot: Snapshot) -> str:
        steps = snapshot.curves.steps
        self.lives = _lives(snapshot.curves.parts)
        self._slots = max((life.slot + 1 for life in self.lives), default=0)
        if not len(steps):
            return self.feed.why_missing(None)
        if not self.lives:
            whole = Line(steps["frame"], steps["confidence"], Stroke(colours().accent), steps["span"])
            self.show_lanes(
                [Lane("box", [whole])],
                [Key("", f"Curves of parts are supplied by: {', '.join(suppliers(Record.PARTS))}")],
            )
            return ""
        strokes = self._strokes = self._choose_strokes()
        lanes = [
            Lane(
                name,
                [Line(rows["frame"], rows[field], strokes[part]) for part, rows, _ in self.lives],
                _top(snapshot.curves.parts[field]),
            )
            for field, name in _LANES.items()
        ]
        dashed = Stroke(colours().text, style=Qt.PenStyle.DashLine)
        known = steps[np.isfinite(steps["selection_threshold"])]
        threshold = Line(known["frame"], known["selection_threshold"], dashed, known["span"])
        lanes[0] = lanes[0]._replace(lines=[*lanes[0].lines, threshold], share=1.6)
        legend = [
            Key(dashed, "threshold"),
            Key("█", "occluded"),
            Key("▔", "conf. drop"),
            Key("▁", "dist. rise"),
        ]
        self.show_lanes(lanes, legend, _FLAG_ROW * self._slots)
        return ""

    def pressed(self, point: QPointF, dragged: bool) -> None:
        if not dragged and point.x() < self.strip.left() and point.y() >= self.strip.top() and self._slots:
            slot = int((point.y() - self.strip.top()) * self._slots / self.strip.height())
            part = self._named_lives().get(slot)
            self.feed.select_part(None if part == self.feed.selected_part else part)
        super().pressed(point, dragged)

    def annotate(self, painter: QPainter) -> None:
        if self._slots:
            self._draw_flags(painter)
        super().annotate(painter)

    def _draw_flags(self, painter: QPainter) -> None:
        height = self.strip.height() / self._slots
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        for part, rows, slot in self.lives:
            top, colour = self.strip.top() + slot * height, QColor(self._strokes[part].colour)
            dash, ink = max(round(height / 5), 2), QColor(colours().text)
            for flags, fill, offset, thickness in (
                (np.ones(len(rows), bool), translucent(colour, 0.16), 0, height - 1),
                (rows["occluded"], colour, 0, height - 1),
                (rows["confidence_drop"] > rows["confidence_drop_threshold"], ink, 0, dash),
                (rows["distance_rise"] > rows["distance_rise_threshold"], ink, height - 1 - dash, dash),
            ):
                if not flags.any():
                    continue
                for left, right in self.x_of(stretches(rows["frame"], flags) - 0.5).tolist():
                    painter.fillRect(QRectF(left, top + offset, max(right - left, 1), thickness), fill)
        font = painter.font()
        fitted = painter.font()
        fitted.setPixelSize(max(min(painter.fontInfo().pixelSize(), round(height) + 1), 7))
        for slot, part in self._named_lives().items():
            row = QRectF(0, self.strip.top() + slot * height, self.strip.left() - 12, height - 1)
            fitted.setBold(part == self.feed.selected_part)
            painter.setFont(fitted)
            painter.setPen(QColor(colours().text))
            painter.drawText(row, RIGHT, f"part {part}")
            painter.fillRect(QRectF(row.right() + 3, row.top(), 7, row.height()), part_colour(part))
        painter.setFont(font)

    def _named_lives(self) -> dict[int, int]:
        """The part that each row of the strip is named after: the last to be born by the playhead."""
        frame = self.feed.snapshot.request.frame
        named = {life.slot: life.part for life in reversed(self.lives)}
        return named | {life.slot: life.part for life in self.lives if life.rows["frame"][0] <= frame}

    def _choose_strokes(self) -> dict[int, Stroke]:
        """The selected part is bold, and the others fade."""
        parts, selected = {life.part for life in self.lives}, self.feed.selected_part
        fade = 0.65 if selected in parts else 0
        return {
            part: Stroke(part_colour(part).name(), 2)
            if part == selected
            else Stroke(blend(part_colour(part), colours().base, fade).name())
            for part in parts
        }


class ApcePanel(TimePanel):
    title = "APCE"
    tip = (
        "How sharp the response's peak is (average peak-to-correlation energy). Where there is a gate, the "
        "template learns only above it. Click to go to a frame; the wheel zooms."
    )
    _MARKS = ((EventKind.TEMPLATE_UPDATED, "updated"), (EventKind.REDETECTED, "re-det."))

    def display(self, snapshot: Snapshot) -> str:
        steps = snapshot.curves.steps[np.isfinite(snapshot.curves.steps["apce"])]
        if not len(steps):
            return self.feed.why_missing(Record.RESPONSE)
        solid, dashed = Stroke(colours().accent), Stroke(colours().text, style=Qt.PenStyle.DashLine)
        lines = [
            Line(steps["frame"], steps["apce"], solid, steps["span"]),
            Line(steps["frame"], steps["apce_gate"], dashed, steps["span"]),
        ]
        legend = [Key(dashed, "gate")] if np.isfinite(steps["apce_gate"]).any() else []
        legend += [Key("▮", "template updated"), Key("▲", "re-detected")]
        self.show_lanes([Lane("APCE", lines, round_up(steps["apce"].max()))], legend, 2 * _MARK_ROW)
        return ""

    def annotate(self, painter: QPainter) -> None:
        steps, height = self.feed.snapshot.curves.steps, self.strip.height() / 2
        for row, (_, name) in enumerate(self._MARKS):
            painter.setPen(QColor(colours().text))
            gutter = QRectF(0, self.strip.top() + row * height, self.strip.left() - 4, height)
            painter.drawText(gutter, RIGHT, name)
        updates = stretches(steps["frame"], steps[EventKind.TEMPLATE_UPDATED.name], hold=False)
        for left, right in self.x_of(updates - 0.5).tolist():
            bar = QRectF(left, self.strip.top() + 2, max(right - left, 1), height - 4)
            painter.fillRect(bar, QColor(colours().accent))
        painter.setPen(QColor(colours().warning))
        for x in np.unique(self.x_of(steps["frame"][steps[EventKind.REDETECTED.name]]) // 3 * 3 + 1).tolist():
            painter.drawText(QRectF(x - 8, self.strip.top() + height, 16, height), CENTRE, "▲")
        super().annotate(painter)


def stretches(frames: NDArray[Any], flags: NDArray[Any], hold: bool = True) -> NDArray[np.int64]:
    """The first frame and the end of each stretch of set flags. With `hold`, a flag lasts to the next row."""
    if not hold and len(frames):
        every = np.arange(frames[0], frames[-1] + 1)
        frames, flags = every, np.isin(every, frames[flags])
    padded = np.concatenate([[False], flags, [False]])
    edges = np.flatnonzero(padded[1:] != padded[:-1])
    return np.asarray(np.concatenate([frames, frames[-1:] + 1])[edges].reshape(-1, 2), np.int64)


def _top(values: NDArray[Any]) -> float:
    """The top of a lane, in quarters. A few outliers may be cut off, or they would flatten the rest."""
    return next((top for top in (0.25, 0.5, 0.75) if np.count_nonzero(values > top) <= len(values) / 50), 1)


def _lives(parts: NDArray[np.void]) -> list[Life]:
    """The parts by birth, each on the first row of the strip that is free by then."""
    if not len(parts):
        return []
    parts = parts[np.lexsort((parts["id"], parts["span"]))]
    breaks = np.flatnonzero(np.diff(parts["id"]) | np.diff(parts["span"])) + 1
    lives: list[Life] = []
    busy_until: dict[int, int] = {}
    for rows in sorted(np.split(parts, breaks), key=lambda rows: int(rows["frame"][0])):
        slot = next((slot for slot, end in busy_until.items() if end < rows["frame"][0]), len(busy_until))
        busy_until[slot] = rows["frame"][-1]
        lives.append(Life(int(rows["id"][0]), rows, slot))
    return lives
