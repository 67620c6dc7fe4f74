"""Real files that readers often get wrong."""

import random
import zlib

import av
import numpy as np
import pytest

from tracklens import open_video

MEDIA = {
    "animated.gif": (30, 314, 273),
    "bframes_editlist_yuv444.mp4": (12, 704, 576),
    "bframes_start10s_anamorphic.mp4": (120, 800, 640),
    "editlist_start1s.mp4": (270, 1920, 1080),
    "mjpeg_tiny.avi": (8, 32, 32),
    "mpeg4.avi": (96, 960, 400),
    "mpegts_hevc.ts": (30, 854, 480),
    "phone_4k60_portrait.mp4": (18, 2160, 3840),
    "phone_dolbyvision_hevc10.mov": (4, 720, 1280),
    "phone_rot90_h264.mov": (25, 480, 640),
    "vfr_slowmotion.mp4": (7, 1280, 720),
    "vp9_10bit.webm": (72, 426, 240),
    "vp9_odd_size.webm": (30, 161, 121),
    "webm_no_duration.webm": (74, 1280, 720),
}


def checksum(frame):
    return zlib.crc32(np.ascontiguousarray(frame[::7, ::7]))


@pytest.mark.parametrize("name", MEDIA)
def test_every_way_to_a_frame_gives_that_of_a_plain_decode(shared, name):
    path = shared / "data" / "media" / name
    with av.open(path) as plain:
        expected = [
            checksum(np.rot90(picture.to_ndarray(format="rgb24"), picture.rotation // 90))
            for picture in plain.decode(video=0)
        ]
    with open_video(path) as video:
        assert (len(video), video.width, video.height) == MEDIA[name]
        assert video.notices == ()
        assert [checksum(frame) for frame in reversed(video)] == expected[::-1]
        for index in random.Random(0).sample(range(len(video)), 4):
            assert checksum(video[index]) == expected[index]


def test_pixel_aspect_and_variable_times(shared):
    with open_video(shared / "data/media/bframes_start10s_anamorphic.mp4") as video:
        assert video.pixel_aspect == pytest.approx(1137 / 800)
        assert (video.time(0), video.fps) == pytest.approx((0, 30))
    with open_video(shared / "data/media/vfr_slowmotion.mp4") as video:
        assert video.times[:3] == pytest.approx([0, 29281 / 90000, 32281 / 90000])
        assert video.index_at(0.3) == 0
