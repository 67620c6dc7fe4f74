"""The example package of docs/plugins.md, in the window."""

from importlib import import_module

import pytest

from support.clips import moving_clip
from support.window import press
from tracklens.trackers.registry import tracker_specs


@pytest.fixture(autouse=True)
def registered(pytestconfig, monkeypatch):
    monkeypatch.syspath_prepend(pytestconfig.rootpath / "examples/tracklens-template")
    monkeypatch.setitem(tracker_specs(), "template", import_module("tracklens_template").SPEC)


def test_it_tracks_and_fills_the_response_panel(window, settle, dock, tmp_path):
    truth = moving_clip(tmp_path / "clip.mp4", 10)
    window.documents.open(tmp_path / "clip.mp4")
    settle()
    session = window.session
    session.choose_tracker("template")
    session.select(track := session.project.add_track(frame=0, box=truth[0]))
    press(window, "T")
    settle()
    assert session.project.rows(track)["box"][-1] == pytest.approx(truth[-1], abs=1.5)
    assert "APCE" in [reading.name for reading in dock("response", 5).readings]
