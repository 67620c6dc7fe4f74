"""Runs independent tasks in other processes, on this machine or on a Dask cluster."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection, wait
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from tracklens.cores import usable_cores
from tracklens.errors import TracklensError
from tracklens.progress import Progress

if TYPE_CHECKING:  # These load numpy, which a worker must not do until it has set its number of threads.
    from tracklens.trackers.parameters import Parameters
    from tracklens.trackers.spec import TrackerSpec

T = TypeVar("T")
R = TypeVar("R")

ATTEMPTS = 2
"""A task whose process dies gets another: the cause may have been a kill, or a neighbour's use of memory."""
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")
_POLL_SECONDS = 0.1

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Failure:
    """Stands in for the result of a task that did not finish."""

    message: str


_DIED = Failure("The worker process died each time it tried this; it may have run out of memory.")


class Executor(Protocol):
    def prepare(self, spec: "TrackerSpec", parameters: "Parameters", progress: Progress) -> None:
        """Do the tracker's first-use work, such as a download, once for all workers if they can share it."""

    def run(self, work: Callable[[T], R], tasks: Sequence[T]) -> Iterator[tuple[T, R | Failure]]:
        """Each task with its result, as they finish. `work`, tasks and results must pickle.

        A task that fails costs only its own result. Closing the iterator drops the remaining tasks.
        """


@dataclass(frozen=True)
class LocalPool:
    """Worker processes that share the cores, unless `OMP_NUM_THREADS` says how many threads each may use.

    The standard library's pool is no use here: one worker's death fails every task in it.
    """

    workers: int = 1

    def prepare(self, spec: "TrackerSpec", parameters: "Parameters", progress: Progress) -> None:
        spec.prepare(parameters, progress)

    def run(self, work: Callable[[T], R], tasks: Sequence[T]) -> Iterator[tuple[T, R | Failure]]:
        size = min(self.workers, len(tasks))
        threads = max(usable_cores() // size, 1) if size > 1 else None
        waiting = deque((task, 1) for task in tasks)
        idle: list[_Worker] = []
        busy: dict[Any, tuple[_Worker, T, int]] = {}
        try:
            while waiting or busy:
                while waiting and len(busy) < size:
                    worker = idle.pop() if idle else _Worker(threads)
                    task, attempt = waiting.popleft()
                    busy[worker.pipe] = worker, task, attempt
                    with suppress(OSError):  # A dead worker shows below, when its pipe is read.
                        worker.pipe.send((work, task))
                for pipe in wait(list(busy)):
                    worker, task, attempt = busy.pop(pipe)
                    try:
                        result = _relayed(*worker.pipe.recv())
                    except (EOFError, OSError):
                        worker.stop()
                        if attempt < ATTEMPTS:
                            waiting.append((task, attempt + 1))
                            continue
                        result = _DIED
                    else:
                        idle.append(worker)
                    yield task, result
        finally:
            for worker in (*idle, *(worker for worker, _, _ in busy.values())):
                worker.stop()


@dataclass(frozen=True)
class DaskCluster:
    """The workers of a running Dask scheduler, which gives a lost worker's tasks to the others."""

    address: str
    patience: float = 10.0
    """How many seconds the scheduler has to answer."""

    def prepare(self, spec: "TrackerSpec", parameters: "Parameters", progress: Progress) -> None:
        """Each worker prepares on its own machine."""

    def run(self, work: Callable[[T], R], tasks: Sequence[T]) -> Iterator[tuple[T, R | Failure]]:
        if not tasks:
            return
        try:
            import distributed
        except ImportError:
            raise TracklensError("A cluster needs Dask: pip install 'tracklens[cluster]'.") from None
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # Its errors are also raised.
        try:
            client = distributed.Client(self.address, timeout=self.patience, set_as_default=False)
        except (OSError, ValueError) as error:
            raise TracklensError(f"No Dask scheduler answers at {self.address}: {error}") from None
        waiting, running, threads = deque(tasks), dict[Any, T](), -1
        with client:
            while waiting or running:
                before, threads = threads, self._threads(client)
                if before and not threads:
                    _log.warning("Waiting for a worker to join %s.", self.address)
                # Dask blames a worker's death on every task that is queued there too, so none is queued.
                while waiting and len(running) < threads:
                    task = waiting.popleft()
                    running[client.submit(_attempt, work, task, version("tracklens"), pure=False)] = task
                time.sleep(_POLL_SECONDS)
                for future in [future for future in running if future.done()]:
                    try:
                        report = future.result()
                    except distributed.KilledWorker:
                        report = _DIED, []
                    except Exception as error:  # Such as a worker that lacks tracklens.
                        report = Failure(f"The cluster could not run this: {error}"), []
                    yield running.pop(future), _relayed(*report)

    def _threads(self, client: Any) -> int:
        with suppress(OSError):
            if client.status == "running":
                return sum(client.nthreads().values())
        raise TracklensError(f"The Dask scheduler at {self.address} has gone. Run this again to carry on.")


class _Worker:
    def __init__(self, threads: int | None) -> None:
        # Forking a process that has threads, as torch and Qt do, can deadlock.
        context = multiprocessing.get_context("spawn")
        self.pipe, far_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(far_end, threads), daemon=True)
        self._process.start()
        far_end.close()

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self.pipe.close()


def _serve(pipe: Connection, threads: int | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the parent, which then stops its workers.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    asked = os.environ.get("OMP_NUM_THREADS", "")
    if limit := int(asked) if asked.isdigit() else threads:
        for name in _THREAD_LIMITS:
            os.environ[name] = os.environ.get(name) or str(limit)
    with suppress(EOFError):
        while True:
            pipe.send(_attempt(*pipe.recv()))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _attempt(
    work: Callable[[T], R], task: T, release: str | None = None
) -> tuple[R | Failure, list[logging.LogRecord]]:
    """The result, and the warnings that the user would not see if they stayed with the worker."""
    if release and release != (own := version("tracklens")):
        return Failure(f"The worker has tracklens {own}, and this command {release}."), []
    warnings = SimpleQueue[logging.LogRecord]()
    logging.getLogger("tracklens").addHandler(handler := QueueHandler(warnings))
    result: R | Failure
    try:
        import cv2

        if (threads := os.environ.get("OMP_NUM_THREADS", "")).isdigit():
            cv2.setNumThreads(int(threads))
        result = work(task)
    except (TracklensError, OSError) as error:
        result = Failure(str(error))
    except MemoryError:
        result = Failure("There is not enough memory for this. Try fewer workers.")
    except Exception as error:
        _log.exception("A task failed unexpectedly.")
        result = Failure(f"{type(error).__name__}: {error}")
    finally:
        logging.getLogger("tracklens").removeHandler(handler)
    return result, [warnings.get() for _ in range(warnings.qsize())]


def _relayed(result: R, warnings: Iterable[logging.LogRecord]) -> R:
    for warning in warnings:
        logging.getLogger(warning.name).handle(warning)
    return result
