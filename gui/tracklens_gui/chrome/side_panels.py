"""Puts the docks on the right away, and brings them back as they were."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QDockWidget, QMainWindow, QTabBar


class SidePanels:
    def __init__(self, window: QMainWindow, docks: Sequence[QDockWidget], reset: Callable[[], None]) -> None:
        """`reset` is for panels that were put away before the window was last closed."""
        self._window, self._docks, self._reset = window, docks, reset
        self._put_away: list[QDockWidget] = []
        self._heights: dict[QDockWidget, int] = {}
        """Of those that were in front."""

    def shown(self) -> list[QDockWidget]:
        docked = (dock for dock in self._docks if not (dock.isHidden() or dock.isFloating()))
        right = Qt.DockWidgetArea.RightDockWidgetArea
        return [dock for dock in docked if self._window.dockWidgetArea(dock) == right]

    def toggle(self) -> None:
        if shown := self.shown():
            self._put_away = shown
            self._heights = {dock: self._height(dock) for dock in shown if not dock.visibleRegion().isEmpty()}
            for dock in shown:
                dock.hide()
        elif self._put_away:
            for dock in self._put_away:
                dock.show()
            QTimer.singleShot(0, self._window, self._restore_fronts)  # Once Qt has made their tabs.
        else:
            self._reset()

    def _height(self, dock: QDockWidget) -> int:
        """With its tabs, as `resizeDocks` counts it."""
        bars = self._window.findChildren(QTabBar, options=Qt.FindChildOption.FindDirectChildrenOnly)
        tabs = max((bar.height() for bar in bars if not bar.visibleRegion().isEmpty()), default=0)
        return dock.height() + tabs * bool(self._window.tabifiedDockWidgets(dock))

    def _restore_fronts(self) -> None:
        for dock in self._heights:
            dock.raise_()
        self._window.resizeDocks(list(self._heights), list(self._heights.values()), Qt.Orientation.Vertical)
