import numpy as np

from tracklens import open_video
from tracklens.geometry import crop
from tracklens.video.sample import sample_boxes, sample_video


def test_the_true_boxes_frame_the_target():
    boxes = sample_boxes()
    with open_video(sample_video()) as video:
        assert len(video) == len(boxes)
        first, *later = (crop(video[i], boxes[i].scaled(0.7), 12, 12).ravel() for i in (0, 145, 289, 74))
    clear, returned, behind_pillar = (np.corrcoef(first, patch)[0, 1] for patch in later)
    assert min(clear, returned) > 0.9
    assert behind_pillar < 0.5
    assert boxes[215] is None


def test_the_sample_is_rendered_once():
    rendered = sample_video().stat().st_mtime_ns
    assert sample_video().stat().st_mtime_ns == rendered
