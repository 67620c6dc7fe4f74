"""The Help menu, and the F1 sheet that is made from the action table."""

import html
from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import version

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QTextBrowser, QVBoxLayout, QWidget

from tracklens_gui.actions import MENUS, Action, keys_text
from tracklens_gui.crashes import show_log
from tracklens_gui.messages import inform, open_dialog
from tracklens_gui.theme import colours

_MOUSE = {
    "Drag": "Draw, move or resize a box",
    "Shift+drag": "Redraw the selected object",
    "Wheel": "Zoom the canvas or timeline",
    "Right drag": "Pan (also middle, or Ctrl+drag)",
    "Drag in a lane": "Select frames",
    "Right click": "Commands for the object",
}
_COLUMN_WIDTH = 340


def help_rows(window: QWidget, all_rows: Callable[[], Sequence[Action]]) -> list[Action]:
    row = partial(Action, menu="Help")

    def about() -> None:
        inform(
            window,
            f"tracklens {version('tracklens')}\n\nLabel objects in video, with trackers you can see into.",
        )

    return [
        row(
            "keys",
            "Keys and mouse",
            "List every key",
            lambda: open_dialog(KeySheet(window, all_rows())),
            keys=("F1",),
        ),
        row("log", "Show the log", "Open the file in which unexpected errors are noted", show_log),
        row("about", "About tracklens", "Show the version", about, group=90),
    ]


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
        self.resize(QSize(1100, 600).boundedTo(self.screen().availableSize() * 0.92))
        text = QTextBrowser()
        text.setHtml(_sheet(sections, max(self.width() // _COLUMN_WIDTH, 1)))
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        layout.addWidget(text)
        layout.addWidget(buttons)


def _keys(rows: Sequence[Action]) -> str:
    """Rows of one name, such as the ten label keys, share a line."""
    return (
        keys_text(rows[0])
        if len(rows) == 1
        else f"{keys_text(rows[0])} … {keys_text(rows[-1]).split('+')[-1]}"
    )


def _sheet(sections: dict[str, dict[str, str]], count: int) -> str:
    columns: list[list[str]] = [[] for _ in range(count)]
    for title, keys in sections.items():
        lines = [f'<tr><td colspan="2" style="padding-top: 8px"><b>{title}</b></td></tr>']
        for key, text in keys.items():
            key_cell = f'<td style="color: {colours().accent}; padding-right: 12px">{html.escape(key)}</td>'
            lines.append(f"<tr>{key_cell}<td>{html.escape(text)}</td></tr>")
        min(columns, key=len).extend(lines)
    cells = "".join(f'<td valign="top"><table>{"".join(lines)}</table></td>' for lines in columns)
    return f'<table width="100%" cellspacing="8"><tr>{cells}</tr></table>'
