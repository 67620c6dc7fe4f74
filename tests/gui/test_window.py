"""The window as a whole: its table of actions, its look, and unexpected errors."""

import subprocess
import sys
from collections import Counter

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QComboBox,
    QLabel,
    QMessageBox,
    QTextBrowser,
    QToolBar,
)

from support.window import answer, dialog, dialogs, draw, press
from tracklens import Box
from tracklens_gui.actions import MENUS
from tracklens_gui.crashes import log_path, reporting_errors
from tracklens_gui.theme import DARK, LIGHT, colours


def test_no_two_actions_share_an_id_or_a_key(window):
    rows = window.table.rows
    keys = [key for row in rows for key in row.keys] + [f"Alt+{title[1]}" for title in MENUS]
    names = Counter([*(QKeySequence(key).toString() for key in keys), *(row.id for row in rows)])
    assert [name for name, count in names.items() if count > 1 or not name] == []


def test_the_keys_follow_cvat(window):
    keys = {key: row.id for row in window.table.rows for key in row.keys}
    expected = {
        "D": "previous",
        "F": "next",
        "C": "back_10",
        "V": "on_10",
        "E": "previous_key",
        "R": "next_key",
        "N": "new",
        "K": "key",
        "O": "outside",
        "Q": "occluded",
        "M": "merge",
        "Alt+M": "split",
    }
    assert keys.items() >= expected.items()
    assert keys.keys() >= {"Tab", "Return", "Space", "Esc", "T", "Shift+T"}


def test_the_f1_sheet_lists_every_key(window, session):
    press(window, "F1")
    text = dialog(window).findChild(QTextBrowser).toPlainText()
    assert all(row.text.rstrip("…") in text for row in window.table.rows if row.keys)


def test_every_action_is_harmless_with_nothing_open(window, settle):
    for row in window.table.rows:
        if row.id not in ("quit", "log", "open_sample"):
            window.table.trigger(row.id)
            settle()
            for opened in dialogs(window):
                opened.reject()
    assert window.session.project is None


def test_it_fits_a_small_screen_and_every_control_explains_itself(window, session, settle):
    draw(window, Box(40, 20, 50, 40))
    settle()
    assert window.size().toTuple() == (1366, 740)
    assert all(
        bar.sizeHint().width() <= bar.width() for bar in window.findChildren(QToolBar) if bar.isVisible()
    )
    controls = [
        each for kind in (QAbstractButton, QComboBox, QAbstractSpinBox) for each in window.findChildren(kind)
    ]
    own = [
        each for each in controls if each.isVisible() and not each.objectName().startswith(("qt_", "Scroll"))
    ]
    assert [each for each in own if not each.toolTip()] == []


def test_no_label_guesses_at_html(window, session):
    guessing = [
        label for label in window.findChildren(QLabel) if label.textFormat() == Qt.TextFormat.AutoText
    ]
    assert [label.text() for label in guessing if label.text()] == []


def test_f6_takes_the_keyboard_round_the_panels(window, session, qtbot):
    press(window, "F6")
    visited = []
    while not window.canvas.hasFocus():
        visited.append(window.focusWidget())
        qtbot.keyClick(window.focusWidget(), Qt.Key.Key_F6)
        assert len(visited) < 30
    assert {window.objects, window.details.findChild(QComboBox), window.timeline} <= set(visited)


@pytest.mark.parametrize(("action", "expected"), [("theme_dark", DARK), ("theme_light", LIGHT)])
def test_the_chosen_theme_is_painted_and_remembered(window, session, make_window, settle, action, expected):
    window.table.trigger(action)
    settle()
    assert window.canvas.grab().toImage().pixelColor(1, 1).name() == expected.backdrop
    assert make_window().palette().window().color().name() == colours().window == expected.window


@pytest.mark.qt_no_exception_capture
def test_an_unexpected_error_is_logged_and_shown_once_and_the_labels_survive(window, session, settle):
    draw(window, Box(40, 20, 50, 40))
    with reporting_errors(window, session.notice.emit):
        for _ in range(3):
            session.tasks.run(lambda _: 1 / 0)
        settle()
        assert len(dialogs(window, QMessageBox)) == 1
        assert "ZeroDivisionError" in answer(window, "Go on")
    assert "1 / 0" in log_path().read_text()
    press(window, "Right")
    assert session.row.box.x == pytest.approx(41, abs=0.3)


def test_the_window_is_up_before_torch_or_numba_is_imported():
    script = """
import sys
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from tracklens_gui.app import main

def look():
    [window] = [each for each in QApplication.topLevelWidgets() if each.isVisible()]
    print(sorted({"torch", "numba", "onnxruntime", "transformers"} & sys.modules.keys()))
    window.close()

application = QApplication([])
QTimer.singleShot(0, look)
sys.exit(main(None))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
