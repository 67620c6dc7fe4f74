import sqlite3
from contextlib import closing

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent

from support.clips import frame_number, numbered_clip
from support.window import LEFT, NO_KEYS, answer, dialogs, draw, pick_file, press, wait_until_idle
from tracklens import Box
from tracklens.project import open_project, store

BOX = Box(40, 20, 50, 40)


@pytest.fixture
def labelled(tmp_path):
    """A clip, with a closed project beside it that holds one box."""
    clip = numbered_clip(tmp_path / "clip.mp4")
    with open_project(clip) as project:
        project.add_track("cat", 0, BOX)
    return clip


def project_file(clip):
    return clip.with_name(f"{clip.name}.tracklens")


def test_reopening_brings_back_the_labels_the_frame_and_the_layout(window, session, make_window, tmp_path):
    draw(window, BOX)
    press(window, "V")
    window.table.trigger("dock_parts")
    window.close()
    assert sorted(path.name for path in tmp_path.glob("clip*")) == ["clip.mp4", "clip.mp4.tracklens"]
    again = make_window()
    again.table.trigger("recent_0")
    wait_until_idle(again)
    assert (frame_number(again.session.image), again.session.selected) == (10, 1)
    assert [again.docks.docks[name].isHidden() for name in ("parts", "objects")] == [True, False]


def test_dropping_and_stepping_through_the_folder(window, settle, tmp_path):
    clips = [numbered_clip(tmp_path / f"clip{number}.mp4", 3) for number in (2, 10)]
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(clips[0])])
    window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, dropped, LEFT, NO_KEYS))
    for key, clip in (("Ctrl+PgDown", clips[1]), ("Ctrl+PgDown", clips[1]), ("Ctrl+PgUp", clips[0])):
        settle()
        press(window, key)
        settle()
        assert window.session.video.path == clip
    assert not list(tmp_path.glob("*.tracklens"))


def test_opening_what_is_open_or_opening_changes_nothing(window, labelled, settle):
    for _ in range(2):
        for path in (labelled, project_file(labelled), labelled):
            window.documents.open(path)
        settle()
        assert (list(window.session.project.tracks), window.session.editable, dialogs(window)) == (
            [1],
            True,
            [],
        )


def test_a_file_that_is_no_video_leaves_the_open_one_open(window, session, tmp_path):
    (tmp_path / "notes.mp4").write_text("not a video")
    press(window, "Ctrl+O")
    pick_file(window, tmp_path / "notes.mp4")
    assert "notes.mp4" in answer(window)
    assert session.video.path.name == "clip.mp4"


def test_a_truncated_video_says_so(window, tmp_path):
    clip = numbered_clip(tmp_path / "cut.mp4", 60, muxer_options={"movflags": "faststart"})
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size * 3 // 4])
    window.documents.open(clip)
    assert "truncated" in answer(window)
    assert 0 < window.session.length < 60


def test_a_vanished_image_is_explained_on_the_canvas(window, settle, tmp_path):
    window.documents.open(numbered_clip(tmp_path / "images", 20))
    settle()
    (tmp_path / "images" / "0020.png").unlink()
    press(window, "End")
    settle()
    assert window.session.image is None
    assert "0020.png" in window.session.image_problem


def test_a_moved_video_is_relinked(window, labelled, settle, tmp_path):
    moved = labelled.rename(tmp_path / "renamed.mp4")
    window.documents.open(project_file(labelled))
    assert "no longer at" in answer(window, "Find")
    assert (list(window.session.project.tracks), window.session.length) == ([1], 30)
    pick_file(window, moved)
    settle()
    assert (window.session.video.path, window.session.ready) == (moved, True)


@pytest.mark.parametrize(("choice", "tracks"), [("Use", [1]), ("Set", []), ("Go on", [1])])
def test_another_video_under_the_same_name_is_noticed(window, labelled, settle, tmp_path, choice, tracks):
    numbered_clip(labelled, 20)
    window.documents.open(labelled)
    assert "not the video" in answer(window, choice)
    settle()
    assert list(window.session.project.tracks) == tracks
    assert (window.session.video is None) == (choice == "Go on")
    assert len(list(tmp_path.glob("*.tracklens"))) == 1


def test_footage_in_a_read_only_folder_says_where_its_labels_go_and_exports_within_sight(
    window, session, monkeypatch, tmp_path
):
    assert session.output_folder == tmp_path
    # Permissions do not stop a superuser, so the folder refuses by way of SQLite.
    connect = store._connect
    monkeypatch.setattr(
        store,
        "_connect",
        lambda at, mode="rw", **more: connect(at, "ro" if at.parent == tmp_path else mode, **more),
    )
    notices = []
    session.notice.connect(notices.append)
    draw(window, BOX)
    assert notices == [f"The labels are kept in {session.project.path}"] == [window.hints.label.text()]
    assert session.project.path.is_relative_to(tmp_path / "home")
    assert not session.output_folder.is_relative_to(tmp_path)


def test_a_second_window_may_only_look(window, labelled, make_window, settle):
    window.documents.open(labelled)
    settle()
    second = make_window()
    second.documents.open(labelled)
    assert "another" in answer(second, "Open read-only").lower()
    wait_until_idle(second)
    draw(second, Box(100, 5, 20, 20))
    assert (list(second.session.project.tracks), second.status.saved.text()) == ([1], "read-only")


def test_a_damaged_project_is_kept_when_starting_afresh(window, labelled, settle, tmp_path):
    damaged = project_file(labelled).read_bytes()[:5000]
    project_file(labelled).write_bytes(damaged)
    window.documents.open(labelled)
    assert "damaged" in answer(window, "Set it aside")
    settle()
    assert window.session.editable
    assert [path.read_bytes() for path in tmp_path.glob("*.tracklens")] == [damaged]


def test_a_project_from_a_newer_version_is_left_alone(window, labelled):
    with closing(sqlite3.connect(project_file(labelled))) as connection:
        connection.execute("PRAGMA user_version = 99")
    before = project_file(labelled).read_bytes()
    window.documents.open(labelled)
    assert "newer" in answer(window)
    assert (window.session.project, project_file(labelled).read_bytes()) == (None, before)


def test_a_failed_write_is_shown_at_once_and_the_work_can_move_elsewhere(window, labelled, settle, tmp_path):
    window.documents.open(labelled)
    settle()
    project = window.session.project
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tracklens.project.tables.write", full_disk)
        draw(window, Box(100, 5, 20, 20))
        assert "full" in answer(window, "Keep")
    assert list(project.tracks) == [1]
    pick_file(window, tmp_path / "spare")
    settle()
    draw(window, Box(100, 5, 20, 20))
    assert (project.path.name, list(project.tracks)) == ("spare.tracklens", [1, 2])


def full_disk(*_):
    error = sqlite3.OperationalError("database or disk is full")
    error.sqlite_errorcode = sqlite3.SQLITE_FULL
    raise error
