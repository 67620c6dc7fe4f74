"""The features through the Python API, on a project file."""

from collections import deque
from pathlib import Path

from clips import Clip
from timing import Cost, measure, run_python

from interfaces import WARM_UP, Feature, Way, local_copy, seek_targets, stretch
from tracklens import (
    FillJob,
    FollowJob,
    Project,
    Setup,
    open_video,
    read_annotations,
    write_annotations,
)


def start_up() -> Cost:
    return run_python("from tracklens import create_tracker, open_video")


def browse(clip: Clip) -> dict[Feature, Cost]:
    path, labels = local_copy(clip, indexed=False), clip.write_labels(Path("in.csv"))
    targets, frames = seek_targets(clip), stretch(clip)

    def opening() -> None:
        with open_video(path) as video:
            video.build_index()

    costs = {Feature.OPEN: measure(opening)}
    with open_video(path) as video, Project.open(video) as project:
        project.attach(video)
        return costs | {
            Feature.SEEK: measure(lambda: [video[frame] for frame in targets]).per(len(targets)),
            Feature.NEXT: measure(lambda: deque(video.frames(frames), 0)).per(len(frames)),
            Feature.PREVIOUS: measure(lambda: deque(video.frames(frames[::-1]), 0)).per(len(frames)),
            Feature.IMPORT: measure(lambda: project.import_annotations(read_annotations(labels).annotations)),
            Feature.EXPORT: measure(lambda: write_annotations(project.annotations(), "out.csv")),
            Feature.UNDO: measure(project.undo),
        }


def track(clip: Clip, tracker: str, way: Way) -> Cost:
    if clip != WARM_UP:
        track(WARM_UP, tracker, way)
    with open_video(local_copy(clip)) as video, Project.open(video) as project:
        project.attach(video)
        keys, setup = way.keys(clip), Setup.named(tracker)
        tracks = project.import_annotations(clip.labels(keys)).values()
        job = (
            FillJob(project, video, tracks, setup)
            if way is Way.FILL
            else FollowJob(project, video, tracks, keys[0], setup, backward=way is Way.BACKWARD)
        )
        return measure(job.run).per(clip.frames)
