"""The sweep's features, as each interface offers them, and their floors.

Every module has these functions. Call them through `apart`.

- `start_up() -> Cost`
- `browse(clip) -> dict[Feature, Cost]`: the features that need no tracker
- `track(clip, tracker, way) -> Cost`: for each frame
"""

import multiprocessing
import os
import random
import shutil
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from enum import Enum
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from clips import GOP, Clip


class Feature(Enum):
    OPEN = "Open and index"
    SEEK = "Seek"
    NEXT = "Play flat out, a frame"
    PREVIOUS = "Step back, a frame"
    PLAY = "Play"
    TRACK = "Track with `still`, a frame"
    IMPORT = "Import CSV"
    EXPORT = "Export CSV"
    UNDO = "Undo the import"


class Way(Enum):
    FORWARD = "Track"
    BACKWARD = "Track backward"
    FILL = "Fill"

    def keys(self, clip: Clip) -> list[int]:
        """The frames with drawn boxes."""
        return {Way.FORWARD: [0], Way.BACKWARD: [clip.frames - 1], Way.FILL: clip.key_frames}[self]


WARM_UP = Clip(frames=5)
"""Tracked first in Python and in the window, so that loading a tracker is not timed."""


@cache
def apart(function: str, *arguments: object) -> Any:
    """The result of a function such as "window:browse", from a new process in an empty working folder."""
    for clip in (WARM_UP, *arguments):
        if isinstance(clip, Clip):
            clip.video  # noqa: B018  Making it would count in the other process's peak memory.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_in_empty_folder, function, *arguments).result()


def _in_empty_folder(function: str, *arguments: object) -> object:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["TRACKLENS_HOME"] = folder
        return resolve_name(f"{__name__}.{function}")(*arguments)


def local_copy(clip: Clip, *, indexed: bool = True) -> Path:
    """So that its project goes into the working folder. A file with a new date has no cached index."""
    return Path((shutil.copy2 if indexed else shutil.copy)(clip.video, Path.cwd()))


def seek_targets(clip: Clip) -> list[int]:
    """Falling, so that no seek can go on from the one before."""
    return sorted(random.Random(0).sample(range(1, clip.frames), 4), reverse=True)


def stretch(clip: Clip) -> range:
    """The frames to play and step through."""
    return range(min(clip.frames, 2 * GOP))
