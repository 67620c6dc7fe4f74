"""`fusion` on rendered clips, where the right answer is known on every frame."""

import threading
from itertools import islice

import cv2
import numpy as np
import pytest

import tracklens
from support.clips import moving_frames
from support.models import require_tracker
from tracklens import Box, State
from tracklens.diagnostics import Event, EventKind
from tracklens.labelling.fill import correct
from tracklens.labelling.job import Setup
from tracklens.trackers.fusion.hiding import Hiding
from tracklens.video.sample import look_alike_boxes, sample_boxes, sample_frames, sample_video


@pytest.fixture(scope="module", autouse=True)
def _model():
    require_tracker("fusion")


def follow(frames, box, **parameters):
    """The steps as they first appear and as they end up, with None for the first frame."""
    tracker, frames = tracklens.create_tracker(diagnostics=True, **parameters), iter(frames)
    tracker.start(next(frames), box)
    fresh, final = [None], [None]
    for frame in frames:
        fresh.append(step := tracker.update(frame))
        final[len(final) - len(step.revised) :] = [*step.revised, step]
    return fresh, final


def calls(steps):
    return [number for number, step in enumerate(steps) if step and step.diagnostics.mask]


@pytest.fixture(scope="module")
def sample():
    truth = sample_boxes()
    return truth, *follow(sample_frames(), truth[0])


def test_the_box_stays_whole_behind_the_pillar(sample):
    truth, _, final = sample
    assert np.mean([final[i].box.iou(truth[i]) for i in range(60, 95)]) > 0.7
    assert any(step.state is State.OCCLUDED for step in final[60:95])


def test_the_twin_is_taken_neither_while_it_touches_the_target_nor_while_that_is_away(sample):
    truth, _, final = sample
    assert min(final[i].box.iou(truth[i]) for i in range(110, 180)) > 0.45
    absent = [step for step, box in zip(final, truth, strict=True) if box is None]
    assert np.mean([step.state is not State.LOST for step in absent]) < 0.05


def test_a_target_that_comes_back_is_found_again(sample):
    truth, fresh, final = sample
    assert any(Event(EventKind.REDETECTED) in step.diagnostics.events for step in fresh[235:260])
    assert final[-1].box.iou(truth[-1]) > 0.8
    assert final[-1].state is State.TRACKING


def test_sam_2_is_called_more_often_when_the_target_is_hidden(sample):
    called = calls(sample[1])
    assert sum(10 <= frame < 50 for frame in called) <= 5 < sum(55 <= frame < 95 for frame in called)


def test_each_answer_revises_the_frames_since_the_last():
    frames, boxes = moving_frames(28)
    fresh, _ = follow(frames, boxes[0])
    first, second, *_ = calls(fresh)
    assert [len(fresh[at].revised) for at in (first, second)] == [first - 1, second - first - 1]
    assert not any(step.revised for step in follow(frames, boxes[0], revise=False)[0][1:])


def test_the_highest_effort_calls_sam_2_on_every_frame():
    frames, boxes = moving_frames(6)
    assert calls(follow(frames, boxes[0], effort=16)[0]) == [1, 2, 3, 4, 5]


def test_a_box_on_the_upper_half_stays_on_the_upper_half():
    frames, boxes = moving_frames(25)
    halves = [box._replace(h=box.h / 2) for box in boxes]
    assert follow(frames, halves[0])[1][-1].box.iou(halves[-1]) > 0.7


@pytest.mark.parametrize(
    "off", ["on_evidence", "online_filter", "motion", "parts", "lookalikes", "frame_search"]
)
def test_each_piece_can_be_switched_off(off):
    frames, boxes = moving_frames(9)
    assert follow(frames, boxes[0], **{off: False})[1][-1].box.iou(boxes[-1]) > 0.7


def test_the_whole_box_is_kept_when_only_a_corner_shows():
    whole, corner = Box(100, 100, 30, 110), Box(118, 150, 12, 35)
    hiding = Hiding(whole)
    assert hiding.complete(corner, whole) == corner
    hiding.note(sign=True)
    assert hiding.complete(corner, whole) == whole
    hiding.note(sign=False, lost=True)
    assert hiding.complete(corner, whole) == corner  # It may have come back from farther away.


def test_sam_2_is_called_more_often_on_a_target_that_changes_shape():
    first, box = next(iter(sample_frames())), sample_boxes()[0]
    size, centre = first.shape[1::-1], box.center[0]
    squeezed = (
        cv2.warpAffine(first, np.array([[width, 0, centre * (1 - width)], [0, 1, 0]]), size)
        for width in 1 + 0.5 * np.sin(np.arange(16) * 0.8)
    )
    assert len(calls(follow(squeezed, box)[0])) >= 3 * len(calls(follow([first] * 16, box)[0])) > 0


def test_no_thread_outlives_a_frame():
    frames, boxes = moving_frames(4)
    before = threading.active_count()
    follow(frames, boxes[0])
    assert threading.active_count() <= before


def test_objects_tracked_side_by_side_get_the_boxes_that_they_get_in_turn(tmp_path, monkeypatch):
    frames, boxes = moving_frames(12)
    for number, frame in enumerate(frames):
        cv2.imwrite(str(tmp_path / f"{number}.png"), frame)

    def tracked(threads):
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        with tracklens.open_video(tmp_path) as video, tracklens.Project.in_memory() as project:
            project.attach(video)
            tracks = [project.add_track() for _ in range(3)]
            for track in tracks:
                project.set_box(track, 0, boxes[0].moved(5 * track, 0))
            tracklens.FollowJob(project, video, tracks, 0, Setup.named()).run()
            return project.annotations().rows["box"]

    assert tracked("1").shape == (36, 4)
    assert np.array_equal(tracked("1"), tracked("3"))


def test_the_twin_keeps_its_own_box_while_the_target_passes_behind_it():
    twin = look_alike_boxes()
    fresh, _ = follow(islice(sample_frames(), 175), np.add(twin[0], (-3, 2, 5, -3)))
    assert min(fresh[i].box.iou(twin[i]) for i in range(130, 175)) > 0.6


def test_correcting_a_hidden_object_does_not_teach_the_tracker_the_pillar():
    truth, setup = sample_boxes(), Setup.named()
    with tracklens.open_video(sample_video()) as video, tracklens.Project.in_memory() as project:
        project.attach(video)
        project.set_box(track := project.add_track(), 45, truth[45])
        tracklens.FollowJob(project, video, [track], 45, setup, until=105).run()
        correct(project, video, track, 74, truth[74].moved(-3, 0), setup).run()
        assert project.row(track, 74).visibility is tracklens.Visibility.OCCLUDED
        assert min(project.row(track, frame).box.iou(truth[frame]) for frame in range(45, 106)) > 0.6
