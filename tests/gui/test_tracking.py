import threading
from dataclasses import replace

import numpy as np
import pytest

from support.clips import moving_clip, numbered_clip
from support.window import (
    MATCHER,
    Matcher,
    answer,
    dialogs,
    draw,
    pick_file,
    press,
    wait_until,
    wait_until_idle,
)
from tracklens import Parameters
from tracklens.errors import ModelUnavailableError
from tracklens.project import Source, Visibility
from tracklens.trackers.registry import tracker_specs
from tracklens.video.sample import sample_boxes

FRAMES = 40


@pytest.fixture
def truth(window, settle, tmp_path):
    """The true boxes. The first is drawn and selected."""
    boxes = moving_clip(tmp_path / "clip.mp4", FRAMES, hidden=range(30, 33))
    window.documents.open(tmp_path / "clip.mp4")
    settle()
    window.session.choose_tracker("matcher")
    window.editing.place(None, 0, boxes[0])
    return boxes


@pytest.fixture
def allow(window, monkeypatch):
    """Holds the tracker back. `allow(n)` lets it take n steps."""
    monkeypatch.setattr(Matcher, "allowance", allowance := threading.Semaphore(0))
    monkeypatch.setattr("tracklens.labelling.job.STORE_INTERVAL", 0)
    yield allowance.release
    allowance.release(10_000)


def tracked(window, track=1):
    rows = window.session.project.rows(track)
    return rows["frame"][rows["source"] == Source.TRACKED].tolist()


def run_until(window, allow, frame):
    press(window, "T")
    allow(frame)
    wait_until(lambda: window.session.frame == frame)


def test_a_run_follows_loses_and_finds_the_target_and_is_one_undo_step(window, truth, settle):
    session = window.session
    press(window, "T")
    settle()
    assert (session.frame, session.image_frame) == (FRAMES - 1, FRAMES - 1)
    assert [session.project.row(1, frame).box for frame in range(FRAMES)] == truth
    assert session.project.row(1, 31).visibility is Visibility.LOST
    press(window, "Ctrl+Z")
    assert (tracked(window), list(session.project.tracks)) == ([], [1])


def test_one_step_a_range_backward_and_up_to_the_next_key(window, truth, settle):
    session = window.session
    for key in "..":
        press(window, key)
        settle()
    assert (tracked(window), session.frame) == ([1, 2], 2)
    window.editing.place(1, 20, truth[20])
    session.select_span(range(16, 21))
    session.seek(16)
    press(window, "Shift+T")
    settle()
    assert tracked(window) == [1, 2, 16, 17, 18, 19]
    press(window, "Esc", "T")
    settle()
    assert tracked(window)[-1] == 19


def test_all_objects_but_the_locked_are_tracked_at_once(window, truth, settle):
    for _ in range(2):
        window.editing.place(None, 0, truth[0])
    press(window, "L")
    window.editing.place(None, 10, truth[10])
    press(window, "Ctrl+T")
    settle()
    assert [len(tracked(window, track)) for track in (1, 2, 3, 4)] == [FRAMES - 1, FRAMES - 1, 0, FRAMES - 11]


def test_stopping_keeps_what_is_done_and_the_same_run_resumes(window, truth, allow, settle):
    run_until(window, allow, 10)
    press(window, "Esc")
    allow(1)
    settle()
    assert tracked(window) in (list(range(1, 11)), list(range(1, 12)))
    assert "paused" in window.status.activity.text()
    allow(100)
    press(window, "T")
    settle()
    assert (len(tracked(window)), len(window.session.project.runs)) == (FRAMES - 1, 1)


def test_only_the_latest_paused_runs_are_held(window, truth, settle):
    for _ in range(6):
        window.editing.place(None, 0, truth[0])
        window.session.seek(0)
        press(window, ".")
        settle()
    assert [entry.job.tracks for entry in window.session.jobs.entries] == [(5,), (6,), (7,)]


def test_jobs_on_4k_footage_take_turns(window, settle, allow, tmp_path):
    window.documents.open(
        numbered_clip(tmp_path / "large.mp4", 2, (3840, 2160), options={"preset": "ultrafast"})
    )
    settle()
    window.session.choose_tracker("matcher")
    for _ in range(2):
        window.editing.place(None, 0, (10, 10, 3800, 2100))
        window.table.trigger("track")
    assert [entry.task is not None for entry in window.session.jobs.entries] == [True, False]
    allow(2)
    settle()
    assert [tracked(window, track) for track in (1, 2)] == [[1], [1]]


def test_a_box_drawn_ahead_of_a_run_survives_and_the_playhead_stays_with_the_user(
    window, truth, allow, settle
):
    session = window.session
    run_until(window, allow, 5)
    session.seek(20)
    wait_until(lambda: session.image_frame == 20)
    draw(window, truth[20].moved(5, 5))
    drawn = session.row
    allow(100)
    settle()
    assert (session.frame, session.row, tracked(window)) == (20, drawn, list(range(1, 20)))


