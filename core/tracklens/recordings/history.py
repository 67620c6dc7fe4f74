"""The recorded steps behind one object's rows, which may come from many runs."""

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracklens.diagnostics import Diagnostics, Event, EventKind
from tracklens.project import Rows, Run
from tracklens.recordings.cache import Recorded, RecordingCache

_CHUNK = 2000
_PART_NUMBERS = (
    *("local_confidence", "target_confidence", "confidence", "weight"),
    *("confidence_drop", "confidence_drop_threshold", "distance_rise", "distance_rise_threshold"),
)
_PLACE = [("span", "i4"), ("frame", "i4")]
_STEP = np.dtype(
    _PLACE
    + [(name, "f4") for name in ("confidence", "selection_threshold", "apce", "apce_gate", "mask_score")]
    + [(kind.name, "?") for kind in EventKind]
)
_PART = np.dtype([*_PLACE, ("id", "i4"), ("occluded", "?"), *((name, "f4") for name in _PART_NUMBERS)])


class Span(NamedTuple):
    """Frames on which an object's rows come from one run."""

    run: Run
    frames: range


class Logged(NamedTuple):
    frame: int
    backward: bool
    event: Event


@dataclass(frozen=True)
class Curves:
    """Numbers over time as numpy records, in frame order. NaN stands where a tracker supplied none.

    Both tables have `frame`, and a `span` that changes wherever another run or pass takes over.
    """

    steps: NDArray[np.void]
    """`confidence`, `selection_threshold`, `apce`, `apce_gate`, `mask_score`, a flag for each `EventKind`."""
    parts: NDArray[np.void]
    """A row for each part on each frame, with the fields of `Part` that are plotted."""


NO_CURVES = Curves(np.empty(0, _STEP), np.empty(0, _PART))


def spans(rows: Rows, runs: Mapping[int, Run]) -> list[Span]:
    if not len(rows):
        return []
    frames, made_by = rows["frame"], rows["run"]
    breaks = np.flatnonzero((made_by[1:] != made_by[:-1]) | (np.diff(frames) != 1)) + 1
    return [
        Span(run, range(frames[start], frames[stop - 1] + 1))
        for start, stop in pairwise([0, *breaks.tolist(), len(rows)])
        if (run := runs.get(int(made_by[start])))
    ]


def one_pass(recorded: list[Recorded], backward: bool) -> list[Recorded]:
    """One step a frame: where a fill passed twice, that of the given direction."""
    chosen: dict[int, Recorded] = {}
    for each in recorded:
        if each.frame not in chosen or each.backward == backward:
            chosen[each.frame] = each
    return list(chosen.values())


def all_steps(cache: RecordingCache, of: list[Span]) -> Iterator[Recorded]:
    """Every step's outline, of both passes, read a few at a time."""
    for run, frames in of:
        for start in frames[::_CHUNK]:
            yield from cache.outlines(run.key, range(start, min(start + _CHUNK, frames.stop)))


def events_near(
    cache: RecordingCache, of: list[Span], frame: int, kinds: Collection[EventKind], most: int
) -> list[Logged]:
    """The events on the `most` eventful frames before `frame`, and on as many from it on."""
    before: list[Recorded] = []
    for run, frames in reversed(of):
        if frames.start < frame and len(before) < most:
            earlier = range(frames.start, min(frames.stop, frame))
            before += cache.with_events(run.key, earlier, kinds, most - len(before), last=True)
    after: list[Recorded] = []
    for run, frames in of:
        if frames.stop > frame and len(after) < most:
            later = range(max(frames.start, frame), frames.stop)
            after += cache.with_events(run.key, later, kinds, most - len(after))
    return [
        Logged(at, backward, event)
        for at, backward, step in (*reversed(before), *after)
        if step.diagnostics
        for event in step.diagnostics.events
        if event.kind in kinds
    ]


class CurveReader:
    """Reads the curves of some frames. It keeps the last ones, so a live run costs only its new steps."""

    def __init__(self, cache: RecordingCache) -> None:
        self._cache = cache
        self._known: dict[tuple[str, bool], dict[int, tuple[bytes, bytes]]] = {}

    def read(self, of: list[Span], backward: bool = False) -> Curves:
        old, self._known = self._known, {}
        steps, parts = [NO_CURVES.steps], [NO_CURVES.parts]
        for number, (run, frames) in enumerate(of):
            known = old.get((run.key, backward), {})
            if missing := [frame for frame in frames if frame not in known]:
                recorded = self._cache.outlines(run.key, range(missing[0], missing[-1] + 1))
                known |= {each.frame: _packed(each) for each in one_pass(recorded, backward)}
            kept = {frame: known[frame] for frame in frames if frame in known}
            self._known.setdefault((run.key, backward), {}).update(kept)
            for column, (tables, dtype) in enumerate(((steps, _STEP), (parts, _PART))):
                tables.append(np.frombuffer(bytearray().join(row[column] for row in kept.values()), dtype))
                tables[-1]["span"] += 2 * number
        return Curves(np.concatenate(steps), np.concatenate(parts))


def _packed(recorded: Recorded) -> tuple[bytes, bytes]:
    """A step's rows in the two tables. Joining bytes is far quicker than joining thousands of arrays."""
    frame, backward, step = recorded
    seen = step.diagnostics or Diagnostics()
    numbers = (
        step.confidence,
        seen.parts and seen.parts.selection_threshold,
        seen.response and seen.response.apce,
        seen.response and seen.response.apce_gate,
        seen.mask and seen.mask.score,
    )
    kinds = {event.kind for event in seen.events}
    row = (
        backward,
        frame,
        *(math.nan if n is None else n for n in numbers),
        *(k in kinds for k in EventKind),
    )
    parts = [
        (backward, frame, part.id, part.occluded, *(getattr(part, name) for name in _PART_NUMBERS))
        for part in (seen.parts.parts if seen.parts else ())
    ]
    return np.array([row], _STEP).tobytes(), np.array(parts, _PART).tobytes()
