"""The window when footage, disk or plug-ins let it down, and when it is closed in the middle of work."""

import errno
import os
import signal
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import psutil
import pytest
from PySide6.QtCore import QEvent, QEventLoop, QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDropEvent, QMouseEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QMessageBox

from support.clips import moving_clip, numbered_clip
from support.window import (
    LEFT,
    MATCHER,
    NO_KEYS,
    Matcher,
    answer,
    dialogs,
    draw,
    pick_file,
    press,
    wait_until,
    wait_until_idle,
)
from tracklens import Box
from tracklens.project import Attribute, Label, open_project
from tracklens.trackers.registry import tracker_specs
from tracklens_gui.crashes import log_path, reporting_errors

BOX = Box(40, 20, 50, 40)


@pytest.fixture
def label(window, settle):
    """Opens a new clip of 40 frames, and draws its first box."""

    def open_and_draw(path):
        boxes = moving_clip(path, 40)
        window.documents.open(path)
        settle()
        window.session.choose_tracker("matcher")
        window.editing.place(None, 0, boxes[0])
        return window.session.project

    return open_and_draw


def test_a_video_that_vanishes_is_explained_once_and_can_be_found_again(window, label, settle, tmp_path):
    project = label(clip := tmp_path / "clip.mp4")
    window.editing.place(None, 0, BOX)
    moved = clip.rename(tmp_path / "moved.mp4")
    for track in (1, 2):
        window.session.select(track)
        window.table.trigger("track")
    settle()
    assert len(dialogs(window)) == 1
    assert "moved or deleted" in answer(window)
    window.table.trigger("relink")
    pick_file(window, moved)
    settle()
    press(window, "Ctrl+T")
    settle()
    assert len(project.rows(1)) == 40


def test_a_video_that_is_cut_short_while_open_can_be_opened_again(window, label, settle, tmp_path):
    label(clip := tmp_path / "clip.mp4")
    numbered_clip(tmp_path / "short.mp4", 10).replace(clip)
    press(window, "T")
    assert "Open it again" in answer(window)
    window.documents.open(clip)
    assert "not the video" in answer(window, "Use")
    settle()
    assert (window.session.length, list(window.session.project.tracks)) == (10, [1])


def test_a_run_stops_at_an_image_of_another_size_and_goes_on_once_it_is_gone(window, label, settle, tmp_path):
    project = label(folder := tmp_path / "images")
    cv2.imwrite(folder / "0021.png", np.zeros((50, 50, 3), np.uint8))
    press(window, "T")
    assert "0021.png (frame 20) is 50 x 50" in answer(window)
    assert len(project.rows(1)) == 20
    (folder / "0021.png").unlink()
    window.documents.open(folder)
    wait_until(lambda: window.session.length == 39)
    settle()
    press(window, "T")
    settle()
    assert len(window.session.project.rows(1)) == 39


def test_a_disk_that_fills_during_a_run_loses_no_edit(window, label, settle, tmp_path, monkeypatch):
    resource = pytest.importorskip("resource")
    monkeypatch.setattr("tracklens.labelling.job.STORE_INTERVAL", 0)
    project = label(tmp_path / "clip.mp4")
    settle()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, limits[1]))
    try:
        press(window, "T")
        message = answer(window)
        settle()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert project.path.name in message
    assert 1 <= len(project.rows(1)) < 40
    window.editing.place(1, 39, BOX)
    settle()
    shown = project.boxes(1)
    window.close()
    with open_project(project.path) as stored:
        assert stored.boxes(1) == shown


def test_it_works_where_it_can_keep_neither_settings_nor_caches(make_window, tmp_path, monkeypatch):
    moving_clip(clip := tmp_path / "clip.mp4", 10)
    monkeypatch.setenv("TRACKLENS_CACHE", str(tmp_path / "cache"))

    def full(path, *_, **__):
        raise OSError(errno.ENOSPC, "No space left on device", str(path))

    monkeypatch.setattr(Path, "mkdir", full)
    window = make_window()
    with reporting_errors(window, window.session.notice.emit):
        window.documents.open(clip)
        wait_until_idle(window)
        window.session.choose_tracker("matcher")
        draw(window, BOX)
        press(window, "T")
        wait_until_idle(window)
    assert (len(window.session.project.rows(1)), dialogs(window)) == (10, [])
    assert window.session.output_folder == tmp_path


@pytest.mark.parametrize("way", ["close", "next_video", "quit"])
def test_what_is_being_typed_is_kept_when_the_project_closes(window, label, settle, tmp_path, way):
    numbered_clip(tmp_path / "other.mp4")
    project = label(tmp_path / "clip.mp4")
    project.set_labels([Label(0, project.tracks[1].label, (Attribute("note"),))])
    [field] = [each for each in window.details.findChildren(QLineEdit) if each.accessibleName() == "note"]
    wait_until(field.isVisible)
    field.setFocus()
    wait_until(field.hasFocus)
    QTest.keyClicks(field, "limps")
    window.table.trigger(way)
    settle()
    assert (project.tracks[1].attributes_at(0), dialogs(window)) == ({"note": "limps"}, [])


def test_a_question_about_one_project_is_not_answered_in_the_next(window, label, settle, tmp_path):
    label(tmp_path / "clip.mp4")
    window.editing.place(None, 0, BOX)
    window.documents.open(numbered_clip(tmp_path / "other.mp4"))
    window.table.trigger("merge")
    assert dialogs(window)
    settle()
    assert (window.session.video.path.name, dialogs(window)) == ("other.mp4", [])


