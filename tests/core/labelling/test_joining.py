import numpy as np
import pytest

from tracklens import Box, State, Step
from tracklens.geometry import iou
from tracklens.labelling.joining import join_passes

FRAMES = np.arange(31)
TRUTH = np.stack([4.0 * FRAMES, 100 + 40 * np.sin(FRAMES / 5), 40 + 0 * FRAMES, 60 + 0 * FRAMES], 1)
ELSEWHERE = np.array([0, 300, 0, 0])


def joined(forward, backward, forward_lost=(), backward_lost=(), truth=TRUTH):
    """Join two passes, each given as a box for every frame from key to key."""

    def steps(boxes, lost):
        return [
            Step(Box(*box), 0.05, State.LOST) if frame in lost else Step(Box(*box), 0.9)
            for frame, box in enumerate(boxes.tolist())
        ]

    ahead, behind = steps(forward, forward_lost)[1:], steps(backward, backward_lost)[-2::-1]
    return join_passes(Box(*truth[0]), Box(*truth[-1]), ahead, behind)


def overlaps(steps):
    return iou([step.box for step in steps], TRUTH[1:-1])


def astray(frames, offset=ELSEWHERE):
    return TRUTH + np.outer(np.isin(FRAMES, frames), offset)


def test_passes_that_agree_are_kept_and_believed():
    steps = joined(TRUTH, TRUTH)
    assert overlaps(steps).min() > 0.95
    assert all(step.state is State.TRACKING and step.confidence > 0.9 for step in steps)


def test_drift_that_shows_on_the_far_keys_is_taken_out():
    drift = np.outer(FRAMES / 30, [12, 0, 0, 12])
    forward, backward = TRUTH + drift, TRUTH + drift[::-1]
    assert iou((forward + backward) / 2, TRUTH).min() < 0.7
    assert overlaps(joined(forward, backward)).min() > 0.8


@pytest.mark.parametrize("failure", [2, 15, 28])
def test_a_confident_pass_that_never_arrives_is_overruled(failure):
    assert overlaps(joined(astray(FRAMES[failure:]), TRUTH)).min() > 0.9
    assert overlaps(joined(TRUTH, astray(FRAMES[:failure]))).min() > 0.9


def test_when_both_fail_each_keeps_its_good_part_and_a_line_bridges_the_rest():
    steps = joined(astray(FRAMES[13:]), astray(FRAMES[:17], -ELSEWHERE))
    assert overlaps(steps).min() > 0.85
    assert steps[14].confidence < min(steps[1].confidence, steps[-2].confidence)


def test_disagreement_lowers_confidence():
    agreed, disputed = joined(TRUTH, TRUTH), joined(astray(FRAMES[1:], [25, 0, 0, 0]), astray(FRAMES[:-1]))
    assert disputed[14].confidence < 0.75
    assert agreed[14].confidence > 0.95


def test_an_absent_object_stays_lost_but_a_loss_by_one_pass_does_not():
    steps = joined(astray(FRAMES[10:]), astray(FRAMES[:20]), range(10, 31), range(20))
    assert [frame for frame, step in enumerate(steps, 1) if step.state is State.LOST] == list(range(10, 20))
    assert all(step.confidence < 0.5 for step in steps if step.state is State.LOST)
    assert overlaps(steps)[[*range(9), *range(19, 29)]].min() > 0.9


def test_a_pass_on_a_look_alike_does_not_overrule_the_other_ones_loss():
    steps = joined(TRUTH, astray(FRAMES[:20]), forward_lost=range(10, 31))
    assert {step.state for step in steps[10:18]} == {State.LOST}


@pytest.mark.parametrize("between", [0, 1, 2, 3000])
def test_any_span_of_wild_boxes_gives_valid_steps(between):
    forward, backward, truth = np.exp(np.random.default_rng(0).uniform(-1, 8, (3, between + 2, 4)))
    steps = joined(forward, backward, truth=truth)
    assert len(steps) == between
    assert all(step.box.is_valid and 0 <= step.confidence <= 1 for step in steps)
