"""Tracking into a project file: speed against the bare tracker and in reverse, and memory at 4K."""

import multiprocessing
import resource
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from timing import parser, report, seconds
from video_reading import drain, footage

from tracklens import Box, FollowJob, Project, Setup, Video, create_tracker, open_video
from tracklens.video.sample import WIDTH, sample_boxes


def target(video: Video, frame: int, gop: int) -> Box:
    return Box(*(side * video.width / WIDTH for side in sample_boxes()[frame % gop] or (0, 0, 64, 64)))


def follow(path: Path, tracker: str, gop: int, *, backward: bool) -> None:
    with (
        open_video(path) as video,
        tempfile.TemporaryDirectory() as folder,
        Project(Path(folder) / "job.tracklens") as project,
    ):
        project.attach(video)
        frame = len(video) - 1 if backward else 0
        track = project.add_track("target", frame, target(video, frame, gop))
        FollowJob(project, video, [track], frame, Setup.named(tracker), backward=backward).run()


def bare(path: Path, tracker_name: str, gop: int) -> None:
    with open_video(path) as video:
        tracker = create_tracker(tracker_name)
        tracker.start(video[0], target(video, 0, gop))
        drain(tracker.update(frame) for _, frame in video.frames(range(1, len(video))))


def peak_gigabytes(path: Path, tracker: str, gop: int) -> float:
    """Call it in a fresh process."""
    follow(path, tracker, gop, backward=False)
    follow(path, tracker, gop, backward=True)
    return (
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    )


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--tracker", default="parts", help="a fast one shows the overheads most")
    args = options.parse_args()
    gop, height, large = (20, 360, 720) if args.quick else (250, 1080, 2160)
    path, name = footage(height, gop, 3), f"{args.tracker} at {height}p"
    bare(footage(180, 20, 1), args.tracker, 20)  # Loads the tracker.
    alone = seconds(lambda: bare(path, args.tracker, gop))
    forward = seconds(lambda: follow(path, args.tracker, gop, backward=False))
    backward = seconds(lambda: follow(path, args.tracker, gop, backward=True))
    report(f"{name}: a job's speed over the bare tracker's", alone / forward)
    report(f"{name}: a backward job's speed over a forward one's", forward / backward, target="0.7")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        peak = pool.submit(peak_gigabytes, footage(large, gop, 3), args.tracker, gop).result()
    report(f"Peak memory of jobs both ways at {large}p", peak, "GB", target="under 1.5")


if __name__ == "__main__":
    main()