def test_a_first_box_drawn_while_its_video_is_opened_again_stays(window, session, settle):
    window.documents.open(session.video.path)
    for thread in threading.enumerate():
        if "Opening" in thread.name:
            thread.join()
    window.editing.place(None, 0, BOX)
    settle()
    assert list(session.project.tracks) == [1]


def test_a_dropped_video_is_not_taken_as_moved(window, settle, tmp_path):
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(numbered_clip(tmp_path / "clip.mp4"))])
    actions = Qt.DropAction.CopyAction | Qt.DropAction.MoveAction
    event = QDropEvent(QPointF(), actions, dropped, LEFT, NO_KEYS)
    event.setDropAction(Qt.DropAction.MoveAction)
    window.dropEvent(event)
    assert (event.isAccepted(), event.dropAction()) == (True, Qt.DropAction.CopyAction)


@pytest.mark.qt_no_exception_capture
@pytest.mark.parametrize("error", [KeyError("oops"), SystemExit(3), MemoryError()])
def test_a_tracker_that_breaks_has_one_dialog_and_the_window_lives(
    window, label, settle, tmp_path, monkeypatch, error
):
    def follow(*_):
        raise type(error)(*error.args)

    project = label(tmp_path / "clip.mp4")
    with reporting_errors(window, window.session.notice.emit), pytest.MonkeyPatch.context() as patch:
        patch.setattr(Matcher, "follow", follow)
        press(window, "T")
        assert type(error).__name__ in answer(window, "Go on")
        press(window, "T")
        wait_until(lambda: "came again" in window.hints.label.text())
        assert not dialogs(window, QMessageBox)
    assert log_path().read_text().count("in follow") == 2
    press(window, "T")
    settle()
    assert len(project.rows(1)) == 40


@pytest.mark.qt_no_exception_capture
@pytest.mark.parametrize("broken", ["pointer.press", "viewport.zoom_by", "pointer.shown"])
def test_an_error_in_a_method_that_qt_calls_is_survived(window, session, settle, broken):
    draw(window, BOX)
    part, method = broken.split(".")
    at, turn, phase = QPointF(9, 9), QPoint(0, 120), Qt.ScrollPhase.NoScrollPhase
    events = (
        QMouseEvent(QEvent.Type.MouseButtonPress, at, at, LEFT, LEFT, NO_KEYS),
        QWheelEvent(at, at, QPoint(), turn, Qt.MouseButton.NoButton, NO_KEYS, phase, False),
    )
    with reporting_errors(window, session.notice.emit), pytest.MonkeyPatch.context() as patch:
        patch.setattr(getattr(window.canvas, part), method, lambda *_, **__: 1 / 0)
        for event in events:
            QApplication.postEvent(window.canvas, event)
        QTimer.singleShot(200, (loop := QEventLoop()).quit)
        loop.exec()
        patch.undo()
        assert "ZeroDivisionError" in answer(window, "Go on")
    press(window, "Ctrl+Z")
    assert not session.project.tracks


@pytest.fixture
def preparing(window, label, tmp_path, monkeypatch):
    """The child process that is making a tracker ready for its first use, and would never end."""
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=os.pathsep)
    slow = replace(MATCHER, name="slow", preparer="support.window:prepare_for_ever")
    monkeypatch.setitem(tracker_specs(), "slow", slow)
    label(tmp_path / "clip.mp4")
    window.session.choose_tracker("slow")
    before = set(psutil.Process().children())
    press(window, "T")
    wait_until(lambda: "for ever" in window.hints.label.text())
    [child] = set(psutil.Process().children()) - before
    return child


@pytest.mark.parametrize("way", ["stop", "next_video", "quit"])
def test_a_first_preparation_ends_with_its_job(window, preparing, settle, tmp_path, way):
    numbered_clip(tmp_path / "other.mp4")
    window.table.trigger(way)
    settle()
    assert (preparing.is_running(), dialogs(window)) == (False, [])


_BUSY_WINDOW = """
import sys
from pathlib import Path
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from support.window import MATCHER, wait_until
from tracklens.labelling.job import Pace
from tracklens.trackers.registry import tracker_specs
from tracklens_gui.app import main

def work():
    [window] = [each for each in QApplication.topLevelWidgets() if each.isVisible()]
    wait_until(lambda: window.session.ready)
    window.session.choose_tracker("matcher")
    window.editing.place(None, 0, (40, 20, 50, 40))
    window.tracking.follow(pace=Pace.VIDEO_SPEED)
    wait_until(lambda: window.session.frame)
    window.table.trigger("rename")
    QTimer.singleShot(0, lambda: print("busy", flush=True))

tracker_specs()["matcher"] = MATCHER
application = QApplication([])
QTimer.singleShot(0, work)
sys.exit(main(Path(sys.argv[1])))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="signals cannot be sent to one process")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_under_a_dialog_and_during_a_run_closes_in_good_order(tmp_path, monkeypatch, number):
    monkeypatch.setenv("TRACKLENS_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=os.pathsep)
    clip = numbered_clip(tmp_path / "clip.mp4", 100, fps=1)
    with subprocess.Popen([sys.executable, "-c", _BUSY_WINDOW, clip], stdout=subprocess.PIPE) as app:
        try:
            assert app.stdout.readline() == b"busy\n"
            app.send_signal(number)
            assert app.wait(60) == 0
        finally:
            app.kill()
    assert sorted(path.name for path in tmp_path.glob("clip*")) == ["clip.mp4", "clip.mp4.tracklens"]
    with open_project(clip) as project:
        assert 1 < len(project.rows(1)) < 100
    assert not (tmp_path / "home/tracklens.log").read_text()
