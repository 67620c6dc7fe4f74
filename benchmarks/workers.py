"""The throughput of `tracklens batch` with two workers, against one single-threaded worker."""

import os
import subprocess
import tempfile
from pathlib import Path

from footage import clip, first_boxes
from timing import COMMAND, parser, report, seconds

SIZE = (640, 360)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--tracker", default="parts")
    args = options.parse_args()
    videos, frames = (2, 100) if args.quick else (8, 2000)
    footage, box = clip(SIZE, frames).read_bytes(), ",".join(map(str, *first_boxes(SIZE)))
    with tempfile.TemporaryDirectory() as folder:
        for number in range(videos):
            Path(folder, f"{number}.mp4").write_bytes(footage)

        def batch(workers: int, count: int) -> float:
            rows = "".join(f"{number}.mp4,0,{box}\n" for number in range(count))
            Path(folder, "manifest.csv").write_text("video,frame,x,y,w,h\n" + rows)
            arguments = (
                f"batch manifest.csv --out {workers}-{count} --workers {workers} --tracker {args.tracker}"
            )
            command, environment = [*COMMAND, *arguments.split()], {**os.environ, "OMP_NUM_THREADS": "1"}
            return seconds(
                lambda: subprocess.run(
                    command, cwd=folder, env=environment, check=True, stdout=subprocess.DEVNULL
                )
            )

        batch(1, 1)  # First-use work is not to be timed.
        one, two = batch(1, videos), batch(2, videos)
    report(f"{args.tracker}: one single-threaded worker", videos * frames / one, "fps")
    report(f"{args.tracker}: two workers over one", one / two, "x", target="1.7")


if __name__ == "__main__":
    main()
