"""The commands that start and stop runs: track, step, fill, and redo with another tracker."""

from functools import partial
from weakref import WeakKeyDictionary

import numpy as np

from tracklens.errors import InputError
from tracklens.labelling.fill import FillJob
from tracklens.labelling.follow import FollowJob
from tracklens.labelling.job import Job, Outcome, Pace, Setup
from tracklens.project import Mark, Visibility
from tracklens.trackers.registry import tracker_specs
from tracklens_gui.actions import Action
from tracklens_gui.canvas.pointer import Pointer
from tracklens_gui.captions import frames_text
from tracklens_gui.control.trackers import spec_text
from tracklens_gui.jobs import Entry
from tracklens_gui.session import Session


class Tracking:
    def __init__(self, session: Session, pointer: Pointer) -> None:
        self._session, self._pointer = session, pointer
        self._until: WeakKeyDictionary[FollowJob, int | None] = WeakKeyDictionary()
        """The runs that were started here, with the last frame that each was given."""
        session.jobs.halted.connect(self._explain_halt)

    def rows(self) -> list[Action]:
        session, jobs, follow = self._session, self._session.jobs, self.follow
        row = partial(
            Action,
            menu="Track",
            enabled=lambda: self._has_objects() and not (session.track and session.track.locked),
        )
        every = partial(row, enabled=self._has_objects)
        return [
            row(
                "track",
                "Track forward",
                "Follow the selected object from this frame, up to its next key frame",
                follow,
                keys=("T",),
                icon="track-forward",
                group=10,
            ),
            row(
                "track_back",
                "Track backward",
                "Follow the selected object backward from this frame",
                partial(follow, backward=True),
                keys=("Shift+T",),
                icon="track-backward",
                group=10,
            ),
            row(
                "step",
                "Track one frame on",
                "Follow the selected object for one frame",
                partial(follow, pace=Pace.ONE_FRAME),
                keys=(".",),
                group=10,
            ),
            row(
                "step_back",
                "Track one frame back",
                "Follow the selected object for one frame, backward",
                partial(follow, backward=True, pace=Pace.ONE_FRAME),
                keys=(",",),
                group=10,
            ),
            every(
                "track_all",
                "Track all forward",
                "Follow every object from this frame, and those that begin later from their first box",
                partial(follow, everyone=True),
                keys=("Ctrl+T",),
                icon="track-all",
                group=20,
            ),
            every(
                "track_all_back",
                "Track all backward",
                "Follow every object on this frame backward",
                partial(follow, everyone=True, backward=True),
                keys=("Ctrl+Shift+T",),
                group=20,
            ),
            row(
                "fill",
                "Fill between key frames",
                "Track from both ends of each span between key frames, and join the two",
                self._fill,
                keys=("G",),
                icon="fill",
                group=30,
            ),
            every(
                "fill_all",
                "Fill all objects",
                "Fill between the key frames of every object",
                partial(self._fill, everyone=True),
                keys=("Shift+G",),
                group=30,
            ),
            *(
                row(
                    f"redo_with_{name}",
                    name,
                    spec_text(spec),
                    partial(self._redo_span, name),
                    menu="Track/Redo the span with",
                    group=30,
                )
                for name, spec in tracker_specs().items()
            ),
            row(
                "stop",
                "Stop",
                "Stop tracking, keeping what is done; or cancel drawing, or a selection of frames",
                self._stop,
                keys=("Esc",),
                icon="stop",
                group=40,
                enabled=lambda: jobs.running or self._pointer.busy or bool(session.span),
            ),
            row(
                "resume",
                "Resume",
                "Go on with the run that was stopped",
                self._resume,
                keys=("P",),
                group=40,
                enabled=lambda: jobs.paused is not None,
            ),
        ]

    def follow(self, *, backward: bool = False, everyone: bool = False, pace: Pace | None = None) -> None:
        session, jobs, setup = self._session, self._session.jobs, self._session.setup()
        tracks, (frame, until) = self._subjects(everyone), self._reach(backward)
        for entry in list(jobs.entries):
            job = entry.job
            if not (isinstance(job, FollowJob) and job in self._until and job.backward == backward):
                continue
            if not set(job.tracks) <= set(tracks):
                continue
            is_same = (job.setup, self._until[job], list(job.tracks)) == (setup, until, tracks)
            if is_same and entry.paused and job.can_resume and job.frame == frame:
                jobs.resume(entry, pace)
                return
            if is_same and not entry.paused and (job.pace is Pace.ONE_FRAME or job.frame in (None, frame)):
                return  # A held or repeated key.
            jobs.cancel(entry)
        if frame == (0 if backward else session.length - 1):
            raise InputError(f"This is the {'first' if backward else 'last'} frame, so track the other way.")
        job = self._new_run(tracks, frame, setup, backward, until)

        def retry(_: str) -> None:  # By now that is the chosen tracker.
            self.follow(backward=backward, everyone=everyone, pace=pace)

        jobs.start(job, f"tracking {_names(job.tracks)}", retry=retry, pace=pace)

    def carry_on_from(self, track: int, frame: int) -> FollowJob | None:
        """If a run has already passed a box that was just corrected, the job that goes on from it instead."""
        jobs = self._session.jobs
        for entry in jobs.active:
            job = entry.job
            if (
                not (isinstance(job, FollowJob) and job in self._until and track in job.tracks)
                or job.frame is None
            ):
                continue
            way = -1 if job.backward else 1
            mark = job.project.layer().find(track, frame, way, Mark.USERS)
            if (job.frame - frame) * way >= 0 and (mark is None or (mark - job.frame) * way > 0):
                if job.tracks == (track,):
                    jobs.cancel(entry)
                return self._new_run([track], frame, job.setup, job.backward, self._until[job])
        return None

    def _new_run(
        self, tracks: list[int], frame: int, setup: Setup, backward: bool, until: int | None
    ) -> FollowJob:
        session = self._session
        job = FollowJob(
            session.require_project(),
            session.require_video(),
            tracks,
            frame,
            setup,
            backward=backward,
            until=until,
            latecomers=len(tracks) > 1,
            observer=session.jobs.observer,
        )
        self._until[job] = until
        return job

    def _has_objects(self) -> bool:
        session = self._session
        return session.ready and session.editable and bool(session.require_project().tracks)

    def _subjects(self, everyone: bool) -> list[int]:
        session = self._session
        tracks = list(session.require_project().tracks)
        if everyone:
            return tracks
        if len(tracks) == 1:
            session.select(tracks[0])
        return [session.require_track().id]

    def _reach(self, backward: bool) -> tuple[int, int | None]:
        """Where a run starts, and its last frame if the playhead is in a selected span."""
        frame, span = self._session.frame, self._session.span
        if span is None or frame not in span or len(span) == 1:
            return frame, None
        near, far = (span[-1], span[0]) if backward else (span[0], span[-1])
        return near if frame == far else frame, far

    def _fill(self, *, everyone: bool = False) -> None:
        self._start_fill(self._subjects(everyone), None, self._session.span, ends=False)

    def _redo_span(self, tracker: str) -> None:
        """The selected frames, or else those between the user's boxes on either side of the playhead."""
        session, [track] = self._session, self._subjects(everyone=False)
        layer = session.require_project().layer()
        before, after = (layer.find(track, session.frame, way, Mark.USERS) for way in (-1, 1))
        extent = layer.extent(track)
        between = range(extent.start if before is None else before, extent.stop if after is None else after)
        self._start_fill([track], tracker, session.span or between, ends=True)

    def _start_fill(
        self, tracks: list[int], tracker: str | None, frames: range | None, *, ends: bool
    ) -> None:
        session = self._session
        job = FillJob(
            session.require_project(),
            session.require_video(),
            tracks,
            session.setup(tracker),
            frames=frames,
            ends=ends,
            observer=session.jobs.observer,
        )
        retry = partial(self._start_fill, tracks, frames=frames, ends=ends)
        session.jobs.start(job, f"filling {_names(job.tracks)}", background=True, retry=retry)

    def _stop(self) -> None:
        if self._pointer.busy:
            self._pointer.cancel()
        elif self._session.jobs.running:
            self._session.jobs.stop()
        else:
            self._session.select_span(None)

    def _resume(self) -> None:
        if entry := self._session.jobs.paused:
            self._session.jobs.resume(entry)

    def _explain_halt(self, entry: Entry, outcome: Outcome) -> None:
        job, tell = entry.job, self._session.warning.emit
        if job.paused_by and outcome is Outcome.PAUSED:
            tell(f"Paused at frame {job.frame}: {job.paused_by.kind.value}. P resumes.")
        elif outcome is Outcome.FINISHED and not job.steps:
            self._explain_idle(job)
        elif (
            outcome is Outcome.FINISHED
            and isinstance(job, FollowJob)
            and job.frame not in (0, len(job.video) - 1)
        ):
            tell(f"The run ended at frame {job.frame}, at a box or mark of yours or where you asked.")

    def _explain_idle(self, job: Job) -> None:
        session, tell = self._session, self._session.warning.emit
        if isinstance(job, FillJob) and session.span:
            tell(f"There is nothing to fill in the selection, {frames_text(session.span)}. Esc deselects it.")
        elif isinstance(job, FollowJob) and (outside := self._outside_ahead(job)):
            session.select_span(outside)
            tell(
                f"A tracker stops at the outside mark on {frames_text(outside)}, now selected. "
                "To clear the mark, press O; then track again."
            )
        else:
            tell("There was nothing to track: a tracker stops at your own boxes and marks.")

    def _outside_ahead(self, job: FollowJob) -> range | None:
        """The frames marked outside that begin next to the playhead, in the run's direction."""
        session, way = self._session, -1 if job.backward else 1
        if session.project is not job.project or session.track is None or job.tracks != (session.track.id,):
            return None
        side = range(session.frame) if job.backward else range(session.frame + 1, session.length)
        rows = job.project.rows(session.track.id, side)[::way]
        unbroken = abs(rows["frame"] - session.frame) == np.arange(1, len(rows) + 1)
        length = int(np.append(unbroken & (rows["visibility"] == Visibility.OUTSIDE), False).argmin())
        return side[::way][:length][::way] or None


def _names(tracks: tuple[int, ...]) -> str:
    return f"#{tracks[0]}" if len(tracks) == 1 else f"{len(tracks)} objects"
