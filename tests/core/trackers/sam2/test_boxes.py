"""From masks to boxes, and where to look. None of this needs the model."""

import cv2
import numpy as np
import pytest
from skimage import data

from tracklens import Box
from tracklens.trackers.sam2.occlusion import WholeObject
from tracklens.trackers.sam2.search import search_region
from tracklens.trackers.sam2.segmenter import fitted
from tracklens.trackers.sam2.sighting import Candidate
from tracklens.trackers.sam2.style import BoxStyle

REGION = Box(100, 200, 128, 128)
FACE = Box(160, 40, 130, 150)


def candidate(logits):
    return Candidate(REGION, np.asarray(logits, np.float32), 1.0, np.zeros(256, np.float32))


def distance_inside(box):
    """Logits that cross zero exactly on the edges of `box`."""
    xs, ys = (start + 2 * np.arange(64) + 1 for start in REGION[:2])
    left, top, right, bottom = box.corners
    return np.minimum(np.minimum(xs - left, right - xs), np.minimum(ys - top, bottom - ys)[:, None])


def test_bounds_are_finer_than_the_mask():
    box = Box(120.3, 231.7, 40.9, 55.2)
    assert candidate(distance_inside(box)).bounds == pytest.approx(box, abs=1e-3)


def test_bounds_skip_specks_but_span_large_pieces():
    pieces = [Box(110, 210, 30, 30), Box(150, 210, 20, 30), Box(210, 310, 4, 4)]
    logits = np.max([distance_inside(piece) for piece in pieces], 0)
    assert candidate(logits).bounds == pytest.approx(Box(110, 210, 60, 30))


def test_a_look_alike_is_cut_from_the_mask_but_both_halves_of_the_target_stay():
    pieces = [Box(110, 210, 20, 30), Box(136, 210, 14, 30), Box(180, 280, 40, 30)]
    mask = candidate(np.max([distance_inside(piece) for piece in pieces], 0))
    assert mask.near(Box(112, 214, 40, 30)).bounds == pytest.approx(Box(110, 210, 40, 30))
    assert mask.near(Box(175, 275, 40, 30)).bounds == pytest.approx(pieces[2])


def test_a_full_mask_is_its_region_and_an_empty_one_has_no_bounds():
    full, empty = candidate(np.full((64, 64), 5)), candidate(np.full((64, 64), -5))
    assert (full.bounds, full.area) == (REGION, REGION.area)
    assert (empty.bounds, empty.area) == (None, 0)


def test_a_head_stays_a_head_when_the_body_moves_and_grows():
    style = BoxStyle.of(drawn=Box(20, 10, 20, 20), bounds=Box(10, 10, 40, 100))
    assert style.box(Box(100, 50, 80, 200)) == pytest.approx(Box(120, 50, 40, 40), abs=0.1)


def test_a_margin_is_kept_and_a_slip_is_not():
    assert BoxStyle.of(FACE.scaled(1.3), FACE).box(REGION).iou(REGION.scaled(1.3)) > 0.98
    assert BoxStyle.of(FACE.moved(3, -2), FACE).box(REGION).iou(REGION) > 0.99


@pytest.mark.parametrize("speed", [1, 15])
def test_an_object_that_is_being_covered_keeps_its_whole_box(speed):
    frame = data.astronaut()
    whole = WholeObject(frame, FACE)
    for covered in range(0, 76, speed):
        frame[190 - covered :] = 90
        box = whole.complete(frame, FACE._replace(h=FACE.h - covered))
    assert box.iou(FACE) > 0.9
    assert whole.complete(data.astronaut(), FACE) is None


@pytest.mark.parametrize(("across", "down"), [(0.6, 1), (0.6, 0.6)], ids=["turns", "recedes"])
def test_an_object_that_gets_smaller_is_not_hidden(across, down):
    smaller = cv2.resize(data.astronaut(), None, fx=across, fy=down)
    bounds = Box(*np.multiply(FACE, [across, down] * 2))
    assert WholeObject(data.astronaut(), FACE).complete(smaller, bounds) is None


@pytest.mark.parametrize("size", [(320, 240), (3840, 2160), (90, 700), (32, 32)])
def test_a_long_search_covers_the_whole_frame(size):
    regions = {search_region(Box(0, 0, 64, 64), Box(0, 0, *size), missed) for missed in range(120)}
    seen = np.zeros(size, bool)
    for region in regions:
        left, top, right, bottom = (max(round(edge), 0) for edge in region.corners)
        seen[left:right, top:bottom] = True
    assert seen.all()


def test_a_region_is_not_wasted_beyond_the_frame():
    frame = np.zeros((100, 300, 3), np.uint8)
    assert fitted(Box(-20, 70, 50, 50), frame) == Box(0, 50, 50, 50)
    assert fitted(Box.around(150, 50, 900, 900), frame) == Box(0, -100, 300, 300)
