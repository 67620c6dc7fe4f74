"""Ranks the spans of frames that a labeller should look at. docs/fill-and-review.md explains the rules."""

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tracklens.labelling.meetings import meetings
from tracklens.project import Annotations, Visibility, has_box, is_users

Flags: TypeAlias = NDArray[np.bool_]
Indices: TypeAlias = NDArray[np.int64]

SURE = 0.7
"""A box below this confidence is doubtful."""
SHORT_GAP = 4
"""Doubts with at most this many frames between them are one span."""
PICK_UP_FRAMES = 5
PICK_UP_RISK = 0.3
SPOT_CHECK_FRAMES = 11
SPOT_CHECK_WORTH = 0.5
"""The share of a sure stretch's expected errors that counts, since nothing tells where they are."""
LEAST_SPOT_CHECK = 3.0


class Reason(Enum):
    """Most serious first. A span with several reasons gives the first."""

    LOST = "lost"
    PICKED_UP = "picked up again"
    MEETING = "meets another track"
    LOW_CONFIDENCE = "low confidence"
    SPOT_CHECK = "long unchecked stretch"


class Doubt(NamedTuple):
    track: int
    frames: range
    worst: int
    """The frame on which a drawn box would help most."""
    reason: Reason
    score: float
    """How many frames are expected to be wrong."""
    other_track: int | None = None


@dataclass(frozen=True)
class Queue:
    doubts: list[Doubt]
    """Worst first."""
    checked: int
    """The rows that are the user's own work."""
    doubtful: int
    """The rows still in the queue."""
    total: int


def review_queue(labels: Annotations, least_spot_check: float = LEAST_SPOT_CHECK) -> Queue:
    """The doubtful spans of all tracks. None holds a row of the user's, so an accepted span leaves the queue.

    A stretch with no doubtful frame gets a spot check if its score reaches `least_spot_check`.
    """
    if not len(labels.rows):
        return Queue([], 0, 0, 0)
    survey = _Survey(labels)
    doubts = [*survey.losses(), *survey.doubtful_boxes(), *survey.spot_checks(least_spot_check)]
    doubts.sort(key=lambda doubt: -doubt.score)
    checked = int(np.count_nonzero(~survey.unchecked))
    return Queue(doubts, checked, sum(len(doubt.frames) for doubt in doubts), len(labels.rows))


