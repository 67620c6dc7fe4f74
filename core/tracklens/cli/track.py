"""`tracklens track`: from key boxes to a finished file, without the window."""

import re
from pathlib import Path

import click

from tracklens import formats
from tracklens.cli.bar import progress_bar
from tracklens.cli.frames import parse_range
from tracklens.cli.options import choose_tracker, tracker_options
from tracklens.formats.problems import counted
from tracklens.geometry import Box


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
    from tracklens.cli import tracking
    from tracklens.labelling.track import single_key
    from tracklens.project import Visibility, has_box, is_project_path
    from tracklens.video import open_video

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
    setup = choose_tracker(tracker, preset, settings)

    with open_video(source) as video, progress_bar() as progress:
        video.build_index(progress)
        if frames and frames.start < len(video):
            frames = range(frames.start, min(frames.stop, len(video)))
        if box:
            given = single_key((frames.start if frames else 0) if frame is None else frame, box)
        elif keys:
            given = tracking.read_keys(keys, keys_format, video, progress)
        if into_project:
            labels = tracking.track_into_project(video, given, setup, frames, Path(out), progress)
        else:
            labels = tracking.track_and_export(video, given, setup, frames, out, format, progress)
    lost = int((labels.rows["visibility"] == Visibility.LOST).sum())
    remark = f" The target was lost on {counted(lost, 'frame')}." if lost else ""
    click.echo(f"Wrote {counted(int(has_box(labels.rows).sum()), 'box')} to {out}.{remark}")
