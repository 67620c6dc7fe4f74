"""A window for each test. A test fails if a thread outlives its window."""

import threading

import pytest
from PySide6.QtCore import QCoreApplication, QEvent

from support.clips import numbered_clip
from support.window import MATCHER, wait_until_idle
from tracklens.trackers.registry import tracker_specs
from tracklens_gui.window import Window


@pytest.fixture
def make_window(qapp, tmp_path, monkeypatch):
    """Makes windows that share fresh preferences, and have the quick tracker `matcher` on their list."""
    monkeypatch.setenv("TRACKLENS_HOME", str(tmp_path / "home"))
    monkeypatch.setitem(tracker_specs(), MATCHER.name, MATCHER)
    threads, windows = set(threading.enumerate()), []

    def make():
        windows.append(window := Window())
        window.session.choose_tracker("parts")
        window.showNormal()
        window.resize(1366, 740)
        window.activateWindow()
        return window

    yield make
    for window in windows:
        window.close()
        window.deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert not [
        each.name for each in set(threading.enumerate()) - threads if "tqdm" not in repr(each).lower()
    ]


@pytest.fixture
def window(make_window):
    return make_window()


@pytest.fixture
def settle(window):
    """Call it to run the event loop until all work is over and its results are shown."""
    return lambda: wait_until_idle(window)


@pytest.fixture
def session(window, settle, tmp_path):
    """The window's session, with a numbered clip of 30 frames open. `window.documents.open` opens others."""
    window.documents.open(numbered_clip(tmp_path / "clip.mp4"))
    settle()
    return window.session
