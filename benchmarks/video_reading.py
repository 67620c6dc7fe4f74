"""Reading video: first frame, indexing, stepping, backward reading and memory, against plain PyAV."""

import multiprocessing
import random
import resource
import sys
import time
from collections import deque
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from fractions import Fraction
from functools import partial
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter
from timing import parser, report, seconds

from tracklens import Box, create_tracker, open_video
from tracklens.files import cache_folder, replacing
from tracklens.video.sample import WIDTH, sample_boxes, sample_frames

KEY_REPEAT = 30
"""Key presses a second while a key is held."""


def footage(height: int, gop: int, gops: int) -> Path:
    """The sample clip with film grain, as H.264 with B-frames. One GOP is encoded, and then repeated."""
    path = cache_folder("benchmarks") / f"reading-{height}-{gop}-{gops}.mp4"
    if path.exists():
        path.touch()  # The cached index no longer applies.
        return path
    width, rng = height * 16 // 9, np.random.default_rng(0)
    options = {"preset": "superfast", "crf": "23", "g": str(gop), "sc_threshold": "0"}
    with replacing(path) as draft, av.open(draft, "w") as output:
        stream = output.add_stream("libx264", 30, options, width=width, height=height, thread_type="AUTO")
        packets = []
        for frame in islice(sample_frames(), gop):
            grainy = cv2.add(frame, rng.integers(0, 6, frame.shape, np.uint8)).astype(np.uint8)
            packets += stream.encode(av.VideoFrame.from_ndarray(grainy, "rgb24"))
        coded = [(bytes(p), p.pts or 0, p.dts or 0, p.is_keyframe) for p in packets + stream.encode(None)]
        for start in range(0, gop * gops, gop):
            for data, pts, dts, is_key in coded:
                packet: av.Packet[av.stream.Stream] = av.Packet(data)
                packet.stream, packet.time_base, packet.is_keyframe = stream, Fraction(1, 30), is_key
                packet.pts, packet.dts, packet.duration = start + pts, start + dts, 1
                output.mux(packet)
    return path


def drain(items: Iterable[object]) -> None:
    deque(items, maxlen=0)


def plain_decode(path: Path) -> None:
    reformatter = VideoReformatter()
    with av.open(path) as container:
        container.streams.video[0].thread_type = "AUTO"
        drain(
            reformatter.reformat(picture, format="rgb24").to_ndarray()
            for picture in container.decode(video=0)
        )


def opening(path: Path) -> None:
    video = open_video(path)
    report("Long video: first frame", 1000 * seconds(lambda: open_video(path)[0]), "ms", target="under 1000")
    indexing = seconds(video.build_index)
    report(f"Long video: indexing {len(video):,} frames", indexing, "s")
    report("Long video: reopening with the cached index", 1000 * seconds(lambda: len(open_video(path))), "ms")
    video.close()


def stepping(path: Path, name: str) -> None:
    with open_video(path) as video:
        frames = range(len(video))
        targets = random.Random(0).sample(frames, 8)
        report(f"{name}: seek", 1000 * seconds(lambda: drain(video[i] for i in targets)) / len(targets), "ms")
        for way, order in (("next", frames[1:]), ("previous", frames[::-1])):
            video[order[0]]
            speed = len(order) / seconds(partial(drain, map(video.__getitem__, order)))
            report(f"{name}: {way} frame, flat out", speed, "fps", target="30")
        video[1], video[-1]
        waits = []
        for index in frames[::-1][: len(frames) * 2 // 3]:
            waits.append(seconds(partial(video.__getitem__, index)))
            time.sleep(max(0, 1 / KEY_REPEAT - waits[-1]))
        report(f"{name}: longest wait, previous-frame key held", 1000 * max(waits), "ms")


def tracking(path: Path, name: str, tracker_name: str | None, gop: int) -> None:
    with open_video(path) as video:

        def track(frames: range) -> None:
            box = sample_boxes()[frames[0] % gop] or Box(0, 0, 64, 64)
            tracker.start(video[frames[0]], Box(*(side * video.width / WIDTH for side in box)))
            with closing(video.frames(frames[1:])) as pictures:
                drain(tracker.update(frame) for _, frame in pictures)

        tracker, frames = create_tracker(tracker_name), range(len(video))
        track(frames[:5])
        forward, backward = seconds(lambda: track(frames)), seconds(lambda: track(frames[::-1]))
        report(f"{name}: backward over forward tracking speed", forward / backward, target="0.7")


def peak_memory(path: Path) -> float:
    """Gigabytes used by stepping backward, and then by a backward job during which the user seeks.

    Call it in a fresh process.
    """
    with open_video(path) as video:
        falling = range(len(video))[::-1]
        drain(video[index] for index in falling[:20])
        for index, _ in video.frames(falling[:120]):
            if index % 60 == 0:
                video[index]
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e9 if sys.platform == "darwin" else 1e9 / 1024
    )


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--tracker", help="the tracker for the backward figure; the default one otherwise")
    args = options.parse_args()
    gop, heights = (20, (360,)) if args.quick else (250, (1080, 2160))
    opening(footage(180, 250, 8 if args.quick else 400))
    for height in heights:
        path, name = footage(height, gop, 3), f"{height}p, {gop}-frame GOPs"
        with open_video(path) as video:
            video.build_index()
            ratio = seconds(partial(plain_decode, path)) / seconds(partial(drain, video))
        report(f"{name}: reading in order, times plain PyAV's speed", ratio)
        if height <= 1080:
            stepping(path, name)
        tracking(path, name, args.tracker or ("parts" if args.quick else None), gop)
        # A spawned process would inherit this one's peak.
        with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
            report(f"{name}: peak memory", pool.submit(peak_memory, path).result(), "GB", target="under 1.5")


if __name__ == "__main__":
    main()
