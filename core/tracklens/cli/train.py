"""`tracklens train`."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from tracklens.cli.bar import progress_bar
from tracklens.files import cache_folder

_COUNT = click.IntRange(min=1)


@click.command(context_settings={"show_default": True})
@click.argument("data", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The weights to write."
)
@click.option("--steps", default=6000, type=_COUNT, help="Batches to train on.")
@click.option("--batch", default=16, type=click.IntRange(min=2), help="Samples in a batch.")
@click.option(
    "--rate", default=0.002, type=click.FloatRange(min=0, min_open=True), help="Highest learning rate."
)
@click.option("--seed", default=0, type=click.IntRange(min=0), help="Of all random choices.")
@click.option(
    "--start",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Weights to go on from, in place of the ImageNet backbone.",
)
@click.option(
    "--device", default="auto", type=click.Choice(["auto", "cpu", "cuda", "mps"]), help="Where to train."
)
@click.option(
    "--workers", type=click.IntRange(min=0), help="Processes that make samples.  [default: by the device]"
)
@click.option("--save-every", default=250, type=_COUNT, help="Steps between checkpoints and validations.")
def train(
    data: tuple[Path, ...],
    out: Path,
    steps: int,
    batch: int,
    rate: float,
    seed: int,
    start: Path | None,
    device: str,
    workers: int | None,
    save_every: int,
) -> None:
    """Train the Siamese trackers' weights.

    Each DATA is a folder of sequences (OTB, GOT-10k, VOT or LaSOT layout), or a folder or zip of stills
    with a boxes.csv (image,x,y,w,h). Run the same command again to resume an interrupted run.
    """
    from tqdm import tqdm

    from tracklens.trackers.runtime import resolve_device
    from tracklens.training import loop
    from tracklens.training.footage import Footage
    from tracklens.training.sources import read_sources

    def report(step: int, scores: loop.Scores) -> None:
        tqdm.write(f"step {step}, validation: " + ", ".join(f"{name} {x:.3f}" for name, x in scores.items()))

    device = resolve_device(device)
    if workers is None:
        workers = 0 if device == "cpu" else min(16, (os.cpu_count() or 1) - 1)
    out.parent.mkdir(parents=True, exist_ok=True)
    with (
        progress_bar() as progress,
        TemporaryDirectory(dir=cache_folder("training"), ignore_cleanup_errors=True) as scratch,
    ):
        footage = Footage.store(read_sources(data, progress), Path(scratch, "pictures"))
        recipe = loop.Recipe(steps, batch, rate, seed, start)
        loop.train(
            footage,
            out,
            recipe,
            device=device,
            workers=workers,
            save_every=save_every,
            progress=progress,
            validated=report,
        )
    click.echo(f"Wrote {out}. Use it with --set weights={out}")
