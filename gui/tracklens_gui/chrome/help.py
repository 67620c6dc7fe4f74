"""The Help menu, and the F1 sheet that is made from the action table."""

import html
from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import version

from PySide6.QtCore import QSize
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QTextBrowser, QVBoxLayout, QWidget

from tracklens.trackers.registry import tracker_specs
from tracklens_gui.actions import MENUS, Action, keys_text
from tracklens_gui.crashes import show_log
from tracklens_gui.icons import app_icon
from tracklens_gui.messages import inform, open_dialog, tipped
from tracklens_gui.theme import colours

_MOUSE = {
    "Drag": "Draw, move or resize a box",
    "Click again": "Select the box beneath",
    "Shift+drag": "Redraw the selected object",
    "Wheel": "Zoom the canvas or timeline",
    "Right drag": "Pan (also middle, or Ctrl+drag)",
    "Drag in a lane": "Select frames",
    "Right click": "Commands for the object",
}
_COLUMN_WIDTH = 340


def help_rows(window: QWidget, all_rows: Callable[[], Sequence[Action]]) -> list[Action]:
    row = partial(Action, menu="Help")

    return [
        row(
            "keys",
            "Keys and mouse",
            "List every key",
            lambda: open_dialog(KeySheet(window, all_rows())),
            keys=("F1",),
        ),
        row("log", "Show the log", "Open the file in which unexpected errors are noted", show_log),
        row("about", "About tracklens", "Show the version and the terms", partial(_about, window), group=90),
    ]


def _about(window: QWidget) -> None:
    restricted = {name: spec.terms for name, spec in tracker_specs().items() if spec.terms}
    paragraphs = [
        f"tracklens {version('tracklens')}",
        "Label objects in video, with trackers you can see into.",
    ]
    paragraphs += [
        f"{', '.join(name for name in restricted if restricted[name] == terms)}:\n{terms}"
        for terms in dict.fromkeys(restricted.values())
    ]
    box = inform(window, "\n\n".join(paragraphs))
    box.setWindowTitle("About tracklens")
    box.setIconPixmap(app_icon().pixmap(QSize(64, 64), window.devicePixelRatio()))


class KeySheet(QDialog):
    def __init__(self, window: QWidget, rows: Sequence[Action]) -> None:
        super().__init__(window)
        self.setWindowTitle("Keys and mouse")
        sections = {"Mouse": _MOUSE}
        for menu in (title.replace("&", "") for title in MENUS):
            listed = [row for row in rows if row.keys and row.menu.partition("/")[0] == menu]
            names = dict.fromkeys(row.text for row in listed)
            sections[menu] = {
                _keys([row for row in listed if row.text == name]): name.rstrip("…") for name in names
            }
        self.resize(QSize(1100, 620).boundedTo(self.screen().availableSize() * 0.92))
        text = tipped(QTextBrowser(), "Each key is also in a menu", "Keys and mouse")
        text.setHtml(_sheet(sections, max(self.width() // _COLUMN_WIDTH, 1)))
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        layout.addWidget(text)
        layout.addWidget(buttons)


def _keys(rows: Sequence[Action]) -> str:
    """Rows of one name, such as the ten label keys, share a line."""
    if len(rows) == 1:
        return keys_text(rows[0])
    first, last = keys_text(rows[0]), keys_text(rows[-1])
    left = QKeySequence("Left").toString(QKeySequence.SequenceFormat.NativeText)
    return first.replace(left, "arrows") if first.endswith(left) else f"{first} … {last}"


def _sheet(sections: dict[str, dict[str, str]], count: int) -> str:
    columns: list[list[str]] = [[] for _ in range(count)]
    total, placed = sum(len(keys) + 1 for keys in sections.values()), 0
    for title, keys in sections.items():
        lines = [f'<tr><td colspan="2" style="padding-top: 8px"><b>{title}</b></td></tr>']
        for key, text in keys.items():
            key_cell = f'<td style="color: {colours().accent}; padding-right: 12px">{html.escape(key)}</td>'
            lines.append(f"<tr>{key_cell}<td>{html.escape(text)}</td></tr>")
        columns[(placed + len(lines) // 2) * count // total].extend(lines)
        placed += len(lines)
    cells = "".join(f'<td valign="top"><table>{"".join(lines)}</table></td>' for lines in columns)
    return f'<table width="100%" cellspacing="8"><tr>{cells}</tr></table>'
