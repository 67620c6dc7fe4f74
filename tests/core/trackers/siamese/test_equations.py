"""The paper's equations, against naive versions and known values."""

import numpy as np
import pytest
import torch
from torch.nn import functional

from tracklens import Box
from tracklens.trackers.peaks import apce
from tracklens.trackers.siamese.layout import RESPONSE_CELLS, search_region, template_region
from tracklens.trackers.siamese.mixture import Mixture
from tracklens.trackers.siamese.network import SiamFcHead, roi_pool
from tracklens.trackers.siamese.response import find_peaks, windowed
from tracklens.trackers.siamese.sint import radius_candidates
from tracklens.trackers.siamese.spec import SintParameters

REGION = Box(100, 50, 320, 320)


def bumps(*spots):
    rows, columns = np.mgrid[:RESPONSE_CELLS, :RESPONSE_CELLS]
    heights = [height * np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / 3) for x, y, height in spots]
    return np.max(heights, 0).astype(np.float32)


def test_context_margin():
    assert template_region(Box(0, 0, 30, 10)).w == pytest.approx((50 * 30) ** 0.5)
    assert search_region(Box(0, 0, 20, 20)) == Box(-30, -30, 80, 80)


def test_correlation_is_a_convolution_with_each_kernel():
    torch.manual_seed(0)
    embeddings, kernels = torch.randn(2, 32, 12, 12), torch.randn(2, 3, 32, 10, 10)
    naive = torch.stack(
        [functional.conv2d(x, z, padding=5) for x, z in zip(embeddings, kernels, strict=True)]
    )
    assert torch.allclose(SiamFcHead().correlate(embeddings, kernels), naive, atol=1e-3)


def test_roi_pooling_is_the_mean_of_each_bin():
    torch.manual_seed(0)
    embedding = torch.randn(1, 3, 16, 16)
    on_cell_edges = torch.tensor([[[2 * 8 - 3.5, 4 * 8 - 3.5, 64, 32]]])
    naive = functional.adaptive_avg_pool2d(embedding[0, :, 4:8, 2:10], 4)
    assert torch.allclose(roi_pool(embedding, on_cell_edges)[0, 0].transpose(0, 1), naive, atol=1e-5)


def test_apce():
    lone = np.full((10, 10), -2, np.float32)
    lone[3, 3] = 5
    assert apce(lone) == pytest.approx(100)
    assert apce(np.ones((5, 5), np.float32)) == 0


def test_peaks_are_placed_between_cells_and_compared_above_the_minimum():
    main, rival = find_peaks(bumps((8.3, 20, 1), (25, 6, 0.8)) - 3, REGION, Box(0, 0, 60, 60))[:2]
    assert (main.x, main.y, main.ratio) == pytest.approx((183, 250, 1), abs=0.6)
    assert (rival.x, rival.y) == pytest.approx((350, 110))
    assert rival.ratio == pytest.approx(0.82, abs=0.01)


def test_peaks_within_half_a_target_are_one():
    close = bumps((10, 10, 1), (14, 10, 0.9))
    assert sum(peak.ratio > 0.5 for peak in find_peaks(close, REGION, Box(0, 0, 60, 60))) == 2
    assert sum(peak.ratio > 0.5 for peak in find_peaks(close, REGION, Box(0, 0, 100, 100))) == 1


def test_the_cosine_window_prefers_the_nearer_of_two_similar_peaks():
    response = bumps((16, 16, 0.9), (4, 4, 1))
    assert windowed(response, 0).argmax() == 4 * RESPONSE_CELLS + 4
    assert windowed(response, 0.176).argmax() == 16 * RESPONSE_CELLS + 16


def mixture_of(values, size, rate):
    first, *rest = (np.array([value], np.float32) for value in values)
    mixture = Mixture(first, np.zeros((2, 2, 3), np.uint8), size, rate)
    for kernel in rest:
        mixture.add(kernel, np.zeros((2, 2, 3), np.uint8))
    return mixture


def test_the_closest_components_merge_by_weight():
    mixture = mixture_of([0, 10, 50, 12], size=3, rate=0.5)
    assert mixture.means.ravel() == pytest.approx([0, 50, (10 * 0.125 + 12 * 0.5) / 0.625])
    assert mixture.weights == pytest.approx([0.125, 0.25, 0.625])


def test_a_faded_component_is_dropped_but_never_the_first():
    mixture = mixture_of([0, 100, *[1] * 12], size=3, rate=0.5)
    assert mixture.means.ravel() == pytest.approx([0, 1, 1])
    assert mixture.weights.sum() == pytest.approx(1)
    assert len(mixture.record().thumbnails) == 3


def test_a_light_component_keeps_its_voice():
    mixture = mixture_of([0, 1], size=3, rate=0.05)
    only_the_new_one_matches = np.array([[0.0], [1.0]], np.float32)
    assert mixture.combine(only_the_new_one_matches)[0] > 0.4


def test_radius_sampling_covers_circles_at_three_sizes():
    box = Box(80, 80, 40, 40)
    candidates = radius_candidates(box, SintParameters(radius=1, circles=2, angles=8, scale_step=1.25))
    reach = np.linalg.norm(candidates[:, :2] + candidates[:, 2:] / 2 - box.center, axis=1)
    assert len(candidates) == 3 * 17
    assert sorted(set(candidates[:, 2])) == [32, 40, 50]
    assert len(set(reach.round(6))) == 3
    assert reach.max() == pytest.approx(40)
