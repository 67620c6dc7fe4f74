"""The toolbar, and the bar of playback controls over the timeline."""

from collections.abc import Iterable

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QComboBox, QLineEdit, QSizePolicy, QToolBar, QToolButton, QWidget

from tracklens.trackers.registry import tracker_specs
from tracklens_gui.actions import ActionTable
from tracklens_gui.chrome.tracker_list import TrackerDelegate
from tracklens_gui.control.playback import SPEEDS, Playback, speed_text
from tracklens_gui.control.trackers import Trackers, spec_text
from tracklens_gui.icons import icon
from tracklens_gui.jobs import PACES
from tracklens_gui.messages import explaining, plain_tip, tipped
from tracklens_gui.session import Session
from tracklens_gui.timeline.legend import Legend
from tracklens_gui.widgets import without_wheel


class _Bar(QToolBar):
    def __init__(self, name: str, icon_side: int) -> None:
        super().__init__(name, movable=False, iconSize=QSize(icon_side, icon_side))
        self._captioned: list[QToolButton] = []
        self.setObjectName(name)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Flat. The style's own edges glare on a dark window."""

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Where room is short the longest captions go first, rather than the last buttons."""
        for button in self._captioned:
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        for button in sorted(self._captioned, key=lambda button: -len(button.text())):
            if self.sizeHint().width() > self.width():
                button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonIconOnly)

    def add_buttons(self, table: ActionTable, ids: Iterable[str], caption: str = "") -> None:
        for action in (table[id] for id in ids):
            self.addAction(action)
            if caption and isinstance(button := self.widgetForAction(action), QToolButton):
                action.setIconText(f" {caption}")
                self._captioned.append(button)

    def add_choice(self, name: str, items: Iterable[str]) -> QComboBox:
        """Every choice is in a menu too, so the box leaves the keyboard to the canvas."""
        combo = without_wheel(QComboBox())
        combo.setAccessibleName(name)
        combo.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        combo.addItems(list(items))
        self.addWidget(combo)
        return combo


class MainBar(_Bar):
    def __init__(self, session: Session, table: ActionTable, trackers: Trackers) -> None:
        super().__init__("Toolbar", 18)
        self._session = session
        self.add_buttons(table, ["open", "undo", "redo"])
        self.addSeparator()
        self.add_buttons(table, ["new"], "New object")
        self.addSeparator()
        self._tracker = self.add_choice("tracker", tracker_specs())
        self._tracker.setItemDelegate(TrackerDelegate(self._tracker))
        self._tracker.view().setMinimumWidth(TrackerDelegate.WIDTH)
        self._tracker.textActivated.connect(trackers.choose)
        for id, caption in (
            ("track_back", "Track back"),
            ("track", "Track"),
            ("track_all", "Track all"),
            ("fill", "Fill"),
            ("stop", "Stop"),
        ):
            self.add_buttons(table, [id], caption)
        self._pace = self.add_choice("pace", PACES.values())
        self._pace.setToolTip("How fast a run goes")
        self._pace.activated.connect(lambda index: trackers.set_pace(list(PACES)[index]))
        self.addSeparator()
        self.add_buttons(table, ["fit", "follow", "side_panels"])
        self.addSeparator()
        self.add_buttons(table, ["contact_sheet"], "Contact sheet")
        gap = QWidget()
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.addWidget(gap)
        self.add_buttons(table, ["export"], "Export")
        session.setup_changed.connect(self._show_setup)
        self._show_setup()

    def _show_setup(self) -> None:
        self._tracker.setCurrentText(self._session.tracker)
        self._tracker.setToolTip(plain_tip(spec_text(tracker_specs()[self._session.tracker])))
        self._pace.setCurrentText(PACES[self._session.jobs.pace])


class TransportBar(_Bar):
    def __init__(self, session: Session, table: ActionTable, playback: Playback) -> None:
        super().__init__("Transport", 16)
        self._session, self._playback, self._play = session, playback, table["play"]
        self.add_buttons(table, ["previous_key", "previous", "play", "next", "next_key"])
        self._speed = self.add_choice("speed", map(speed_text, SPEEDS))
        self._speed.setToolTip("Playback speed")
        self._speed.activated.connect(lambda index: playback.set_speed(SPEEDS[index]))
        position = QLineEdit(placeholderText="Go to…")
        position.setFixedWidth(12 * self.fontMetrics().horizontalAdvance("0"))
        tipped(position, "Type a frame, such as 214, or a time, such as 0:07.13, and press Enter", "Go to")
        position.returnPressed.connect(explaining(self, lambda: self._go_to(position)))
        self.addWidget(position)
        self.addSeparator()
        for id, caption in (("key", "Key"), ("occluded", "Occluded"), ("outside", "Outside")):
            self.add_buttons(table, [id], caption)
        self.addWidget(Legend())
        playback.changed.connect(self._show_playback)
        self._show_playback()

    def _go_to(self, position: QLineEdit) -> None:
        if position.text():
            self._playback.go_to(position.text())
        position.clear()
        self._session.typing_done.emit()

    def _show_playback(self) -> None:
        self._speed.setCurrentText(speed_text(self._playback.speed))
        self._play.setIcon(icon("pause" if self._playback.playing else "play"))
