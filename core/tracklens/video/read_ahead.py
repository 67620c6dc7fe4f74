"""Reading frames on other threads before they are needed."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import Generic, TypeVar

T = TypeVar("T")


class ReadAhead(Generic[T]):
    """Calls `read` for each of `order`, and holds at most `depth` results until they are taken.

    Results may be taken in another order, as long as none is wanted `depth` places before its turn.
    """

    def __init__(self, read: Callable[[int], T], order: Iterable[int], depth: int, threads: int = 1) -> None:
        self._read, self._order, self._depth = read, iter(order), depth
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix="tracklens-read")
        self._pending: dict[int, Future[T]] = {}
        self._top_up()

    def take(self, index: int) -> T:
        result = self._pending.pop(index).result()
        self._top_up()
        return result

    def close(self) -> None:
        self._order = iter(())
        self._pool.shutdown(cancel_futures=True)
        self._pending.clear()

    def _top_up(self) -> None:
        for index in islice(self._order, self._depth - len(self._pending)):
            self._pending[index] = self._pool.submit(self._read, index)
