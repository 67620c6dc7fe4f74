"""Import, export and ground truth, through the window's dialogs."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QLineEdit

from support.annotations import boxes_of, files_under, two_tracks
from support.clips import numbered_clip
from support.window import answer, dialog, pick_file, wait_until
from tracklens import Box, convert, read_annotations, write_annotations
from tracklens.project import REFERENCE
from tracklens_gui.transfer.exporting import ExportDialog
from tracklens_gui.transfer.importing import ImportDialog


def planned(chooser, format=None):
    if format:
        chooser.format.setCurrentIndex(chooser.format.findData(format))
    wait_until(lambda: chooser.headline.text() != "Checking…")
    return f"{chooser.headline.text()}\n{chooser.notes.toPlainText()}"


@pytest.fixture
def export(window, session):
    session.project.import_annotations(two_tracks())

    def export():
        window.table.trigger("export")
        return dialog(window, ExportDialog)

    return export


@pytest.fixture
def bring(window, session):
    def bring(path, action="import"):
        window.table.trigger(action)
        pick_file(window, path)
        return dialog(window, ImportDialog)

    return bring


def test_the_default_export_is_everything_beside_the_video(window, export, settle, tmp_path):
    for again in (False, True):
        chooser = export()
        assert planned(chooser) == "18 boxes will be written.\nThis format keeps everything."
        QTest.keyClick(chooser.target, Qt.Key.Key_Return)
        if again:
            assert "already there" in answer(window, "Replace")
        settle()
        assert boxes_of(read_annotations(tmp_path / "clip.csv").annotations) == boxes_of(two_tracks())


def test_the_dialog_tells_of_losses_and_follows_the_choices(export, settle, tmp_path):
    chooser = export()
    assert "OTB does not hold: track ids; label names" in planned(chooser, "otb")
    chooser.target.setText("car.txt")
    assert "holds one object" in planned(chooser)
    assert not chooser.go.isEnabled()
    chooser.tracks.setData(
        chooser.tracks.index(0), Qt.CheckState.Unchecked.value, Qt.ItemDataRole.CheckStateRole
    )
    chooser.last.setValue(3)
    assert "2 boxes will be written" in planned(chooser)
    chooser.go.click()
    settle()
    assert list(boxes_of(read_annotations(tmp_path / "car.txt", "otb").annotations)) == [(1, 2), (1, 3)]


def test_other_projects_join_a_data_set(window, export, settle, tmp_path):
    write_annotations(two_tracks(), tmp_path / "other.csv")
    convert(
        tmp_path / "other.csv", tmp_path / "other.tracklens", video=numbered_clip(tmp_path / "other.mp4", 12)
    )
    chooser = export()
    chooser.add_projects.click()
    pick_file(window, tmp_path / "other.tracklens")
    settle()
    chooser.images.setChecked(True)
    assert "36 boxes" in planned(chooser, "yolo")
    chooser.go.click()
    settle()
    assert [
        len(list((tmp_path / "data-set-yolo/images" / subset).iterdir())) for subset in ("train", "val")
    ] == [12, 12]


def test_an_import_shows_unusable_rows_and_is_one_undo_step(session, bring, settle, tmp_path):
    (tmp_path / "gt.txt").write_text("1,5,2,2,9,9\n2,5,2,2,<b>,9\n3,6,2,2,9,9\n")
    chooser = bring(tmp_path / "gt.txt")
    assert "Choose its format" in planned(chooser)
    assert "gt.txt, line 2: its box is not four numbers" in planned(chooser, "mot")
    chooser.go.click()
    settle()
    assert boxes_of(session.project.annotations()) == {(5, 0): (1, 1, 9, 9), (6, 2): (1, 1, 9, 9)}
    session.project.undo()
    assert not session.project.tracks


@pytest.mark.parametrize(
    ("choice", "expected"), [("Keep", {1: 1}), ("Replace", {1: 7}), ("Add", {1: 1, 2: 7}), ("Cancel", {1: 1})]
)
def test_drawn_boxes_are_replaced_only_when_asked(window, session, bring, settle, tmp_path, choice, expected):
    session.project.add_track(None, 0, Box(1, 2, 3, 4))
    (tmp_path / "in.csv").write_text("frame,track,x,y,w,h\n0,1,7,7,7,7\n")
    chooser = bring(tmp_path / "in.csv")
    planned(chooser)
    chooser.go.click()
    assert "your own work" in answer(window, choice)
    settle()
    assert {id: row.box.x for id, row in session.project.at(0).items()} == expected


def test_ground_truth_is_kept_apart_from_the_labels(window, session, bring, settle, tmp_path):
    write_annotations(two_tracks(), tmp_path / "truth.xml")
    chooser = bring(tmp_path / "truth.xml", "load_reference")
    planned(chooser)
    chooser.go.click()
    settle()
    assert not session.project.tracks
    window.table.trigger("adopt_reference")
    settle()
    assert boxes_of(session.project.annotations()) == boxes_of(two_tracks())


def test_a_sequence_folder_opens_with_its_ground_truth_and_is_left_as_it_was(window, settle, tmp_path):
    numbered_clip(tmp_path / "Cat/img", 2)
    (tmp_path / "Cat/groundtruth_rect.txt").write_text("11,21,30,40\n0,0,0,0\n")
    before = files_under(tmp_path / "Cat")
    window.documents.open(tmp_path / "Cat")
    settle()
    project = window.session.project
    assert boxes_of(project.annotations(REFERENCE)) == {(1, 0): (10, 20, 30, 40)}
    assert (project.undo_name, project.exists, files_under(tmp_path / "Cat")) == (None, False, before)


def test_enter_straight_after_a_typed_name_exports(export, settle, tmp_path):
    chooser = export()
    planned(chooser)
    chooser.target.setText("quick.csv")
    QTest.keyClick(chooser.target, Qt.Key.Key_Return)
    wait_until((tmp_path / "quick.csv").exists, seconds=30)


def test_enter_before_new_losses_are_shown_exports_nothing(export, settle):
    chooser = export()
    planned(chooser)
    chooser.format.setCurrentIndex(chooser.format.findData("yolo"))
    QTest.keyClick(chooser.target, Qt.Key.Key_Return)
    assert "does not hold" in planned(chooser)
    assert chooser.isVisible()


def test_a_whole_path_can_be_typed_into_the_file_dialog(window, session, tmp_path):
    write_annotations(two_tracks(), tmp_path / "in.csv")
    window.table.trigger("import")
    chooser = dialog(window, QFileDialog)
    QTest.keyClicks(chooser.findChild(QLineEdit, "fileNameEdit"), str(tmp_path / "in.csv"))
    chooser.accept()
    assert "18 boxes" in planned(dialog(window, ImportDialog))


def test_a_typed_names_suffix_follows_the_format(export):
    chooser = export()
    chooser.target.setText("mine.csv")
    planned(chooser, "coco")
    assert chooser.target.text() == "mine.json"
