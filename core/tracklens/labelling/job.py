"""What all tracking jobs share: running, pacing, pausing, and getting steps into the project."""

import math
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from enum import Enum
from typing import Any, Self, TypeVar

from tracklens.cores import side_by_side
from tracklens.diagnostics import Event, EventKind
from tracklens.geometry import Box, Frame
from tracklens.labelling.rehearsal import starting_pictures
from tracklens.labelling.sweep import Leg, Sweep
from tracklens.progress import Cancelled, Progress, silent
from tracklens.project import LABELS, Project, Row, Rows, Run, Source, Visibility, make_rows
from tracklens.trackers.parameters import Parameters
from tracklens.trackers.protocol import State, Step, Tracker
from tracklens.trackers.registry import tracker_spec
from tracklens.trackers.spec import TrackerSpec
from tracklens.video import Video

T = TypeVar("T")

STORE_INTERVAL = 0.1
"""The seconds for which steps may gather before they are stored. It has no effect on the boxes."""

_WORTH_A_SEEK = 100
"""More frames than this with nothing to track are jumped over, not decoded."""
_VISIBILITY = {State.OCCLUDED: Visibility.OCCLUDED, State.LOST: Visibility.LOST}


@dataclass(frozen=True)
class Setup:
    """A tracker and how it is to be run."""

    spec: TrackerSpec
    parameters: Parameters
    diagnostics: bool = False

    @classmethod
    def named(
        cls,
        name: str | None = None,
        settings: Mapping[str, object] | None = None,
        *,
        diagnostics: bool = False,
    ) -> Self:
        spec = tracker_spec(name)
        return cls(spec, spec.parameters.parse(settings or {}), diagnostics)


class Pace(Enum):
    FLAT_OUT = "flat out"
    VIDEO_SPEED = "video speed"
    ONE_FRAME = "one frame"


class Outcome(Enum):
    FINISHED = "finished"
    PAUSED = "paused"
    CANCELLED = "cancelled"


class Observer:
    """Subclass it to watch a job. Calls come on the job's thread, and may pause or cancel the job."""

    def stepped(self, run: Run, frame: int, step: Step, backward: bool) -> None:
        """A tracker has just answered for `frame`."""

    def stored(self, run: Run, steps: Mapping[int, Step]) -> None:
        """These steps, by frame, are now in the project. A frame comes again when it is revised."""


