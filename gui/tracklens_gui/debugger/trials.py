"""Starts trial runs: other trackers or settings from the selected box, which leave the labels alone."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QListWidget, QListWidgetItem, QVBoxLayout

from tracklens.errors import InputError
from tracklens.labelling.follow import FollowJob
from tracklens.labelling.job import Setup
from tracklens.trackers.registry import tracker_specs
from tracklens_gui.captions import track_title
from tracklens_gui.debugger.parameters import DEFAULTS, changed_parameters, presets
from tracklens_gui.messages import explaining, open_dialog, plain_label, plain_tip
from tracklens_gui.session import Session
from tracklens_gui.widgets import dialog_buttons

Settings = tuple[str, Mapping[str, object]]
"""A tracker's name and the parameters that are not its defaults."""


def settings_text(tracker: str, values: Mapping[str, object]) -> str:
    """Such as "parts" or "parts particles=50"."""
    return " ".join(
        [tracker, *(f"{name}={value}" for name, value in changed_parameters(tracker, values).items())]
    )


class Trials:
    def __init__(self, session: Session) -> None:
        self._session = session

    def possible(self) -> bool:
        row = self._session.row
        return self._session.ready and self._session.editable and row is not None and row.box is not None

    def run_chosen_tracker(self) -> None:
        tracker = self._session.tracker
        values = self._session.overrides(tracker)
        self.run({settings_text(tracker, values): (tracker, values)})

    def run(self, trials: Mapping[str, Settings]) -> None:
        """Run each in turn from the playhead, to the end of the selected frames or of the video."""
        self._require_box()
        session = self._session
        until = session.span[-1] if session.span and session.frame in session.span[:-1] else None
        for name, settings in trials.items():
            self._start(name, settings, session.require_track().id, session.frame, until)
        session.dock_wanted.emit("compare")

    def ask(self) -> None:
        self._require_box()
        open_dialog(TrialDialog(self._session, self))

    def _start(self, name: str, settings: Settings, track: int, frame: int, until: int | None) -> None:
        session = self._session
        project, video, setup = (
            session.require_project(),
            session.require_video(),
            Setup.named(*settings, diagnostics=True),
        )
        job = FollowJob(
            project, video, [track], frame, setup, until=until, trial=name, observer=session.jobs.observer
        )

        def again(tracker: str) -> None:
            values = session.overrides(tracker)  # They hold a model folder that was just chosen.
            if tracker == settings[0]:
                self._start(name, (tracker, {**values, **settings[1]}), track, frame, until)
            else:
                self._start(settings_text(tracker, values), (tracker, values), track, frame, until)

        session.jobs.start(job, f"Trial of {settings[0]}", background=True, retry=again)

    def _require_box(self) -> None:
        if not self.possible():
            raise InputError("A trial starts from a box. Select an object, on a frame where it has one.")


class TrialDialog(QDialog):
    def __init__(self, session: Session, trials: Trials) -> None:
        super().__init__(session.window)
        self.setWindowTitle("Run trials")
        self._settings: dict[str, Settings] = {}
        self.choices = QListWidget()
        self.choices.setSpacing(2)
        self.choices.setAccessibleName("Trackers and settings")
        self.choices.setToolTip("Tick the trackers and presets to compare")
        for tracker, spec in tracker_specs().items():
            offered = {
                tracker if name == DEFAULTS else f"{tracker}: {name}": values
                for name, values in presets(session, tracker).items()
            }
            if (own := session.overrides(tracker)) not in [
                changed_parameters(tracker, v) for v in offered.values()
            ]:
                offered[settings_text(tracker, own)] = own
            for name, values in offered.items():
                self._settings[name] = (tracker, values)
                item = QListWidgetItem(name, self.choices)
                item.setCheckState(Qt.CheckState.Unchecked)
                item.setToolTip(plain_tip(f"{spec.summary}\n{spec.terms}\n{settings_text(tracker, values)}"))
        buttons, start = dialog_buttons(self, "Run", "Run the ticked ones")
        start.setEnabled(False)
        intro = (
            f"Each runs from the box of {track_title(session.require_track())} on frame {session.frame}. "
            "The labels stay as they are until you adopt one."
        )
        column = QVBoxLayout(self)
        for widget in (plain_label(intro, wrap=True), self.choices, buttons):
            column.addWidget(widget)
        self.resize(420, 440)
        self.choices.itemChanged.connect(lambda: start.setEnabled(bool(self._ticked())))
        buttons.accepted.connect(self.accept)
        self.accepted.connect(lambda: explaining(session.window, trials.run)(self._ticked()))

    def _ticked(self) -> dict[str, Settings]:
        items = map(self.choices.item, range(self.choices.count()))
        return {
            item.text(): self._settings[item.text()]
            for item in items
            if item.checkState() == Qt.CheckState.Checked
        }
