"""Dialogs and labels in which the user's text stays text. Qt would otherwise guess at HTML in it.

No dialog here blocks: an answer arrives through a callback, so that nothing runs inside a nested event loop.
"""

import html
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import ParamSpec, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QPalette
from PySide6.QtWidgets import (
    QAbstractButton,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QInputDialog,
    QLabel,
    QLineEdit,
    QListView,
    QMessageBox,
    QWidget,
)

from tracklens.errors import TracklensError
from tracklens.project.errors import ProjectWriteError

D = TypeVar("D", bound=QDialog)
W = TypeVar("W", bound=QWidget)
P = ParamSpec("P")


def plain_label(text: str = "", *, muted: bool = False, wrap: bool = False) -> QLabel:
    label = QLabel()
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setText(text)
    label.setWordWrap(wrap)
    if muted:
        label.setForegroundRole(QPalette.ColorRole.PlaceholderText)
    return label


def plain_tip(text: str) -> str:
    """`text` for `setToolTip`, where it is shown as it is and wraps."""
    return f"<qt>{html.escape(text).replace(chr(10), '<br>')}</qt>"


def tipped(widget: W, tip: str, name: str = "") -> W:
    """`name` is for screen readers, where the widget has no text of its own."""
    widget.setAccessibleName(name or widget.accessibleName())
    widget.setToolTip(plain_tip(tip))
    return widget


def menu_text(text: str) -> str:
    """`text` for a menu, tab or button, where "&" would mark a mnemonic."""
    return text.replace("&", "&&")


def open_dialog(dialog: D) -> D:
    """Show `dialog` over its window without blocking, and delete it once it is closed."""
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    for box in dialog.findChildren(QDialogButtonBox):
        for button in (each for each in box.buttons() if not each.toolTip()):
            tipped(button, _button_tip(box, button))
    if dialog.testAttribute(Qt.WidgetAttribute.WA_Resized):
        dialog.resize(dialog.size().boundedTo(dialog.screen().availableSize() * 0.92))
    dialog.open()
    return dialog


def reject_dialogs(window: QWidget) -> None:
    """Cancel what `open_dialog` has shown, but for message boxes, which the user has yet to read."""
    for dialog in window.findChildren(QDialog):
        is_ours = dialog.testAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if is_ours and dialog.isVisible() and not isinstance(dialog, QMessageBox):
            dialog.reject()


def _button_tip(box: QDialogButtonBox, button: QAbstractButton) -> str:
    if box.buttonRole(button) == QDialogButtonBox.ButtonRole.RejectRole:
        return "Close this, and change nothing  (Esc)"
    return button.text().replace("&", "")


def ask(
    parent: QWidget,
    text: str,
    choices: Mapping[str, Callable[[], object]],
    *,
    details: str = "",
    dismiss: str = "Cancel",
    icon: QMessageBox.Icon = QMessageBox.Icon.Question,
) -> QMessageBox:
    """Offer a button for each of `choices`, the first being the default, and one that does nothing."""
    for shown in parent.window().findChildren(QMessageBox):
        if shown.isVisible() and shown.text() == text:  # Several jobs meet one cause.
            return shown
    box = QMessageBox(parent.window())
    box.setWindowTitle("tracklens")
    box.setIcon(icon)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    box.setText(text)
    box.setDetailedText(details)
    buttons = {box.addButton(menu_text(name), QMessageBox.ButtonRole.AcceptRole): name for name in choices}
    escape = box.addButton(dismiss, QMessageBox.ButtonRole.RejectRole)
    box.setEscapeButton(escape)
    box.setDefaultButton(next(iter(buttons), escape))

    def answer() -> None:
        for button, name in buttons.items():
            if button is box.clickedButton():
                explaining(parent, choices[name])()

    box.finished.connect(answer)
    return open_dialog(box)


def inform(parent: QWidget, text: str, details: str = "") -> QMessageBox:
    return ask(parent, text, {}, details=details, dismiss="OK", icon=QMessageBox.Icon.Information)


def choose_file(
    parent: QWidget,
    title: str,
    chosen: Callable[[Path], object],
    start: Path | None = None,
    filters: str = "",
) -> QFileDialog:
    """Ask for an existing file. `filters` is in Qt's form: "Tables (*.csv);;All files (*)"."""
    dialog = _file_dialog(parent, title, chosen, start, filters)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    return open_dialog(dialog)


def choose_folder(
    parent: QWidget, title: str, chosen: Callable[[Path], object], start: Path | None = None
) -> QFileDialog:
    dialog = _file_dialog(parent, title, chosen, start, "")
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    return open_dialog(dialog)


def choose_target(
    parent: QWidget, title: str, chosen: Callable[[Path], object], suggestion: Path, filters: str = ""
) -> QFileDialog:
    """Ask where to write a file. A name typed without a suffix gets `suggestion`'s."""
    dialog = _file_dialog(parent, title, chosen, suggestion.parent, filters)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suggestion.suffix)
    dialog.selectFile(suggestion.name)
    return open_dialog(dialog)


def _file_dialog(
    parent: QWidget, title: str, chosen: Callable[[Path], object], start: Path | None, filters: str
) -> QFileDialog:
    dialog = QFileDialog(parent.window(), title, str(start or ""), filters)
    dialog.accepted.connect(lambda: explaining(parent, chosen)(Path(dialog.selectedFiles()[0])))
    dialog.setOption(QFileDialog.Option.HideNameFilterDetails)
    dialog.setViewMode(QFileDialog.ViewMode.List)
    dialog.resize(760, 500)
    # Qt's own dialog selects each folder of a path as it is typed, and would open that instead of the file.
    name, listing = dialog.findChild(QLineEdit, "fileNameEdit"), dialog.findChild(QListView, "listView")
    if name and listing:
        name.textEdited.connect(listing.clearSelection)
    return dialog


def ask_text(
    parent: QWidget, title: str, prompt: str, given: Callable[[str], object], text: str = ""
) -> QInputDialog:
    """Ask for a line of text. `prompt` holds none of the user's words."""
    dialog = QInputDialog(parent.window())
    dialog.setWindowTitle(title)
    dialog.setLabelText(prompt)
    dialog.setTextValue(text)
    dialog.setOkButtonText("OK")  # Also has Qt make the dialog's widgets now.
    for line in dialog.findChildren(QLineEdit):
        tipped(line, prompt.rstrip(":"))
    dialog.textValueSelected.connect(explaining(parent, given))
    return open_dialog(dialog)


def explain(parent: QWidget, error: TracklensError | OSError) -> QMessageBox:
    """Show the cause. Where the project cannot be written, offer the action that moves it."""
    move = parent.window().findChild(QAction, "move") if isinstance(error, ProjectWriteError) else None
    choices = {move.text(): move.trigger} if move else {}
    return ask(parent, str(error), choices, dismiss="OK", icon=QMessageBox.Icon.Warning)


def explaining(parent: QWidget, work: Callable[P, object]) -> Callable[P, None]:
    """`work`, with any trouble that the user can put right shown to them."""

    def explained(*args: P.args, **kwargs: P.kwargs) -> None:
        try:
            work(*args, **kwargs)
        except (TracklensError, OSError) as error:
            explain(parent, error)

    return explained
