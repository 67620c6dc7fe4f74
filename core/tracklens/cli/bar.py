"""The commands' progress bar."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tracklens.progress import Progress

_BAR = "{l_bar}{bar}| {n_fmt}/{total_fmt} [{elapsed}<{remaining}, {rate_noinv_fmt}]"


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A `Progress` that draws a bar for each step that takes a while. In a log it is redrawn rarely."""
    from tqdm import tqdm
    from tqdm.contrib.logging import logging_redirect_tqdm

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
