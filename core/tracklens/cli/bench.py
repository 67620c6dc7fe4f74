"""`tracklens bench`."""

from pathlib import Path

import click

from tracklens.cli.bar import progress_bar
from tracklens.cli.options import choose_executor, choose_tracker, executor_options, parameter_options
from tracklens.evaluation import TASKS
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
    type=click.Choice(TASKS),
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
    from tracklens.evaluation.bench import REPORT, Bench
    from tracklens.evaluation.report import text_table

    names = _listed(trackers) or ([] if results and not (preset or settings) else [DEFAULT_TRACKER])
    setups = {name: choose_tracker(name, preset, settings) for name in names}
    saved: dict[str, Path] = {}
    for folder in results:
        name = folder.resolve().name
        saved[f"{folder} (saved)" if name in setups or name in saved else name] = folder
    run = Bench(data, out, setups, task, saved, _listed(only))
    with progress_bar() as progress:
        entries = run.run(choose_executor(workers, scheduler), progress)
    click.echo("\n".join([*text_table(entries), f"Report: {out / REPORT}"]))
    if run.failures:
        raise click.ClickException("\n  ".join(["These sequences were left out:", *run.failures]))


def _listed(values: tuple[str, ...]) -> list[str]:
    return [name.strip() for value in values for name in value.split(",") if name.strip()]
