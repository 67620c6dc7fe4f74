"""What the window shows while nothing is open."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QFont, QShowEvent
from PySide6.QtWidgets import (
    QHBoxLayout,
    QLabel,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from tracklens_gui.actions import ActionTable
from tracklens_gui.icons import app_icon
from tracklens_gui.messages import plain_label, plain_tip, tipped
from tracklens_gui.session import Session

_WIDTH = 600


class Welcome(QWidget):
    def __init__(self, session: Session, table: ActionTable, open_path: Callable[[Path], None]) -> None:
        super().__init__()
        self._session = session
        logo = QLabel(pixmap=app_icon().pixmap(QSize(72, 72), self.devicePixelRatio()))
        title = plain_label("tracklens")
        font = QFont(title.font())
        font.setPointSizeF(font.pointSizeF() * 2.4)
        font.setWeight(QFont.Weight.DemiBold)
        title.setFont(font)
        buttons = QHBoxLayout()
        for action in (table["open"], table["open_folder"], table["open_sample"]):
            button = QPushButton(action.icon(), f" {action.text()}", autoDefault=True)
            button.setToolTip(action.toolTip())
            button.setObjectName(f"{action.objectName()}_button")
            button.setIconSize(QSize(22, 22))
            button.setMinimumHeight(46)
            button.clicked.connect(partial(table.trigger, action.objectName()))
            buttons.addWidget(button)
        self._recent_title = plain_label("Recent", muted=True)
        self._recent = tipped(QListWidget(), "Click to open")
        self._recent.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self._recent.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._recent.setStyleSheet("QListWidget::item { padding: 4px; }")
        for signal in (self._recent.itemClicked, self._recent.itemActivated):
            signal.connect(lambda item: open_path(Path(item.data(Qt.ItemDataRole.UserRole))))

        column = QWidget(maximumWidth=_WIDTH)
        layout = QVBoxLayout(column)
        layout.setSpacing(10)
        tagline = plain_label("Draw a box. A tracker follows it, and shows you where it is unsure.")
        for widget in (logo, title, tagline):
            layout.addWidget(widget, alignment=Qt.AlignmentFlag.AlignHCenter)
        layout.addSpacing(14)
        layout.addLayout(buttons)
        drop = plain_label("Or drop a video, a folder of images or a project on this window.", muted=True)
        layout.addWidget(drop, alignment=Qt.AlignmentFlag.AlignHCenter)
        layout.addSpacing(14)
        layout.addWidget(self._recent_title)
        layout.addWidget(self._recent)
        page = QHBoxLayout(self)
        page.addWidget(column, alignment=Qt.AlignmentFlag.AlignVCenter)
        # It shares its place with the canvas, and must not keep the docks from fitting a small screen.
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        session.opened.connect(self._list_recent)
        self._list_recent()

    def showEvent(self, event: QShowEvent) -> None:
        self.findChildren(QPushButton)[0].setFocus()

    def _list_recent(self) -> None:
        paths = self._session.preferences.recent
        self._recent.clear()
        for path in paths:
            item = QListWidgetItem(f"{path.name}    \N{EM DASH}  {path.parent}", self._recent)
            item.setData(Qt.ItemDataRole.UserRole, str(path))
            item.setToolTip(plain_tip(str(path)))
        self._recent.setFixedHeight(len(paths) * (self.fontMetrics().height() + 10) + 4)
        for widget in (self._recent_title, self._recent):
            widget.setVisible(bool(paths))
