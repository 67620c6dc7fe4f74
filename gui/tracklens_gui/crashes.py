"""An unexpected error goes to a log file and a dialog, and the window lives on."""

import logging
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType
from typing import cast

from PySide6.QtCore import QObject, Qt, QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QMessageBox, QPushButton, QWidget

from tracklens.errors import TracklensError
from tracklens_gui.messages import ask, explain
from tracklens_gui.preferences import own_folder


def log_path() -> Path:
    return own_folder() / "tracklens.log"


def show_log() -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(log_path()))


class _Reporter(QObject):
    caught = Signal(object)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._showing = False
        # Queued, since the error may come from another thread or from the middle of a paint.
        self.caught.connect(self._show, Qt.ConnectionType.QueuedConnection)

    def report(self, kind: type[BaseException], error: BaseException | None, _: TracebackType | None) -> None:
        logging.getLogger(__name__).error("Unexpected error", exc_info=error)
        self.caught.emit(error)

    def _show(self, error: BaseException) -> None:
        if self._showing:  # An error that repeats on every frame must not bury the window in dialogs.
            return
        if isinstance(error, TracklensError):
            box = explain(self._window, error)
        else:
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
def reporting_errors(window: QWidget) -> Iterator[None]:
    handler = RotatingFileHandler(log_path(), maxBytes=1_000_000, backupCount=1, encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.getLogger().addHandler(handler)
    reporter = _Reporter(window)
    hooks = sys.excepthook, threading.excepthook
    sys.excepthook = reporter.report
    threading.excepthook = lambda caught: reporter.report(caught.exc_type, caught.exc_value, None)
    try:
        yield
    finally:
        sys.excepthook, threading.excepthook = hooks
        logging.getLogger().removeHandler(handler)
        handler.close()
