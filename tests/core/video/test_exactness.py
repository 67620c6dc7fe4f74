"""Frame i is the i-th frame of a start-to-end decode, however it is reached."""

import random

import av
import numpy as np
import pytest

from support.clips import frame_number, numbered_clip
from tracklens import open_video
from tracklens.video import file, indexer
from tracklens.video.source import Source

COUNT = 70


def x264(settings):
    return {"options": {"x264-params": f"keyint=16:min-keyint=16:scenecut=0:b-adapt=0:bframes=3:{settings}"}}


def x265(settings):
    return {"codec": "libx265", "options": {"x265-params": f"keyint=16:log-level=none:{settings}"}}


def mpeg(codec):
    return {"codec": codec, "options": {"g": "15", "bf": "2"}}


CLIPS = {
    "b-frames.mp4": x264(""),
    "open-gop.mp4": x264("open-gop=1"),
    "open-gop.mkv": x264("open-gop=1"),
    "open-gop.ts": x264("open-gop=1"),
    "open-gop.h264": x264("open-gop=1"),
    "intra-refresh.mp4": {"options": {"x264-params": "keyint=16:intra-refresh=1"}},
    "interlaced.m2ts": x264("interlaced=1"),
    "b-frames.avi": x264(""),
    "b-frames.flv": x264(""),
    "fragments.mp4": x264("") | {"muxer_options": {"movflags": "frag_keyframe+empty_moov"}},
    "no-cues.mkv": x264("") | {"muxer_options": {"live": "1"}},
    "edit-list.mp4": x264("") | {"stamps": range(-21, COUNT)},
    "variable-rate.mp4": x264("") | {"stamps": [n + n * n // 20 for n in range(COUNT)]},
    "ten-bit.mp4": x264("") | {"pix_fmt": "yuv420p10le"},
    "open-gop-hevc.mp4": x265("open-gop=1"),
    "open-gop-hevc.ts": x265("open-gop=1"),
    "open-gop.hevc": x265("open-gop=1"),
    "program.mpg": mpeg("mpeg2video"),
    "program.vob": mpeg("mpeg2video"),
    "mpeg1.mpg": mpeg("mpeg1video"),
    "transport.ts": mpeg("mpeg2video"),
    "raw.m2v": mpeg("mpeg2video"),
    "mpeg4.avi": mpeg("mpeg4"),
    "mpeg4.mov": mpeg("mpeg4"),
    "vp8.webm": {
        "codec": "libvpx",
        "options": {"g": "30", "cpu-used": "8", "auto-alt-ref": "1", "lag-in-frames": "16"},
    },
    "vp9.webm": {"codec": "libvpx-vp9", "options": {"g": "30", "cpu-used": "5"}},
    "av1.mkv": {"codec": "libsvtav1", "options": {"g": "16", "preset": "12"}},
    "windows.wmv": {"codec": "wmv2", "options": {"g": "15"}},
    "mjpeg.avi": {"codec": "mjpeg", "pix_fmt": "yuvj420p"},
    "lossless.mkv": {"codec": "ffv1", "options": {"g": "10"}},
    "rgb.mov": {"codec": "png", "pix_fmt": "rgb24"},
    "uncompressed.y4m": {"codec": "rawvideo"},
}


def plain_decode(path):
    frames = []
    with av.open(path) as container:
        container.streams.video[0].thread_type = "NONE"
        for packet in container.demux(video=0):
            try:
                frames += [picture.to_ndarray(format="rgb24") for picture in packet.decode()]
            except av.FFmpegError:
                continue
    return frames


def assert_exact(path, same=np.array_equal):
    expected = plain_decode(path)
    everything = range(len(expected))
    with open_video(path) as video:
        assert len(video) == len(expected)
        assert video.times[0] == 0
        assert (np.diff(video.times) > 0).all()
        for indices in (everything, everything[::-1], everything[3::17], everything[::-7]):
            assert [i for i, frame in video.frames(indices) if same(frame, expected[i])] == list(indices)
        for i in [*everything[::-1], *random.Random(0).sample(everything, len(everything))]:
            assert same(video[i], expected[i]), i
        return [frame_number(frame) for frame in expected], video.notices


@pytest.fixture(autouse=True)
def as_if_large(monkeypatch):
    """Small clips treated as large ones: indexed from their packets, with room for less than a GOP."""
    monkeypatch.setattr(indexer, "_PIXELS_DECODED_IN_A_BLINK", 0)
    monkeypatch.setattr(file, "_MOST_PICTURES", 9)
    monkeypatch.setenv("SVT_LOG", "1")


@pytest.mark.parametrize("name", CLIPS)
def test_sound_files(tmp_path, monkeypatch, name):
    path = numbered_clip(tmp_path / name, COUNT, **CLIPS[name])
    numbers, notices = assert_exact(path)
    assert numbers == list(range(21 if name == "edit-list.mp4" else 0, COUNT))
    assert notices == ()
    with open_video(path) as video:  # The last frame is sought, and not decoded from the start.
        decode, decoded = Source.decode, []
        monkeypatch.setattr(Source, "decode", lambda *given: decoded.append(given[-1]) or decode(*given))
        video[-1]
        assert decoded[0] > 0
        assert 1 not in decoded


@pytest.mark.parametrize("name", ["open-gop.ts", "open-gop-hevc.ts", "transport.ts", "program.mpg"])
def test_a_recording_that_starts_inside_a_gop(tmp_path, name):
    path = numbered_clip(tmp_path / name, COUNT, **CLIPS[name])
    data = path.read_bytes()
    path.write_bytes(data[len(data) // 3 // 188 * 188 :])
    numbers, _ = assert_exact(path)
    assert numbers[0] > 0
    assert numbers[-1] == COUNT - 1


@pytest.mark.parametrize("name", ["open-gop.ts", "program.mpg", "open-gop.h264"])
def test_recordings_joined_end_to_end(tmp_path, name):
    path = numbered_clip(tmp_path / name, 40, **CLIPS[name])
    path.write_bytes(path.read_bytes() * 2)
    assert assert_exact(path)[0] == [*range(40), *range(40)]


@pytest.mark.parametrize("share", [0.5, 0.83])
@pytest.mark.parametrize(
    "name",
    ["b-frames.mp4", "fragments.mp4", "open-gop.mkv", "open-gop.ts", "mpeg4.avi", "vp9.webm", "b-frames.flv"],
)
def test_a_truncated_file_gives_what_it_has_and_says_so(tmp_path, caplog, name, share):
    settings = {"muxer_options": {"movflags": "faststart"}} if name == "b-frames.mp4" else {}
    path = numbered_clip(tmp_path / name, COUNT, **CLIPS[name], **settings)
    data = path.read_bytes()
    path.write_bytes(data[: int(len(data) * share) | 1])
    numbers, notices = assert_exact(path)
    assert 0 < len(numbers) < COUNT
    assert "truncated" in notices[0]
    assert notices[0] in caplog.text


def test_frames_that_damage_destroyed_are_left_out(tmp_path):
    path = numbered_clip(tmp_path / "clip.mp4", COUNT, **x264(""))
    with av.open(path) as container:
        victim = list(container.demux(video=0))[36]
    with path.open("r+b") as clip:
        clip.seek(victim.pos)
        clip.write(b"\xff" * victim.size)
    numbers, notices = assert_exact(path)
    assert len(numbers) == COUNT - 1
    assert "damaged" in notices[0]


def test_damage_that_the_index_missed_shifts_no_frame(tmp_path):
    path = numbered_clip(tmp_path / "clip.avi", COUNT, **CLIPS["mjpeg.avi"])
    with av.open(path) as container:
        victim = list(container.demux(video=0))[36]
    with path.open("r+b") as clip:
        clip.seek(victim.pos)
        clip.write(bytes(victim.size))
    with open_video(path) as video:
        expected = [*range(36), 37, *range(37, COUNT)]
        assert [frame_number(frame) for frame in video] == expected
        assert [frame_number(frame) for frame in reversed(video)] == expected[::-1]
        assert "damaged, at frame 36" in video.notices[0]


def test_stepping_goes_on_while_a_backward_run_has_its_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(file, "_LARGE_PICTURE", 0)
    with open_video(numbered_clip(tmp_path / "clip.mp4", COUNT)) as video:
        for index, frame in video.frames(range(50, 20, -1)):
            assert frame_number(frame) == frame_number(video[index]) == index
        assert frame_number(video[20]) == 20
