import numpy as np
import pytest
from PIL import Image

from support.clips import frame_number, numbered_clip, numbered_frame
from tracklens import VideoError, open_video


def save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **options)


@pytest.mark.parametrize("inside", [".", "img", "img1", "color"])
def test_images_sort_naturally_and_stray_files_are_skipped(tmp_path, inside):
    folder = tmp_path / "鳥 été" / inside
    names = ("été1.png", "été2.JPG", "Été9.bmp", "été10.tif", "été10b.webp")
    for number, name in enumerate(names):
        save(folder / name, numbered_frame(number))
    for stray in ("Thumbs.db", ".DS_Store", "._été1.png", "groundtruth_rect.txt", "png"):
        (folder / stray).write_text("stray")
    (folder / "empty.png").touch()
    (folder / "folder.png").mkdir()
    with open_video(tmp_path / "鳥 été") as video:
        assert video.names == names
        assert [frame_number(frame) for frame in video] == [0, 1, 2, 3, 4]
        assert [frame_number(frame) for frame in reversed(video)] == [4, 3, 2, 1, 0]
        assert video.time(3) == pytest.approx(0.1)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize(
    ("pixel", "dtype", "expected"),
    [
        (90, np.uint8, [90, 90, 90]),
        (200 * 257, np.uint16, [200, 200, 200]),
        ((90, 255), np.uint8, [90, 90, 90]),
        ((200, 100, 50, 255), np.uint8, [200, 100, 50]),
    ],
)
def test_grey_deep_and_alpha_images_become_rgb(tmp_path, suffix, pixel, dtype, expected):
    save(tmp_path / f"1{suffix}", np.full((8, 12, *np.shape(pixel)), pixel, dtype))
    frame = open_video(tmp_path)[0]
    assert (frame.shape, frame.dtype, frame[4, 4].tolist()) == ((8, 12, 3), np.uint8, expected)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, 1), (8, 3)])
def test_exif_orientation_is_applied(tmp_path, suffix, orientation, turns):
    exif = Image.Exif()
    exif[0x0112] = orientation
    save(tmp_path / f"1{suffix}", np.rot90(numbered_frame(1234), turns), exif=exif)
    video = open_video(tmp_path)
    assert (video.width, video.height, frame_number(video[0])) == (160, 96, 1234)


def test_a_bad_image_is_named_and_the_others_can_be_read(tmp_path):
    video = open_video(numbered_clip(tmp_path / "frames", 5))
    save(video.images[1], numbered_frame(1, (80, 48)))
    video.images[2].write_bytes(video.images[2].read_bytes()[:100])
    video.images[3].unlink()
    for index, message in [
        (1, r"0002.png \(frame 1\) is 80 x 48"),
        (2, "0003.png is damaged"),
        (3, "0004.png"),
    ]:
        with pytest.raises(VideoError, match=message):
            list(video.frames([index]))
    assert frame_number(video[4]) == 4


def test_a_folder_is_the_same_footage_when_images_come_and_go(tmp_path):
    folder = numbered_clip(tmp_path / "frames", 3)
    fingerprint = open_video(folder).fingerprint
    save(folder / "0000.png", numbered_frame(9))
    assert open_video(folder).matches(fingerprint)
    (folder / "0001.png").unlink()
    assert open_video(folder).matches(fingerprint)
    save(folder / "0001.png", numbered_frame(9))
    assert not open_video(folder).matches(fingerprint)


def test_a_folder_without_images_opens_its_only_video(tmp_path):
    with pytest.raises(VideoError, match="no images"):
        open_video(tmp_path)
    only = numbered_clip(tmp_path / "video.mp4", 3)
    assert open_video(tmp_path).path == only
    numbered_clip(tmp_path / "other.mp4", 3)
    with pytest.raises(VideoError, match="2 videos"):
        open_video(tmp_path)
