"""Starts the window."""

import signal
import sys
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from tracklens_gui.crashes import reporting_errors
from tracklens_gui.icons import app_icon
from tracklens_gui.window import Window


def main(path: Path | None) -> int:
    application = QApplication.instance() or QApplication(sys.argv[:1])
    QApplication.setApplicationName("tracklens")
    QApplication.setDesktopFileName("tracklens")
    QApplication.setWindowIcon(app_icon())
    window = Window()
    with reporting_errors(window):
        window.show()
        if path:
            window.documents.open(path)
        # Python handles Ctrl+C only while it runs, so the event loop hands over now and then.
        signal.signal(signal.SIGINT, lambda *_: QTimer.singleShot(0, window.close))
        pulse = QTimer(window, interval=250)
        pulse.timeout.connect(lambda: None)
        pulse.start()
        return application.exec()
