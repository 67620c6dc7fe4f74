"""`tracklens track`: from key boxes to a finished file, without the window."""

import logging
import re
import uuid
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import click

from tracklens import formats
from tracklens.cli.frames import parse_range
from tracklens.cli.shared import choose_tracker, progress_bar, tracker_options
from tracklens.errors import InputError, TracklensError
from tracklens.files import cache_folder
from tracklens.formats.problems import counted
from tracklens.geometry import Box
from tracklens.labelling.job import Setup
from tracklens.labelling.track import single_key, track_keys
from tracklens.progress import Progress
from tracklens.project import Annotations, Project, Visibility, footage_of, has_box, is_project_path
from tracklens.video import Video, open_video

_log = logging.getLogger(__name__)


def _parse_box(ctx: click.Context, option: click.Parameter, text: str | None) -> Box | None:
    if text is None:
        return None
    try:
        x, y, w, h = map(float, re.split(r"\s*[,;]\s*|\s+", text.strip("()[] ")))
    except ValueError:
        raise click.BadParameter(f"{text!r} is not four numbers X,Y,W,H, such as 198,214,34,81.") from None
    return Box(x, y, w, h)


@click.command()
@click.argument("source")
@click.option(
    "--box", metavar="X,Y,W,H", callback=_parse_box, help="The object, in pixels from the top left."
)
@click.option(
    "--frame",
    metavar="N",
    type=click.IntRange(0),
    help="The frame of --box.  [default: the first of --range]",
)
@click.option(
    "--keys",
    metavar="FILE",
    type=click.Path(exists=True, path_type=Path),
    help="Key boxes of any number of objects, such as a CSV of frame,x,y,w,h.",
)
@click.option("--from", "keys_format", metavar="NAME", help="The format of --keys, if it could be several.")
@click.option(
    "--range", "frames", metavar="A:B", callback=parse_range, help="Only frames A up to, but without, B."
)
@tracker_options
@click.option(
    "--out",
    metavar="FILE",
    required=True,
    type=click.Path(),
    help="The file or folder to write. A .tracklens project is written as it goes, and added to.",
)
@click.option(
    "--format", metavar="NAME", help=f"The format of --out: {', '.join(formats.format_names())}, mp4."
)
def track(
    source: str,
    box: Box | None,
    frame: int | None,
    keys: Path | None,
    keys_format: str | None,
    frames: range | None,
    tracker: str | None,
    preset: str | None,
    settings: dict[str, str],
    out: str,
    format: str | None,
) -> None:
    """Follow objects through SOURCE, a video or an image folder, and write their boxes.

    Each object is tracked backward from its first key box, both ways between its keys, and forward from its
    last. Frames and pixels count from 0.
    """
    if (box is None) == (keys is None):
        raise click.UsageError("Give either --box X,Y,W,H or --keys FILE.")
    if keys and frame is not None:
        raise click.UsageError("--frame goes with --box. Key boxes name their own frames.")
    if keys and Path(out).exists() and keys.samefile(out):
        raise click.UsageError("--out is the file of key boxes. Choose another name.")
    if frames and frame is not None and frame not in frames:
        raise click.UsageError(
            f"--frame {frame} lies outside --range, which stops just before its second number."
        )
    into_project = is_project_path(out) and format is None
    format = None if into_project else formats.format_for_target(Path(out), format)
    setup = Setup(*choose_tracker(tracker, preset, settings))

    with open_video(source) as video, progress_bar() as progress:
        video.build_index(progress)
        if frames and frames.start < len(video):
            frames = range(frames.start, min(frames.stop, len(video)))
        if box:
            given = single_key((frames.start if frames else 0) if frame is None else frame, box)
        elif keys:
            given = _read_keys(keys, keys_format, video, progress)
        if into_project:
            labels = _track_into_project(video, given, setup, frames, Path(out), progress)
        else:
            labels = _track_and_export(video, given, setup, frames, out, format, progress)
    lost = int((labels.rows["visibility"] == Visibility.LOST).sum())
    remark = f" The target was lost on {counted(lost, 'frame')}." if lost else ""
    click.echo(f"Wrote {counted(int(has_box(labels.rows).sum()), 'box')} to {out}.{remark}")


def _read_keys(path: Path, format: str | None, video: Video, progress: Progress) -> Annotations:
    imported = formats.read_annotations(path, format, video, progress)
    for message in imported.messages():
        _log.warning("%s", message)
    return imported.annotations


def _track_into_project(
    video: Video, keys: Annotations, setup: Setup, frames: range | None, out: Path, progress: Progress
) -> Annotations:
    if out.is_dir():
        raise InputError(f"{out} is a folder, and a project is one file.")
    out.parent.mkdir(parents=True, exist_ok=True)
    with Project(out) as project:
        try:
            return track_keys(video, keys, setup, frames, project, progress=progress)
        except BaseException:
            if project.undo_name:
                _log.warning("What was tracked so far is in %s.", out)
            raise


def _track_and_export(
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
