"""What the window, the command line and the benchmark know of a tracker before loading it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any

from tracklens.diagnostics import Record
from tracklens.progress import Progress, silent
from tracklens.trackers.parameters import Parameters
from tracklens.trackers.protocol import Tracker


@dataclass(frozen=True, kw_only=True)
class TrackerSpec:
    """Code is named as `module:name`, so that listing trackers imports neither torch nor numba."""

    name: str
    summary: str
    tracker: str
    """The `Tracker` subclass."""
    parameters: type[Parameters] = Parameters
    presets: Mapping[str, Mapping[str, object]] = field(default_factory=dict)
    supplies: frozenset[Record] = frozenset()
    terms: str = ""
    """Limits on its use, shown wherever a tracker is chosen."""
    preparer: str | None = None
    """A function of the parameters and a `Progress` that fetches or compiles what the tracker needs."""

    def prepare(self, parameters: Parameters, progress: Progress = silent) -> None:
        """Do the slow first-use work, or raise `ModelUnavailableError`. Quick once it has been done."""
        if self.preparer:
            resolve_name(self.preparer)(parameters, progress)

    def create(
        self, parameters: Parameters, *, diagnostics: bool = False, progress: Progress = silent
    ) -> Tracker[Any]:
        self.prepare(parameters, progress)
        tracker: Tracker[Any] = resolve_name(self.tracker)(parameters)
        tracker.diagnostics = diagnostics
        return tracker
