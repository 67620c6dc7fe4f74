"""What holds for every tracker, whatever its method."""

import numpy as np
import pytest

import tracklens
from support.clips import moving_frames
from support.models import require_tracker
from tracklens import Box, State, TracklensError
from tracklens.trackers.registry import tracker_spec


@pytest.fixture(params=tracklens.tracker_names())
def name(request):
    require_tracker(request.param)
    return request.param


def follow(tracker, frames, box):
    tracker.start(frames[0], box)
    return [tracker.update(frame) for frame in frames[1:]]


def assert_sane(steps, frame):
    height, width = frame.shape[:2]
    for done, step in enumerate(steps):
        assert len(step.revised) <= done
        for one in (step, *step.revised):
            assert one.box.is_valid
            assert -1e-6 <= one.box.center[0] <= width + 1e-6
            assert -1e-6 <= one.box.center[1] <= height + 1e-6
            assert one.box.w <= 2 * width
            assert one.box.h <= 2 * height
            assert 0 <= one.confidence <= 1


def test_follows_a_plain_target(name):
    frames, boxes = moving_frames(16)
    steps = follow(tracklens.create_tracker(name), frames, boxes[0])
    assert min(step.box.iou(box) for step, box in zip(steps, boxes[1:], strict=True)) > 0.6
    assert steps[-1].state is State.TRACKING
    assert steps[-1].confidence > 0.7


@pytest.mark.parametrize(
    "box",
    [
        Box(300, 100, 4, 4),
        Box(50, 150, 500, 10),
        Box(-40, 100, 80, 80),
        Box(0, 0, 640, 360),
        Box(9, 9, 1e-3, 1e7),
    ],
    ids=["tiny", "thin", "half outside", "whole frame", "absurd"],
)
def test_survives_an_awkward_box(name, box):
    frames, _ = moving_frames(6, (640, 360))
    assert_sane(follow(tracklens.create_tracker(name), frames, box), frames[0])


def test_is_unsure_of_a_flat_grey_target(name):
    frames = [np.full((120, 160, 3), 128, np.uint8)] * 8
    steps = follow(tracklens.create_tracker(name), frames, Box(60, 40, 30, 30))
    assert_sane(steps, frames[0])
    assert steps[-1].confidence < 0.6


@pytest.mark.parametrize("goes_black", [False, True], ids=["leaves", "goes black"])
def test_confidence_falls_when_the_target_is_gone(name, goes_black):
    frames, boxes = moving_frames(26, hidden=range(12, 26))
    if goes_black:
        frames[12:] = [np.zeros_like(frames[0])] * 14
    steps = follow(tracklens.create_tracker(name), frames, boxes[0])
    assert_sane(steps, frames[0])
    assert steps[-1].confidence < min(0.4, steps[9].confidence / 2)
    assert steps[-1].state in (State.LOST, State.OCCLUDED)


def test_boxes_depend_on_neither_diagnostics_nor_an_earlier_run(name):
    frames, boxes = moving_frames(10)
    plain = follow(tracklens.create_tracker(name), frames, boxes[0])
    used = tracklens.create_tracker(name, diagnostics=True)
    follow(used, frames[:6:-1], boxes[-1])
    watched = follow(used, frames, boxes[0])
    assert [(s.box, s.confidence) for s in watched] == [(s.box, s.confidence) for s in plain]
    assert all(step.diagnostics is None for step in plain)
    always_there = tracker_spec(name).supplies - ({"redetection"} if name != "sint" else set())
    for record in always_there:
        assert any(getattr(step.diagnostics, record) is not None for step in watched), record


def test_a_frame_buffer_may_be_reused(name):
    frames, boxes = moving_frames(10)
    tracker, buffer = tracklens.create_tracker(name), frames[0].copy()
    tracker.start(buffer, boxes[0])
    for frame, expected in zip(
        frames[1:], follow(tracklens.create_tracker(name), frames, boxes[0]), strict=True
    ):
        buffer[:] = frame
        assert tracker.update(buffer).box == expected.box


@pytest.mark.parametrize(
    "preset", [(n, p) for n in tracklens.tracker_names() for p in tracker_spec(n).presets]
)
def test_presets_are_valid(preset):
    spec = tracker_spec(preset[0])
    assert spec.parameters.parse(spec.presets[preset[1]]) != spec.parameters()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda frame: tracklens.create_tracker("nope"), "Choose from: .*parts"),
        (lambda frame: tracklens.create_tracker("siamfc", windw=0), "Unknown parameter 'windw'.*window"),
        (lambda frame: tracklens.create_tracker("siamfc", window=2), "window"),
        (lambda frame: tracklens.create_tracker("siamfc").update(frame), "start"),
        (lambda frame: tracklens.create_tracker("siamfc").start(frame, (1, 1, 0, 5)), "above 0"),
        (lambda frame: tracklens.create_tracker("siamfc").start(frame, (90, 1, 5, 5)), "outside the 30 x 20"),
        (lambda frame: tracklens.create_tracker("siamfc").start(frame[..., 0], (1, 1, 5, 5)), "RGB"),
    ],
)
def test_misuse_is_explained(call, message):
    with pytest.raises(TracklensError, match=message):
        call(np.zeros((20, 30, 3), np.uint8))
