"""What `tracklens track` does once its options are checked."""

import logging
import uuid
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tracklens import formats
from tracklens.errors import InputError, TracklensError
from tracklens.files import cache_folder
from tracklens.labelling.job import Setup
from tracklens.labelling.track import track_keys
from tracklens.progress import Progress
from tracklens.project import Annotations, Project, footage_of
from tracklens.video import Video

_log = logging.getLogger(__name__)


def read_keys(path: Path, format: str | None, video: Video, progress: Progress) -> Annotations:
    imported = formats.read_annotations(path, format, video, progress)
    for message in imported.messages():
        _log.warning("%s", message)
    return imported.annotations


def track_into_project(
    video: Video, keys: Annotations, setup: Setup, frames: range | None, out: Path, progress: Progress
) -> Annotations:
    if out.is_dir():
        raise InputError(f"{out} is a folder, and a project is one file.")
    out.parent.mkdir(parents=True, exist_ok=True)
    with Project(out) as project:
        try:
            return track_keys(video, keys, setup, frames, project, progress=progress)
        except BaseException:
            if not project.exists:  # It may have been deleted meanwhile.
                _rescue(project, out)
            elif project.undo_name:
                _log.warning("What was tracked so far is in %s.", out)
            raise


def track_and_export(
    video: Video,
    keys: Annotations,
    setup: Setup,
    frames: range | None,
    out: str,
    format: str | None,
    progress: Progress,
) -> Annotations:
    # What would make the export fail is found out before the tracking, not after it.
    formats.Export([formats.Imported(replace(keys, footage=footage_of(video)), video.path)], out, format)
    project = Project.in_memory()
    try:
        labels = track_keys(video, keys, setup, frames, project, progress=progress)
        options = formats.ExportOptions(frames=frames)
        for note in formats.write_annotations(labels, out, format, video.path, options, progress):
            _log.warning("%s", note)
    except BaseException:
        _rescue(project, Path(out))
        raise
    return labels


def _rescue(project: Project, out: Path) -> None:
    """An export appears whole or not at all, so unfinished work is kept as a project instead."""
    if project.runs:
        with suppress(TracklensError, OSError), project:
            project.move_to(cache_folder("unfinished") / f"{out.stem[:100]}-{uuid.uuid4().hex[:8]}.tracklens")
            _log.warning(
                "%s was not written. To finish or convert what was tracked so far, open %s", out, project.path
            )
