import subprocess
import sys

import numpy as np
import pytest
from skimage import data

from support.models import require_tracker
from tracklens import Box
from tracklens.trackers.runtime import torch_network
from tracklens.trackers.sam2 import segmenter as segmenter_module
from tracklens.trackers.sam2.networks import Networks, load_networks
from tracklens.trackers.sam2.segmenter import Segmenter
from tracklens.trackers.sam2.spec import SegmenterParameters
from tracklens.trackers.sam2.weights import local_model

HEAD = Box(50, 20, 150, 170)
WHOLE = Box(0, 0, 256, 256)


@pytest.fixture(autouse=True, scope="module")
def model():
    require_tracker("sam2")


def panned(step, side=256):
    return np.ascontiguousarray(data.astronaut()[3 * step :, 100 + 5 * step :][:side, :side])


def started(**parameters):
    segmenter = Segmenter(SegmenterParameters(**parameters))
    segmenter.start(panned(0), HEAD, WHOLE)
    return segmenter


def reference_outputs(frames):
    """Mask logits and object scores from transformers' own inference session."""
    import torch
    from transformers import Sam2VideoInferenceSession

    from tracklens.trackers.sam2.export import load_model

    model = load_model(local_model(""), len(frames[0]))
    session = Sam2VideoInferenceSession(dtype=torch.float32)
    corners = torch.tensor(HEAD.corners).view(1, 1, 2, 2) - 0.5  # transformers counts from pixel centres.
    prompt = {"point_coords": corners, "point_labels": torch.tensor([[[2, 3]]])}
    session.add_point_inputs(session.obj_id_to_idx(1), 0, prompt)
    session.obj_with_new_inputs = [1]
    for frame in frames:
        pixels = (frame / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
        output = model(session, frame=torch.tensor(pixels).float().permute(2, 0, 1))
        yield output.pred_masks[0, 0].numpy(), output.object_score_logits.item()


@pytest.mark.parametrize("side", [224, 256], ids=["whole windows", "padded windows"])
def test_the_torch_modules_agree_with_transformers(side, monkeypatch):
    from tracklens.trackers.sam2.export import build_modules

    frames, region = [panned(step, side) for step in range(4)], Box(0, 0, side, side)
    (first_logits, _), *later = reference_outputs(frames)
    modules = build_modules(local_model(""), side)
    networks = Networks(**{name: torch_network(module, "cpu") for name, module in modules.items()})
    monkeypatch.setattr(segmenter_module, "load_networks", lambda _: networks)
    # transformers has another rule for choosing among the first masks.
    monkeypatch.setattr(segmenter_module, "_fit", lambda one, _: -np.abs(one.logits - first_logits).max())
    segmenter = Segmenter(SegmenterParameters(crop_side=side, memory_frames=6))

    assert segmenter.start(frames[0], HEAD, region).best.logits == pytest.approx(first_logits, abs=1e-3)
    for frame, (logits, score) in zip(frames[1:], later, strict=True):
        sighting = segmenter.look(frame, region)
        segmenter.remember(sighting)
        # transformers rounds its memories to bfloat16.
        assert sighting.best.logits == pytest.approx(logits, abs=0.15)
        assert sighting.object_score == pytest.approx(score, abs=0.05)


def test_the_8_bit_networks_find_nearly_the_same_mask():
    frames = [panned(step) for step in range(3)]
    segmenter = started()
    for frame, (logits, _) in list(zip(frames, reference_outputs(frames), strict=True))[1:]:
        sighting = segmenter.look(frame, WHOLE)
        segmenter.remember(sighting)
        ours, theirs = sighting.best.logits > 0, logits > 0
        assert (ours & theirs).sum() / (ours | theirs).sum() > 0.9


def test_only_remembering_changes_what_is_seen():
    segmenter = started()
    before = segmenter.look(panned(1), WHOLE)
    segmenter.look(panned(5), WHOLE)
    assert np.array_equal(segmenter.look(panned(1), WHOLE).best.logits, before.best.logits)
    segmenter.remember(before)
    assert not np.array_equal(segmenter.look(panned(1), WHOLE).best.logits, before.best.logits)


def test_all_but_the_first_and_the_latest_memories_are_forgotten():
    plain, burdened = started(), started()
    old, new = plain.look(panned(9), WHOLE), plain.look(panned(1), WHOLE)
    burdened.remember(old)
    for _ in range(15):
        plain.remember(new)
        burdened.remember(new)
    assert np.array_equal(*(one.look(panned(2), WHOLE).best.logits for one in (plain, burdened)))


def test_bounds_are_in_frame_pixels_whatever_the_region():
    segmenter = started()
    for region in (WHOLE, Box(-60.5, -80.25, 400, 400)):
        assert segmenter.look(panned(2), region).best.bounds.iou(HEAD.moved(-10, -6)) > 0.85


def test_no_mask_lies_beyond_the_frame():
    sighting = started().look(panned(0)[:, :128], WHOLE)
    assert all(one.bounds.corners[2] < 130 for one in sighting.candidates)


def test_networks_load_once_in_a_process():
    assert load_networks(SegmenterParameters()) is load_networks(SegmenterParameters(memory_frames=1))


def test_a_later_start_needs_no_network_and_no_torch():
    load_networks(SegmenterParameters(device="cpu"))
    script = """
import sys
reached = []
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and reached.append(event))
import tracklens
tracklens.create_tracker("sam2", device="cpu")
print(reached + [name for name in ("torch", "transformers") if name in sys.modules])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
