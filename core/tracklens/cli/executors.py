"""The options that say where the work of `batch` and `bench` runs."""

import click

from tracklens.cli.shared import Command
from tracklens.labelling.executor import DaskCluster, Executor, LocalPool


def executor_options(command: Command) -> Command:
    """Adds `--workers` and `--scheduler`."""
    command = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster instead.")(
        command
    )
    return click.option(
        "--workers", type=click.IntRange(min=1), metavar="N", help="Run N processes at once.  [default: 1]"
    )(command)


def choose_executor(workers: int | None, scheduler: str | None) -> Executor:
    if workers and scheduler:
        raise click.UsageError("Give either --workers or --scheduler, not both.")
    return DaskCluster(scheduler) if scheduler else LocalPool(workers or 1)
