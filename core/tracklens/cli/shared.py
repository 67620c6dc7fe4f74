"""Options and progress bars that several commands use."""

import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

import click
from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from tracklens.errors import InputError
from tracklens.progress import Progress
from tracklens.trackers.parameters import Parameters
from tracklens.trackers.registry import DEFAULT_TRACKER, tracker_names, tracker_spec
from tracklens.trackers.spec import TrackerSpec

_BAR = "{l_bar}{bar}| {n_fmt}/{total_fmt} [{elapsed}<{remaining}, {rate_noinv_fmt}]"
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


def choose_tracker(
    tracker: str | None, preset: str | None, settings: Mapping[str, object]
) -> tuple[TrackerSpec, Parameters]:
    """The tracker and parameters that the options ask for. `settings` override the preset."""
    spec = tracker_spec(tracker)
    if preset is not None and preset not in spec.presets:
        known = ", ".join(spec.presets) or "none"
        raise InputError(f"Unknown preset {preset!r}. The presets of {spec.name} are: {known}.")
    return spec, spec.parameters.parse({**spec.presets.get(preset or "", {}), **settings})


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A `Progress` that draws a bar for each step that takes a while. In a log it is redrawn rarely."""
    delay, interval = (0.3, 0.1) if sys.stderr.isatty() else (2, 10)
    bar: Any = None
    step, reached, began = ("", False), 0, 0.0

    def close() -> None:
        nonlocal bar
        if bar is not None:
            bar.close()
        bar = None

    def show(what: str, done: int, total: int | None) -> None:
        nonlocal bar, step, reached, began
        if step != (what, bool(total)) or done < reached:
            close()
            step, began = (what, bool(total)), time.monotonic()
        reached = done
        if bar is not None:
            bar.total = total
            bar.update(done - bar.n)
        elif time.monotonic() - began >= delay:  # With tqdm's own delay, a warning leaves the bar behind.
            bar = tqdm(
                desc=what,
                initial=done,
                total=total,
                unit="",
                bar_format=_BAR if total else None,
                unit_scale=(total or 0) >= 1_000_000,
                leave=False,
                dynamic_ncols=True,
                mininterval=interval,
            )

    try:
        with logging_redirect_tqdm():
            yield show
    finally:
        close()
