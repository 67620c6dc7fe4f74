"""Walks the window and every dialog: each control has a tooltip, and the keyboard reaches it."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDialogButtonBox,
    QGraphicsView,
    QLabel,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QSlider,
    QTabBar,
    QTextBrowser,
    QToolBar,
    QWidget,
)

from support.window import dialog, press, wait_until
from tracklens import Box
from tracklens.project import Attribute, AttributeKind, Label
from tracklens_gui.transfer import import_file

CONTROLS = (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QComboBox,
    QGraphicsView,
    QLineEdit,
    QPlainTextEdit,
    QSlider,
    QTextBrowser,
)
MARKUP = "<b>a&b"
DIALOGS = ["export", "import", "labels", "keys", "about", "run_trials", "merge", "swap", "rename", "go_to"]


@pytest.fixture
def labelled(window, session, settle):
    """Two objects, one tracked, whose label and attributes look like HTML."""
    attributes = tuple(
        Attribute(f"{MARKUP} {kind}", kind, choices=(MARKUP,) * (kind is AttributeKind.CHOICE))
        for kind in AttributeKind
    )
    session.project.set_labels([Label(0, MARKUP, attributes)])
    session.project.add_track(MARKUP, 0, Box(100, 20, 30, 40))
    session.select(session.project.add_track(MARKUP, 0, Box(40, 20, 50, 40)))
    session.choose_tracker("matcher")
    press(window, "T")
    settle()
    session.choose_tracker("fusion")  # For the parameter editor: it has every kind of field.
    return session


def controls(root):
    """Not a control's own parts, such as a spin box's line or a table's header."""
    found = [each for each in root.findChildren(QWidget) if isinstance(each, CONTROLS) and each.isVisible()]
    return [
        each
        for each in found
        if not isinstance(each.parent(), QTabBar)
        and not any(other is not each and other.isAncestorOf(each) for other in found)
    ]


def names(widgets):
    return [
        f"{type(each).__name__} {each.accessibleName() or getattr(each, 'text', str)()}" for each in widgets
    ]


def follow(key, steps=80):
    """The widgets that pressing `key` leads through, from the one with the focus."""
    visited = [QApplication.focusWidget()]
    for _ in range(steps):
        QTest.keyClick(visited[-1], key)
        if (widget := QApplication.focusWidget()) in visited:
            break
        visited.append(widget)
    return visited


def check(root, reached):
    found = controls(root)
    assert found
    assert names(each for each in found if not each.toolTip()) == []
    assert names(each for each in found if each.isEnabled() and each not in reached) == []
    for label in root.findChildren(QLabel):
        assert MARKUP not in label.text() or label.textFormat() == Qt.TextFormat.PlainText
    assert [each.toolTip() for each in root.findChildren(QWidget) if MARKUP in each.toolTip()] == []


def test_every_panel(window, labelled, settle):
    for name, dock in window.docks.docks.items():
        if dock.visibleRegion().isEmpty():
            window.table.trigger(f"dock_{name}")
        dock.repaint()
        settle()
        press(window, "Esc")
        stops = follow(Qt.Key.Key_F6)
        reached = set(stops)
        for stop in (
            each
            for each in stops
            if dock.isAncestorOf(each) and window.table["next_doubt"] not in each.actions()
        ):
            stop.setFocus()
            reached |= set(follow(Qt.Key.Key_Tab))
        in_menus = {each for bar in dock.findChildren(QToolBar) for each in controls(bar)}
        check(dock.widget(), reached | in_menus)


def test_the_toolbars_offer_only_what_a_menu_does_too(window, labelled):
    in_menus = {action for menu in window.menuBar().findChildren(QMenu) for action in menu.actions()}
    texts = {action.text() for action in in_menus}
    for control in (each for bar in window.findChildren(QToolBar) for each in controls(bar)):
        assert control.toolTip()
        if isinstance(control, QComboBox):
            assert {control.itemText(index) for index in range(control.count())} <= texts
        elif isinstance(control, QAbstractButton):
            assert control.defaultAction() in in_menus
        else:
            assert control.focusPolicy() & Qt.FocusPolicy.TabFocus


def test_the_welcome_page(window, session, settle):
    window.documents.close()
    settle()
    window.activateWindow()
    wait_until(QApplication.focusWidget, seconds=10)
    check(window.centralWidget(), follow(Qt.Key.Key_Tab))


@pytest.mark.parametrize("action", DIALOGS)
def test_every_dialog(window, labelled, settle, tmp_path, action):
    if action == "import":
        (path := tmp_path / "a&b.csv").write_text("frame,track,x,y,w,h\n0,1,7,7,7,7\n")
        import_file(labelled, path)
    else:
        window.table.trigger(action)
    opened = dialog(window)
    wait_until(lambda: getattr(opened, "plan", True))
    assert opened.height() <= 700
    order = follow(Qt.Key.Key_Tab)
    check(opened, order)
    if action != "import":  # That one starts at its second field.
        is_last_row = [isinstance(each.parent(), QDialogButtonBox) for each in order]
        assert is_last_row == sorted(is_last_row)


def test_the_window_fits_a_1080p_screen_at_scale_2(window, labelled, settle):
    window.resize(960, 530)
    settle()
    assert window.size().toTuple() == (960, 530)
    export = next(
        filter(None, (bar.widgetForAction(window.table["export"]) for bar in window.findChildren(QToolBar)))
    )
    assert export.isVisible()
