"""How long `tracklens convert` takes on a million boxes, how that grows, and how it compares with datumaro.

Times are processor seconds. The comparison needs tests/readers/requirements.txt installed in .venv-readers.
"""

import json
import os
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from timing import Cost, measure, parser, report, run_python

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
import sys
import tracklens
from tracklens.project import Footage
source, target, format = sys.argv[1:]
labels = tracklens.read_annotations(source, format, Footage(width=1920, height=1080, fps=30.0)).annotations
tracklens.write_annotations(labels, target, format)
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


def convert(folder: Path, format: str, boxes: int) -> Cost:
    """Of a new process that reads a file and writes it again."""
    spec = format_spec(format)
    source, target = (folder / f"{name}{spec.suffix or '.txt'}" for name in ("in", "out"))
    write_annotations(labels(boxes, 1 if spec.one_object else 50), source, format)
    return run_python(CONVERT, source, target, format)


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
        ratio = theirs[name] / measure(each).cpu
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
            small, large = (convert(Path(folder), format, count) for count in (boxes // 10, boxes))
            report(f"{format}: read and write {boxes:,} boxes", large.cpu, "s", target="15 s a million")
            report(f"{format}: peak memory", large.peak, "MB")
            for name, growth in (("time", large.cpu / small.cpu), ("memory", large.peak / small.peak)):
                report(f"{format}: {name}, against a tenth of the boxes", growth, "x", target="10 or less")
        if not READERS.exists():
            print("datumaro is not installed in .venv-readers, so there is no comparison.")
            return
        format_titles()  # Loads our formats' modules, as datumaro's are loaded before it is timed.
        for format in filter(chosen.__contains__, DATUMARO):
            compare(Path(folder), format, boxes // 10)


if __name__ == "__main__":
    main()
