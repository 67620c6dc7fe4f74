import numpy as np
import pytest
from skimage import data

import tracklens
from support.clips import moving_frames
from support.models import require_tracker
from tracklens import Box, State
from tracklens.diagnostics import EventKind

HEAD = Box(152, 18, 150, 170)


@pytest.fixture(autouse=True, scope="module")
def model():
    require_tracker("sam2")


def follow(frames, box, **options):
    tracker = tracklens.create_tracker("sam2", **options)
    tracker.start(frames[0], box)
    return [tracker.update(frame) for frame in frames[1:]]


def test_it_follows_a_target_and_shows_its_mask():
    frames, boxes = moving_frames(12)
    steps = follow(frames[::3], boxes[0], diagnostics=True)
    for step, box in zip(steps, boxes[3::3], strict=True):
        assert step.box.iou(box) > 0.8
        assert step.state is State.TRACKING
        record = step.diagnostics.mask
        assert record.mask.mean() * record.region.area == pytest.approx(box.area, rel=0.2)
    assert [step.box for step in follow(frames[::3], boxes[0])] == [step.box for step in steps]


def test_a_target_that_vanishes_is_lost_and_then_found_across_the_frame():
    frames, boxes = moving_frames(2, hidden=range(1, 2))
    present, empty = frames
    first, last = np.hstack([present, *[empty] * 3]), np.hstack([*[empty] * 3, present])
    steps = follow([first, first, *[np.hstack([empty] * 4)] * 3, *[last] * 9], boxes[0], diagnostics=True)
    assert all(step.state is State.LOST and step.confidence <= 0.1 for step in steps[1:4])
    assert not steps[2].diagnostics.mask.mask.any()
    assert steps[-1].box.iou(boxes[0].moved(3 * empty.shape[1], 0)) > 0.7
    events = [event.kind for step in steps for event in step.diagnostics.events]
    assert events == [EventKind.LOST, EventKind.REDETECTED]


def test_a_twin_stays_out_of_the_box():
    alone, twins = data.astronaut(), data.astronaut()
    twins[:200, 330:500] = alone[:200, 142:312]
    assert follow([alone, twins], HEAD)[-1].box.iou(HEAD) > 0.8


def test_a_half_covered_target_keeps_its_whole_box():
    clear, covered = data.astronaut(), data.astronaut()
    covered[:, 240:420] = (40, 90, 200)
    step = follow([clear, clear, covered], HEAD)[-1]
    assert step.state is State.OCCLUDED
    assert step.box.iou(HEAD) > 0.8


@pytest.mark.parametrize(
    "box",
    [Box(200, 100, 4, 4), Box(6, 300, 500, 10), Box(-60, 200, 120, 120), Box(0, 0, 512, 512)],
    ids=["tiny", "thin", "half outside", "whole frame"],
)
def test_awkward_boxes_stay_in_place_and_lose_confidence_in_the_dark(box):
    picture = data.astronaut()
    still, _, dark = follow([picture, picture, 0 * picture, 0 * picture], box)
    assert still.box.iou(box) > 0.4
    assert dark.box.is_valid
    assert max(dark.box.w, dark.box.h) <= 1024
    assert dark.confidence < 0.3


def test_a_flat_grey_target_gets_little_confidence():
    step = follow([np.full((240, 320, 3), 128, np.uint8)] * 3, Box(100, 100, 40, 40))[-1]
    assert step.box.is_valid
    assert step.confidence < 0.5
