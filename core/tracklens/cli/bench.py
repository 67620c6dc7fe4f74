"""`tracklens bench`."""

from collections.abc import Iterator
from pathlib import Path

import click

from tracklens.cli.executors import choose_executor, executor_options
from tracklens.cli.shared import choose_tracker, parameter_options, progress_bar
from tracklens.evaluation.bench import REPORT, Bench
from tracklens.evaluation.report import known_columns
from tracklens.evaluation.summary import Entry
from tracklens.evaluation.tasks import TASKS
from tracklens.labelling.job import Setup
from tracklens.trackers.registry import DEFAULT_TRACKER, tracker_names

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.argument("data", type=_FOLDER)
@click.option(
    "--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="The folder to write to."
)
@click.option(
    "--tracker",
    "trackers",
    multiple=True,
    metavar="NAME",
    help=f"Any of {', '.join(tracker_names())}. May be repeated.  [default: {DEFAULT_TRACKER}]",
)
@parameter_options
@click.option(
    "--task",
    type=click.Choice(list(TASKS)),
    default="once",
    show_default=True,
    help="What the labeller does.",
)
@click.option(
    "--results", multiple=True, type=_FOLDER, help="Score these saved results too. May be repeated."
)
@click.option("--only", multiple=True, metavar="NAME,...", help="Take only these sequences. May be repeated.")
@executor_options
def bench(
    data: Path,
    out: Path,
    trackers: tuple[str, ...],
    preset: str | None,
    settings: dict[str, str],
    task: str,
    results: tuple[Path, ...],
    only: tuple[str, ...],
    workers: int | None,
    scheduler: str | None,
) -> None:
    """Score trackers on the sequences in DATA, in the OTB, VOT, GOT-10k or LaSOT layout.

    Writes each sequence's boxes, summary.json and report.html. An interrupted run goes on where it stopped.
    With --results and no --tracker, nothing is tracked.
    """
    names = _listed(trackers) or ([] if results and not (preset or settings) else [DEFAULT_TRACKER])
    setups = {name: Setup(*choose_tracker(name, preset, settings)) for name in names}
    saved: dict[str, Path] = {}
    for folder in results:
        name = folder.resolve().name
        saved[f"{folder} (saved)" if name in setups or name in saved else name] = folder
    run = Bench(data, out, setups, task, saved, _listed(only))
    with progress_bar() as progress:
        entries = run.run(choose_executor(workers, scheduler), progress)
    click.echo("\n".join([*_table(entries), f"Report: {out / REPORT}"]))
    if run.failures:
        raise click.ClickException("\n  ".join(["These sequences were left out:", *run.failures]))


def _listed(values: tuple[str, ...]) -> list[str]:
    return [name.strip() for value in values for name in value.split(",") if name.strip()]


def _table(entries: list[Entry]) -> Iterator[str]:
    """A row for each tracker; for a single one, a row for each sequence above it."""
    rows = [*entries[0].by_sequence.items()] if len(entries) == 1 else []
    rows += [(entry.name, entry.overall) for entry in entries]
    columns, width = known_columns(entries), max(len(name) for name, _ in rows)
    yield " " * width + "".join(f"  {column.heading:>7}" for column in columns)
    for name, figures in rows:
        cells = (f"  {column.text(figures):>{max(len(column.heading), 7)}}" for column in columns)
        yield name.ljust(width) + "".join(cells)
