"""Reading frames on other threads before they are needed."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from itertools import islice
from typing import Generic, TypeVar

from tracklens.video.base import VideoClosedError

T = TypeVar("T")
_THREAD_NAME = "tracklens-read"


def may_wait_for_readers() -> bool:
    """False on a reader's thread, where the garbage collector may close an abandoned generator."""
    return not threading.current_thread().name.startswith(_THREAD_NAME)


class ReadAhead(Generic[T]):
    """Calls `read` for each of `order`, and holds at most `depth` results until they are taken.

    Results may be taken in another order, as long as none is wanted `depth` places before its turn.
    """

    def __init__(self, read: Callable[[int], T], order: Iterable[int], depth: int, threads: int = 1) -> None:
        self._read, self._order, self._depth = read, iter(order), depth
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix=_THREAD_NAME)
        self._pending: dict[int, Future[T]] = {}
        self._closed = False
        self._top_up()

    def take(self, index: int) -> T:
        try:
            result = self._pending.pop(index).result()
            self._top_up()
        except (KeyError, CancelledError, RuntimeError):
            if self._closed:  # By another thread, at any point above.
                raise VideoClosedError from None
            raise
        return result

    def close(self) -> None:
        self._closed = True
        if may_wait_for_readers():
            self._pool.shutdown(cancel_futures=True)
        self._pending.clear()

    def _top_up(self) -> None:
        for index in islice(self._order, self._depth - len(self._pending)):
            self._pending[index] = self._pool.submit(self._read, index)
