"""The options of the commands that track: which tracker, and where it runs."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

import click

from tracklens.errors import InputError
from tracklens.trackers.registry import DEFAULT_TRACKER, tracker_names, tracker_spec

if TYPE_CHECKING:
    from tracklens.labelling.executor import Executor
    from tracklens.labelling.job import Setup

Command = TypeVar("Command", bound=Callable[..., Any])


def parameter_options(command: Command) -> Command:
    """Adds `--preset` and `--set`, passed as `preset` and `settings`."""
    command = click.option(
        "--set",
        "settings",
        multiple=True,
        metavar="NAME=VALUE",
        callback=_parse_settings,
        help="Set one of the tracker's parameters. May be repeated.",
    )(command)
    return click.option("--preset", metavar="NAME", help="Start from one of the tracker's presets.")(command)


def tracker_options(command: Command) -> Command:
    """Adds `--tracker`, passed as `tracker`, and the `parameter_options`."""
    described = f"One of {', '.join(tracker_names())}.  [default: {DEFAULT_TRACKER}]"
    return click.option("--tracker", metavar="NAME", help=described)(parameter_options(command))


def _parse_settings(ctx: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    settings = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals:
            raise click.BadParameter(f"{pair!r} is not of the form NAME=VALUE.")
        settings[name.strip()] = value.strip()
    return settings


def choose_tracker(tracker: str | None, preset: str | None, settings: Mapping[str, object]) -> "Setup":
    """The tracker and parameters that the options ask for. `settings` override the preset."""
    from tracklens.labelling.job import Setup

    spec = tracker_spec(tracker)
    if preset is not None and preset not in spec.presets:
        known = ", ".join(spec.presets) or "none"
        raise InputError(f"Unknown preset {preset!r}. The presets of {spec.name} are: {known}.")
    return Setup(spec, spec.parameters.parse({**spec.presets.get(preset or "", {}), **settings}))


def executor_options(command: Command) -> Command:
    """Adds `--workers` and `--scheduler`."""
    command = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster instead.")(
        command
    )
    return click.option(
        "--workers", type=click.IntRange(min=1), metavar="N", help="Run N processes at once.  [default: 1]"
    )(command)


def choose_executor(workers: int | None, scheduler: str | None) -> "Executor":
    from tracklens.labelling.executor import DaskCluster, LocalPool

    if workers and scheduler:
        raise click.UsageError("Give either --workers or --scheduler, not both.")
    return DaskCluster(scheduler) if scheduler else LocalPool(workers or 1)
