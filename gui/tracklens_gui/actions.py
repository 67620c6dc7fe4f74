"""The one table of actions behind the menus, the toolbar, the shortcuts and the F1 sheet."""

from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from functools import cache

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QAbstractItemView, QMenu, QMenuBar, QWidget

from tracklens_gui.icons import icon
from tracklens_gui.messages import explaining, menu_text, plain_tip

MENUS = ("&File", "&Edit", "&Object", "&Track", "&Go", "&View", "&Help")

# Lists, buttons and fields need these keys themselves, so they act only on the canvas and the timeline.
_LIST_KEYS = {"Left", "Right", "Up", "Down", "Home", "End"}
_LOCAL_KEYS = _LIST_KEYS | {"Tab", "Return", "Enter", "Space", "Del", "Backspace"}
_LATER_MS = 400


def _always() -> bool:
    return True


@dataclass(frozen=True)
class Action:
    id: str
    text: str
    tip: str
    run: Callable[[], object]
    """A `TracklensError` that it raises is shown to the user."""
    _: KW_ONLY
    menu: str
    """"Track", or "View/Overlays" for a submenu."""
    group: int = 50
    """Orders the menu; a line parts groups with different numbers."""
    keys: tuple[str, ...] = ()
    icon: str = ""
    enabled: Callable[[], bool] = _always
    """Asked whenever the session changes, so it must be quick."""
    checked: Callable[[], bool] | None = None
    """Makes it a toggle. `run` flips the state that this reads."""
    exclusive: bool = False
    """Makes it one of many, with the other exclusive rows of its menu."""
    caption: Callable[[], str | None] | None = None
    """Gives the text for the menu where that changes, or None to leave the row out."""


class ActionTable(QObject):
    def __init__(self, window: QWidget, rows: Iterable[Action]) -> None:
        super().__init__(window)
        self._window = window
        self.rows = sorted(rows, key=lambda row: row.group)
        self._later = QTimer(self, singleShot=True, interval=_LATER_MS)
        self._later.timeout.connect(self.refresh)
        self._rows = {row.id: row for row in self.rows}
        self._running = False
        self._states: dict[str, tuple[bool, str | None]] = {}
        self._choices = {row.menu: QActionGroup(self) for row in self.rows if row.exclusive}
        self._actions = {row.id: self._build(row) for row in self.rows}

    def __getitem__(self, action_id: str) -> QAction:
        return self._actions[action_id]

    def refresh_soon(self) -> None:
        """For changes that come many times a second."""
        if not self._later.isActive():
            self._later.start()

    def refresh(self) -> None:
        if self._running:  # One action sends several signals, and ends with a refresh.
            return
        self._later.stop()
        is_enabled = cache(lambda test: test())  # Many rows share one.
        for row in self.rows:
            action = self._actions[row.id]
            state = is_enabled(row.enabled), row.caption() if row.caption else row.text
            if state != self._states.get(row.id):
                enabled, caption = self._states[row.id] = state
                action.setVisible(caption is not None)
                action.setEnabled(enabled)
                action.setText(menu_text(caption or row.text))
            if row.checked:
                action.setChecked(row.checked())

    def is_enabled(self, action_id: str) -> bool:
        return self._rows[action_id].enabled()

    def trigger(self, action_id: str) -> None:
        """Run an action as a click would, if it is enabled now."""
        self._run(self._rows[action_id])

    def fill_menus(self, bar: QMenuBar) -> dict[str, QMenu]:
        menus = {title.replace("&", ""): QMenu(title, bar) for title in MENUS}
        for menu in menus.values():
            bar.addMenu(menu)
        last_group: dict[str, int] = {}
        for row in self.rows:
            top, _, submenu = row.menu.partition("/")
            for path in (row.menu,) if row.menu in menus else (top, row.menu):
                if path not in menus:
                    menus[path] = QMenu(submenu, menus[top])
                    menus[top].addMenu(menus[path])
                if last_group.setdefault(path, row.group) != row.group:
                    menus[path].addSeparator()
                    last_group[path] = row.group
            menus[row.menu].addAction(self._actions[row.id])
            menus[row.menu].setToolTipsVisible(True)
        return menus

    def give_keys_to(self, widget: QWidget) -> None:
        """Let the keys that other widgets need for themselves act while `widget` has the focus."""
        keys = _LOCAL_KEYS - _LIST_KEYS if isinstance(widget, QAbstractItemView) else _LOCAL_KEYS
        widget.addActions([self._actions[row.id] for row in self.rows if _uses(row, keys)])

    def _build(self, row: Action) -> QAction:
        action = QAction(row.text, self._window)
        action.setObjectName(row.id)
        action.setShortcuts([QKeySequence(key) for key in row.keys])
        action.setToolTip(plain_tip(f"{row.tip}  ({keys_text(row)})" if row.keys else row.tip))
        action.setCheckable(row.checked is not None)
        action.setIconVisibleInMenu(row.checked is None)
        action.triggered.connect(lambda: self._run(row))
        if row.exclusive:
            self._choices[row.menu].addAction(action)
        if row.icon:
            action.setIcon(icon(row.icon))
        if _uses(row, _LOCAL_KEYS):
            action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        else:
            self._window.addAction(action)
        return action

    def _run(self, row: Action) -> None:
        self._running = True
        try:
            if row.enabled():
                explaining(self._window, row.run)()
        finally:
            self._running = False
            self.refresh()


def keys_text(row: Action) -> str:
    """The row's keys as this system writes them."""
    return ", ".join(QKeySequence(key).toString(QKeySequence.SequenceFormat.NativeText) for key in row.keys)


def _uses(row: Action, keys: set[str]) -> bool:
    return any(key.rpartition("+")[2] in keys for key in row.keys)