class Job(ABC):
    """Call `run` on any one thread. The other methods and the attributes are for all threads.

    Between calls of `run` a job holds its trackers and nothing else, so it may simply be dropped.
    """

    def __init__(
        self,
        project: Project,
        video: Video,
        name: str,
        tracks: Iterable[int],
        setup: Setup,
        observer: Observer | None,
        layer: int = LABELS,
    ) -> None:
        self.project, self.video, self.setup, self.layer = project, video, setup, layer
        self.tracks = tuple(tracks)
        self.pace = Pace.FLAT_OUT
        self.pause_on: Collection[EventKind] = ()
        self.paused_by: Event | None = None
        self.outcome: Outcome | None = None
        """How `run` last returned; None before and while it runs."""
        self.picture: tuple[int, Frame] | None = None
        """The latest frame whose steps have been stored, and its pixels."""
        self.steps = 0
        self.tracker_seconds = 0.0
        self._permit = project.begin_runs(
            name, self.tracks, setup.spec.name, setup.parameters.as_dict(), layer
        )
        self._observer = observer or Observer()
        self._sweeps: Iterator[Sweep] | None = None
        self._sweep = Sweep([], 1)
        self._spare_trackers: list[Tracker[Any]] = []
        self._pending: dict[int, dict[int, Step]] = {}
        self._latest: tuple[int, Frame] | None = None
        self._stored_at = -math.inf
        self._frames_done = self._frames_total = 0
        self._interrupted = threading.Event()
        self._cancelled = False

    @property
    def frame(self) -> int | None:
        return self.picture[0] if self.picture else None

    @property
    def can_resume(self) -> bool:
        """Whether it is paused, and no undo, split, merge or delete has since stopped all of its runs."""
        return self.outcome is Outcome.PAUSED and not self._cancelled and bool(self._permit.runs)

    def pause(self) -> None:
        """Have `run` return after the frame in hand. The next call goes on from there."""
        if self.outcome is not Outcome.PAUSED:
            self._interrupted.set()

    def cancel(self) -> None:
        """End the job for good after the frame in hand. What is done stays."""
        self._cancelled = True
        self._interrupted.set()

    def run(self, progress: Progress = silent) -> Outcome:
        if self.outcome in (Outcome.FINISHED, Outcome.CANCELLED):
            return self.outcome
        resuming, self.outcome, self.paused_by = self.outcome is Outcome.PAUSED, None, None
        outcome = Outcome.CANCELLED
        try:
            if resuming:
                self.project.resume_runs(self._permit)
                self._resume(self._sweep)
            try:
                reached = self._work(progress)
            finally:
                self._store()
            outcome = reached
        except Cancelled:
            pass
        finally:
            self._interrupted.clear()
            self.outcome = outcome
            if outcome is not Outcome.PAUSED:
                self._sweeps, self._sweep, self._spare_trackers = None, Sweep([], 1), []
        return outcome

    @abstractmethod
    def _plan(self) -> Iterator[Sweep]:
        """The job's sweeps; each is asked for when the one before is over. Adds to `_frames_total`."""

    def _met_users_row(self, sweep: Sweep, leg: Leg, frame: int) -> bool:
        """Whether `leg` goes on through `frame`, where the user has a box or a mark."""
        return False

    def _resume(self, sweep: Sweep) -> None:  # noqa: B027
        """Take in what the user did during a pause."""

    def _arrived(self, leg: Leg) -> None:  # noqa: B027
        """`leg` has reached its end."""

    def _work(self, progress: Progress) -> Outcome:
        def preparing(what: str, done: int, total: int | None) -> None:
            if self._cancelled or not self._permit.runs:
                raise Cancelled
            progress(what, done, total)

        if self._sweeps is None:
            self.setup.spec.prepare(self.setup.parameters, preparing)
            self._sweeps = self._plan()
        while not self._cancelled and (self._permit.runs or not self.tracks):
            if self._sweep.is_over:
                self._store()
                if (sweep := next(self._sweeps, None)) is None:
                    return Outcome.FINISHED
                self._sweep = sweep
            elif self._interrupted.is_set():
                return Outcome.PAUSED
            else:
                self._run_sweep(self._sweep, progress)
        return Outcome.CANCELLED

    def _run_sweep(self, sweep: Sweep, progress: Progress) -> None:
        due = time.monotonic()
        with closing(self._pictures(sweep.remaining)) as pictures:
            for frame, image in pictures:
                steps_before = self.steps
                self._advance(sweep, frame, image)
                self._latest, self._frames_done = (frame, image), self._frames_done + 1
                if self.pace is not Pace.FLAT_OUT or time.monotonic() - self._stored_at >= STORE_INTERVAL:
                    self._store()
                progress("Tracking", self._frames_done, max(self._frames_total, self._frames_done))
                if self.pace is Pace.ONE_FRAME and self.steps > steps_before:
                    self._interrupted.set()
                if sweep.is_over:
                    return
                if not sweep.active and (idle := abs(sweep.remaining.start - frame) - 1) > _WORTH_A_SEEK:
                    self._frames_done += idle
                    return
                if self.pace is Pace.VIDEO_SPEED:
                    shown_for = abs(self.video.time(frame + sweep.direction) - self.video.time(frame))
                    due = max(due + shown_for, time.monotonic())
                    self._interrupted.wait(due - time.monotonic())
                if self._interrupted.is_set():
                    return

    def _pictures(self, frames: range) -> Generator[tuple[int, Frame], None, None]:
        if self.pace is Pace.ONE_FRAME or len(frames) <= 2:
            # The video's own cache answers at once, where a new reader would have to seek.
            return ((frame, self.video[frame]) for frame in frames)
        return self.video.frames(frames)

    def _advance(self, sweep: Sweep, frame: int, image: Frame) -> None:
        runs, layer = self._permit.runs, self.project.layer(self.layer)
        if len(runs) < len(self.tracks):
            sweep.drop(keep=runs)
        for leg in list(sweep.active):
            row = layer.row(leg.track, frame)
            barred = row is not None and row.source.is_users and not self._met_users_row(sweep, leg, frame)
            if barred or leg.track not in runs:
                self._retire(sweep, leg)
        legs = list(sweep.active)
        steps = self._with_trackers(legs, lambda tracker, _: tracker.update(image))
        for leg, step in zip(legs, steps, strict=True):
            self._take(leg, step, runs[leg.track], frame, sweep.direction)
            if frame == leg.end:
                self._arrived(leg)
                self._retire(sweep, leg)
        self._start(sweep.pass_frame(frame), image)

    def _start(self, legs: list[Leg], image: Frame) -> None:
        spare = self._spare_trackers
        for leg in legs:
            leg.tracker = leg.tracker or (
                spare.pop() if spare else self.setup.spec.create(self.setup.parameters)
            )

        def start(tracker: Tracker[Any], leg: Leg) -> None:
            first, *rehearsal = starting_pictures(leg, image, self.project.layer(), self.video)
            tracker.start(first, leg.box)
            for picture in rehearsal:
                tracker.update(picture)

        self._with_trackers(legs, start)

    def _with_trackers(self, legs: list[Leg], work: Callable[[Tracker[Any], Leg], T]) -> list[T]:
        def call(leg: Leg) -> T:
            assert leg.tracker is not None
            leg.tracker.diagnostics = self.setup.diagnostics or bool(self.pause_on)
            return work(leg.tracker, leg)

        began = time.perf_counter()
        results = side_by_side(call, legs)
        self.tracker_seconds += time.perf_counter() - began
        return results

    def _retire(self, sweep: Sweep, leg: Leg) -> None:
        sweep.active.remove(leg)
        if leg.tracker:
            self._spare_trackers.append(leg.tracker)
            leg.tracker = None

    def _take(self, leg: Leg, step: Step, run: Run, frame: int, direction: int) -> None:
        self.steps += 1
        # Revisions cannot reach back to the box that the leg started from, or beyond it.
        answers = (*step.revised, step)[-abs(frame - leg.start) :]
        bare = [Step(Box(*each.box), each.confidence, each.state) for each in answers]
        if leg.steps is not None:
            leg.steps[len(leg.steps) + 1 - len(bare) :] = bare
        frames = range(frame - (len(bare) - 1) * direction, frame + direction, direction)
        self._queue(
            leg.track, ((at, each) for at, each in zip(frames, bare, strict=True) if leg.stores(at, each))
        )
        self._observer.stepped(run, frame, step, direction < 0)
        for event in step.diagnostics.events if step.diagnostics else ():
            if event.kind in self.pause_on:
                self.paused_by = event
                self._interrupted.set()

    def _queue(self, track: int, steps: Iterable[tuple[int, Step]]) -> None:
        self._pending.setdefault(track, {}).update(steps)

    def _store(self) -> None:
        pending, self._pending, runs = self._pending, {}, self._permit.runs
        if results := {track: _rows(steps) for track, steps in pending.items() if steps}:
            for track, rows in self.project.write_runs(self._permit, results).items():
                self._observer.stored(runs[track], {at: pending[track][at] for at in rows["frame"].tolist()})
        self.picture, self._stored_at = self._latest, time.monotonic()


def starting_box(row: Row | None, video: Video) -> Box | None:
    """The row's box, if a tracker can start from it."""
    in_view = row and row.box and row.box.intersection(Box(0, 0, video.width, video.height)).area > 0
    return row.box if row and in_view else None


def _rows(steps: Mapping[int, Step]) -> Rows:
    frames = sorted(steps)
    ordered = [steps[frame] for frame in frames]
    return make_rows(
        frames,
        [step.box for step in ordered],
        Source.TRACKED,
        [
            _VISIBILITY.get(step.state, Visibility.VISIBLE) if step.box.is_valid else Visibility.LOST
            for step in ordered
        ],
        [step.confidence for step in ordered],
    )
