"""Keeps the interpreter from stalling the GUI thread while workers run."""

import gc
import sys

from PySide6.QtCore import QObject, QTimer

from tracklens_gui.tasks import Tasks

_SWITCH_SECONDS = 0.0005
_SWEEP_MS = 100
_YOUNG_OBJECTS = 5000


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
        gc.disable()
        self._timer = QTimer(self, interval=_SWEEP_MS)
        self._timer.timeout.connect(self._sweep)
        self._timer.start()

    def _sweep(self) -> None:
        if (
            len(sys.modules) != self._modules
        ):  # What imports make lives for good, so is never looked at again.
            self._modules = len(sys.modules)
            gc.freeze()
        elif gc.get_count()[0] > _YOUNG_OBJECTS:
            gc.collect(1)
            self._untidy = True
        elif self._untidy and self._tasks.idle:
            gc.collect()
            self._untidy = False