def test_a_run_goes_on_from_a_correction_behind_it(window, truth, allow, settle):
    project = window.session.project
    run_until(window, allow, 10)
    window.editing.place(1, 6, truth[6].moved(3, 0))
    allow(1000)
    settle()
    assert [project.row(1, frame).box.x - truth[frame].x for frame in range(7, 26)] == [3] * 19
    press(window, "Ctrl+Z")
    assert project.row(1, 6).box == truth[6]


def test_a_correction_refills_only_beside_it_and_undoes_as_one(window, truth, settle):
    session, project = window.session, window.session.project
    for frame in (10, 20):
        window.editing.place(1, frame, truth[frame])
    press(window, "G")
    settle()
    before = project.rows(1).copy()
    assert len(before) == 21
    session.seek(15)
    press(window, "Right")
    settle()
    assert np.flatnonzero(project.rows(1)["run"] != before["run"]).tolist() == list(range(11, 20))
    press(window, "Ctrl+Z")
    assert project.rows(1).tobytes() == before.tobytes()


def test_a_span_is_redone_with_another_tracker(window, truth, settle):
    session, project = window.session, window.session.project
    press(window, "T")
    settle()
    session.select_span(range(3, 6))
    window.table.trigger("redo_with_parts")
    settle()
    trackers = [project.runs[project.row(1, frame).run].tracker for frame in range(2, 7)]
    assert (trackers, session.tracker) == (["matcher", "parts", "parts", "parts", "matcher"], "matcher")


def test_commands_that_cannot_run_say_why(window, truth):
    for keys, cause in (("Shift+T", "first frame"), ("G", "two key frames"), ("F T", "no box on frame 1")):
        press(window, *keys.split())
        assert cause in answer(window)


class Fetched(Parameters, frozen=True):
    model_folder: str = ""


def fail_to_fetch(parameters, progress):
    if not parameters.model_folder:
        raise ModelUnavailableError("The download failed.")


def fetch_for_ever(parameters, progress):
    while True:
        progress("Downloading SAM 2 (156 MB)", 39, 156)
        threading.Event().wait(0.005)


@pytest.fixture
def needing_model(window, truth, monkeypatch):
    def choose(preparer):
        monkeypatch.setattr("support.window.prepare", preparer, raising=False)
        spec = replace(MATCHER, name="needy", parameters=Fetched, preparer="support.window:prepare")
        monkeypatch.setitem(tracker_specs(), "needy", spec)
        monkeypatch.setitem(tracker_specs(), "siamfc-redetect", replace(MATCHER, name="siamfc-redetect"))
        window.session.choose_tracker("needy")
        press(window, "T")

    return choose


def test_a_download_shows_its_size_and_progress_and_can_be_cancelled(window, needing_model, settle):
    needing_model(fetch_for_ever)
    wait_until(lambda: window.hints.label.text().startswith("Downloading SAM 2 (156 MB): 25%"))
    press(window, "Esc")
    settle()
    assert (tracked(window), dialogs(window)) == ([], [])


@pytest.mark.parametrize(
    ("choice", "tracker"), [("Cancel", None), ("Use siamfc", "siamfc-redetect"), ("Choose", "needy")]
)
def test_a_missing_model_never_switches_the_tracker_unasked(
    window, needing_model, settle, tmp_path, choice, tracker
):
    needing_model(fail_to_fetch)
    assert answer(window, choice) == "The download failed."
    if choice == "Choose":
        pick_file(window, tmp_path)
    settle()
    assert [run.tracker for run in window.session.project.runs.values()] == ([tracker] if tracker else [])
    assert window.session.tracker == (tracker or "needy")


def test_chosen_weights_reach_every_tracker_that_takes_them_and_are_remembered(window, make_window, tmp_path):
    (weights := tmp_path / "mine.safetensors").touch()
    window.table.trigger("weights")
    pick_file(window, weights)
    session = make_window().session
    assert [session.setup(name).parameters.weights for name in ("siamfc", "sint")] == [str(weights)] * 2
    window.table.trigger("standard_models")
    assert window.session.overrides("siamfc") == {}


def test_the_sample_shows_a_newcomer_the_way(make_window, monkeypatch, tmp_path):
    monkeypatch.setenv("TRACKLENS_CACHE", str(tmp_path))
    window = make_window()
    window.session.choose_tracker("matcher")
    window.table.trigger("open_sample")
    wait_until_idle(window)
    assert "cat" in window.hints.label.text()
    window.table.trigger("show_me")
    wait_until(lambda: window.session.frame > 2)
    assert window.session.project.row(1, 2).box.iou(sample_boxes()[2]) > 0.7
    assert not window.session.output_folder.is_relative_to(tmp_path)
