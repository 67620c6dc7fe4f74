"""Hidden objects, and what the window tells a user about them and about the next step."""

from itertools import combinations

import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QFileDialog, QPushButton, QTextBrowser

from support.clips import moving_clip
from support.window import dialog, drag, draw, on_canvas, press, wait_until
from tracklens import Box
from tracklens.files import cache_folder
from tracklens.project import Annotations, Source, Track, Visibility, make_rows
from tracklens_gui.canvas import boxes
from tracklens_gui.theme import colours

LOST = range(20, 26)


@pytest.fixture
def truth(window, settle, tmp_path):
    """The true boxes. The first is drawn and selected."""
    truth = moving_clip(tmp_path / "clip.mp4", 40, hidden=LOST)
    window.documents.open(tmp_path / "clip.mp4")
    settle()
    window.session.choose_tracker("matcher")
    window.editing.place(None, 0, truth[0])
    return truth


@pytest.fixture
def work(window, settle):
    """Presses keys, letting each finish, and gives the line over the picture."""

    def work(*keys):
        for key in keys:
            press(window, key)
            settle()
        return window.hints.label.text()

    return work


def hint(window):
    window.hints.clear_notice()
    return window.hints.label.text()


def frames_that_are(window, visibility):
    rows = window.session.project.rows(1)
    return rows["frame"][rows["visibility"] == visibility].tolist()


@pytest.mark.parametrize("refill", [True, False])
def test_every_way_of_adjusting_an_occluded_box_keeps_the_mark(window, session, settle, refill):
    box = Box(40, 20, 50, 40)
    rows = make_rows(range(7), box, Source.TRACKED, Visibility.OCCLUDED)
    session.project.import_annotations(Annotations.build(1, rows, [Track(1)]))
    session.choose_tracker("matcher")
    session.select(1)
    if not refill:
        window.table.trigger("refill")
    edits = [
        lambda: press(window, "Right"),
        lambda: press(window, "Alt+Down"),
        lambda: press(window, "K"),
        lambda: window.details.findChild(QDoubleSpinBox, "w").setValue(55),
        lambda: drag(window.canvas, on_canvas(window, 65, 40), on_canvas(window, 70, 42)),
        lambda: drag(window.canvas, on_canvas(window, 90, 60), on_canvas(window, 95, 63)),
    ]
    session.seek(3)
    settle()
    for edit in edits:
        assert "Q toggles it" in hint(window)
        edit()
        settle()
        assert (session.row.source, session.row.visibility) == (Source.DRAWN, Visibility.OCCLUDED)
        press(window, "Ctrl+Z")
    window.editing.adjust(box.moved(60, 0))
    assert "If it is hidden, press Q" in window.hints.label.text()


def test_q_on_a_key_frame_refills_beside_it_as_one_undo_step(window, truth, work):
    project = window.session.project
    window.editing.place(1, 10, truth[10])
    work("G")
    window.session.seek(10)
    before = project.rows(1).copy()
    work("Q")
    assert project.row(1, 10).visibility is Visibility.OCCLUDED
    assert (project.rows(1)["run"] != before["run"])[1:10].all()
    work("Ctrl+Z")
    assert project.rows(1).tobytes() == before.tobytes()


def test_q_after_drawing_in_a_lost_span_marks_that_box_alone(window, truth, work, settle):
    assert "Space plays it: look at its ends" in work("T", "Tab")
    assert "draw and press Q" in hint(window)
    window.editing.adjust(truth[19])
    settle()
    work("Q")
    assert window.session.row.visibility is Visibility.OCCLUDED
    assert Source.ACCEPTED not in window.session.project.rows(1)["source"]


def test_a_bridge_over_lost_frames_is_occluded(window, truth, work):
    work("T", "Tab", "I", "I")
    assert frames_that_are(window, Visibility.OCCLUDED) == list(LOST)


def test_a_run_that_an_outside_mark_stops_says_how_to_clear_it(window, truth, work, settle):
    work("T", "Tab", "Return")
    window.session.seek(LOST[-1])
    assert "O clears that" in hint(window)
    window.editing.adjust(truth[LOST.stop])
    settle()
    assert "outside mark on frames 20 to 24" in work("Shift+T")
    work("O")
    assert frames_that_are(window, Visibility.OUTSIDE) == []
    work("Shift+T")
    assert window.session.project.row(1, 24).source is Source.TRACKED


def test_relabelling_is_told_and_can_be_undone_after_the_next_box(window, session):
    field = window.details.findChild(QComboBox, "label")
    for name, box in (("person", Box(5, 5, 20, 20)), ("sign", Box(60, 40, 20, 20))):
        field.setFocus()
        field.lineEdit().selectAll()
        QTest.keyClicks(field, name)
        window.canvas.setFocus()
        draw(window, box)
    assert "Relabelled #1 from person to sign" in window.hints.label.text()
    window.hints.findChild(QPushButton).click()
    assert [track.label for track in session.project.tracks.values()] == ["person", "sign"]


def test_fill_blames_a_selection_that_leaves_it_nothing(window, truth, work):
    window.editing.place(1, 10, truth[10])
    assert "nothing to fill in the selection, frame 0" in work("[", "G")


def test_the_hint_follows_a_fill_and_an_empty_queue(window, truth, work, settle):
    window.editing.place(1, 10, truth[10])
    window.session.select_span(range(11))
    window.table.trigger("fill")
    assert hint(window) == "Filling #1. You can go on working; Esc stops it."
    settle()
    assert "Nothing is in doubt" in work("Esc", "Tab")
    assert "Tab" not in hint(window)


def test_key_frames_alone_do_not_read_as_finished(window, truth, work):
    review = window.docks.docks["review"].widget()
    assert "No box yet on 39 frames" in work("Tab")
    window.editing.place(1, 10, truth[10])
    assert "No box yet on 9 frames" in work("Tab")
    assert (review.summary.text(), review.progress.maximum()) == ("2 checked, 9 still empty", 11)


def test_the_key_sheet_gives_selected_frames_to_both_delete_keys(window, session):
    window.table.trigger("keys")
    assert dialog(window).findChild(QTextBrowser).toPlainText().count("Delete the selected frames") == 2


def test_tags_make_way_for_each_other(window, session, monkeypatch):
    for shift in range(3):
        session.project.add_track("person", 0, Box(40 + shift, 30, 20, 30))
    tags, paint = [], boxes.paint_tag
    monkeypatch.setattr(boxes, "paint_tag", lambda *args: tags.append(paint(*args)) or tags[-1])
    window.canvas.grab()
    assert len(tags) == 3
    assert not any(one.intersects(other) for one, other in combinations(tags, 2))


def test_success_and_trouble_differ_in_colour(window, truth, work):
    for key, colour in (("R", colours().warning), ("Ctrl+S", colours().success)):
        work(key)
        assert window.hints.grab().toImage().pixelColor(1, 5).name() == colour


def test_review_has_as_much_room_as_the_objects(window, session):
    docks = window.docks.docks
    assert docks["review"].height() > 0.85 * docks["objects"].height()


def test_an_export_of_no_objects_is_refused(window, session):
    window.table.trigger("export")
    chooser = dialog(window)
    wait_until(lambda: not chooser.go.isEnabled(), seconds=30)
    assert "nothing to export" in chooser.notes.toPlainText()


def test_open_does_not_start_in_the_samples_folder(window, session, tmp_path):
    session.preferences.remember(cache_folder("sample") / "sample.mp4")
    window.table.trigger("open")
    assert dialog(window, QFileDialog).directory().absolutePath() == tmp_path.as_posix()
