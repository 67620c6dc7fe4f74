"""`tracklens convert`: labels from one format or project to another."""

from pathlib import Path

import click

from tracklens import formats
from tracklens.cli.bar import progress_bar
from tracklens.cli.frames import parse_range
from tracklens.formats.problems import counted

_NAMES = ", ".join(formats.format_names())


@click.command()
@click.argument(
    "inputs", metavar="INPUT...", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path)
)
@click.argument("output", type=click.Path())
@click.option(
    "--video",
    metavar="SOURCE",
    type=click.Path(exists=True, path_type=Path),
    help="The video or image folder, for its size, rate and frames.",
)
@click.option("--from", "source_format", metavar="NAME", help=f"The format of INPUT: {_NAMES}.")
@click.option("--format", metavar="NAME", help="The format of OUTPUT: one of the same, or mp4.")
@click.option(
    "--track", "tracks", metavar="ID", type=int, multiple=True, help="Only this track. May be repeated."
)
@click.option(
    "--range",
    "frames",
    metavar="A:B",
    callback=parse_range,
    help="Only the frames from A up to, but not including, B.",
)
@click.option("--every", metavar="N", type=int, default=1, help="Only every n-th frame.")
@click.option("--checked-only", is_flag=True, help="Only drawn, accepted and imported boxes.")
@click.option("--images", is_flag=True, help="Write the frames too, to make a data set.")
@click.option("--crops", is_flag=True, help="Write each box's pixels under crops/.")
@click.option(
    "--validation",
    metavar="SHARE",
    default=formats.ExportOptions.validation,
    show_default=True,
    help="The share of several videos to set aside for validation.",
)
@click.option(
    "--on-conflict",
    type=click.Choice(["refuse", "keep", "replace", "new-tracks"]),
    default="refuse",
    show_default=True,
    help="When OUTPUT is a project that has your own boxes on the same track and frame.",
)
def convert(
    inputs: tuple[Path, ...],
    output: str,
    video: Path | None,
    source_format: str | None,
    format: str | None,
    tracks: tuple[int, ...],
    frames: range | None,
    every: int,
    checked_only: bool,
    images: bool,
    crops: bool,
    validation: float,
    on_conflict: str,
) -> None:
    """Convert labels between formats, export projects, or import into one.

    INPUT is a file, a folder, a zip or a .tracklens project; several make one data set. OUTPUT is a file, a
    folder, a zip, a project, or an .mp4 with the boxes drawn on it.
    """
    from tracklens.project import OnConflict
    from tracklens.project.errors import ImportConflictError

    options = formats.ExportOptions(
        tracks=tracks or None,
        frames=frames,
        every=every,
        checked_only=checked_only,
        images=images,
        crops=crops,
        validation=validation,
    )
    try:
        with progress_bar() as progress:
            boxes = formats.convert(
                inputs,
                output,
                video=video,
                source_format=source_format,
                format=format,
                options=options,
                on_conflict=OnConflict(on_conflict.replace("-", " ")),
                progress=progress,
            )
    except ImportConflictError as error:
        raise click.ClickException(
            f"{error}\nChoose with --on-conflict: keep, replace or new-tracks."
        ) from None
    click.echo(f"Wrote {counted(boxes, 'box')} to {output}.")
