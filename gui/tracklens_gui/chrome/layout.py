"""Puts the docks in their places, and remembers where the user moves them."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

from PySide6.QtCore import QByteArray, QObject, QSize, Qt, QTimer
from PySide6.QtWidgets import (
    QAbstractButton,
    QDockWidget,
    QMainWindow,
    QTabBar,
    QTabWidget,
    QWidget,
)

from tracklens_gui.actions import Action
from tracklens_gui.chrome.focus import focus_next
from tracklens_gui.chrome.side_panels import SidePanels
from tracklens_gui.contribution import Dock, Place
from tracklens_gui.session import Session
from tracklens_gui.theme import colours, theme

Area = Qt.DockWidgetArea

_FIRST_SIZE = QSize(1600, 960)
_LOW_SCREEN = 500
"""Below this height, all the docks of an area share it as tabs."""
_AREAS = {
    Area.LeftDockWidgetArea: {Place.LEFT_TOP: 1, Place.LEFT_BOTTOM: 1},
    Area.RightDockWidgetArea: {Place.RIGHT_TOP: 5, Place.RIGHT_MIDDLE: 6, Place.RIGHT_BOTTOM: 5},
    Area.BottomDockWidgetArea: {Place.BOTTOM: 1},
}
"""The places in each area, with their shares of its height."""


class Layout(QObject):
    """While nothing is open the docks are hidden, so that the welcome page has the window."""

    def __init__(self, window: QMainWindow, session: Session, docks: Sequence[Dock]) -> None:
        super().__init__(window)
        self._window, self._session, self._rows = window, session, docks
        self._in_use = False
        self._grown: dict[str, tuple[QDockWidget, int]] = {}
        self._announce = QTimer(self, singleShot=True)  # Once for all the docks that open together.
        self._announce.timeout.connect(session.actions_changed)
        self.docks = {row.id: self._build(row) for row in docks}
        self._side = SidePanels(window, list(self.docks.values()), self._arrange)
        window.setDockNestingEnabled(True)
        window.setAnimated(False)
        window.setCorner(Qt.Corner.BottomRightCorner, Area.RightDockWidgetArea)
        window.setTabPosition(Area.AllDockWidgetAreas, QTabWidget.TabPosition.South)
        if not window.restoreGeometry(self._stored("geometry")):
            window.resize(window.screen().availableSize().boundedTo(_FIRST_SIZE))
            if window.width() < _FIRST_SIZE.width():
                window.setWindowState(Qt.WindowState.WindowMaximized)
        session.opened.connect(self._follow_session)
        session.dock_wanted.connect(self.show)
        theme().changed.connect(self._style_tabs)

    def rows(self) -> list[Action]:
        row = partial(Action, menu="View/Panels", group=40, enabled=lambda: self._in_use)
        return [
            *(
                row(
                    f"dock_{dock.id}",
                    dock.title,
                    dock.tip,
                    partial(self._toggle, dock.id),
                    checked=self.docks[dock.id].toggleViewAction().isChecked,
                )
                for dock in self._rows
            ),
            row(
                "side_panels",
                "Tracker panels",
                "Show the panels on the right, or give their room to the video",
                self._side.toggle,
                keys=("F9",),
                icon="panels",
                menu="View",
                checked=lambda: bool(self._side.shown()),
            ),
            row(
                "reset_layout",
                "Reset the layout",
                "Put every panel back in its place",
                self._arrange,
                menu="View",
            ),
            row(
                "next_area",
                "Focus the next panel",
                "Move the keyboard's focus on to the next panel, or back to the canvas",
                self._focus_next,
                keys=("F6",),
                menu="View",
            ),
        ]

    def show(self, dock_id: str) -> None:
        dock, [row] = self.docks[dock_id], (row for row in self._rows if row.id == dock_id)
        mates = (self.docks[other.id] for other in self._rows if other.place is row.place)
        front = next((mate for mate in mates if not mate.visibleRegion().isEmpty()), None)
        if front and front.height() < row.height:
            self._grown[dock_id] = (front, front.height())
        dock.show()
        dock.raise_()
        if dock_id in self._grown:
            self._window.resizeDocks([dock], [row.height], Qt.Orientation.Vertical)

    def remember(self) -> None:
        self._store("geometry", self._window.saveGeometry())
        if self._in_use:
            self._store("layout", self._window.saveState())

    def _build(self, row: Dock) -> QDockWidget:
        dock = QDockWidget(row.title, self._window)
        dock.setObjectName(row.id)
        dock.setWidget(row.widget)
        if not row.titled:
            dock.setTitleBarWidget(QWidget())
        for button in dock.findChildren(QAbstractButton, options=Qt.FindChildOption.FindDirectChildrenOnly):
            button.setToolTip(f"{button.accessibleName()} the {row.title} panel")
        dock.hide()
        dock.toggleViewAction().toggled.connect(partial(self._on_toggled, row.id))
        dock.visibilityChanged.connect(self._style_tabs, Qt.ConnectionType.QueuedConnection)
        return dock

    def _on_toggled(self, dock_id: str, is_open: bool) -> None:
        if not is_open and dock_id in self._grown:
            front, height = self._grown.pop(dock_id)
            front.raise_()
            QTimer.singleShot(
                0, self, lambda: self._window.resizeDocks([front], [height], Qt.Orientation.Vertical)
            )
        self._announce.start()

    def _style_tabs(self) -> None:
        """Flat, low tabs. Qt makes tab bars as it needs them, and a window-wide sheet slows painting."""
        c = colours()
        sheet = (
            f"QTabBar::tab {{ padding: 2px 9px 3px; color: {c.muted}; border-top: 2px solid transparent }}"
            f"QTabBar::tab:hover {{ color: {c.text} }}"
            f"QTabBar::tab:selected {{ color: {c.text}; border-top-color: {c.accent} }}"
        )
        for bar in self._window.findChildren(QTabBar, options=Qt.FindChildOption.FindDirectChildrenOnly):
            if bar.styleSheet() != sheet:
                bar.setStyleSheet(sheet)
                bar.setDrawBase(False)
                bar.setElideMode(Qt.TextElideMode.ElideNone)

    def _toggle(self, dock_id: str) -> None:
        dock = self.docks[dock_id]
        self.show(
            dock_id
        ) if dock.visibleRegion().isEmpty() else dock.close()  # Behind a tab, it comes forward.

    def _follow_session(self) -> None:
        if self._in_use == (self._session.project is not None):
            return
        self.remember()
        self._in_use = not self._in_use
        if self._in_use:
            self._arrange()
            self._window.restoreState(self._stored("layout"))
        else:
            for dock in self.docks.values():
                dock.hide()

    def _arrange(self) -> None:
        window = self._window
        for dock in self.docks.values():
            dock.setFloating(False)
            window.removeDockWidget(dock)
        sizes = {}
        for area, shares in _AREAS.items():
            stacks = {place: [row for row in self._rows if row.place is place] for place in shares}
            if window.screen().availableSize().height() < _LOW_SCREEN:
                stacks = {next(iter(shares)): [row for rows in stacks.values() for row in rows]}
            fronts = {place: self.docks[rows[0].id] for place, rows in stacks.items() if rows}
            for front in fronts.values():
                window.addDockWidget(area, front, Qt.Orientation.Vertical)
            for place, front in fronts.items():
                for before, row in pairwise(stacks[place]):
                    window.tabifyDockWidget(self.docks[before.id], self.docks[row.id])
                for row in stacks[place]:
                    self.docks[row.id].setVisible(row.shown)
                front.raise_()
                sizes[front] = _size_of(area, window, shares[place] / sum(shares.values()))
        window.resizeDocks(list(sizes), [width for width, _ in sizes.values()], Qt.Orientation.Horizontal)
        window.resizeDocks(list(sizes), [height for _, height in sizes.values()], Qt.Orientation.Vertical)

    def _focus_next(self) -> None:
        in_view = [dock.widget() for dock in self.docks.values() if not dock.visibleRegion().isEmpty()]
        focus_next(filter(None, (self._window.centralWidget(), *in_view)))

    def _stored(self, name: str) -> QByteArray:
        return QByteArray(self._session.preferences.get(name, bytes, b""))

    def _store(self, name: str, state: QByteArray) -> None:
        self._session.preferences.set(name, bytes(state.data()))


def _size_of(area: Area, window: QWidget, share: float) -> tuple[int, int]:
    width, height = window.width(), window.height() - 90
    bottom, right = min(max(height // 5, 150), height // 3), min(max(width // 4, 320), width // 3)
    return {
        Area.LeftDockWidgetArea: (min(max(width // 6, 230), width // 4), round((height - bottom) * share)),
        Area.RightDockWidgetArea: (right, round(height * share)),
        Area.BottomDockWidgetArea: (width - right, bottom),
    }[area]
