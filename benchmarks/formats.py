"""How long `tracklens convert` takes on a million boxes, how that grows, and how it compares with datumaro.

Times are processor seconds. The comparison needs tests/readers/requirements.txt installed in .venv-readers.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from timing import parser, report

from tracklens import ExportOptions, Source, read_annotations, write_annotations
from tracklens.formats import format_spec, format_titles
from tracklens.project import Annotations, Footage, Track, make_rows
from tracklens.video.writer import write_mp4

ROOT = Path(__file__).resolve().parents[1]
READERS = ROOT / ".venv-readers" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
SINGLE_FILES = ("csv", "cvat", "coco", "label-studio", "mot", "mot-cvat", "otb", "vot", "got10k", "lasot")
DATUMARO = {
    "cvat": ("cvat", "cvat"),
    "coco": ("coco_instances", "coco_instances"),
    "mot-cvat": ("mot_seq", "mot_seq_gt"),
    "yolo": ("yolo", "yolo"),
    "voc": ("voc_detection", "voc_detection"),
}
# The whole command, start-up included. It is given the frame size in place of a video of that length.
CONVERT = """
import resource, sys, time
import tracklens
from tracklens.project import Footage
source, target, format = sys.argv[1:]
labels = tracklens.read_annotations(source, format, Footage(width=1920, height=1080, fps=30.0)).annotations
tracklens.write_annotations(labels, target, format)
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(time.process_time(), peak / 2 ** (20 if sys.platform == "darwin" else 10))
"""


def labels(boxes: int, objects: int, size: tuple[int, int] = (1920, 1080)) -> Annotations:
    """So many objects on every frame."""
    frames, random = boxes // objects, np.random.default_rng(0)
    rows = make_rows(
        np.tile(np.arange(frames), objects),
        random.uniform(0.01, 0.5, (boxes, 4)) * (size * 2),
        Source.TRACKED,
        random.random(boxes) < 0.1,
        random.random(boxes),
    )
    tracks = [Track(id, f"class {id % 5}") for id in range(1, objects + 1)]
    footage = Footage(name="clip.mp4", frames=frames, width=size[0], height=size[1], fps=30.0)
    return Annotations.build(np.repeat(np.arange(1, objects + 1), frames), rows, tracks, footage=footage)


def make_file(path: Path, format: str, boxes: int, objects: int) -> None:
    write_annotations(labels(boxes, objects), path, format)


def convert(folder: Path, format: str, boxes: int) -> tuple[float, float]:
    """The seconds and peak MB of a new process that reads a file and writes it again."""
    spec = format_spec(format)
    source, target = (folder / f"{name}{spec.suffix or '.txt'}" for name in ("in", "out"))
    # Made elsewhere, because a new process starts with its parent's peak memory as its own.
    with ProcessPoolExecutor(1) as pool:
        pool.submit(make_file, source, format, boxes, 1 if spec.one_object else 50).result()
    seconds, peak = subprocess.check_output([sys.executable, "-c", CONVERT, source, target, format]).split()
    return float(seconds), float(peak)


def processor_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def compare(folder: Path, format: str, boxes: int) -> None:
    """On one data set with 20 objects a frame. Neither side writes images."""
    ours, clip, source = labels(boxes, 20, (64, 48)), folder / "clip.mp4", folder / format
    source.mkdir()
    if format == "yolo":  # Both sides take the frame size from its images.
        write_mp4(clip, [np.zeros((48, 64, 3), np.uint8)] * (boxes // 20), 30)
    write_annotations(ours, source, format, clip, ExportOptions(images=format == "yolo"))
    command: list[Path | str] = [
        READERS,
        ROOT / "tests/readers/time_datumaro.py",
        source,
        *DATUMARO[format],
        folder / f"theirs-{format}",
    ]
    theirs = json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL).splitlines()[-1])
    assert theirs["boxes"] == boxes
    (folder / f"ours-{format}").mkdir()
    work: dict[str, Callable[[], object]] = {
        "import": partial(read_annotations, source, format),
        "export": partial(write_annotations, ours, folder / f"ours-{format}", format),
    }
    for name, each in work.items():
        ratio = theirs[name] / processor_seconds(each)
        report(
            f"{format}: {name} of {boxes:,} boxes, against datumaro", ratio, "x as fast", target="2 or more"
        )


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--boxes", type=int, default=1_000_000)
    options.add_argument("--only", nargs="+", default=[*SINGLE_FILES, *DATUMARO], help="these formats")
    args = options.parse_args()
    boxes, chosen = (20_000, ["csv", "cvat"]) if args.quick else (args.boxes, args.only)
    with tempfile.TemporaryDirectory() as folder:
        for format in filter(chosen.__contains__, SINGLE_FILES):
            (small, small_peak), (large, peak) = (
                convert(Path(folder), format, count) for count in (boxes // 10, boxes)
            )
            report(f"{format}: read and write {boxes:,} boxes", large, "s", target="15 s a million")
            report(f"{format}: time, against a tenth of the boxes", large / small, "x", target="10 or less")
            report(f"{format}: peak memory", peak, "MB")
            report(
                f"{format}: memory, against a tenth of the boxes", peak / small_peak, "x", target="10 or less"
            )
        if not READERS.exists():
            print("datumaro is not installed in .venv-readers, so there is no comparison.")
            return
        format_titles()  # Loads our formats' modules, as datumaro's are loaded before it is timed.
        for format in filter(chosen.__contains__, DATUMARO):
            compare(Path(folder), format, boxes // 10)


if __name__ == "__main__":
    main()
