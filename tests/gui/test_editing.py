import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QInputDialog,
    QLineEdit,
    QPushButton,
    QTableWidget,
    QWidget,
)

from support.clips import numbered_clip
from support.window import LEFT, NO_KEYS, answer, dialog, draw, pick_file, press
from tracklens import Box
from tracklens.project import Attribute, AttributeKind, Label, Source, Visibility, save_label_set

BOX = Box(40.125, 20, 50, 40)


@pytest.fixture
def project(session):
    """Object 1 is selected, and interpolated from frame 0 to frame 20."""
    project = session.project
    session.select(project.add_track("person", 0, BOX))
    project.set_box(1, 20, BOX.moved(20, 0))
    project.interpolate(1)
    return project


def type_into(widget, text):
    widget.setFocus()
    QTest.keyClick(widget, Qt.Key.Key_A, Qt.KeyboardModifier.ControlModifier)
    QTest.keyClicks(widget, text)
    QTest.keyClick(widget, Qt.Key.Key_Return)


def click(parent, text):
    next(button for button in parent.findChildren(QPushButton) if button.text() == text).click()


def test_nudges_make_a_key_frame_and_undo_takes_each_back(window, session, project):
    press(window, "V", "Right", "Shift+Down", "Alt+Left")
    assert session.row[:3] == (10, Box(51.125, 30, 49, 40), Source.DRAWN)
    press(window, "Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert session.row[:3] == (10, BOX.moved(10, 0), Source.INTERPOLATED)
    press(window, "Ctrl+Shift+Z")
    assert session.row.box == BOX.moved(11, 0)


def test_a_typed_coordinate_leaves_the_others_exact_and_gives_the_keys_back(window, session, project, settle):
    type_into(window.details.findChild(QDoubleSpinBox, "w"), "12.5")
    settle()
    assert session.row.box == BOX._replace(w=12.5)
    assert window.canvas.hasFocus()


def test_copy_and_paste(window, session, project):
    press(window, "Ctrl+C", "End", "Ctrl+V")
    assert project.row(1, 29).box == BOX
    press(window, "Ctrl+V")
    assert project.row(2, 29).box == BOX
    for text in ("a, b", "1,2,3", "1,2,0,4", "900,0,5,5", "nan,1,2,3"):
        QGuiApplication.clipboard().setText(text)
        press(window, "Ctrl+V")
        assert "box" in answer(window)
    assert session.row.box == BOX


def test_marks_apply_to_the_frame_or_the_selected_span(window, session, project):
    press(window, "F", "Q", "F", "K")
    session.select_span(range(5, 8))
    press(window, "O")
    states = [project.row(1, frame).visibility for frame in (1, 2, 4, 5, 7, 8)]
    assert " ".join(state.name for state in states) == "OCCLUDED VISIBLE VISIBLE OUTSIDE OUTSIDE VISIBLE"
    assert project.row(1, 2).is_key
    session.select_span(range(10, 13))
    press(window, "Shift+Del", "Esc", "D", "Q")
    assert not len(project.rows(1, range(10, 13)))
    assert project.row(1, 1).visibility is Visibility.VISIBLE


def test_split_swap_merge_end_and_delete(window, session, project):
    press(window, "V", "Alt+M")
    assert (project.layer().extent(1), session.selected) == (range(10), 2)
    press(window, "F", "X")
    click(dialog(window), "Swap")
    assert project.layer().extent(2) == range(10, 11)
    press(window, "M")
    QTest.keyClick(dialog(window).focusWidget(), Qt.Key.Key_Return)
    assert (list(project.tracks), len(project.rows(1)), session.selected) == ([1], 21, 1)
    press(window, "Shift+O")
    assert project.row(1, 12).visibility is Visibility.OUTSIDE
    press(window, "Del")
    assert (project.tracks, session.selected) == ({}, None)


def test_labels_are_typed_once_and_then_picked_by_number(window, session, project):
    press(window, "N")
    type_into(window.details.findChild(QComboBox, "label"), "fast dog")
    assert (session.frame, project.tracks[1].label) == (0, "person")
    draw(window, Box(5, 5, 20, 20))
    assert session.track.label == "fast dog"
    press(window, "1")
    assert session.track.label == "person"


def test_the_list_selects_hides_locks_and_renames(window, session, project, settle):
    project.add_track("<b>bold</b>", 0, BOX)
    settle()
    listing = window.objects
    for column in range(3):
        centre = listing.visualRect(listing.model().index(1, column)).center()
        QTest.mouseClick(listing.viewport(), LEFT, NO_KEYS, centre)
    assert (session.selected, session.track.hidden, session.track.locked) == (2, True, True)
    assert "&lt;b&gt;" in listing.model().index(1, 0).data(Qt.ItemDataRole.ToolTipRole)
    press(window, "W", "F2")
    type_into(dialog(window, QInputDialog).findChild(QLineEdit), "Ada")
    assert listing.model().index(0, 0).data() == "#1 Ada"


def test_attributes_of_each_kind(window, session, project, settle):
    attributes = (
        Attribute("note"),
        Attribute("age", AttributeKind.NUMBER),
        Attribute("pose", AttributeKind.CHOICE, True, ("sits", "stands")),
        Attribute("waves", AttributeKind.CHECKBOX, True),
    )
    project.set_labels([Label(0, "person", attributes)])
    settle()

    def field(kind, name):
        return next(each for each in window.details.findChildren(kind) if each.accessibleName() == name)

    type_into(field(QLineEdit, "note"), "=tall")
    type_into(field(QLineEdit, "age"), "old")
    assert "takes a number" in answer(window)
    type_into(field(QLineEdit, "age"), "4,5")
    session.seek(5)
    QTest.keyClick(field(QComboBox, "pose"), Qt.Key.Key_Down)
    session.select_span(range(7, 9))
    field(QCheckBox, "waves").click()
    always = {"note": "=tall", "age": 4.5}
    assert session.track.attributes_at(4) == always
    assert session.track.attributes_at(8) == always | {"pose": "sits", "waves": True}
    assert session.track.attributes_at(9) == always | {"pose": "sits"}


def test_a_label_set_is_edited_saved_and_carried_to_the_next_video(
    window, session, project, settle, tmp_path
):
    press(window, "Ctrl+L")
    editor = dialog(window)
    labels, attributes = editor.findChildren(QTableWidget)
    labels.item(0, 2).setText("walker")
    click(editor, "Add label")
    labels.findChild(QLineEdit).setText("bike")
    click(editor, "Add attribute")
    attributes.findChild(QLineEdit).setText("make")
    click(editor, "Save…")
    pick_file(window, tmp_path / "set")
    editor.findChild(QCheckBox).click()
    click(editor, "OK")
    expected = (Label(0, "walker"), Label(1, "bike", (Attribute("make"),)))
    assert (project.labels, project.tracks[1].label) == (expected, "walker")
    assert (tmp_path / "set.json").exists()

    window.documents.open(numbered_clip(tmp_path / "other.mp4"))
    settle()
    press(window, "2")
    draw(window, BOX)
    assert (session.project.labels, session.track.label) == (expected, "bike")


def test_in_the_list_the_arrow_keys_select_and_do_not_nudge(window, session, project):
    project.add_track("person", 0, BOX)
    press(window, "Home")
    window.objects.setFocus()
    QTest.keyClick(window.objects, Qt.Key.Key_Down)
    assert (session.selected, project.row(1, 0).box) == (2, BOX)


@pytest.mark.parametrize(("button", "names"), [("OK", ["bus", "person"]), ("Cancel", ["person"])])
def test_a_loaded_label_set_applies_only_with_ok(window, project, tmp_path, button, names):
    save_label_set([Label(0, "bus")], tmp_path / "set.json")
    press(window, "Ctrl+L")
    click(editor := dialog(window), "Load…")
    pick_file(window, tmp_path / "set.json")
    click(editor, button)
    assert ([label.name for label in project.labels], project.tracks[1].label) == (names, "person")


def test_a_number_being_typed_is_not_overwritten_by_other_changes(window, session, project):
    field = window.details.findChild(QWidget, "x")
    field.setFocus()
    field.selectAll()
    QTest.keyClicks(field, "1")
    project.set_box(1, 20, BOX)
    QTest.keyClicks(field, "2")
    QTest.keyClick(field, Qt.Key.Key_Return)
    assert session.row.box.x == 12


def test_delete_takes_only_the_selected_frames_while_there_are_any(window, session):
    for frame in (0, 5, 9):
        window.editing.place(session.selected, frame, Box(40, 20, 50, 40))
    session.select_span(range(4, 7))
    press(window, "Del")
    assert list(session.project.boxes(1)) == [0, 9]
    press(window, "Esc", "Del")
    assert not session.project.tracks
