"""The paper's equations, each against a naive version or a known value."""

import math

import cv2
import numpy as np
import pytest
from skimage import data, metrics, segmentation

from tracklens.trackers.correlation import CorrelationFilter
from tracklens.trackers.parts.clusters import Clusters, mean_shift
from tracklens.trackers.parts.constellation import joint_log_likelihood, scale_change
from tracklens.trackers.parts.hog import hog
from tracklens.trackers.parts.lsh import Field, invariant_feature, lsh
from tracklens.trackers.parts.part import ChangeTest, TrackedPart
from tracklens.trackers.parts.spec import PartsParameters
from tracklens.trackers.parts.superpixels import Settings, Superpixels, settings_ladder

PHOTO = cv2.resize(data.astronaut()[20:260, 100:340], (60, 60), interpolation=cv2.INTER_AREA)
GREY = cv2.cvtColor(PHOTO, cv2.COLOR_RGB2GRAY)


def floats(*values):
    return np.array(values, np.float32)


def field(image=PHOTO):
    return Field(np.ascontiguousarray(image), 0.75, 0.1, colour=True)


def naive_lsh(votes, alpha):
    y, x = np.indices(votes.shape[:2]).reshape(2, -1)
    weights = alpha ** (abs(y[:, None] - y) + abs(x[:, None] - x))
    return (weights @ votes.reshape(len(y), -1) / weights.sum(1)[:, None]).reshape(votes.shape)


@pytest.mark.parametrize("shape", [(7, 9), (1, 5), (6, 1)])
def test_1_lsh_is_the_sum_over_all_pixels(shape):
    votes = np.eye(4, dtype=np.float32)[np.random.default_rng(0).integers(0, 4, shape)]
    assert lsh(votes, 0.8) == pytest.approx(naive_lsh(votes, 0.8), abs=1e-5)


