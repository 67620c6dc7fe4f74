import pytest

from support.records import BOX, SCRIPTED
from support.window import press
from tracklens.trackers.registry import tracker_specs


@pytest.fixture(autouse=True)
def scripted(monkeypatch):
    monkeypatch.setitem(tracker_specs(), SCRIPTED.name, SCRIPTED)


@pytest.fixture
def drawn(session, settle):
    """The session, with one object drawn on frame 0 and the scripted tracker chosen."""
    session.choose_tracker(SCRIPTED.name)
    session.select(session.project.add_track(frame=0, box=BOX))
    settle()
    return session


@pytest.fixture
def tracked(window, drawn, settle):
    press(window, "T")
    settle()
    return drawn


@pytest.fixture
def dock(window, settle):
    """Brings a dock to the front, at a frame if one is given, and returns its widget."""

    def bring(name, frame=None):
        window.docks.show(name)
        if frame is not None:
            window.session.seek(frame)
        window.docks.docks[name].repaint()
        settle()
        return window.docks.docks[name].widget()

    return bring
