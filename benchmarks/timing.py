"""Timing and printing for the benchmark scripts. Run a script as `python benchmarks/NAME.py [--quick]`."""

import argparse
import sys
import time
from collections.abc import Callable
from pathlib import Path

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
"""Where the benchmark footage is expected: beside the repository."""
COMMAND = (sys.executable, "-c", "from tracklens.cli.main import main; main()")
"""The `tracklens` command of this environment."""


def parser(description: str | None) -> argparse.ArgumentParser:
    """The options that the sweep gives to every script. A script's own options need defaults."""
    options = argparse.ArgumentParser(description=description)
    options.add_argument("--quick", action="store_true", help="small inputs, for a check in a few seconds")
    options.add_argument("--data", type=Path, default=DATA, help="the folder with otb/, wild/ and crowd/")
    options.add_argument("--csrt", type=Path, help="a Python interpreter that has opencv-contrib-python")
    return options


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The shortest wall-clock time that `work` takes, which is the one least disturbed by other programs."""
    best = float("inf")
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        best = min(best, time.perf_counter() - start)
    return best


def report(name: str, value: float, unit: str = "", *, target: str = "") -> None:
    """Print one figure."""
    number = f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    print(f"{name:<64}{number:>10} {unit:<14}{target and f'target: {target}'}".rstrip(), flush=True)
