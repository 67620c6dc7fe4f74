import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from support.records import BOX, OCCLUDED, REDETECTED
from support.window import LEFT, NO_KEYS, dialog, press
from tracklens.project import Annotations, Source, make_rows
from tracklens.trackers.registry import tracker_names, tracker_spec
from tracklens_gui.debugger.trials import TrialDialog


def table(listing):
    model = listing.model()
    return [[model.index(r, c).data() for c in range(model.columnCount())] for r in range(model.rowCount())]


def click_row(listing, row):
    index = listing.model().index(row, 0)
    listing.scrollTo(index)
    QTest.mouseClick(listing.viewport(), LEFT, NO_KEYS, listing.visualRect(index).center())


def type_into(widget, text):
    widget.setFocus()
    widget.selectAll()
    QTest.keyClicks(widget, text)


def test_clicking_an_event_goes_to_its_frame_and_selects_its_part(tracked, dock, settle):
    log = dock("events")
    assert table(log.listing) == [
        ["10", "part 1 occluded"],
        ["12", "re-detected"],
        ["15", "part 1 recovered"],
    ]
    click_row(log.listing, 0)
    settle()
    assert (tracked.frame, dock("parts").feed.selected_part) == (OCCLUDED.start, 1)


def test_a_run_pauses_on_a_chosen_event_and_the_panels_show_it(window, drawn, dock, settle):
    window.table.trigger("pause_on_redetected")
    press(window, "T")
    settle()
    assert drawn.frame == drawn.project.rows(drawn.selected)["frame"][-1] == REDETECTED
    assert "re-detection" in [reading.name for reading in dock("response").readings]


def test_the_editor_has_an_input_with_help_for_every_parameter_of_every_tracker(drawn, dock):
    editor = dock("parameters")
    assert editor.fields["drift"].help == "Pixels to the right on each frame. From 0 to 5. Default: 0.0."
    for name in tracker_names():
        drawn.choose_tracker(name)
        assert set(editor.fields) == set(tracker_spec(name).parameters.__struct_fields__)
        assert drawn.overrides(name) == {}
    drawn.choose_tracker("fusion")
    assert next(iter(editor.fields)) == "effort"


def test_edits_reach_the_next_run_and_a_bad_value_is_refused(window, drawn, dock, settle):
    editor = dock("parameters")
    type_into(editor.fields["drift"].widget, "1.5")
    editor.fields["wary"].widget.click()
    type_into(editor.fields["stride"].widget, "3")
    assert "multiple of 2" in editor.help.text()
    editor.presets.setFocus()
    assert editor.fields["stride"].widget.value() == 2
    assert drawn.overrides("scripted") == {"drift": 1.5, "wary": False}
    press(window, "T")
    settle()
    assert drawn.project.row(drawn.selected, 2).box.x == BOX.x + 3
    assert dock("compare").provenance.text().startswith("scripted drift=1.5 wary=False · tracklens 0.")


def test_a_preset_replaces_the_settings_but_keeps_the_users_files(drawn, dock):
    drawn.set_overrides("scripted", {"wary": False, "weights": "mine.safetensors"})
    editor = dock("parameters")
    assert editor.presets.currentIndex() == -1
    editor.presets.setCurrentText("scripted: fast")
    editor.presets.activated.emit(editor.presets.currentIndex())
    assert drawn.overrides("scripted") == {"drift": 2.0, "mode": "wild", "weights": "mine.safetensors"}
    assert editor.fields["mode"].widget.currentText() == "wild"


@pytest.fixture
def compare(window, drawn, dock, settle):
    """The Compare dock after two trials, of which the second drifts by 2 pixels a frame."""
    window.table.trigger("run_trials")
    chooser = dialog(window, TrialDialog)
    for name in ("scripted", "scripted: fast"):
        chooser.choices.findItems(name, Qt.MatchFlag.MatchExactly)[0].setCheckState(Qt.CheckState.Checked)
    chooser.accept()
    settle()
    return dock("compare", 5)


def test_trials_show_side_by_side_and_leave_the_labels_until_one_is_adopted(drawn, compare, dock, settle):
    assert [row[:2] for row in table(compare.listing)] == [
        ["L  labels", "1"],
        ["A  scripted", "30"],
        ["B  scripted: fast", "30"],
    ]
    assert [box and box.x for _, box, _ in compare.side_by_side.tiles] == [None, BOX.x, BOX.x + 10]
    click_row(compare.listing, 2)
    assert dock("parts").readings[0].name == "scripted · frame 5 · trial"
    compare.adopt()
    settle()
    assert drawn.row.box.x == BOX.x + 10
    assert drawn.project.row(drawn.selected, 0).source is Source.DRAWN
    assert dock("parts").readings[0].name == "scripted · frame 5"
    click_row(compare.listing, 1)
    compare.discard()
    assert "scripted" not in [trial.name for trial in drawn.project.trials]


def test_errors_are_plotted_against_the_true_track_that_overlaps_the_object(drawn, compare, settle):
    assert "Load ground truth" in compare.accuracy.message
    rows = make_rows([*range(30), *range(10)], [BOX.moved(90, 40)] * 30 + [BOX] * 10)
    drawn.project.set_reference(Annotations.build([1] * 30 + [7] * 10, rows))
    settle()
    overlap, distance = compare.accuracy.lanes
    assert overlap.lines[1].values.tolist() == [1] * 10
    assert overlap.lines[2].values[5] == pytest.approx(1 / 3)
    assert distance.lines[2].values.tolist() == list(range(0, 20, 2))
    assert table(compare.listing)[2][3] == "9.0 px"


def test_the_canvas_is_painted_again_when_the_trials_go_out_of_view(drawn, compare, dock, qtbot):
    with qtbot.waitSignal(drawn.overlay_changed):
        dock("timeline")
    assert not compare.on_screen
