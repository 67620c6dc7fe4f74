"""The parts tracker, on clips whose right answers are known."""

from itertools import count, islice

import numpy as np
import pytest

import tracklens
from support.clips import moving_frames
from tracklens import Box, State
from tracklens.diagnostics import EventKind
from tracklens.geometry import crop
from tracklens.trackers.parts.constellation import Constellation
from tracklens.trackers.parts.exposure import Exposure
from tracklens.trackers.parts.spec import PARTS
from tracklens.video.sample import sample_boxes, sample_frames


def follow(frames, box, **parameters):
    """A step for each frame; None for the first."""
    tracker, frames = tracklens.create_tracker("parts", diagnostics=True, **parameters), iter(frames)
    tracker.start(next(frames), box)
    return [None, *map(tracker.update, frames)]


def worst_iou(steps, boxes):
    return min(step.box.iou(box) for step, box in zip(steps, boxes, strict=True) if step and box)


def flagged(step):
    return [part for part in step.diagnostics.parts.parts if part.occluded]


def kinds(steps):
    return [event.kind for step in steps if step for event in step.diagnostics.events]


def cover_lower_half(frames, boxes, span):
    for index in span:
        x, y, w, h = map(round, boxes[index])
        frames[index][y + h // 2 : y + 2 * h, max(x - w, 0) : x + 2 * w] = 245


def test_parts_lie_inside_the_box_and_their_weights_follow_equations_11_and_12():
    frames, boxes = moving_frames(16)
    steps = follow(frames, boxes[0])
    early, late = steps[3].diagnostics.parts, steps[15].diagnostics.parts
    assert 2 <= len(late.parts) <= 5
    assert all(part.confidence == part.local_confidence for part in early.parts)
    total = sum(part.confidence for part in late.parts if part.selected)
    for part in late.parts:
        assert part.box.intersection(boxes[15]).area > 0.8 * part.box.area
        low, high = sorted((part.local_confidence, part.target_confidence))
        assert low < part.confidence < high
        assert part.selected == (part.confidence >= late.selection_threshold)
        assert part.weight == pytest.approx(part.confidence / total * part.selected)
        assert part.target_confidence == late.target_probability[part.superpixel]
        assert part.particles.shape == (100, 3)
        assert part.particles[:, :2].mean(0) == pytest.approx(part.box.center, abs=3)


def test_the_parts_alone_follow_a_target_by_their_votes():
    frames, boxes = moving_frames(40)
    assert boxes[0].iou(boxes[-1]) == 0
    assert worst_iou(follow(frames, boxes[0], **PARTS.presets["paper"]), boxes) > 0.6


def test_the_box_itself_is_the_part_where_no_superpixel_is_stable():
    frames = [np.full((90, 120, 3), 128, np.uint8)] * 2
    (part,) = follow(frames, Box(40, 30, 30, 30))[1].diagnostics.parts.parts
    assert part.box.iou(Box(40, 30, 30, 30)) > 0.9


def test_only_the_covered_parts_are_flagged_and_they_recover():
    frames, boxes = moving_frames(40)
    cover_lower_half(frames, boxes, range(15, 28))
    steps = follow(frames, boxes[0])
    assert worst_iou(steps, boxes) > 0.7
    assert not any(flagged(step) for step in steps[1:15] + steps[32:])
    hidden = flagged(steps[22])
    assert 0 < len(hidden) < len(steps[22].diagnostics.parts.parts)
    for part in hidden:
        assert part.box.corners[3] > boxes[22].center[1]
        assert not part.updated
        assert not part.selected
        assert part.confidence_drop > part.confidence_drop_threshold
        assert part.distance_rise > part.distance_rise_threshold
    assert kinds(steps).count(EventKind.PART_OCCLUDED) == kinds(steps).count(EventKind.PART_RECOVERED) > 0


@pytest.mark.parametrize("dark", [slice(14, 30), slice(0, 14)], ids=["darker", "brighter"])
def test_holds_through_a_sudden_change_of_brightness(dark):
    frames, boxes = moving_frames(30)
    frames[dark] = [frame // 3 for frame in frames[dark]]
    steps = follow(frames, boxes[0])
    assert worst_iou(steps, boxes) > 0.8
    assert {step.state for step in steps[1:]} == {State.TRACKING}


@pytest.mark.parametrize("rate", [0.99, 1.01])
def test_follows_a_zoom(rate):
    (frame,), (box,) = moving_frames(1, (400, 300))
    views = [Box.around(*box.center, 240 / rate**n, 180 / rate**n) for n in range(40)]
    steps = follow([crop(frame, view, 240, 180) for view in views], box.centred_on(120, 90))
    assert steps[-1].box.w == pytest.approx(box.w * rate**39, rel=0.1)


def test_a_lost_target_is_found_again_far_away():
    frames, boxes = moving_frames(90, hidden=range(15, 70))
    steps = follow(frames, boxes[0])
    assert {step.state for step in steps[30:70]} == {State.LOST}
    assert max(step.confidence for step in steps[17:70]) < 0.3
    assert EventKind.REINITIALISED not in kinds(steps)
    assert EventKind.REDETECTED in kinds(steps[70:])
    assert worst_iou(steps[80:], boxes[80:]) > 0.7


def test_a_target_that_goes_black_is_lost():
    frames, boxes = moving_frames(30)
    for frame, (x, y, w, h) in zip(frames[12:], np.array(boxes[12:], int), strict=True):
        frame[y : y + h, x : x + w] = 0
    last = follow(frames, boxes[0])[-1]
    assert last.state is State.LOST
    assert last.confidence < 0.3


def test_the_samples_target_is_not_mistaken_for_its_look_alike():
    boxes = sample_boxes()
    steps = follow(sample_frames(), boxes[0])
    assert flagged(steps[72])
    assert worst_iou(steps[95:185], boxes[95:185]) > 0.5
    assert {steps[index].state for index, box in enumerate(boxes) if box is None} <= {
        State.LOST,
        State.OCCLUDED,
    }
    assert worst_iou(steps[270:], boxes[270:]) > 0.5


def test_the_seed_moves_the_particles():
    frames, boxes = moving_frames(4)
    one, same, other = (follow(frames, boxes[0], seed=seed)[-1].box for seed in (1, 1, 2))
    assert one == same != other


def test_parts_that_stay_hidden_in_a_trusted_box_are_replaced_after_a_wait():
    frames, boxes = moving_frames(50)
    frames[12:] = [np.full_like(frames[0], (255, 255, 0))] * 38
    parts = Constellation(frames[0], boxes[0], PARTS.parameters(), Exposure(frames[0]), count(1))
    first_ids, replaced_at = [part.number for part in parts.parts], []
    for i in range(1, 50):
        parts.observe(frames[i], boxes[min(i, 11)])
        parts.learn()
        replaced_at += [i for event in parts.events if event.kind is EventKind.REINITIALISED]
    assert replaced_at == [12 + 30]
    assert min(part.number for part in parts.parts) > max(first_ids)


@pytest.mark.parametrize(
    ("name", "box", "hidden", "clear"),
    [
        ("Woman", (212, 120, 21, 95), range(118, 140), range(1, 100)),
        ("Jogging", (110, 97, 25, 101), range(66, 77), range(90, 140)),
    ],
)
def test_parts_are_flagged_as_a_real_occluder_passes(shared, name, box, hidden, clear):
    with tracklens.open_video(shared / "data/otb" / name / "video.mp4") as video:
        steps = follow(islice(video, 140), box)
    assert np.mean([bool(flagged(steps[index])) for index in hidden]) > 0.9
    assert np.mean([len(flagged(steps[index])) for index in clear]) < 0.4


def test_survives_a_frame_that_shrinks_away_from_the_box():
    frames, _ = moving_frames(4, (640, 360))
    steps = follow([frames[0], *(frame[:40, :60] for frame in frames[1:])], Box(600, 320, 10, 10))
    assert steps[-1].box.is_valid
    assert steps[-1].confidence < 0.5