class _Survey:
    """What is doubtful about each row. A span is a start and a stop among the rows of all tracks."""

    def __init__(self, labels: Annotations) -> None:
        rows, self.tracks = labels.rows, labels.track_ids
        self.frames = rows["frame"].astype(np.int64)
        self.follows = np.r_[False, (np.diff(self.tracks) == 0) & (np.diff(self.frames) == 1)]
        self.unchecked, self.boxed = ~is_users(rows), has_box(rows)
        self.lost = self.unchecked & (rows["visibility"] == Visibility.LOST.value)
        self.open = self.unchecked & self.boxed

        overlap, self.partner = meetings(self.frames, np.ascontiguousarray(rows["box"]))
        self.meeting = self.open & (overlap > 0)
        self.picked_up = self._pick_ups()
        unsure = np.nan_to_num(1 - rows["confidence"].astype(np.float64))
        self.flagged = self._bridged(self.open & ((unsure > 1 - SURE) | self.meeting | self.picked_up))
        # Two tracks with the same box cannot both be right.
        risk = np.maximum.reduce([unsure, overlap / 2, PICK_UP_RISK * self.picked_up, self.lost])
        self._risk_before = np.r_[0, np.cumsum(risk * self.unchecked)]

    def losses(self) -> list[Doubt]:
        start, stop = self._spans(self.lost)
        return self._doubts(
            start, stop, (start + stop) // 2, self._score(start, stop), [Reason.LOST] * len(start)
        )

    def doubtful_boxes(self) -> list[Doubt]:
        start, stop = self._spans(self.flagged)
        pick_up, meeting = _latest(self.picked_up)[stop - 1], _latest(self.meeting)[stop - 1]
        reasons = np.select(
            [pick_up >= start, meeting >= start],
            [np.array(Reason.PICKED_UP), np.array(Reason.MEETING)],
            np.array(Reason.LOW_CONFIDENCE),
        )
        # A swap shows only as the two part, and a box drawn there re-fills the meeting from both ends.
        worst = np.where(reasons == Reason.MEETING, meeting, self._middle(start, stop))
        others = np.where(meeting >= start, self.tracks[self.partner[meeting]], -1)
        doubts = self._doubts(start, stop, worst, self._score(start, stop), reasons.tolist())
        return [
            doubt._replace(other_track=other) if other >= 0 else doubt
            for doubt, other in zip(doubts, others.tolist(), strict=True)
        ]

    def spot_checks(self, least: float) -> list[Doubt]:
        start, stop = self._spans(self.open & ~self.flagged)
        score = SPOT_CHECK_WORTH * self._score(start, stop)
        worth = score >= least
        start, stop, score = start[worth], stop[worth], score[worth]
        middle, reach = self._middle(start, stop), SPOT_CHECK_FRAMES // 2
        start, stop = np.maximum(start, middle - reach), np.minimum(stop, middle + reach + 1)
        return self._doubts(start, stop, middle, score, [Reason.SPOT_CHECK] * len(start))

    def _pick_ups(self) -> Flags:
        """The first boxes after a loss, in the direction in which the tracker ran."""
        start, stop = self._spans(self.boxed)
        users_before = np.r_[0, np.cumsum(self.boxed & ~self.unchecked)]
        track_start = self.tracks.searchsorted(self.tracks[start])
        track_stop = self.tracks.searchsorted(self.tracks[start], "right")
        earlier = users_before[start] > users_before[track_start]
        within = users_before[stop] > users_before[start]
        later = users_before[track_stop] > users_before[stop]
        # An accepted loss is no longer marked lost, but the pick-up beside it is still unchecked.
        backward = later & ~earlier & ~within & np.r_[self.follows, False][stop]
        forward = self.follows[start] & np.where(earlier, self.lost[start - 1] | ~within, ~within & ~later)
        found = np.zeros_like(self.open)
        for offset in range(PICK_UP_FRAMES):
            forward &= self.open[np.minimum(start + offset, stop - 1)]
            backward &= self.open[np.maximum(stop - 1 - offset, start)]
            found[np.minimum(start + offset, stop - 1)[forward]] = True
            found[np.maximum(stop - 1 - offset, start)[backward]] = True
        return found

    def _bridged(self, flagged: Flags) -> Flags:
        start, stop = self._spans(self.open & ~flagged)
        joins = np.r_[flagged & self.follows, False]
        between = (stop - start <= SHORT_GAP) & self.follows[start] & flagged[start - 1] & joins[stop]
        bridged = flagged.copy()
        for offset in range(SHORT_GAP):
            bridged[np.minimum(start + offset, stop - 1)[between]] = True
        return bridged

    def _spans(self, flags: Flags) -> tuple[Indices, Indices]:
        """The runs of flagged rows on consecutive frames of one track."""
        continues = flags & self.follows & np.roll(flags, 1)
        return np.flatnonzero(flags & ~continues), np.flatnonzero(flags & ~np.roll(continues, -1)) + 1

    def _score(self, start: Indices, stop: Indices) -> NDArray[np.float64]:
        return np.asarray(self._risk_before[stop] - self._risk_before[start])

    def _middle(self, start: Indices, stop: Indices) -> Indices:
        """The row with half of the span's risk on each side: a box there is tracked both ways."""
        half = (self._risk_before[start] + self._risk_before[stop]) / 2
        return np.asarray(np.clip(self._risk_before.searchsorted(half) - 1, start, stop - 1))

    def _doubts(
        self, start: Indices, stop: Indices, worst: Indices, score: NDArray[np.float64], reasons: list[Reason]
    ) -> list[Doubt]:
        spans = map(range, self.frames[start].tolist(), (self.frames[stop - 1] + 1).tolist())
        return list(
            map(
                Doubt,
                self.tracks[start].tolist(),
                spans,
                self.frames[worst].tolist(),
                reasons,
                score.tolist(),
            )
        )


def _latest(flags: Flags) -> Indices:
    """For each row, the last flagged row up to it, or -1."""
    return np.maximum.accumulate(np.where(flags, np.arange(len(flags)), -1))
