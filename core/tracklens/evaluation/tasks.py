"""The benchmark's tasks. In each, a simulated labeller draws true boxes and runs the window's own jobs."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tracklens.errors import InputError
from tracklens.evaluation.metrics import RIGHT_IOU, Floats, labelled_frames
from tracklens.formats import Sequence
from tracklens.geometry import Box
from tracklens.labelling.fill import FillJob
from tracklens.labelling.follow import FollowJob
from tracklens.labelling.job import Job, Observer, Setup
from tracklens.labelling.review import LEAST_SPOT_CHECK, review_queue
from tracklens.project import Project, Run
from tracklens.trackers.protocol import State, Step
from tracklens.video import Video, open_video

KEY_EVERY = 30


@dataclass(frozen=True)
class Result:
    """What a task gave on one sequence, with a row for each frame."""

    boxes: Floats
    """The best guess, in pixels from 0."""
    confidence: Floats
    """NaN where no tracker gave one."""
    boxed: NDArray[np.bool_]
    """Whether the labels hold a box, which they do not where the target was lost."""
    drawn: int | None = None
    seconds: float | None = None
    """In the tracker alone."""


def run_task(task: str, sequence: Sequence, setup: Setup) -> Result:
    with open_video(sequence.source) as video, Project.in_memory() as project:
        if (frames := len(video) - sequence.first) < len(sequence.boxes):
            raise InputError(f"There are {len(sequence.boxes)} true boxes but only {frames} frames.")
        project.attach(video)
        labeller = _Labeller(project, video, sequence, setup)
        getattr(labeller, task)()
        return labeller.result()


def key_frames(truth: Floats) -> list[int]:
    """The frames that the labeller draws on in `fill`: every 30th and the last, where they have a box."""
    labelled = labelled_frames(truth)
    keys: list[int] = labelled[(labelled % KEY_EVERY == 0) | (labelled == len(truth) - 1)].tolist()
    return keys or [int(labelled[0])]


class _Labeller(Observer):
    """Counts frames from the sequence's first, which may not be the video's."""

    def __init__(self, project: Project, video: Video, sequence: Sequence, setup: Setup) -> None:
        self._project, self._video, self._setup = project, video, setup
        self._truth, self._first = sequence.boxes, sequence.first
        self._labelled = labelled_frames(self._truth)
        self._track = project.add_track()
        self._steps: dict[int, Step] = {}
        self._drawn: list[int] = []
        self._seconds = 0.0
        self._watched: Job | None = None
        self._mistake: int | None = None

    def once(self) -> None:
        self._run(self._follow_from(int(self._labelled[0])))

    def redraw(self) -> None:
        self._mistake = int(self._labelled[0])
        while self._mistake is not None:
            self._watched, self._mistake = self._follow_from(self._mistake), None
            self._run(self._watched)

    def fill(self) -> None:
        self._fill_from(key_frames(self._truth))

    def review(self) -> None:
        self._fill_from(np.unique(self._labelled[[0, -1]]).tolist())
        while len(self._drawn) < len(key_frames(self._truth)):
            frame = self._most_doubtful()
            self._draw(frame)
            around = self._first + frame
            self._run(
                FillJob(self._project, self._video, [self._track], self._setup, around=around, observer=self)
            )

    def stepped(self, run: Run, frame: int, step: Step, backward: bool) -> None:
        true = Box(*self._truth[frame - self._first])
        if self._watched and self._mistake is None and true.is_valid and true.iou(step.box) < RIGHT_IOU:
            self._mistake = frame - self._first
            self._watched.cancel()

    def stored(self, run: Run, steps: Mapping[int, Step]) -> None:
        self._steps.update({frame - self._first: step for frame, step in steps.items()})

    def result(self) -> Result:
        count = len(self._truth)
        boxes, confidence, boxed = np.full((count, 4), np.nan), np.full(count, np.nan), np.zeros(count, bool)
        for frame, step in self._steps.items():
            boxes[frame], confidence[frame], boxed[frame] = (
                step.box,
                step.confidence,
                step.state != State.LOST,
            )
        drawn = self._drawn
        boxes[drawn], confidence[drawn], boxed[drawn] = self._truth[drawn], np.nan, True
        return Result(boxes, confidence, boxed, len(drawn), self._seconds)

    def _draw(self, frame: int) -> None:
        self._project.set_box(self._track, self._first + frame, Box(*self._truth[frame].tolist()))
        self._drawn.append(frame)

    def _follow_from(self, frame: int) -> Job:
        self._draw(frame)
        start, until = self._first + frame, self._first + len(self._truth) - 1
        return FollowJob(
            self._project, self._video, [self._track], start, self._setup, until=until, observer=self
        )

    def _fill_from(self, keys: list[int]) -> None:
        for frame in keys:
            self._draw(frame)
        frames = range(self._first, self._first + len(self._truth))
        self._run(
            FillJob(
                self._project,
                self._video,
                [self._track],
                self._setup,
                frames=frames,
                ends=True,
                observer=self,
            )
        )

    def _run(self, job: Job) -> None:
        job.run()
        self._seconds += job.tracker_seconds

    def _most_doubtful(self) -> int:
        """The queue's first frame, or the nearest in its span on which the object can be drawn."""
        free = np.setdiff1d(self._labelled, self._drawn)
        for least in (LEAST_SPOT_CHECK, 0.0):
            for doubt in review_queue(self._project.annotations(), least).doubts:
                at = free + self._first
                if len(within := at[(at >= doubt.frames.start) & (at < doubt.frames.stop)]):
                    return int(within[np.abs(within - doubt.worst).argmin()]) - self._first
        return int(free[len(free) // 2])
