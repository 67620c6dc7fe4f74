"""Timing and printing for the benchmark scripts. Run a script as `python benchmarks/NAME.py [--quick]`."""

import argparse
import math
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
"""Where the benchmark footage is expected: beside the repository."""
# A process reads its own peak, since the one that its parent is told starts at the parent's.
_TELL_COST = """
import atexit, sys, time
atexit.register(lambda: print(time.process_time()))
if sys.platform == "linux":
    atexit.register(lambda: print(open("/proc/self/status").read()))
"""


class Cost(NamedTuple):
    wall: float
    """Seconds."""
    cpu: float
    peak: float = math.nan
    """Of the process so far, in MB. Only Linux tells it."""
    stall: float = math.nan
    """The longest time for which the GUI thread did not answer, in seconds."""
    busy: float = math.nan
    """The same, in that thread's CPU time."""

    def per(self, count: int) -> "Cost":
        return self._replace(wall=self.wall / count, cpu=self.cpu / count)

    def plus(self, other: "Cost") -> "Cost":
        return Cost(self.wall + other.wall, self.cpu + other.cpu)


def parser(description: str | None) -> argparse.ArgumentParser:
    """The options that the scripts share."""
    options = argparse.ArgumentParser(description=description)
    options.add_argument("--quick", action="store_true", help="small inputs, for a check in a few seconds")
    options.add_argument("--data", type=Path, default=DATA, help="the folder with otb/, wild/ and crowd/")
    options.add_argument("--csrt", type=Path, help="a Python interpreter that has opencv-contrib-python")
    return options


def measure(work: Callable[[], object]) -> Cost:
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    return Cost(wall, cpu, _peak(Path("/proc/self/status").read_text() if sys.platform == "linux" else ""))


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The shortest wall-clock time that `work` takes, which is the one least disturbed by other programs."""
    return min(measure(work).wall for _ in range(repeats))


def run_python(code: str, *arguments: object) -> Cost:
    """Of a new interpreter, from start to exit."""
    command = [sys.executable, "-c", _TELL_COST + code, *map(str, arguments)]
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True)
    wall = time.perf_counter() - start
    if done.returncode:
        raise RuntimeError(done.stderr)
    return Cost(wall, float(done.stdout.split()[-1]), _peak(done.stdout))


def run_tracklens(*arguments: object) -> Cost:
    return run_python("from tracklens.cli.main import main; main()", *arguments)


def _peak(status: str) -> float:
    found = re.search(r"VmHWM:\s*(\d+) kB", status)
    return int(found[1]) * 1024 / 1e6 if found else math.nan


def rounded(value: float, digits: int = 3) -> str:
    """To so many significant digits, but whole numbers in full. Empty for NaN."""
    if math.isnan(value):
        return ""
    return f"{value:,.0f}" if abs(value) >= 10 ** (digits - 1) else f"{value:.{digits}g}"


def report(name: str, value: float, unit: str = "", *, target: str = "") -> None:
    """Print one figure."""
    line = f"{name:<64}{rounded(value):>10} {unit:<14}{target and f'target: {target}'}"
    print(line.rstrip(), flush=True)


def table(caption: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print Markdown, each row as soon as it is known."""
    print(f"\n{caption}\n\n| {' | '.join(header)} |\n|{' --- |' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(row)} |".replace("  |", " |"), flush=True)
