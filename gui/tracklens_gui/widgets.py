"""Small controls that the docks and dialogs share."""

from collections.abc import Callable
from itertools import pairwise

from PySide6.QtCore import QEvent, QModelIndex, QObject, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QAbstractItemView, QDialog, QDialogButtonBox, QHBoxLayout, QPushButton, QWidget

from tracklens_gui.messages import W, explaining, tipped
from tracklens_gui.theme import colours

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()


def push_button(text: str, tip: str, run: Callable[[], object]) -> QPushButton:
    button = leaving_focus(tipped(QPushButton(text, autoDefault=False), tip))
    button.clicked.connect(lambda: explaining(button, run)())
    return button


def leaving_focus(control: W) -> W:
    """A click on it leaves the keyboard where it is, so that the next Space plays the video."""
    control.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return control


def dialog_buttons(dialog: QDialog, verb: str, tip: str) -> tuple[QDialogButtonBox, QPushButton]:
    """Cancel, and the default button, which is for the caller to connect."""
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
    buttons.rejected.connect(dialog.reject)
    go = tipped(buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole), tip)
    return buttons, go


def beside(*widgets: QWidget, stretch: bool = False) -> QWidget:
    """The widgets in a row. With `stretch`, the spare room goes after them."""
    row = QWidget()
    layout = QHBoxLayout(row)
    layout.setContentsMargins(0, 0, 0, 0)
    for widget in widgets:
        layout.addWidget(widget)
    if stretch:
        layout.addStretch()
    return row


def without_wheel(field: W) -> W:
    """Scrolling through a form must not change the values that pass under the mouse."""
    field.setFocusPolicy(Qt.FocusPolicy(field.focusPolicy() & Qt.FocusPolicy.StrongFocus))
    field.installEventFilter(_NoWheel(field))
    return field


def tab_through(*widgets: QWidget) -> None:
    """Fields that are made later would otherwise come last in the whole window."""
    for before, after in pairwise(widgets):
        QWidget.setTabOrder(before, after)


def paint_if_empty(view: QAbstractItemView, text: str) -> None:
    """Call it from `paintEvent`, to say why a list has no rows."""
    if not view.model().rowCount():
        with QPainter(view.viewport()) as painter:
            painter.setPen(QColor(colours().muted))
            area = view.viewport().rect().adjusted(10, 0, -10, 0)
            flow = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            if painter.boundingRect(area, flow, text).height() <= area.height():
                painter.drawText(area, flow, text)


class _NoWheel(QObject):
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Wheel:
            event.ignore()
            return True
        return False
