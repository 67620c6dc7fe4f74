"""Runs the core's tracking jobs on workers, and lets the window watch, pause and stop them."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QObject, Signal

from tracklens.diagnostics import EventKind
from tracklens.errors import ModelUnavailableError
from tracklens.labelling.follow import FollowJob
from tracklens.labelling.job import Job, Observer, Outcome, Pace
from tracklens.progress import Progress
from tracklens.project import LABELS, Run
from tracklens.trackers.apart import prepare_apart
from tracklens.trackers.protocol import Step
from tracklens_gui.tasks import Task, Tasks

PACES = {Pace.FLAT_OUT: "Flat out", Pace.VIDEO_SPEED: "Video speed", Pace.ONE_FRAME: "Frame by frame"}
_MOST_OF_A_KIND = 2
"""Jobs at once, of the watched and of the others. More would only share the same cores."""
_MOST_PAUSED = 3
"""Each holds its trackers and a frame. An older run is simply started afresh from its last box."""


class _Watchers(Observer):
    def __init__(self, watchers: list[Observer]) -> None:
        self._watchers = watchers

    def stepped(self, run: Run, frame: int, step: Step, backward: bool) -> None:
        for watcher in self._watchers:
            watcher.stepped(run, frame, step, backward)

    def stored(self, run: Run, steps: Mapping[int, Step]) -> None:
        for watcher in self._watchers:
            watcher.stored(run, steps)


@dataclass(eq=False)
class Entry:
    job: Job
    title: str
    background: bool
    retry: Callable[[str], object] | None
    task: Task | None = None
    """None while it waits its turn, or is paused."""
    paused: bool = False


class Jobs(QObject):
    """Jobs may overlap, since the project lets no run write over a newer one."""

    changed = Signal()
    """A job was queued, began, paused or ended."""
    began = Signal(object)
    """The user started or resumed a job to watch."""
    halted = Signal(object, object)
    model_missing = Signal(object, object)

    def __init__(self, tasks: Tasks) -> None:
        super().__init__(tasks)
        self._tasks = tasks
        self.entries: list[Entry] = []
        self.watchers: list[Observer] = []
        """Append yours. They are called on each job's own thread."""
        self.observer: Observer = _Watchers(self.watchers)
        """Give this to every job that you make."""
        self.pause_on: set[EventKind] = set()
        """Change it in place; it applies to the jobs that the user watches, also those under way."""
        self.pace = Pace.FLAT_OUT

    @property
    def active(self) -> list[Entry]:
        """The jobs that are running or waiting their turn."""
        return [entry for entry in self.entries if not entry.paused]

    @property
    def running(self) -> bool:
        return bool(self.active)

    @property
    def paused(self) -> Entry | None:
        return next(
            (entry for entry in reversed(self.entries) if entry.paused and entry.job.can_resume), None
        )

    def start(
        self,
        job: Job,
        title: str,
        *,
        background: bool = False,
        retry: Callable[[str], object] | None = None,
        pace: Pace | None = None,
    ) -> Entry:
        """Run `job`. The playhead follows it, at the chosen pace, unless it is in the `background`.

        `retry` makes and starts it afresh with the tracker that it is given, should a model be missing.
        """
        if job.layer == LABELS:
            self.drop_paused(job.tracks)
        entry = Entry(job, title, background, retry)
        self.entries.append(entry)
        self.resume(entry, pace)
        return entry

    def resume(self, entry: Entry, pace: Pace | None = None) -> None:
        entry.paused = False
        if not entry.background:
            entry.job.pace, entry.job.pause_on = pace or self.pace, self.pause_on
            self.began.emit(entry)
        self._schedule()

    def set_pace(self, pace: Pace) -> None:
        self.pace = pace
        for entry in self.active:
            if not entry.background:
                entry.job.pace = pace

    def stop(self) -> None:
        """Pause the jobs that the user watches, so that they can be resumed, and cancel the others."""
        for entry in self.active:
            if entry.task and entry.job.steps and not entry.background:
                entry.job.pause()
            else:
                self._cancel(entry)
        self._schedule()

    def cancel(self, *entries: Entry) -> None:
        for entry in entries:
            self._cancel(entry)
        self._schedule()

    def drop_paused(self, tracks: Collection[int]) -> None:
        """Forget the paused jobs on `tracks`, whose trackers remember labels that have since changed."""
        if stale := [each for each in self.entries if each.paused and set(each.job.tracks) & set(tracks)]:
            self.cancel(*stale)

    def _cancel(self, entry: Entry) -> None:
        entry.job.cancel()
        if entry.task:
            entry.task.cancel()
        elif entry in self.entries:
            self.entries.remove(entry)

    def _schedule(self) -> None:
        waiting = [entry for entry in self.active if not entry.task]
        watched = [entry for entry in waiting if not entry.background]
        # Watched runs go in turn, but the latest correction is the one that the user is looking at.
        for entry in (*watched, *(entry for entry in reversed(waiting) if entry.background)):
            if self._has_room_for(entry):
                entry.task = self._tasks.run(
                    partial(_run, entry.job),
                    partial(self._halt, entry),
                    failed=partial(self._fail, entry),
                    cancelled=partial(self._halt_cancelled, entry),
                )
        self.changed.emit()

    def _has_room_for(self, entry: Entry) -> bool:
        running = [other for other in self.entries if other.task]
        if sum(_share_of_memory(each.job) for each in (entry, *running)) > 1:
            return False
        return sum(other.background == entry.background for other in running) < _MOST_OF_A_KIND

    def _halt(self, entry: Entry, outcome: Outcome) -> None:
        entry.task, entry.paused = None, outcome is Outcome.PAUSED
        self.entries.remove(entry)
        if entry.paused:
            self.entries.append(entry)
            for oldest in [each for each in self.entries if each.paused][:-_MOST_PAUSED]:
                self._cancel(oldest)
        self.halted.emit(entry, outcome)
        self._schedule()

    def _halt_cancelled(self, entry: Entry, _: Outcome | None) -> None:
        self._halt(entry, Outcome.CANCELLED)

    def _fail(self, entry: Entry, error: Exception) -> None:
        for waiting in (each for each in self.active if not each.task):
            self._cancel(waiting)  # They would meet the same trouble, each with a dialog of its own.
        self._halt(entry, Outcome.CANCELLED)
        if isinstance(error, ModelUnavailableError):
            self.model_missing.emit(entry, error)
        else:
            self._tasks.show_error(error)


def _run(job: Job, progress: Progress) -> Outcome:
    if job.outcome is None:
        prepare_apart(job.setup.spec, job.setup.parameters, progress)
    return job.run(progress)


def _share_of_memory(job: Job) -> float:
    """Of what all jobs together may hold. Reading a file backward keeps a group of pictures decoded."""
    video = job.video
    keeps_pictures = video.images is None and (not isinstance(job, FollowJob) or job.backward)
    if (pixels := video.width * video.height) > 2560 * 1440:
        return 1
    return 0.6 if keeps_pictures and pixels > 1280 * 720 else 0.1
