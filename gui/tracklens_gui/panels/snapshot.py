"""All that the panels show of one frame, and how a worker gathers it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tracklens.diagnostics import Record
from tracklens.geometry import Box, Frame
from tracklens.project import Row, Rows, Run
from tracklens.recordings import Recorded, RecordingCache
from tracklens.recordings.history import NO_CURVES, CurveReader, Curves, one_pass, spans


class Seen(NamedTuple):
    """The latest record of a kind. Some trackers do not make one on every frame."""

    record: Any
    frame: int
    box: Box
    """Where the tracker had the target on that frame."""


@dataclass(frozen=True, kw_only=True)
class Request:
    """What to gather. It holds only things that never change, so a worker can read it."""

    viewers: tuple[object, ...] = ()
    """Those that it is gathered for."""
    frame: int = 0
    image: Frame | None = None
    track: int | None = None
    row: Row | None = None
    page: range = range(1)
    """The frames on the time axis."""
    rows: Rows | None = None
    """The object's rows on the page, if anything plots them."""
    runs: Mapping[int, Run] = field(default_factory=dict)
    backward: bool = False
    records: frozenset[Record] = frozenset()

    @property
    def run(self) -> Run | None:
        return self.runs.get(self.row.run) if self.row and self.row.run else None


@dataclass(frozen=True)
class Snapshot:
    request: Request = field(default_factory=Request)
    recorded: Recorded | None = None
    """The frame's step, without its arrays."""
    seen: Mapping[Record, Seen] = field(default_factory=dict)
    curves: Curves = NO_CURVES

    def shift(self, seen: Seen) -> tuple[float, float]:
        """How far the target has moved since `seen` was recorded."""
        now = self.recorded.step.box if self.recorded else seen.box
        return now.center[0] - seen.box.center[0], now.center[1] - seen.box.center[1]


class Gatherer:
    def __init__(self, cache: RecordingCache) -> None:
        self._cache = cache
        self._curves = CurveReader(cache)

    def gather(self, request: Request) -> Snapshot:
        curves = NO_CURVES
        if request.rows is not None:
            curves = self._curves.read(spans(request.rows, request.runs), request.backward)
        run, frame = request.run, request.frame
        passes = self._cache.outlines(run.key, range(frame, frame + 1)) if run else []
        if not run or not passes:
            return Snapshot(request, curves=curves)
        (recorded,) = one_pass(passes, request.backward)
        seen: dict[Record, Seen] = {}
        whole: Recorded | None = None
        for kind in request.records:
            on_this_frame = getattr(recorded.step.diagnostics, kind, None) is not None
            if not on_this_frame and kind is Record.REDETECTION:
                continue  # An old choice would be taken for this frame's.
            if not (on_this_frame and whole and whole.frame == frame):
                whole = self._cache.latest(run.key, frame, kind, recorded.backward)
            if whole:
                seen[kind] = Seen(getattr(whole.step.diagnostics, kind), whole.frame, whole.step.box)
        return Snapshot(request, recorded, seen, curves)
