"""The Compare dock: the labels and the trials of the selected object, side by side."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QDockWidget, QHBoxLayout, QPushButton, QSplitter, QVBoxLayout, QWidget

from tracklens.project import LABELS, Run
from tracklens_gui.debugger.contenders import Contender, Contest, hold_contest
from tracklens_gui.debugger.contest_panels import AccuracyPanel, SideBySidePanel
from tracklens_gui.debugger.trials import Trials, settings_text
from tracklens_gui.messages import plain_label, plain_tip
from tracklens_gui.panels.feed import Feed
from tracklens_gui.panels.ink import draw_outlined, draw_tag
from tracklens_gui.panels.listing import Listing
from tracklens_gui.panels.page import Page
from tracklens_gui.panels.refresher import Refresher, Work
from tracklens_gui.transfer import load_reference
from tracklens_gui.widgets import push_button

_REST_MS = 500
_MEANS = "IoU and centre error are means. A frame without a box has an IoU of 0, and no centre error."


class Compare(Page):
    """Choosing a trial also turns every other panel to it."""

    def __init__(self, feed: Feed, trials: Trials) -> None:
        super().__init__()
        self._feed, self._session = feed, feed.session
        self.contest = Contest()
        self.refresher = Refresher(feed.session, self._plan, self._show, _REST_MS)
        headers = ("Run", "Frames", "IoU", "Error")
        self.listing = Listing("Runs", headers, _cells, widest=0, swatch=lambda each: each.colour, tip=_tip)
        self.listing.empty_text = "Select an object to compare its runs."
        self.listing.setToolTip("The labels and each trial. Click one to turn every panel to it")
        self.side_by_side, self.accuracy = SideBySidePanel(feed), AccuracyPanel(feed)
        self.provenance = plain_label(muted=True)
        self.provenance.setMinimumWidth(1)
        self._buttons = QHBoxLayout()
        self._add_button("Run trials…", "Run other trackers or settings from the selected box", trials.ask)
        self._for_trials = [
            self._add_button("Adopt", "Make this trial's boxes the labels; your own boxes stay", self.adopt),
            self._add_button("Discard", "Delete this trial", self.discard),
        ]
        self._add_button(
            "Ground truth…", "Load true boxes to score against", lambda: load_reference(self._session)
        )
        table = QWidget()
        column = QVBoxLayout(table)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(3)
        column.addWidget(self.listing)
        column.addWidget(self.provenance)
        column.addLayout(self._buttons)
        splitter = QSplitter(Qt.Orientation.Horizontal)
        for widget in (table, self.side_by_side, self.accuracy):
            splitter.addWidget(widget)
        splitter.setSizes([400, 300, 340])
        self.column.addWidget(splitter)
        self.listing.chosen.connect(lambda contender: feed.show_layer(contender.layer.id))
        self._session.closing.connect(lambda: self._show(Contest()))
        for signal in (self._session.opened, self._session.selection_changed, self._session.labels_changed):
            signal.connect(self.outdate)
        feed.subject_changed.connect(self._mark_chosen)

    @property
    def chosen(self) -> Contender | None:
        layer = self._feed.layer
        return next((each for each in self.contest.contenders if layer and each.layer.id == layer.id), None)

    def adopt(self) -> None:
        if (chosen := self.chosen) and chosen.is_trial:
            self._session.require_project().adopt_trial(chosen.layer.id)
            self._feed.show_layer(LABELS)
            self._session.notice.emit(f"Adopted {chosen.title}")

    def discard(self) -> None:
        if (chosen := self.chosen) and chosen.is_trial:
            self._session.require_project().discard_trial(chosen.layer.id)
            self._feed.show_layer(LABELS)

    def paint_boxes(self, painter: QPainter) -> None:
        """The trials on the canvas, for as long as this dock is in view."""
        if not self.contest.contenders or not self.on_screen:
            return
        frame = self._session.image_frame
        trials = [each for each in self.contest.contenders if each.is_trial]
        for index, trial in enumerate(trials):
            if box := trial.box(frame):
                draw_outlined(painter, box, trial.colour, 2.5 if trial is self.chosen else 1)
                draw_tag(
                    painter,
                    box.x + box.w * (index + 0.5) / len(trials),
                    box.y + box.h,
                    trial.tag,
                    trial.colour,
                    rise=-10,
                )

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ParentChange and isinstance(dock := self.parent(), QDockWidget):
            dock.visibilityChanged.connect(self._session.overlay_changed)

    def refresh(self) -> None:
        self.refresher.request()

    def _plan(self) -> Work:
        project, track = self._session.project, self._session.track
        return lambda _: hold_contest(project, track) if project and track else Contest()

    def _show(self, contest: Contest) -> None:
        self.contest = contest
        self.listing.show_items(contest.contenders)
        for panel in (self.side_by_side, self.accuracy):
            panel.contest = contest
            panel.outdate()
        self._mark_chosen()
        self._session.overlay_changed.emit()

    def _mark_chosen(self) -> None:
        if not self.on_screen:
            return
        chosen, project = self.chosen, self._session.project
        self.listing.mark(self.contest.contenders.index(chosen) if chosen else None)
        for button in self._for_trials:
            button.setEnabled(chosen is not None and chosen.is_trial and self._session.editable)
        row = chosen.layer.row(chosen.track, self._session.image_frame) if chosen else None
        run = project.runs.get(row.run) if project and row and row.run else chosen and chosen.last_run
        self.provenance.setText(
            f"{settings_text(run.tracker, run.parameters)} · tracklens {run.version}" if run else ""
        )
        self.provenance.setToolTip(plain_tip(run_text(run)) if run else "")

    def _add_button(self, text: str, tip: str, run: Callable[[], object]) -> QPushButton:
        button = push_button(text, tip, run)
        button.setMinimumWidth(button.fontMetrics().horizontalAdvance(text) + 12)
        self._buttons.addWidget(button)
        return button


def run_text(run: Run) -> str:
    parameters = ", ".join(f"{name}={value}" for name, value in run.parameters.items())
    return f"{run.tracker}, tracklens {run.version}, started {run.started}\n{parameters}"


def _cells(contender: Contender) -> tuple[str, str, str, str]:
    overlap = distance = ""
    if (errors := contender.errors) and len(errors.frames):
        overlap = f"{errors.overlap.mean():.2f}"
        distance = (
            f"{np.nanmean(errors.centre_error):.1f} px" if np.isfinite(errors.centre_error).any() else ""
        )
    return f"{contender.tag}  {contender.title}", f"{contender.frames:,}", overlap, distance


def _tip(contender: Contender) -> str:
    run = f"\nLast run: {run_text(contender.last_run)}" if contender.last_run else ""
    return f"{contender.title}. Click to see this run in every panel.\n{_MEANS}{run}"
