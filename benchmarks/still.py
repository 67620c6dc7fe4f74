"""A tracker that does nothing, so that a run with it costs only what lies outside the trackers."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tracklens import Box, Parameters, Step, Tracker, TrackerSpec
from tracklens.geometry import Frame


class Still(Tracker[Parameters]):
    def begin(self, frame: Frame, box: Box) -> None:
        self._box = box

    def follow(self, frame: Frame) -> Step:
        return Step(self._box, 1.0)


STILL = TrackerSpec(name="still", summary="Keeps its first box.", tracker="still:Still")


@contextmanager
def registered() -> Iterator[None]:
    """Makes it a plug-in, for this process and those that it starts."""
    with tempfile.TemporaryDirectory() as folder:
        metadata = Path(folder, "still-0.dist-info")
        metadata.mkdir()
        (metadata / "entry_points.txt").write_text("[tracklens.trackers]\nstill = still:STILL\n")
        sys.path.append(folder)
        paths = (folder, str(Path(__file__).parent), os.environ.get("PYTHONPATH"))
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
        yield
