"""Which tracker runs and how: the choice, its pace, and where its weights and its model come from."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMessageBox

from tracklens.errors import ModelUnavailableError
from tracklens.labelling.job import Pace
from tracklens.trackers.registry import tracker_specs
from tracklens.trackers.spec import TrackerSpec
from tracklens_gui.actions import Action
from tracklens_gui.jobs import PACES, Entry
from tracklens_gui.messages import ask, choose_file, choose_folder
from tracklens_gui.session import Session

_OFFLINE_TRACKER = "siamfc-redetect"
_WEIGHTS, _MODEL_FOLDER = "weights", "model_folder"


def spec_text(spec: TrackerSpec) -> str:
    return f"{spec.summary}\n{spec.terms}".strip()


class Trackers:
    def __init__(self, session: Session) -> None:
        self._session = session
        session.jobs.model_missing.connect(self._offer_ways_out)

    def rows(self) -> list[Action]:
        row = partial(Action, menu="Track/Tracker", group=70)
        files = partial(row, menu="Track/Model files")
        return [
            *(
                row(
                    f"tracker_{name}",
                    name,
                    spec_text(spec),
                    partial(self.choose, name),
                    checked=partial(self._is_chosen, name),
                    exclusive=True,
                )
                for name, spec in tracker_specs().items()
            ),
            *(
                row(
                    f"pace_{pace.name.lower()}",
                    text,
                    "How fast a run goes",
                    partial(self.set_pace, pace),
                    menu="Track/Pace",
                    checked=partial(self._is_paced, pace),
                    exclusive=True,
                )
                for pace, text in PACES.items()
            ),
            files(
                "weights",
                "Choose Siamese weights…",
                "Use weights that you made with tracklens train",
                self._ask_weights,
            ),
            files(
                "model_folder",
                "Choose the SAM 2 folder…",
                "Load SAM 2 from a folder instead of downloading it",
                self._ask_folder,
            ),
            files(
                "standard_models",
                "Use the standard files",
                "Go back to the bundled weights and the downloaded model",
                self._forget_files,
            ),
        ]

    def choose(self, name: str) -> None:
        self._session.choose_tracker(name)
        if terms := tracker_specs()[name].terms:
            self._session.warning.emit(f"{name}: {terms}")

    def set_pace(self, pace: Pace) -> None:
        self._session.jobs.set_pace(pace)
        self._session.setup_changed.emit()

    def _offer_ways_out(self, entry: Entry, error: ModelUnavailableError) -> None:
        """Say why the model cannot be had. The tracker changes only if the user says so."""

        def retry(tracker: str = entry.job.setup.spec.name) -> None:
            if entry.retry:
                entry.retry(tracker)

        def switch() -> None:
            self.choose(_OFFLINE_TRACKER)
            retry(_OFFLINE_TRACKER)

        choices: dict[str, Callable[[], object]] = {"Try again": retry} if entry.retry else {}
        choices["Choose a folder…"] = partial(self._ask_folder, retry)
        if entry.job.setup.spec.name != _OFFLINE_TRACKER:
            choices[f"Use {_OFFLINE_TRACKER}"] = switch
        ask(self._session.window, str(error).replace("\n", "\n\n"), choices, icon=QMessageBox.Icon.Warning)

    def _is_chosen(self, name: str) -> bool:
        return self._session.tracker == name

    def _is_paced(self, pace: Pace) -> bool:
        return self._session.jobs.pace is pace

    def _ask_weights(self) -> None:
        filters = "Weights (*.safetensors)"
        choose_file(
            self._session.window, "Choose weights", partial(self._set_everywhere, _WEIGHTS), filters=filters
        )

    def _ask_folder(self, then: Callable[[], object] | None = None) -> None:
        def chosen(folder: Path) -> None:
            self._set_everywhere(_MODEL_FOLDER, folder)
            if then:
                then()

        choose_folder(self._session.window, "Choose the folder with SAM 2's model.safetensors", chosen)

    def _forget_files(self) -> None:
        for parameter in (_WEIGHTS, _MODEL_FOLDER):
            self._set_everywhere(parameter, None)

    def _set_everywhere(self, parameter: str, path: Path | None) -> None:
        """Set a parameter for every tracker that has it."""
        session = self._session
        names = [
            name for name, spec in tracker_specs().items() if parameter in spec.parameters.__struct_fields__
        ]
        for name in names:
            others = {key: value for key, value in session.overrides(name).items() if key != parameter}
            session.set_overrides(name, others | ({parameter: str(path)} if path else {}))
        session.notice.emit(
            f"Now using {path.name} for {', '.join(names)}." if path else "Now using the standard files."
        )
