"""How many of the processor's cores to use, and a way to use them."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

MOST_THREADS = 4
"""A tracker holds the interpreter lock for about a quarter of its time, so more would only wait."""


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_limit() -> int | None:
    """What `OMP_NUM_THREADS` allows. It may also be empty, or a list for nested regions."""
    outermost = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return int(outermost) if outermost.isdecimal() else None


def side_by_side(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """`work` for each item, in order, on threads that end with the call."""
    threads = min(len(items), thread_limit() or usable_cores(), MOST_THREADS)
    if threads < 2:
        return [work(item) for item in items]
    with ThreadPoolExecutor(threads, "tracklens object") as pool:
        return list(pool.map(work, items))
