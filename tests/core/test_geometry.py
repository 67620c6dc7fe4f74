import numpy as np
import pytest

from tracklens import Box
from tracklens.geometry import crop, iou


def test_overlap_of_boxes_and_of_arrays_agree():
    a, b, apart = Box(0, 0, 10, 10), Box(5, 0, 10, 10), Box(20, 20, 5, 5)
    assert a.iou(b) == pytest.approx(1 / 3)
    assert a.iou(apart) == 0
    assert iou(a, [b, apart, [np.nan] * 4]) == pytest.approx([1 / 3, 0, 0])


def test_a_crop_on_whole_pixels_is_those_pixels():
    frame = np.random.default_rng(0).integers(0, 256, (40, 60, 3), np.uint8)
    assert np.array_equal(crop(frame, Box(10, 5, 20, 30), 20, 30), frame[5:35, 10:30])


def test_a_crop_repeats_the_edge_or_fills_beyond_it():
    frame = np.full((10, 10, 3), 200, np.uint8)
    beyond = Box(20, 20, 4, 4)
    assert (crop(frame, beyond, 4, 4) == 200).all()
    assert (crop(frame, beyond, 4, 4, fill=7) == 7).all()
