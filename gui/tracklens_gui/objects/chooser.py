"""Asks which other object to merge or swap with."""

import math
from collections.abc import Callable

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QDialog, QListWidget, QListWidgetItem, QVBoxLayout

from tracklens.project import Track
from tracklens_gui.captions import frames_text, track_colour, track_title
from tracklens_gui.icons import swatch
from tracklens_gui.messages import explaining, plain_label, tipped
from tracklens_gui.session import Session
from tracklens_gui.widgets import dialog_buttons


class ObjectChooser(QDialog):
    """Lists the objects on this frame first, nearest first, and then the others by how far off in time."""

    def __init__(self, session: Session, prompt: str, verb: str, chosen: Callable[[Track], None]) -> None:
        super().__init__(session.window)
        self.setWindowTitle(verb)
        layer, row = session.require_project().layer(), session.row
        here = layer.at(session.frame)

        def remoteness(track: Track) -> tuple[float, float]:
            extent, other = layer.extent(track.id), here.get(track.id)
            gap = max(extent.start - session.frame, session.frame - extent.stop + 1, 0)
            if row and row.box and other and other.box:
                return gap, math.dist(row.box.center, other.box.center)
            return gap, math.inf

        others = sorted(
            (track for track in layer.tracks.values() if track.id != session.selected), key=remoteness
        )
        choices = tipped(QListWidget(), "The other objects, nearest first")
        choices.setUniformItemSizes(True)
        choices.setAccessibleName("Other objects")
        choices.setIconSize(QSize(16, 20))
        for track in others:
            extent = layer.extent(track.id)
            text = f"{track_title(track)}  \N{MIDDLE DOT}  {frames_text(extent) if extent else 'no frames'}"
            choices.addItem(QListWidgetItem(swatch(track_colour(track).name()), text))
        choices.setCurrentRow(0)
        choices.itemDoubleClicked.connect(self.accept)
        buttons, _ = dialog_buttons(self, verb, f"{verb} with the highlighted object")
        buttons.accepted.connect(self.accept)
        layout = QVBoxLayout(self)
        for widget in (plain_label(prompt, wrap=True), choices, buttons):
            layout.addWidget(widget)
        self.resize(380, 300)
        self.accepted.connect(explaining(session.window, lambda: chosen(others[choices.currentRow()])))
