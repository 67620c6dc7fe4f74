"""From key boxes to finished tracks: all that `tracklens track` and a batch do with one video."""

import logging
from collections.abc import Sequence

import numpy as np

from tracklens.errors import InputError
from tracklens.geometry import iou
from tracklens.labelling.fill import FillJob
from tracklens.labelling.job import Observer, Outcome, Setup
from tracklens.progress import Cancelled, Progress, silent
from tracklens.project import Annotations, OnConflict, Project, Source, has_box, is_users, make_rows
from tracklens.project.rows import checked_box
from tracklens.video import Video
from tracklens.video.base import MAX_FRAMES


def single_key(frame: int, box: Sequence[float]) -> Annotations:
    """One object, with one drawn box."""
    if not 0 <= frame < MAX_FRAMES:
        raise InputError(f"There is no frame {frame}: frames count from 0, up to {MAX_FRAMES - 1:,}.")
    return Annotations.build(1, make_rows(frame, checked_box(box), Source.DRAWN))


def track_keys(
    video: Video,
    keys: Annotations,
    setup: Setup,
    frames: range | None = None,
    project: Project | None = None,
    observer: Observer | None = None,
    progress: Progress = silent,
) -> Annotations:
    """Track each object backward from its first key box, between its keys, and forward from its last.

    Only `frames` are filled and returned, though keys beyond them are used. Results go into `project` as
    they come, as new objects: one whose id is taken there gets a free id.
    """
    video.build_index(progress)
    frames = range(len(video)) if frames is None else frames
    _check(video, keys, frames)
    setup.spec.prepare(setup.parameters, progress)  # Before anything is written, as it may fail.
    project = project or Project.in_memory()
    project.attach(video)
    with project.step("Track"):
        ids = project.import_annotations(keys, OnConflict.NEW_TRACKS)
        free = [new for old, new in ids.items() if not keys.tracks[old].locked]
        job = FillJob(project, video, free, setup, frames=frames, ends=True, observer=observer)
    if renumbered := ", ".join(f"{old} is now {new}" for old, new in ids.items() if old != new):
        logging.getLogger(__name__).warning(
            "The project's objects are kept, so new ones got free ids: %s.", renumbered
        )
    if job.run(progress) is not Outcome.FINISHED:
        raise Cancelled
    labels = project.annotations()
    at = labels.rows["frame"]
    return labels.where(
        np.isin(labels.track_ids, list(ids.values())) & (at >= frames.start) & (at < frames.stop)
    )


def _check(video: Video, keys: Annotations, frames: range) -> None:
    extent = f"{video.path.name} has frames 0 to {len(video) - 1}"
    if not frames or frames.start < 0 or frames.stop > len(video):
        raise InputError(f"The range {frames.start}:{frames.stop} holds no frame or goes too far: {extent}.")
    at = keys.rows["frame"]
    if len(beyond := at[(at < 0) | (at >= len(video))]):
        raise InputError(f"There is a key box on frame {beyond[0]}, but {extent}.")
    usable = is_users(keys.rows) & has_box(keys.rows)
    if not usable.any():
        raise InputError("There is no drawn, accepted or imported box to track from.")
    inside = usable & (iou(keys.rows["box"], (0, 0, video.width, video.height)) > 0)
    if len(strays := np.setdiff1d(keys.track_ids[usable], keys.track_ids[inside])):
        track = strays[0]
        box = keys.rows["box"][usable & (keys.track_ids == track)][0]
        raise InputError(
            f"The box {','.join(f'{side:g}' for side in box)} of object {track} lies outside the "
            f"{video.width} x {video.height} frame."
        )
