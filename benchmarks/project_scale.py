"""A project of 100,000 frames and 1,000,000 boxes: opening, edits, undo and the timeline's queries."""

import itertools
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from timing import parser, report

from tracklens import Project, Source, Visibility, open_project
from tracklens.project import Annotations, Rows, make_rows

TRACKS = 10
BOX = (10, 20, 30, 40)
TIMELINE_PIXELS = 1600


def tracked(frames: range) -> Rows:
    boxes = np.random.default_rng(frames.start).uniform(1, 500, (len(frames), 4))
    return make_rows(
        np.arange(frames.start, frames.stop), boxes, Source.TRACKED, confidence=boxes[:, 0] / 500
    )


def edits(project: Project, frames: int) -> dict[str, Callable[[], object]]:
    """Each is undone before the next. Those that take a span take a whole track."""
    everything, middle = range(frames), frames // 2 + 7
    return {
        "new object": lambda: project.add_track("person", middle, BOX),
        "draw a box": lambda: project.set_box(1, middle, BOX),
        "toggle a key frame": lambda: project.toggle_key(1, middle),
        "set an attribute": lambda: project.set_attribute(1, "pose", "walks", middle),
        "hide": lambda: project.update_track(1, hidden=True),
        "split": lambda: project.split(1, middle),
        "merge two whole tracks": lambda: project.merge(2, 3),
        "swap ids": lambda: project.swap(1, 2, middle),
        "end a track": lambda: project.end_track(1, 5),
        "delete a range": lambda: project.delete_range(1, everything[5:-5]),
        "delete an object": lambda: project.delete_track(1),
        "accept": lambda: project.accept(1, everything),
        "mark occluded": lambda: project.mark(1, everything, Visibility.OCCLUDED),
        "mark outside": lambda: project.mark(1, everything, Visibility.OUTSIDE),
        "interpolate": lambda: project.interpolate(1),
    }


def write_results(project: Project, track: int, stop: threading.Event) -> None:
    """As a job with a fast tracker does."""
    permit = project.begin_runs("Track", [track], "benchmark", {})
    for start in itertools.count(0, 10):
        project.write_runs(permit, {track: tracked(range(start, start + 10))})
        if stop.wait(1 / 30):
            return


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--cpu", action="store_true", help="count CPU time, on a busy machine")
    args = options.parse_args()
    frames, clock = 10_000 if args.quick else 100_000, time.thread_time if args.cpu else time.perf_counter

    def milliseconds(work: Callable[[], object]) -> float:
        start = clock()
        work()
        return 1000 * (clock() - start)

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "large.tracklens"
        rows = np.tile(tracked(range(frames)), TRACKS)
        labels = Annotations.build(np.repeat(np.arange(1, TRACKS + 1), frames), rows)
        with Project(path) as project:
            report(
                f"Importing {len(rows):,} boxes",
                milliseconds(lambda: project.import_annotations(labels)),
                "ms",
            )
            report("Undoing the import", milliseconds(project.undo), "ms", target="under 50")
            project.redo()
            project.set_box(1, 0, BOX)
            project.set_box(1, frames - 1, BOX)
        report("File size", path.stat().st_size / len(rows), "bytes a box")
        report(
            "Opening the project", milliseconds(lambda: open_project(path).close()), "ms", target="under 1000"
        )

        with open_project(path) as project:
            edges = np.linspace(0, frames, TIMELINE_PIXELS + 1).astype(np.int64)
            lanes = milliseconds(lambda: [project.layer().lane(track, edges) for track in project.tracks])
            report(f"Timeline data for {TRACKS} whole tracks", lanes, "ms", target="under 16")
            report("The boxes of one frame", milliseconds(lambda: project.at(frames // 2)), "ms")

            permit = project.begin_runs("Track", project.tracks, "benchmark", {})
            project.write_runs(permit, dict.fromkeys(project.tracks, tracked(range(1, frames))))
            report("Undoing a run over every box", milliseconds(project.undo), "ms", target="under 50")

            stop = threading.Event()
            worker = threading.Thread(target=write_results, args=(project, TRACKS, stop))
            worker.start()
            while project.undo_name != "Track":
                time.sleep(0.01)
            for name, edit in edits(project, frames).items():
                turns = (edit, project.undo, project.redo, project.undo)
                slowest = max(milliseconds(turn) for _ in range(3) for turn in turns)
                report(f"During a run, slowest of do, undo, redo: {name}", slowest, "ms", target="under 50")
            stop.set()
            worker.join()


if __name__ == "__main__":
    main()
