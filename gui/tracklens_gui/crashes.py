"""An unexpected error goes to a log file and a dialog, and the window lives on."""

import logging
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType
from typing import cast

from PySide6.QtCore import QObject, Qt, QUrl, Signal, Slot
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QMessageBox, QPushButton, QWidget

from tracklens.errors import TracklensError
from tracklens.files import data_folder
from tracklens_gui.messages import ask, explain


def log_path() -> Path:
    return data_folder() / "tracklens.log"


def show_log() -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(log_path()))


class _Reporter(QObject):
    caught = Signal(object)

    def __init__(self, window: QWidget, remark: Callable[[str], object]) -> None:
        super().__init__(window)
        self._window, self._remark = window, remark
        self._showing = False
        self._shown: set[object] = set()
        # Queued, since the error may come from another thread or from the middle of a paint.
        self.caught.connect(self._show, Qt.ConnectionType.QueuedConnection)

    def report(self, kind: type[BaseException], error: BaseException | None, _: TracebackType | None) -> None:
        logging.getLogger(__name__).error("Unexpected error", exc_info=error)
        self.caught.emit(error)

    @Slot(object)
    def _show(self, error: BaseException) -> None:
        """An error that comes with every paint or tick must not lock the window behind dialogs."""
        if self._showing:
            return
        origin = (
            type(error),
            *((frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__)),
        )
        if isinstance(error, TracklensError):
            box = explain(self._window, error)
        elif origin in self._shown:
            self._remark(f"The same {type(error).__name__} came again. Help > Show the log has the details.")
            return
        else:
            self._shown.add(origin)
            box = ask(
                self._window,
                f"Something went wrong: {type(error).__name__}: {error}\n\n"
                f"Your labels are saved, and you can go on working. The details are in {log_path()}.",
                {"Show the log": show_log},
                details="".join(traceback.format_exception(error)),
                dismiss="Go on",
                icon=QMessageBox.Icon.Critical,
            )
            box.setDefaultButton(cast(QPushButton, box.escapeButton()))
        self._showing = True
        box.finished.connect(lambda: setattr(self, "_showing", False))


@contextmanager
def reporting_errors(window: QWidget, remark: Callable[[str], object]) -> Iterator[None]:
    """`remark` tells of an error that has had its dialog."""
    with suppress(OSError):  # On a full or read-only disk the window works without a log.
        data_folder().mkdir(parents=True, exist_ok=True)
        log_path().touch()
    handler = RotatingFileHandler(
        log_path(), maxBytes=1_000_000, backupCount=1, encoding="utf-8", errors="backslashreplace", delay=True
    )
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.getLogger().addHandler(handler)
    reporter = _Reporter(window, remark)
    hooks = sys.excepthook, threading.excepthook
    sys.excepthook = reporter.report
    threading.excepthook = lambda caught: reporter.report(caught.exc_type, caught.exc_value, None)
    try:
        yield
    finally:
        sys.excepthook, threading.excepthook = hooks
        logging.getLogger().removeHandler(handler)
        with suppress(OSError):
            handler.close()
