"""Each tracker through Python and the command line, against CSRT and plain PyAV decoding.

From a base of 100 frames and one object, one thing changes at a time: size, length, or the number of objects.
"""

import re
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from footage import clip, first_boxes
from peers import csrt, decoding_fps
from timing import parser, report, seconds

from tracklens import Box, TracklensError, create_tracker, open_video, tracker_names

SIZES = {"320x240": (320, 240), "480p": (854, 480), "1080p": (1920, 1080), "4K": (3840, 2160)}
# The process reads its own peak, since the one that `wait4` reports starts at its parent's.
MEASURED = """
import sys
from tracklens.cli.main import main
main(standalone_mode=False)
if sys.platform == "linux":
    print(open("/proc/self/status").read())
"""


def through_python(name: str, path: Path, box: Box) -> float:
    """Frames a second of the tracker alone."""
    with open_video(path) as video:
        tracker, frames = create_tracker(name), iter(video)
        tracker.start(next(frames), box)
        spent = sum(seconds(partial(tracker.update, frame)) for frame in frames)
        return (len(video) - 1) / spent


def through_command_line(name: str, path: Path, boxes: list[Box]) -> tuple[float, float | None]:
    """The seconds from start to exit, and the peak memory in MB where Linux tells it."""
    with tempfile.TemporaryDirectory() as folder:
        keys = Path(folder, "keys.csv")
        rows = (f"0,{track},{','.join(map(str, box))}\n" for track, box in enumerate(boxes))
        keys.write_text("frame,track,x,y,w,h\n" + "".join(rows))
        arguments = map(
            str, ["track", path, "--keys", keys, "--tracker", name, "--out", Path(folder, "out.csv")]
        )
        start = time.perf_counter()
        done = subprocess.run([sys.executable, "-c", MEASURED, *arguments], capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(done.stderr)
        peak = re.search(r"VmHWM:\s*(\d+)", done.stdout)
        return time.perf_counter() - start, int(peak[1]) / 1024 if peak else None


def sizes(names: list[str], frames: int, peer: Path | None, *, command_line: bool) -> None:
    speeds: dict[tuple[str, str], float] = {}
    for title, size in SIZES.items():
        path, (box,) = clip(size, frames), first_boxes(size)
        report(f"{title}: plain PyAV decoding", decoding_fps(path), "fps")
        rival = csrt(peer, path, box).fps if peer else None
        if rival:
            report(f"{title}: CSRT", rival, "fps")
        for name in names:
            speeds[name, title] = fps = through_python(name, path, box)
            report(f"{title}: {name}, Python, decoding aside", fps, "fps")
            if rival:
                report(f"{title}: {name} over CSRT", fps / rival, "x")
            if command_line:
                spent, _ = through_command_line(name, path, [box])
                report(f"{title}: {name}, command line with start-up", frames / spent, "fps")
    for name in names:
        report(f"{name}: cost at 4K over 480p", speeds[name, "480p"] / speeds[name, "4K"], "x", target="1.3")


def objects(name: str, frames: int) -> None:
    size = SIZES["1080p"]
    for count in (1, 50):
        spent, peak = through_command_line(name, clip(size, frames), first_boxes(size, count))
        report(f"1080p x {count} objects: {name}, command line", count * frames / spent, "boxes/s")
        if peak:
            report(f"1080p x {count} objects: {name}, peak memory", peak, "MB")


def length(name: str, frames: int) -> None:
    size = SIZES["320x240"]
    (short, short_peak), (long, long_peak) = (
        through_command_line(name, clip(size, count), first_boxes(size)) for count in (frames // 10, frames)
    )
    report(f"{frames:,} frames: {name}, command line", frames / long, "fps")
    report(f"{frames:,} frames: {name}, time over a tenth of them", long / short, "x", target="11")
    if short_peak and long_peak:
        report(f"{frames:,} frames: {name}, memory beyond a tenth of them", long_peak - short_peak, "MB")


def usable(name: str) -> bool:
    """Also does the first-use work, which is not to be timed."""
    try:
        through_python(name, clip(SIZES["320x240"], 3), *first_boxes(SIZES["320x240"]))
    except TracklensError as error:
        print(f"Skipped {name}: {error}")
        return False
    return True


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--tracker", action="append", help="only this one; may be repeated")
    options.add_argument(
        "--long", type=int, default=100_000, metavar="FRAMES", help="the long video's length"
    )
    args = options.parse_args()
    names = list(filter(usable, args.tracker or tracker_names()))
    sizes(names, 15 if args.quick else 100, args.csrt, command_line=not args.quick)
    for name in ["parts"] if args.quick and not args.tracker else names:
        objects(name, 15 if args.quick else 100)
    # The long video takes the slower trackers an hour each, so they run it only when asked for by name.
    for name in names if args.tracker else ["parts"]:
        length(name, 1000 if args.quick else args.long)


if __name__ == "__main__":
    main()
