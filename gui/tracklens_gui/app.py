"""Starts the window."""

import signal
import sys
from pathlib import Path

from PySide6.QtCore import QEvent, QTimer, Signal
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

from tracklens_gui.crashes import reporting_errors
from tracklens_gui.icons import app_icon
from tracklens_gui.responsiveness import Housekeeper
from tracklens_gui.window import Window


class _Application(QApplication):
    file_opened = Signal(object)
    """macOS hands over a double-clicked file as an event, and not as an argument."""

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):
            self.file_opened.emit(Path(event.file()))
        return super().event(event)


def main(path: Path | None) -> int:
    application = QApplication.instance() or _Application(sys.argv[:1])
    QApplication.setApplicationName("tracklens")
    QApplication.setDesktopFileName("tracklens")
    QApplication.setWindowIcon(app_icon())
    window = Window()
    Housekeeper(window.session.tasks)  # Its timer also lets Python notice signals.
    _close_on_signals(window)
    if isinstance(application, _Application):
        application.file_opened.connect(window.documents.open)
    with reporting_errors(window, window.session.warning.emit):
        window.show()
        if path:
            window.documents.open(path)
        return application.exec()


def _close_on_signals(window: Window) -> None:
    """Ctrl+C, or a request to end, closes the window in good order. A second one does not wait for that."""

    def close(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        QTimer.singleShot(0, window, window.close)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, close)
