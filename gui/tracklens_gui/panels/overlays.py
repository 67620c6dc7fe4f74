"""A tracker's internals on the main canvas."""

from functools import partial

from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainter

from tracklens.diagnostics import Record
from tracklens_gui.actions import Action
from tracklens_gui.panels.feed import Feed
from tracklens_gui.panels.figures import PartsFigure, ResponseFigure, outline, paint_candidates, paint_mask

_CHOICES = {
    "response": (Record.RESPONSE, "Response", "the response map and its peaks"),
    "mask": (Record.MASK, "Mask", "the segmenter's mask"),
    "parts": (Record.PARTS, "Parts", "the parts, filled to their confidence; click one to select it"),
    "particles": (Record.PARTS, "Particles", "each part's particles"),
    "candidates": (
        Record.REDETECTION,
        "Re-detection",
        "the candidates and the choice, when re-detection fires",
    ),
}
_DEFAULT = ["candidates"]


class Overlays:
    plots_curves = False

    def __init__(self, feed: Feed) -> None:
        self._feed, self._session = feed, feed.session
        self._shown = set(self._session.preferences.get("overlays", list[str], _DEFAULT)) & _CHOICES.keys()
        self._parts: PartsFigure | None = None
        self._painted = False
        feed.attach(self)
        feed.changed.connect(self._repaint)
        self._session.canvas_clicked.connect(self._select_part)

    @property
    def on_screen(self) -> bool:
        return bool(self._shown) and self._session.image is not None

    @property
    def records(self) -> tuple[Record, ...]:
        return tuple(_CHOICES[name][0] for name in self._shown)

    def rows(self) -> list[Action]:
        return [
            Action(
                id=f"overlay_{name}",
                text=text,
                tip=f"On the video, show {what}",
                run=partial(self._toggle, name),
                menu="View/Overlays",
                checked=partial(self._shown.__contains__, name),
            )
            for name, (_, text, what) in _CHOICES.items()
        ]

    def paint(self, painter: QPainter) -> None:
        snapshot, selected = self._feed.snapshot, self._feed.selected_part
        self._painted = False
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        origin = painter.transform()
        for name, (kind, *_) in _CHOICES.items():
            if name not in self._shown or (shift := self._shift(kind)) is None:
                continue
            self._painted, record = True, snapshot.seen[kind].record
            painter.setTransform(origin)
            painter.translate(shift)
            match name:
                case "response":
                    figure = ResponseFigure(record)
                    figure.paint_heat(painter, 0.5)
                    figure.paint_peaks(painter)
                case "mask":
                    paint_mask(painter, outline(record.mask, record.region))
                case "parts":
                    self._parts_figure().paint(painter, selected)
                case "particles":
                    self._parts_figure().paint_particles(painter, selected)
                case "candidates":
                    paint_candidates(painter, record)

    def _shift(self, kind: Record) -> QPointF | None:
        """How far to move a record so that it lies on the target; None if it is not to be shown."""
        snapshot, session, layer = self._feed.snapshot, self._session, self._feed.layer
        request, seen = snapshot.request, snapshot.seen.get(kind)
        if seen is None or layer is None or request.track is None or request.track != session.selected:
            return None
        if request.frame == session.image_frame:
            return QPointF(*snapshot.shift(seen))
        # The canvas is a moment ahead of the snapshot. Painting nothing for that moment would flicker.
        row = layer.row(request.track, session.image_frame)
        if kind is Record.REDETECTION or row is None or row.box is None or row.run is None:
            return None
        return QPointF(*row.box.center) - QPointF(*seen.box.center)

    def _parts_figure(self) -> PartsFigure:
        record = self._feed.snapshot.seen[Record.PARTS].record
        if self._parts is None or self._parts.record is not record:
            self._parts = PartsFigure(record)
        return self._parts

    def _select_part(self, point: QPointF) -> None:
        if "parts" in self._shown and (shift := self._shift(Record.PARTS)) is not None:
            self._feed.select_part(self._parts_figure().part_at(point - shift))

    def _repaint(self) -> None:
        if self._painted or any(kind in self._feed.snapshot.seen for kind in self.records):
            self._session.overlay_changed.emit()

    def _toggle(self, name: str) -> None:
        self._shown ^= {name}
        self._session.preferences.set("overlays", sorted(self._shown))
        self._feed.refresh()
