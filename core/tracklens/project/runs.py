"""How jobs write: never over the user's rows or a newer run's, and as one undo step."""

import uuid
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version

import numpy as np

from tracklens.project.document import Document, Permit
from tracklens.project.draft import Draft
from tracklens.project.history import UndoStep
from tracklens.project.model import LABELS, Run
from tracklens.project.rows import Rows, editable, is_users
from tracklens.project.tables import Commit


class RunLog(Document):
    def begin_runs(
        self,
        name: str,
        tracks: Iterable[int],
        tracker: str,
        parameters: dict[str, object],
        layer: int = LABELS,
    ) -> Permit:
        """A run for each track. They share an undo step called `name`, which appears with their first row."""
        with self._lock:
            runs = {track: self._new_run(track, tracker, parameters) for track in tracks}
            permit = Permit(self._editing.step or UndoStep(name), layer, runs)
            self._permits.add(permit)
            return permit

    def resume_runs(self, permit: Permit) -> None:
        """If other steps have come since, carry on as new runs, so that the next undo takes back these."""
        with self._lock:
            if self._undo and self._undo[-1].begun > permit.step.begun:
                permit.step = UndoStep(permit.step.name)
                permit.runs = {
                    track: self._new_run(track, run.tracker, run.parameters)
                    for track, run in permit.runs.items()
                }

    def write_runs(self, permit: Permit, results: Mapping[int, Rows]) -> dict[int, Rows]:
        """Store each track's rows, which are in order, in one transaction. Returns those that were let in."""
        with self._lock:
            self._refuse_within_step("run a job")
            draft, step = Draft(self._stored.contents), permit.step
            written = {}
            for track in results.keys() & permit.runs.keys():
                if len(rows := self._admitted(permit.layer, permit.runs[track], results[track])):
                    draft.put_rows(track, rows, permit.layer)
                    written[track] = rows
            revisions = draft.finish()
            runs = [permit.runs[track] for track in written]
            spent = [
                revision.before
                for address, revision in revisions.items()
                if step.continues(address, revision)
            ]
            self._commit(draft, Commit(revisions, spent, [run for run in runs if run.id not in self.runs]))
            if revisions and not (step.edits or step.writes):
                self._push(step)
            step.add_writes(revisions)
            step.runs.update(run.id for run in runs)
        self._tell(revisions, by_run=True)
        return written

    def _admitted(self, layer: int, run: Run, rows: Rows) -> Rows:
        frames = rows["frame"]
        there = self.layer(layer).rows(run.track, range(int(frames[0]), int(frames[-1]) + 1))
        newer = [id for id in set(there["run"].tolist()) if id > run.id and id in self.runs]
        barred = there["frame"][is_users(there) | np.isin(there["run"], newer)]
        rows = editable(rows.compress(~np.isin(frames, barred)) if len(barred) else rows)
        rows["run"] = run.id
        return rows

    def _new_run(self, track: int, tracker: str, parameters: dict[str, object]) -> Run:
        self._last_run += 1
        return Run(
            id=self._last_run,
            key=uuid.uuid4().hex,
            track=track,
            tracker=tracker,
            parameters=parameters,
            version=_version(),
            started=datetime.now(UTC).isoformat(timespec="seconds"),
        )


@cache
def _version() -> str:
    return version("tracklens")
