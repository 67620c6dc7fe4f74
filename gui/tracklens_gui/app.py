"""Starts the window."""

import signal
import sys
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

from tracklens_gui.crashes import reporting_errors
from tracklens_gui.icons import app_icon
from tracklens_gui.responsiveness import Housekeeper
from tracklens_gui.window import Window


class _FileOpener(QObject):
    """macOS hands over a double-clicked file as an event, and not as an argument."""

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window = window

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):
            self._window.documents.open(Path(event.file()))
        return False


def main(path: Path | None) -> int:
    application = QApplication.instance() or QApplication(sys.argv[:1])
    QApplication.setApplicationName("tracklens")
    QApplication.setDesktopFileName("tracklens")
    QApplication.setWindowIcon(app_icon())
    window = Window()
    Housekeeper(window.session.tasks)  # Its timer also lets Python notice Ctrl+C.
    signal.signal(signal.SIGINT, lambda *_: QTimer.singleShot(0, window.close))
    if sys.platform == "darwin":
        application.installEventFilter(_FileOpener(window))
    with reporting_errors(window):
        window.show()
        if path:
            window.documents.open(path)
        return application.exec()
