import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from fractions import Fraction

import av
import numpy as np
import pytest

from support.clips import frame_number, numbered_clip, numbered_frame
from tracklens import VideoError, open_video
from tracklens.errors import InputError
from tracklens.progress import Cancelled
from tracklens.video import base, indexer, neighbour
from tracklens.video.writer import write_mp4


@pytest.fixture
def clip(tmp_path):
    return numbered_clip(tmp_path / "clip.mp4", 60)


def cancel(what, done, total):
    raise Cancelled


def reading_threads():
    return [thread for thread in threading.enumerate() if thread.name.startswith("tracklens-read")]


def test_frames_are_rgb_arrays_that_the_caller_owns(clip):
    with open_video(str(clip)) as video:
        for index in (0, 5):
            frame = video[np.int64(index)]
            assert (frame.shape, frame.dtype, frame.flags.c_contiguous) == ((96, 160, 3), np.uint8, True)
            frame[:] = 255
            assert frame_number(video[index]) == index
        assert frame_number(video[-1]) == 59
        with pytest.raises(IndexError, match="frames 0 to 59"):
            video[60]
        with pytest.raises(VideoError, match="no frame 60"):
            next(video.frames(range(50, 61)))


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("mirrored", [False, True])
def test_rotation_and_mirror_tags_are_applied(tmp_path, clip, degrees, mirrored):
    def tag(stream):
        stream.set_display_rotation(degrees, hflip=mirrored)
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    with open_video(clip) as plain, open_video(numbered_clip(tmp_path / "a.mp4", 60, configure=tag)) as video:
        expected = np.rot90(plain[7], degrees // 90)[:, :: -1 if mirrored else 1]
        assert np.array_equal(video[7], expected)
        assert (video.height, video.width) == expected.shape[:2]
        assert video.pixel_aspect == (0.5 if degrees % 180 else 2)


@pytest.mark.parametrize(("matrix", "tag"), [("ITU601", 6), ("ITU709", 1), ("BT2020", 9)])
@pytest.mark.parametrize("levels", [1, 2])
def test_colours_follow_the_files_matrix_and_range(tmp_path, matrix, tag, levels):
    picture = av.VideoFrame.from_ndarray(np.full((32, 32, 3), (220, 30, 60), np.uint8), "rgb24")
    with av.open(tmp_path / "a.mkv", "w") as output:
        stream = output.add_stream("libx264", 25, {"qp": "0"}, width=32, height=32)
        stream.codec_context.colorspace, stream.codec_context.color_range = tag, levels
        output.mux(
            stream.encode(picture.reformat(format="yuv420p", dst_colorspace=matrix, dst_color_range=levels))
        )
        output.mux(stream.encode(None))
    with open_video(tmp_path / "a.mkv") as video:
        assert video[0][16, 16].tolist() == pytest.approx([220, 30, 60], abs=3)


@pytest.mark.parametrize("tag", [0, 3, 8, 10, 11, 14])
def test_a_rare_or_reserved_colour_matrix_still_gives_frames(tmp_path, tag):
    path = numbered_clip(
        tmp_path / "a.mp4", 4, configure=lambda stream: setattr(stream.codec_context, "colorspace", tag)
    )
    assert [frame_number(frame) for frame in open_video(path)] == [0, 1, 2, 3]


@pytest.mark.parametrize("order", [[3, 3, 4], [9, 1, 5], [0, 999, 3]])
def test_frames_in_no_order_are_refused(clip, order):
    with open_video(clip) as video, pytest.raises(InputError, match="rising or in falling"):
        list(video.frames(order))


def test_a_damaged_index_in_the_cache_is_never_used(clip, tmp_path, monkeypatch):
    monkeypatch.setenv("TRACKLENS_CACHE", str(tmp_path / "cache"))
    times = open_video(clip).times.tolist()
    (cached,) = (tmp_path / "cache").glob("*/*")
    whole = cached.read_bytes()
    for place in range(0, len(whole), 97):
        cached.write_bytes(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
        with open_video(clip) as video:
            assert (video.times.tolist(), frame_number(video[41])) == (times, 41)


SHORT_OF_MEMORY = """
import resource, sys, psutil
from tracklens import VideoError, open_video

video = open_video(sys.argv[1])
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 25 * 2**20, -1))
try:
    print(len(video), *video.notices)
except MemoryError:
    print("no memory")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_a_lack_of_memory_is_not_taken_for_damage(tmp_path):
    path = numbered_clip(tmp_path / "large.mp4", 6, (3840, 2160))
    said = subprocess.check_output([sys.executable, "-c", SHORT_OF_MEMORY, path], text=True)
    assert said.strip() in ("no memory", "6")
    with open_video(path) as video:
        assert (len(video), video.notices) == (6, ())


def test_a_stream_that_changes_size_keeps_the_first(tmp_path):
    halves = [numbered_clip(tmp_path / f"{width}.ts", 15, (width, 96)).read_bytes() for width in (160, 320)]
    (tmp_path / "both.ts").write_bytes(b"".join(halves))
    with open_video(tmp_path / "both.ts") as video:
        assert [(frame_number(frame), frame.shape[1]) for frame in video] == [
            (n % 15, 160) for n in range(30)
        ]


def test_times_follow_a_variable_rate(tmp_path):
    with open_video(numbered_clip(tmp_path / "a.mkv", 5, fps=10, stamps=[20, 21, 25, 26, 40])) as video:
        assert video.times == pytest.approx([0, 0.1, 0.5, 0.6, 2])
        assert video.fps == pytest.approx(2)
        assert [video.index_at(seconds) for seconds in (-1, 0.49, 0.5, 1.9, 99)] == [0, 1, 2, 3, 4]


def test_the_first_frame_needs_no_index_and_indexing_can_be_cancelled(clip):
    with open_video(clip) as video:
        assert video
        assert frame_number(video[0]) == 0
        with pytest.raises(Cancelled):
            video.build_index(cancel)
        assert not video.indexed
        assert len(video) == 60


def test_the_index_is_cached_until_the_file_changes(clip, tmp_path, monkeypatch):
    monkeypatch.setenv("TRACKLENS_CACHE", str(tmp_path / "cache"))
    assert len(open_video(clip)) == 60
    with open_video(clip) as video:
        video.build_index(cancel)  # There is no work to report.
        assert frame_number(video[41]) == 41
    for cached in (tmp_path / "cache").glob("*/*"):
        cached.write_bytes(cached.read_bytes()[:100])
    assert len(open_video(clip)) == 60
    assert len(open_video(numbered_clip(clip, 20))) == 20


def test_a_large_sound_file_is_indexed_without_decoding_it(clip, monkeypatch):
    monkeypatch.setattr(indexer, "_PIXELS_DECODED_IN_A_BLINK", 0)
    steps = set()
    open_video(clip).build_index(lambda what, done, total: steps.add(what))
    assert steps == {"Indexing the video"}


def test_the_fingerprint_follows_the_content(clip, tmp_path):
    fingerprint = open_video(clip).fingerprint
    assert open_video(shutil.copy(clip, tmp_path / "видео #1 %d.dat")).matches(fingerprint)
    assert not open_video(numbered_clip(clip, 61)).matches(fingerprint)


def test_threads_can_share_a_video(clip):
    with open_video(clip) as video, ThreadPoolExecutor(3) as pool:
        whole = pool.submit(lambda: [frame_number(frame) for frame in reversed(video)])
        order = [index * 7 % 60 for index in range(60)]
        assert list(pool.map(lambda index: frame_number(video[index]), order)) == order
        assert whole.result() == list(range(60))[::-1]


def test_closing_stops_every_reader(clip):
    before = reading_threads()
    with open_video(clip) as video:
        unfinished = video.frames(range(60)[::-1])
        next(unfinished)
        assert [frame_number(video[index]) for index in (50, 49, 48, 47)] == [50, 49, 48, 47]
    assert reading_threads() == before
    for read in (lambda: list(unfinished), lambda: video[3]):
        with pytest.raises(VideoError, match="closed"):
            read()


def test_a_file_that_vanishes_or_changes_is_named(clip):
    with open_video(clip) as video:
        assert frame_number(video[1]) == 1
        os.truncate(clip, 2000)
        with pytest.raises(VideoError, match=r"clip\.mp4 has changed"):
            list(video)
        clip.unlink()
        with pytest.raises(VideoError, match=r"clip\.mp4 has been moved or deleted"):
            list(video)


@pytest.mark.parametrize("grows", [False, True])
def test_a_file_that_is_written_to_during_a_run_gives_no_foreign_frame(tmp_path, grows):
    def film(name, number):
        settings = {"codec": "mjpeg", "pix_fmt": "yuvj420p", "options": {"g": "1"}}
        return numbered_clip(tmp_path / name, number, (640, 384), **settings).read_bytes()

    ours, other, seen = film("a.mjpeg", 60), film("b.mjpeg", 90), []
    with open_video(tmp_path / "a.mjpeg") as video, suppress(VideoError):
        for index, frame in video.frames():
            if index == 0:
                with video.path.open("r+b") as file:
                    file.write(other if grows else other[len(ours) // 2 :])
            seen.append(frame_number(frame))
    assert seen == list(range(len(seen)))


def test_a_file_replaced_before_it_is_indexed_is_not_mixed_up(clip):
    with open_video(clip) as video:
        numbered_clip(clip, 10)
        with pytest.raises(VideoError, match="has changed"):
            len(video)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("notes.txt", b"Some notes about the footage.\n" * 200, "not a video"),
        ("empty.mp4", b"", "not a video"),
        ("noise.mp4", np.random.default_rng(0).bytes(50_000), "not a video"),
        (
            "list.m3u8",
            b"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nclip.mp4\n#EXT-X-ENDLIST\n",
            "not a video",
        ),
        ("list.mp4", b"ffconcat version 1.0\nfile clip.mp4\n", "not a video"),
        ("photo.JPG", b"x", "Open its folder"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_video_gets_a_clear_error(clip, name, content, message):
    clip.with_name(name).write_bytes(content)
    with pytest.raises(VideoError, match=f"{name}.*{message}"):
        open_video(clip.with_name(name))


def test_other_things_that_cannot_be_opened(clip, tmp_path):
    with pytest.raises(VideoError, match="does not exist"):
        open_video(tmp_path / "missing.mp4")
    with pytest.raises(VideoError, match="Only local files"):
        open_video(clip.as_uri())
    clip.write_bytes(clip.read_bytes()[:3000])
    with pytest.raises(VideoError, match="cut short"):
        open_video(clip)
    with av.open(tmp_path / "sound.mkv", "w") as output:
        stream = output.add_stream("pcm_s16le", 8000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 800), np.int16), layout="mono")
        silence.sample_rate = 8000
        output.mux(stream.encode(silence))
    with pytest.raises(VideoError, match="holds no video"):
        open_video(tmp_path / "sound.mkv")


def test_limits_are_named(clip, monkeypatch):
    monkeypatch.setattr(indexer, "MAX_FRAMES", 59)
    with pytest.raises(VideoError, match="more than 59 frames"):
        len(open_video(clip))
    monkeypatch.setattr(base, "MAX_PIXELS", 1000)
    with pytest.raises(VideoError, match="160 x 96 pixels; the limit"):
        open_video(clip)


def test_neighbours_are_in_natural_order(tmp_path):
    for name in ("clip2.mp4", "Clip10.MOV", "clip3.mp4.tracklens", "clip4.csv", "._clip5.mp4"):
        (tmp_path / name).write_bytes(b"x")
    numbered_clip(tmp_path / "clip11", 1)
    (tmp_path / "clip7").mkdir()
    order = [tmp_path / name for name in ("clip2.mp4", "Clip10.MOV", "clip11")]
    assert [neighbour(path, 1) for path in order] == [*order[1:], None]
    assert [neighbour(path, -1) for path in order] == [None, *order[:-1]]


def test_a_written_mp4_keeps_frames_times_and_aspect(tmp_path):
    frames = [numbered_frame(number, (161, 97)) for number in range(4)]
    frames[0][60:] = (220, 30, 60)
    write_mp4(tmp_path / "a.mp4", frames, 10, pixel_aspect=1.5, times=[3, 3.1, 3.5, 3.6])
    with open_video(tmp_path / "a.mp4") as video:
        assert [frame_number(frame) for frame in video] == [0, 1, 2, 3]
        assert (video.width, video.height, video.pixel_aspect) == (162, 98, 1.5)
        assert video.times == pytest.approx([0, 0.1, 0.5, 0.6])
        assert video[0][80, 80].tolist() == pytest.approx([220, 30, 60], abs=4)


def test_a_cancelled_mp4_leaves_the_old_file(clip):
    def frames():
        yield numbered_frame(0)
        raise Cancelled

    before = clip.read_bytes()
    with pytest.raises(Cancelled):
        write_mp4(clip, frames(), 25)
    assert [path.read_bytes() for path in clip.parent.iterdir()] == [before]
