"""The base of every dock's widget that must do no work while it cannot be seen."""

from PySide6.QtCore import QTimer
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget


class Page(QWidget):
    """Subclasses write `refresh`, and connect what outdates them to `outdate`. They catch up when seen."""

    def __init__(self, margin: int = 4) -> None:
        super().__init__()
        self._outdated = True
        self.column = QVBoxLayout(self)
        # Some margin must stay: it is what `on_screen` sees, and what Qt asks this widget to paint.
        self.column.setContentsMargins(margin, margin, margin, margin)
        self.column.setSpacing(4)

    @property
    def on_screen(self) -> bool:
        # A dock behind another's tab still counts as visible; Qt only moves it out of sight.
        return not self.visibleRegion().isEmpty() and not self.window().isMinimized()

    def outdate(self) -> None:
        self._outdated = not self.on_screen
        if not self._outdated:
            self.refresh()

    def refresh(self) -> None:
        raise NotImplementedError

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._outdated:
            self._outdated = False
            QTimer.singleShot(0, self, self.outdate)
