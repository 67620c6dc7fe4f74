from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from support.clips import frame_number, numbered_clip
from support.records import BOX, OCCLUDED
from support.window import LEFT, NO_KEYS, press
from tracklens import Box
from tracklens.project import Source
from tracklens_gui.review import sheet


def second_object(window, session, settle):
    """Its doubtful span is shorter than the first object's."""
    session.select(session.project.add_track(frame=11, box=BOX.moved(90, 40)))
    session.seek(11)
    settle()
    press(window, "T")
    settle()


def test_tab_goes_to_the_worst_span_then_the_next_and_round_again(window, tracked, settle):
    second_object(window, tracked, settle)
    visited = []
    for _ in range(3):
        press(window, "Tab")
        settle()
        visited.append((tracked.selected, tracked.span))
        assert tracked.frame in tracked.span
    assert visited == [(1, OCCLUDED), (2, range(12, 15)), (1, OCCLUDED)]


def test_enter_accepts_the_span_and_the_progress_is_saved(window, tracked, dock, settle):
    review = dock("review")
    assert (review.summary.text(), review.progress.value()) == ("1 span left, 5 frames", 1)
    press(window, "Tab", "Return")
    settle()
    rows = tracked.project.rows(1)
    assert rows["frame"][rows["source"] == Source.ACCEPTED].tolist() == list(OCCLUDED)
    path = tracked.video.path
    window.documents.close()
    window.documents.open(path)
    assert dock("review").summary.text() == "6 of 30 frames checked"


def test_keys_pressed_in_a_rush_with_the_dock_closed_all_take_effect(window, tracked, settle):
    window.docks.docks["review"].close()
    second_object(window, tracked, settle)
    press(window, "Tab", "Return", "Tab", "Return")
    settle()
    accepted = [(tracked.project.rows(track)["source"] == Source.ACCEPTED).sum() for track in (1, 2)]
    assert accepted == [5, 3]


def test_enter_away_from_the_span_accepts_nothing(window, tracked, settle):
    press(window, "Tab")
    settle()
    tracked.seek(25)
    press(window, "Return")
    settle()
    assert tracked.span is None
    assert Source.ACCEPTED not in tracked.project.rows(1)["source"]


def test_the_contact_sheet_shows_each_frames_crop_and_a_click_goes_there(tracked, dock, settle):
    contact = dock("contact_sheet")
    assert sorted(contact.tiles.crops) == [(frame, BOX) for frame in range(30)]
    QTest.mouseClick(
        contact.grid.viewport(), LEFT, NO_KEYS, contact.grid.visualRect(contact.items.index(7, 0)).center()
    )
    settle()
    assert frame_number(tracked.image) == 7
    untouched = contact.tiles.crops[3, BOX]
    tracked.project.set_box(1, 7, BOX.moved(5, 0))
    settle()
    assert (7, BOX.moved(5, 0)) in contact.tiles.crops
    assert contact.tiles.crops[3, BOX] is untouched


def test_the_contact_sheet_holds_one_sheet_and_turns_with_the_playhead(
    window, tracked, dock, settle, monkeypatch, tmp_path
):
    monkeypatch.setattr(sheet, "SHEET_FRAMES", 8)
    contact = dock("contact_sheet", 18)
    assert sorted(frame for frame, _ in contact.tiles.crops) == list(range(16, 24))
    contact.stride.setValue(5)
    settle()
    assert sorted(frame for frame, _ in contact.tiles.crops) == list(range(0, 30, 5))
    window.documents.open(numbered_clip(tmp_path / "other.mp4"))
    settle()
    assert not contact.tiles.crops


def test_frames_selected_on_the_contact_sheet_are_accepted_with_enter(tracked, dock, settle):
    contact = dock("contact_sheet")
    for frame, keys in ((3, NO_KEYS), (6, Qt.KeyboardModifier.ShiftModifier)):
        crop = contact.grid.visualRect(contact.items.index(frame, 0))
        QTest.mouseClick(contact.grid.viewport(), LEFT, keys, crop.center())
    assert tracked.span == range(3, 7)
    contact.grid.setFocus()
    QTest.keyClick(contact.grid, Qt.Key.Key_Return)
    settle()
    rows = tracked.project.rows(1)
    assert rows["frame"][rows["source"] == Source.ACCEPTED].tolist() == [3, 4, 5, 6]


def test_the_contact_sheets_crops_take_the_objects_shape(session, dock):
    session.select(session.project.add_track(frame=0, box=Box(40, 10, 20, 60)))
    [crop] = dock("contact_sheet").tiles.crops.values()
    assert crop.height() == 2 * crop.width()


def test_a_span_stays_selected_for_a_second_command(window, tracked, settle):
    for key in ("Tab", "O"):
        press(window, key)
        settle()
    assert tracked.span == OCCLUDED
