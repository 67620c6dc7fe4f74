"""Runs trackers over a folder of sequences, and writes their boxes, their scores and a report."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tracklens.errors import InputError, TracklensError
from tracklens.evaluation.metrics import labelled_frames
from tracklens.evaluation.report import render_report
from tracklens.evaluation.results import SUMMARY, ResultFolder
from tracklens.evaluation.summary import Entry, Scored
from tracklens.evaluation.tasks import Result, run_task
from tracklens.files import replacing
from tracklens.formats import Sequence, find_sequences
from tracklens.labelling.executor import Executor, Failure
from tracklens.labelling.job import Setup
from tracklens.labelling.provenance import code_digest, digest, settings_digest, stamps
from tracklens.progress import Progress, silent

REPORT = "report.html"


class _Trial(NamedTuple):
    name: str
    setup: Setup
    task: str
    sequence: Sequence
    digest: str


@dataclass
class Bench:
    """With one tracker its files go into `out` itself; with several, into a folder each."""

    data: Path
    out: Path
    setups: Mapping[str, Setup]
    task: str = "once"
    saved: Mapping[str, Path] = field(default_factory=dict)
    """Folders of other trackers' results, to score beside the runs."""
    only: Collection[str] = ()
    failures: list[str] = field(default_factory=list, init=False)
    _results: dict[tuple[str, str], Result] = field(default_factory=dict, init=False)

    def run(self, executor: Executor, progress: Progress = silent) -> list[Entry]:
        """The entries, on the sequences that all of them have a result for. The rest are in `failures`."""
        unreadable: dict[str, str] = {}
        everything = find_sequences(self.data, unreadable)
        if not (everything or unreadable):
            raise InputError(f"{self.data} holds no sequence in the OTB, VOT, GOT-10k or LaSOT layout.")
        sequences = self._chosen(everything, unreadable)
        self._read_saved(sequences)
        missing = self._recall(everything)
        trials = [trial for trial in missing if trial.sequence.name in sequences]
        for setup in {trial.name: trial.setup for trial in trials}.values():
            executor.prepare(setup.spec, setup.parameters, progress)
        for trial in missing:
            self._folder(trial.name).withdraw(trial.sequence)
        self._track(trials, executor, progress)
        names = [*self.setups, *self.saved]
        complete = [one for one in sequences if all((name, one) in self._results for name in names)]
        if not complete:
            raise TracklensError("\n".join(["No sequence could be scored.", *self.failures]))
        entries = [
            Entry(
                name,
                self._settings(name),
                [Scored(sequences[one], self._results[name, one]) for one in complete],
            )
            for name in names
        ]
        self._write(entries)
        return entries

    def _chosen(self, sequences: list[Sequence], unreadable: Mapping[str, str]) -> dict[str, Sequence]:
        known = {name.casefold() for name in (*unreadable, *(sequence.name for sequence in sequences))}
        if unknown := [name for name in self.only if name.casefold() not in known]:
            raise InputError(f"{self.data} has no sequence called {', '.join(unknown)}.")
        wanted = {name.casefold() for name in self.only} or known
        self.failures += [f"{name}: {why}" for name, why in unreadable.items() if name.casefold() in wanted]
        chosen = {sequence.name: sequence for sequence in sequences if sequence.name.casefold() in wanted}
        for name in [name for name, sequence in chosen.items() if not len(labelled_frames(sequence.boxes))]:
            self.failures.append(f"{name}: Its ground truth has no box.")
            del chosen[name]
        return chosen

    def _read_saved(self, sequences: Mapping[str, Sequence]) -> None:
        written = {self.out.resolve(), *(self._folder(name).path.resolve() for name in self.setups)}
        for name, path in self.saved.items():
            if path.resolve() in written:
                raise InputError(
                    f"This run would overwrite the saved results in {path}; choose another --out."
                )
            for sequence in sequences.values():
                try:
                    self._results[name, sequence.name] = ResultFolder(path).read(sequence)
                except TracklensError as error:
                    self.failures.append(f"{sequence.name} ({name}): {error}")

    def _recall(self, sequences: list[Sequence]) -> list[_Trial]:
        """Take the results that earlier runs left, and give the trials that have none."""
        missing = []
        footage = {one.name: digest(one.boxes.tobytes(), one.first, stamps(one.source)) for one in sequences}
        for name, setup in self.setups.items():
            folder, made_by = self._folder(name), (settings_digest(setup), code_digest(setup))
            for sequence in sequences:
                key = digest(made_by, self.task, footage[sequence.name])
                if result := folder.recall(sequence, key):
                    self._results[name, sequence.name] = result
                    folder.publish(sequence, result)
                else:
                    missing.append(_Trial(name, setup, self.task, sequence, key))
        return missing

    def _track(self, trials: list[_Trial], executor: Executor, progress: Progress) -> None:
        # The longest go first, so that no worker is left with a long one at the end.
        trials = sorted(trials, key=lambda trial: -len(trial.sequence.boxes))
        progress("Sequences", 0, len(trials))
        for done, (trial, result) in enumerate(executor.run(_run_trial, trials), 1):
            if isinstance(result, Failure):
                self.failures.append(f"{trial.sequence.name} ({trial.name}): {result.message}")
            else:
                self._results[trial.name, trial.sequence.name] = result
                self._folder(trial.name).keep(trial.sequence, trial.digest, result)
                self._folder(trial.name).publish(trial.sequence, result)
            progress("Sequences", done, len(trials))

    def _write(self, entries: list[Entry]) -> None:
        summaries = {
            entry.name: {
                **entry.overall,
                "tracker": entry.name,
                "task": self.task,
                "settings": entry.settings,
                "sequences": entry.by_sequence,
                "failures": self.failures,
            }
            for entry in entries
        }
        by_folder: dict[Path, object] = {self.out: summaries}
        beside = {"saved": {name: summaries[name] for name in self.saved}} if self.saved else {}
        by_folder |= {self._folder(name).path: summaries[name] | beside for name in self.setups}
        texts = {
            folder / SUMMARY: json.dumps(summary, indent=1) + "\n" for folder, summary in by_folder.items()
        }
        texts[self.out / REPORT] = render_report(self.data.resolve().name, self.task, entries, self.failures)
        self.out.mkdir(parents=True, exist_ok=True)
        for path, text in texts.items():
            with replacing(path) as draft:
                draft.write_text(text, encoding="utf-8", errors="replace")

    def _folder(self, name: str) -> ResultFolder:
        return ResultFolder(self.out / name if len(self.setups) > 1 else self.out)

    def _settings(self, name: str) -> dict[str, object]:
        return (
            self.setups[name].parameters.as_dict()
            if name in self.setups
            else {"saved in": self.saved[name].name}
        )


def _run_trial(trial: _Trial) -> Result:
    return run_task(trial.task, trial.sequence, trial.setup)
