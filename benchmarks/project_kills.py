"""Kills a process at random moments while it edits and tracks, and checks that it lost nothing."""

import itertools
import multiprocessing
import random
import sys
import tempfile
import threading
from collections.abc import Mapping
from multiprocessing.connection import Connection
from pathlib import Path

from timing import parser, report

from tracklens import (
    FollowJob,
    Observer,
    Project,
    Setup,
    Step,
    TracklensError,
    create_tracker,
    open_project,
    open_video,
)
from tracklens.project import Run
from tracklens.video.sample import sample_boxes, sample_video


def edit_and_track(path: Path, pipe: Connection) -> None:
    """Sends a track, a frame and the x of its box, each time that a window would show one."""
    sending, rng = threading.Lock(), random.Random(0)

    def show(track: int, frame: int, x: float | None) -> None:
        with sending:
            pipe.send((track, frame, x))

    class Shown(Observer):
        def stored(self, run: Run, steps: Mapping[int, Step]) -> None:
            show(run.track, max(steps), None)

    with open_video(sample_video()) as video, Project(path) as project:
        project.attach(video)
        setup = Setup.named("parts")
        setup.spec.prepare(setup.parameters)
        pipe.send("ready")
        followed = project.add_track("followed", 0, sample_boxes()[0])
        threading.Thread(target=FollowJob(project, video, [followed], 0, setup, observer=Shown()).run).start()
        for x in itertools.count():
            if (frame := x % len(video)) == 0:
                drawn = project.add_track("drawn")
            project.set_box(drawn, frame, (x, 5, 20, 20))
            show(drawn, frame, x)
            if rng.random() < 0.2:
                project.update_track(drawn, name=str(x))
                project.undo()


def survives(path: Path, delay: float) -> tuple[bool, int]:
    """Whether the project held all that was shown, and how much that was."""
    # A fork need not load the tracker again, but is safe only on Linux.
    context = (
        multiprocessing.get_context("fork") if sys.platform == "linux" else multiprocessing.get_context()
    )
    pipe, far_end = context.Pipe(duplex=False)
    process = context.Process(target=edit_and_track, args=(path, far_end))
    process.start()
    far_end.close()
    pipe.recv()
    shown, killer = [], threading.Timer(delay, process.kill)
    killer.start()
    try:
        while True:
            shown.append(pipe.recv())
    except (EOFError, OSError):
        process.join()
    if not shown and not path.exists():
        return True, 0
    try:
        with open_project(path) as project:
            rows = ((project.row(track, frame), x) for track, frame, x in shown)
            return all(row and (x is None or (row.box and row.box.x == x)) for row, x in rows), len(shown)
    except TracklensError as error:
        print(error)
        return False, len(shown)


def main() -> None:
    kills, rng = 2 if parser(__doc__).parse_args().quick else 100, random.Random(0)
    create_tracker("parts")
    sample_video()
    with tempfile.TemporaryDirectory() as folder:
        # Each file is killed five times over. Some kills land while the file is being made.
        paths = [Path(folder) / f"{kill // 5}.tracklens" for kill in range(kills)]
        results = [survives(path, 1.5 * rng.random() ** 3) for path in paths]
    report(f"Projects that opened whole, of {kills} killed", sum(whole for whole, _ in results), target="all")
    report("Boxes shown before a kill, and checked", sum(count for _, count in results))


if __name__ == "__main__":
    main()
