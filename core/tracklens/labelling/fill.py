"""Filling the spans between the user's boxes from both ends, and re-filling them after a correction."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from tracklens.errors import InputError
from tracklens.geometry import Box
from tracklens.labelling.job import Job, Observer, Setup, starting_box
from tracklens.labelling.joining import join_passes
from tracklens.labelling.sweep import Leg, Sweep
from tracklens.project import Layer, Mark, Project, Source, is_users
from tracklens.project.errors import LockedError
from tracklens.trackers.protocol import Step
from tracklens.video import Video

_SWEEP_FRAMES = 500
"""Short spans that touch share a sweep up to about this length, since every sweep begins with a seek."""


@dataclass(eq=False)
class _Span:
    """Frames with none of the user's rows, and the user's boxes just outside them, where there are any."""

    track: int
    frames: range
    before: Box | None
    after: Box | None
    passes: dict[int, list[Step]] = field(default_factory=dict)
    """Those that have arrived, by direction."""
    awaits_joining: bool = False


class FillJob(Job):
    """Tracks each span between two of the user's boxes in both directions, and joins the two passes.

    A span between a box and an outside mark is tracked from the box. With `ends`, so are the frames before
    the first box and after the last. Only rows within `frames` are written. With `around`, only the spans
    beside that frame are filled, and only as far as they had been tracked.
    """

    def __init__(
        self,
        project: Project,
        video: Video,
        tracks: Iterable[int],
        setup: Setup,
        *,
        frames: range | None = None,
        around: int | None = None,
        ends: bool = False,
        observer: Observer | None = None,
    ) -> None:
        layer = project.layer()
        known = [layer.tracks[track] for track in dict.fromkeys(tracks) if track in layer.tracks]
        free = [track.id for track in known if not track.locked]
        if known and not free:
            raise LockedError(f"Object {known[0].id} is locked. Unlock it to fill it.")
        if around is None and not ends and not any(_has_two_anchors(layer, track) for track in free):
            raise InputError("Fill needs an object with two key frames. Draw its box on another frame first.")
        super().__init__(project, video, "Fill", free, setup, observer)
        self._within, self._around, self._ends = frames, around, ends
        self._span_of: dict[Leg, _Span] = {}

    def _plan(self) -> Iterator[Sweep]:
        spans = [span for track in self.tracks for span in self._spans(track, self._gaps(track))]
        while spans:
            sweeps = list(self._sweeps_over(spans))
            self._frames_total += sum(len(sweep.remaining) for sweep in sweeps)
            yield from sweeps
            # A span that the user changed meanwhile is filled again, from the boxes that it has now.
            spans = [
                piece
                for span in spans
                if span.awaits_joining and span.track in self._permit.runs
                for piece in self._spans(span.track, _gaps_in(self.project.layer(), span.track, span.frames))
            ]

    def _gaps(self, track: int) -> list[range]:
        layer, everything = self.project.layer(), range(len(self.video))
        if self._around is not None:
            return [_tracked_beside(layer, track, self._around, direction) for direction in (1, -1)]
        gaps = _gaps_in(layer, track, everything)
        return gaps if self._ends else [gap for gap in gaps if gap.start > 0 and gap.stop < everything.stop]

    def _spans(self, track: int, gaps: Iterable[range]) -> list[_Span]:
        layer = self.project.layer()
        spans = (_Span(track, gap, *self._anchors(layer, track, gap)) for gap in gaps if self._wanted(gap))
        return [span for span in spans if span.before or span.after]

    def _anchors(self, layer: Layer, track: int, gap: range) -> tuple[Box | None, Box | None]:
        def anchor(frame: int) -> Box | None:
            row = layer.row(track, frame) if frame < len(self.video) else None
            return starting_box(row, self.video) if row and row.source.is_users else None

        return anchor(gap.start - 1), anchor(gap.stop)

    def _wanted(self, frames: range) -> range:
        within = frames if self._within is None else self._within
        return range(max(frames.start, within.start), min(frames.stop, within.stop))

    def _sweeps_over(self, spans: list[_Span]) -> Iterator[Sweep]:
        if self._around is None:
            groups = [(group, 1) for group in _neighbourhoods(spans)]
        else:  # Outward from the correction, where the user is looking; a long span must not hold up a short.
            by_length = sorted(spans, key=lambda span: len(span.frames))
            groups = [([span], 1 if span.frames.start > self._around else -1) for span in by_length]
        for group, first in groups:
            for direction in (first, -first):
                legs = (self._leg(span, direction, goes_first=direction == first) for span in group)
                yield Sweep(filter(None, legs), direction)

    def _leg(self, span: _Span, direction: int, *, goes_first: bool) -> Leg | None:
        start, far = (span.frames.start - 1, span.frames.stop)[::direction]
        box, far_box = (span.before, span.after)[::direction]
        wanted = self._wanted(span.frames)
        if box is None:
            return None
        if far_box is None:
            return Leg(span.track, start, box, wanted[::direction][-1], wanted)
        # The first pass is stored as it comes, so that it shows at once and outlives a cancel.
        leg = Leg(span.track, start, box, far, wanted if goes_first else range(0), steps=[])
        leg.may_erase = (
            self._around is None
        )  # Only both passes together can tell that a tracked box is wrong.
        self._span_of[leg], span.awaits_joining = span, True
        return leg

    def _met_users_row(self, sweep: Sweep, leg: Leg, frame: int) -> bool:
        """A pass runs onto the far key frame, since how it arrives there tells how far to trust it."""
        return frame == leg.end and leg in self._span_of

    def _arrived(self, leg: Leg) -> None:
        if (span := self._span_of.pop(leg, None)) is None:
            return
        span.passes[1 if leg.end > leg.start else -1] = leg.steps or []
        if len(span.passes) < 2 or not (span.before and span.after):
            return
        layer, (forward, backward) = self.project.layer(), (span.passes.pop(1), span.passes.pop(-1))
        same_anchors = self._anchors(layer, span.track, span.frames) == (span.before, span.after)
        if same_anchors and not is_users(layer.rows(span.track, span.frames)).any():
            steps = zip(span.frames, join_passes(span.before, span.after, forward, backward), strict=True)
            wanted = self._wanted(span.frames)
            self._queue(span.track, ((frame, step) for frame, step in steps if frame in wanted))
            span.awaits_joining = False


def correct(
    project: Project,
    video: Video,
    track: int,
    frame: int,
    box: Sequence[float],
    setup: Setup,
    observer: Observer | None = None,
) -> FillJob | None:
    """Draw a box, and return the job that re-fills the tracked spans beside it, if there are any.

    The box and all that the job writes are one undo step.
    """
    beside = (project.row(track, frame + direction) for direction in (-1, 1))
    tracked = any(row and row.source is Source.TRACKED for row in beside)
    with project.step("Correct box" if tracked else "Draw box"):
        project.set_box(track, frame, box)
        return FillJob(project, video, [track], setup, around=frame, observer=observer) if tracked else None


def _has_two_anchors(layer: Layer, track: int) -> bool:
    first = layer.find(track, -1, 1, Mark.USERS)
    return first is not None and layer.find(track, first, 1, Mark.USERS) is not None


def _gaps_in(layer: Layer, track: int, frames: range) -> list[range]:
    """The stretches of `frames` that have none of the user's rows."""
    rows = layer.rows(track, frames)
    edges = np.concatenate(([frames.start - 1], rows["frame"][is_users(rows)], [frames.stop]))
    return [range(edges[i] + 1, edges[i + 1]) for i in np.flatnonzero(np.diff(edges) > 1)]


def _tracked_beside(layer: Layer, track: int, frame: int, direction: int) -> range:
    """The unbroken stretch of computed rows that begins beside `frame` with a tracked one."""
    side = range(frame + 1, layer.extent(track).stop) if direction > 0 else range(frame)
    rows = layer.rows(track, side)[::direction]
    unbroken = (abs(rows["frame"] - frame) == np.arange(1, len(rows) + 1)) & ~is_users(rows)
    length = int(np.append(unbroken, False).argmin())
    if not length or rows["source"][0] != Source.TRACKED:
        return range(0)
    return range(frame + 1, frame + 1 + length) if direction > 0 else range(frame - length, frame)


def _neighbourhoods(spans: list[_Span]) -> Iterator[list[_Span]]:
    """Groups in frame order. Spans that overlap share one, so that no pass decodes a frame twice."""
    group: list[_Span] = []
    start = stop = 0
    for span in sorted(spans, key=lambda span: span.frames.start):
        overlaps, touches = span.frames.start < stop, span.frames.start <= stop + 1
        if group and not overlaps and not (touches and stop - start < _SWEEP_FRAMES):
            yield group
            group = []
        start = start if group else span.frames.start
        stop = max(stop, span.frames.stop)
        group.append(span)
    yield group
