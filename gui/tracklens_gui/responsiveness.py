"""Sets the process up for many workers, which must neither stall the GUI thread nor hoard memory."""

import ctypes
import gc
import os
import sys
from importlib.machinery import PathFinder
from pathlib import Path

from PySide6.QtCore import QObject, QTimer

from tracklens_gui.tasks import Tasks

_SWITCH_SECONDS = 0.001
_SWEEP_MS = 100
_YOUNG_OBJECTS = 5000
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_LARGE_BLOCK = 7 << 20
"""Bytes: more than a 1080p frame, and less than a plane of a 4K picture."""


class _TorchPreloader:
    """An import hook that finds nothing. Python would hold the GIL while torch's main library is linked."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        if (
            sys.platform == "linux"
            and name == "torch"
            and (spec := PathFinder.find_spec(name))
            and spec.origin
        ):
            # In torch's own order. A call through ctypes frees the GIL; if it fails, torch loads as ever.
            for library, scope in (
                ("libtorch_global_deps.so", os.RTLD_GLOBAL),
                ("libtorch_cpu.so", os.RTLD_LOCAL),
            ):
                ctypes.CDLL(None).dlopen(
                    os.fsencode(Path(spec.origin).parent / "lib" / library), os.RTLD_NOW | scope
                )


def _return_large_blocks() -> None:
    """glibc would keep freed 4K frames in each thread's own heap, half a gigabyte in all."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_MMAP_THRESHOLD, _LARGE_BLOCK)
        mallopt(_M_TRIM_THRESHOLD, 4 * _LARGE_BLOCK)  # It no longer grows by itself.


class Housekeeper(QObject):
    """Collects garbage itself, in small steps.

    Python's full collections take tenths of a second once torch is loaded, and on a worker they could
    destroy Qt objects outside their thread.
    """

    def __init__(self, tasks: Tasks) -> None:
        super().__init__(tasks)
        self._tasks = tasks
        self._modules = 0
        self._untidy = False
        # A paint takes the GIL many times, and by default would wait 5 ms for each.
        sys.setswitchinterval(_SWITCH_SECONDS)
        if _TorchPreloader not in sys.meta_path:
            sys.meta_path.insert(0, _TorchPreloader)
        _return_large_blocks()
        gc.disable()
        self._timer = QTimer(self, interval=_SWEEP_MS)
        self._timer.timeout.connect(self._sweep)
        self._timer.start()

    def _sweep(self) -> None:
        if len(sys.modules) != self._modules:
            self._modules = len(sys.modules)
            gc.freeze()  # What imports make lives for good, so is never looked at again.
        elif gc.get_count()[0] > _YOUNG_OBJECTS:
            gc.collect(1)
            self._untidy = True
        elif self._untidy and self._tasks.idle:
            gc.collect()
            self._untidy = False
