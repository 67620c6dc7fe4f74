import shutil

import numpy as np
import onnxruntime
import pytest

import tracklens
from support.clips import moving_frames
from tracklens import TracklensError
from tracklens.diagnostics import Event, EventKind
from tracklens.trackers import runtime
from tracklens.trackers.siamese.graphs import load_graphs
from tracklens.trackers.siamese.layout import search_region
from tracklens.trackers.siamese.model import load_model
from tracklens.trackers.siamese.sint import BoxRegressor
from tracklens.trackers.siamese.spec import NetworkParameters


def steps_of(frames, box, **parameters):
    tracker = tracklens.create_tracker("siamfc-redetect", diagnostics=True, **parameters)
    tracker.start(frames[0], box)
    return [tracker.update(frame) for frame in frames[1:]]


def happened(kind, steps):
    return [Event(kind) in step.diagnostics.events for step in steps]


def test_a_twin_raises_a_rival_peak_and_the_target_is_kept():
    frames, boxes = moving_frames(8)
    for frame, box in zip(frames[3:], boxes[3:], strict=True):
        x, y, w, h = map(int, box)
        frame[y : y + h, x + 46 : x + 46 + w] = frame[y : y + h, x : x + w]
    steps = steps_of(frames, boxes[0], online_filter=False)  # The filter soon learns the twin away.
    seen = steps[-1].diagnostics
    assert not any(happened(EventKind.REDETECTED, steps[:2]))
    assert all(happened(EventKind.REDETECTED, steps[2:]))
    assert seen.response.peaks[1].ratio > 0.75
    assert len(seen.redetection.candidates) == len(seen.redetection.scores) > 2
    assert seen.redetection.choice.iou(boxes[-1]) > 0.5
    assert steps[-1].box.iou(boxes[-1]) > 0.6
    assert not any(
        happened(EventKind.REDETECTED, steps_of(frames, boxes[0], online_filter=False, redetection=False))
    )


def test_the_template_learns_only_while_the_response_is_sharp():
    frames, boxes = moving_frames(16, hidden=range(8, 16))
    steps = steps_of(frames, boxes[0], update_every=1)
    updated = happened(EventKind.TEMPLATE_UPDATED, steps)
    assert all(updated[:7])
    assert not any(updated[7:])
    assert steps[-1].diagnostics.response.apce < steps[-1].diagnostics.response.apce_gate
    assert not any(happened(EventKind.TEMPLATE_UPDATED, steps_of(frames, boxes[0], mixture=False)))


def test_ridge_regression_pulls_a_misplaced_box_onto_the_target():
    (frame,), (box,) = moving_frames(1)
    model = load_model(NetworkParameters())
    template = model.learn(frame, box)
    search = model.search(frame, search_region(box), template.kernel[None], template, template)
    off = box.moved(4, -3).scaled(1.1)
    refined = BoxRegressor(model, search, box).refine(off, model.describe(search, [off])[0])
    assert refined.iou(box) > off.iou(box) + 0.1


def test_the_exported_network_agrees_with_torch(monkeypatch):
    frames, boxes = moving_frames(4)
    exported = steps_of(frames, boxes[0], device="cpu")
    graphs = load_graphs(NetworkParameters().weights_file())
    monkeypatch.setattr(
        "tracklens.trackers.siamese.model._network",
        lambda weights, device, name, one_thread: runtime.torch_network(graphs[name], "cpu"),
    )
    for a, b in zip(exported, steps_of(frames, boxes[0], device="cpu"), strict=True):
        assert np.allclose(a.box, b.box, atol=0.01)


def test_weights_load_once_for_all_trackers(monkeypatch):
    tracklens.create_tracker("siamfc")
    monkeypatch.delattr(onnxruntime, "InferenceSession")
    frames, boxes = moving_frames(2)
    assert steps_of(frames, boxes[0])[0].box.iou(boxes[1]) > 0.6


def test_unusable_weights_are_named(tmp_path):
    with pytest.raises(TracklensError, match=r"no weights file at .*mine"):
        tracklens.create_tracker("siamfc", weights=str(tmp_path / "mine"))
    shutil.copy(__file__, tmp_path / "mine")
    with pytest.raises(TracklensError, match="mine does not hold weights"):
        tracklens.create_tracker("siamfc", weights=str(tmp_path / "mine"))
