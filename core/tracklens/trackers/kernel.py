"""Compiled loops, and the array types that they work on."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import get_ident
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numpy.typing import NDArray

from tracklens.progress import Progress
from tracklens.trackers.apart import before_slow_work

Floats: TypeAlias = NDArray[np.float32]
Bytes: TypeAlias = NDArray[np.uint8]
Spectrum: TypeAlias = NDArray[np.complex64]

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile `function` on first use and keep it on disk. It runs without the interpreter lock."""
    return cast(F, numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")(function))


@contextmanager
def compiling(progress: Progress) -> Iterator[None]:
    """Report each kernel that this thread has to compile, because it is not on the disk."""
    thread = get_ident()

    class Reporter(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            if get_ident() == thread:
                before_slow_work()
                progress("Compiling the tracker for this computer (first use only)", 0, None)

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Reporter()):
        yield
