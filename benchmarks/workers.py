"""The throughput of `tracklens batch` with two workers, against one single-threaded worker."""

import os
import tempfile
from contextlib import chdir
from pathlib import Path

from clips import Clip
from timing import parser, report, run_tracklens


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--tracker", default="parts")
    args = options.parse_args()
    videos, frames = (2, 100) if args.quick else (8, 2000)
    clip, os.environ["OMP_NUM_THREADS"] = Clip(640, 360, frames), "1"
    footage, box = clip.video.read_bytes(), ",".join(map(str, clip.box()))
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for number in range(videos):
            Path(f"{number}.mp4").write_bytes(footage)

        def batch(workers: int, count: int) -> float:
            rows = "".join(f"{number}.mp4,0,{box}\n" for number in range(count))
            Path("manifest.csv").write_text("video,frame,x,y,w,h\n" + rows)
            chosen = ("--workers", workers, "--tracker", args.tracker)
            return run_tracklens("batch", "manifest.csv", "--out", f"{workers}-{count}", *chosen).wall

        batch(1, 1)  # First-use work is not to be timed.
        one, two = batch(1, videos), batch(2, videos)
    report(f"{args.tracker}: one single-threaded worker", videos * frames / one, "fps")
    report(f"{args.tracker}: two workers over one", one / two, "x", target="1.7")


if __name__ == "__main__":
    main()
