"""`tracklens batch`."""

from pathlib import Path

import click

from tracklens.cli.bar import progress_bar
from tracklens.cli.options import choose_executor, choose_tracker, executor_options, tracker_options
from tracklens.formats import format_names
from tracklens.formats.problems import counted
from tracklens.formats.registry import MP4


@click.command()
@click.argument("manifest", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="The folder to write to."
)
@click.option(
    "--format",
    type=click.Choice([*format_names(), MP4], case_sensitive=False),
    default="csv",
    show_default=True,
    help="The format of each video's labels.",
)
@tracker_options
@executor_options
def batch(
    manifest: Path,
    out: Path,
    format: str,
    tracker: str | None,
    preset: str | None,
    settings: dict[str, str],
    workers: int | None,
    scheduler: str | None,
) -> None:
    """Track the objects that MANIFEST lists, in many videos.

    MANIFEST is a CSV of video,frame,x,y,w,h and optionally track and label, with paths relative to it.
    Without track, each row is an object. A second run does only what is missing.
    """
    from tracklens.labelling.batch import run_batch

    setup, executor = choose_tracker(tracker, preset, settings), choose_executor(workers, scheduler)
    with progress_bar() as progress:
        result = run_batch(manifest, out, setup, format, executor, progress)
    for video, target in result.written.items():
        click.echo(f"{video} -> {target}")
    click.echo(f"{counted(len(result.written), 'video')} tracked, {len(result.kept):,} already done.")
    if result.failures:
        reasons = "".join(f"\n  {video}: {reason}" for video, reason in result.failures.items())
        raise click.ClickException(f"{counted(len(result.failures), 'video')} failed:{reasons}")