def test_2_invariant_feature_follows_its_formula():
    grey = np.ascontiguousarray(GREY[20:32, 20:35])
    histograms, own = naive_lsh(np.eye(32)[grey // 8], 0.8), (grey // 8)[..., None]
    reach = np.maximum(0.1, 0.1 * abs(grey - grey.mean()))[..., None]
    expected = (np.exp(-((np.arange(32) - own) ** 2) / (2 * reach**2)) * histograms).sum(2)
    assert invariant_feature(grey, 0.8, 0.1) == pytest.approx(expected, abs=1e-4)


def test_2_invariant_feature_barely_moves_when_the_image_is_darkened():
    dark = GREY // 2
    moved = abs(invariant_feature(dark, 0.75, 0.1) - invariant_feature(GREY, 0.75, 0.1)).mean()
    assert moved < 0.02 < 0.2 < (GREY - dark).mean() / 255


def test_3_sides_change_by_the_root_of_the_summed_area():
    before, now = floats([0, 0, 2, 2], [9, 9, 3, 4]), floats([0, 0, 4, 6], [9, 9, 3, 4])
    assert scale_change(now, before) == pytest.approx(math.sqrt(36 / 16))


def test_5_16_particles_find_a_moved_part():
    part = TrackedPart(1, floats(30, 26, 16, 16), field(), PartsParameters())
    moved, random = field(np.roll(PHOTO, (-2, 3), (0, 1))), np.random.default_rng(0)
    for _ in range(4):
        part.search(moved, random)
    assert part.region[:2] == pytest.approx((33, 24), abs=1)
    # The likelihood is exp(-d² / 2 sigma²), times the Gaussian prior on straying.
    strayed = ((part.particles[:, :2] - (30, 26)) ** 2).sum(1) / (2 * 2.4**2)
    expected = np.exp(-(moved.distances(part.model, part.particles) ** 2) / (2 * 0.05**2) - strayed)
    assert part.likelihoods == pytest.approx(expected / expected.max(), abs=1e-3)


def test_7_local_difference_is_the_divergence_from_the_ring():
    seen = field()
    inner = seen.histograms[22:38, 24:32].sum((0, 1))
    ring = seen.histograms[18:42, 22:34].sum((0, 1)) - inner
    p, q = ((counts + 0.01) / (counts + 0.01).sum() for counts in (inner, ring))
    assert seen.local_difference(floats(28, 30, 8, 16)) == pytest.approx(p @ np.log(p / q), rel=1e-2)
    assert field(np.full_like(PHOTO, 90)).local_difference(floats(28, 30, 8, 16)) < 0.01


def test_8_mean_shift_finds_the_modes_densest_first():
    centres = floats([0, 0], [1, 0], [0, 1])
    points = centres.repeat([60, 40, 20], 0) + np.random.default_rng(0).normal(0, 0.03, (120, 2))
    assert mean_shift(points.astype(np.float32), 0.2) == pytest.approx(centres, abs=0.03)


def test_9_10_a_superpixel_takes_its_clusters_share_faded_by_distance():
    features = floats([0, 0], [0, 0], [1, 1])
    clusters = Clusters(features, inside=floats(20, 10, 0), outside=floats(0, 10, 50), bandwidth=0.1)
    confidence = clusters.target_confidence(floats([0, 0], [0.1, 0], [1, 1]))
    assert confidence == pytest.approx([0.75, 0.75 * math.exp(-2 * 0.1 / 0.2), 0], abs=1e-3)


def test_13_15_distance_is_the_l1_gap_of_100_sub_regions():
    seen = field()

    def cells(left, top):
        return seen.histograms[top : top + 30, left : left + 20].reshape(10, 3, 10, 2, -1).mean((1, 3))

    model = seen.describe(floats(20, 25, 20, 30))
    assert model == pytest.approx(cells(10, 10), abs=1e-3)
    gap = abs(cells(10, 10) - cells(33, 21)).sum() / (2 * 4 * 100)
    assert seen.distances(model, floats([20, 25, 20, 30], [43, 36, 20, 30])) == pytest.approx(
        [0, gap], abs=1e-3
    )


def test_regions_beyond_the_crop_read_its_edge():
    model = field().describe(floats(-500, 900, 0.01, 0.01))
    assert model[0, 0] == pytest.approx(field().histograms[-1, 0], abs=1e-3)


def test_17_18_joint_likelihood_weighs_the_parts():
    found = joint_log_likelihood(floats([0.1, 0.3], [0.4, 0.2]), floats(0.75, 0.25), sigma=0.5)
    assert found == pytest.approx([-0.095, -0.155])


@pytest.mark.parametrize(
    ("direction", "value", "fires"), [(-1, 0.3, True), (-1, 0.4, False), (-1, 0.9, False), (1, 0.7, True)]
)
def test_19_20_only_a_change_in_the_right_direction_fires(direction, value, fires):
    test = ChangeTest(direction, 0.3, least_mean=0.1)
    test.learn(0.5, 0.1)
    assert test.fires(value, flagged=False) is fires
    assert test.change == pytest.approx(direction * (value - 0.5) / 0.5)


def test_19_20_the_threshold_adapts_to_noise():
    test = ChangeTest(1, 0.3, least_mean=0.1)
    for value in (0.3, 0.7) * 10:
        test.fires(value, flagged=False)
        test.learn(value, 0.1)
    assert test.threshold == pytest.approx(0.39)


def test_21_only_a_stable_part_is_updated_and_a_flagged_one_resumes_from_its_pool():
    region, first, other = floats(30, 26, 16, 16), field(), field(PHOTO[::-1])
    part = TrackedPart(1, region, first, PartsParameters(update_rate=0.25, pool_size=3))
    part.learn(other)
    assert part.model == pytest.approx(
        0.75 * first.describe(region) + 0.25 * other.describe(region), abs=1e-6
    )
    part.learn(other)
    part.learn(other)
    oldest, _, newest = part.pool
    part.occluded = True
    part.learn(other)
    assert part.model is newest
    part.search(first, np.random.default_rng(0))
    assert part.model is oldest


def test_a_flagged_part_searches_wider():
    def spread(occluded):
        part = TrackedPart(1, floats(30, 26, 16, 16), field(), PartsParameters())
        part.occluded = occluded
        part.search(field(), np.random.default_rng(0))
        return part.particles[:, 0].std()

    assert spread(True) == pytest.approx(1.5 * spread(False), rel=1e-3)


def test_the_settings_climb_from_the_papers_start_to_its_most():
    first, second, *_, last = settings_ladder()
    assert (first, last) == ((10, 10, 3, 0.1), (50, 60, 15, 0.3))
    assert second == pytest.approx((11, 15, 4, 0.12))


def test_superpixels_agree_with_scikit_images():
    ours = Superpixels(PHOTO, Settings(25, 60, 10, 0.1))
    theirs = segmentation.slic(PHOTO, 25, compactness=25, sigma=1)
    assert ours.areas.sum() == GREY.size
    assert metrics.adapted_rand_error(theirs, ours.labels + 1)[0] < 0.3


def test_a_square_patch_is_one_superpixel_with_its_own_region():
    image = np.zeros((60, 60, 3), np.uint8)
    image[18:42, 20:40] = (250, 40, 40)
    superpixels = Superpixels(image, Settings(9, 10, 5, 0.1))
    label = superpixels.under(floats(30, 30, 6, 6))
    assert superpixels.regions()[label] == pytest.approx((30, 30, 20, 24), abs=2.1)


def test_hog_puts_a_ramp_in_its_direction():
    downward = np.tile(np.arange(0, 240, 10, dtype=np.uint8)[:, None], 24)
    cell = hog(downward)[0, 3, 3]
    assert np.flatnonzero(cell[:24] > 0.01).tolist() == [4, 16 + 4]


def test_the_correlation_filter_finds_a_shift():
    features = np.random.default_rng(0).normal(size=(40, 40, 8)).astype(np.float32)
    trained = CorrelationFilter(features, (10, 8))
    response = trained.respond(trained.transform(np.roll(features, (2, -3), (0, 1))), zoom=2)
    assert np.unravel_index(response.argmax(), response.shape) == (40 + 4, 40 - 6)
