"""Following objects from their boxes on one frame, forward or backward."""

from collections.abc import Iterable, Iterator

from tracklens.errors import InputError
from tracklens.labelling.job import Job, Observer, Setup, starting_box
from tracklens.labelling.sweep import Leg, Sweep
from tracklens.project import LABELS, Project, Row
from tracklens.project.errors import LockedError
from tracklens.video import Video


class FollowJob(Job):
    """Each object's run stops at its next box or mark by the user, or at `until`, or where the video ends.

    With `through_keys` it starts afresh from the user's boxes instead. With `trial` it writes to a new layer
    of that name, and leaves the labels alone. Objects that are locked or have no box on `frame` are left out.
    """

    def __init__(
        self,
        project: Project,
        video: Video,
        tracks: Iterable[int],
        frame: int,
        setup: Setup,
        *,
        backward: bool = False,
        until: int | None = None,
        through_keys: bool = False,
        trial: str | None = None,
        observer: Observer | None = None,
    ) -> None:
        name = "Trial run" if trial else "Track backward" if backward else "Track forward"
        with project.step(name):
            tracks = _able_to_start(project, video, list(tracks), frame, locked_too=bool(trial))
            layer = project.add_trial(trial, tracks, frame) if trial else LABELS
            super().__init__(project, video, name, tracks, setup, observer, layer)
        self.backward = backward
        self._first, self._until, self._through_keys = frame, until, through_keys
        self._direction = -1 if backward else 1

    def _plan(self) -> Iterator[Sweep]:
        last = len(self.video) - 1
        end = (0 if self.backward else last) if self._until is None else min(max(self._until, 0), last)
        legs = [leg for track in self.tracks for leg in self._leg_from(track, self._first, end)]
        sweep = Sweep(legs, self._direction)
        self._frames_total = len(sweep.remaining)
        yield sweep

    def _leg_from(self, track: int, frame: int, end: int) -> list[Leg]:
        """The leg from the box on `frame`; with `through_keys`, from the next box that has a gap after it."""
        layer, direction = self.project.layer(self.layer), self._direction
        for start in range(frame, end, direction):
            row, beyond = layer.row(track, start), layer.row(track, start + direction)
            box = starting_box(row, self.video) if start == frame or _is_users(row) else None
            if box and not _is_users(beyond):
                return [Leg(track, start, box, end, range(start + direction, end + direction, direction))]
            if not self._through_keys:
                break
        return []

    def _met_users_row(self, sweep: Sweep, leg: Leg, frame: int) -> bool:
        if self._through_keys:
            sweep.add(self._leg_from(leg.track, frame, leg.end))
        return False

    def _resume(self, sweep: Sweep) -> None:
        """A correction on the frame where the job paused is what it goes on from."""
        if self.picture is None:
            return
        frame, image = self.picture
        for leg in list(sweep.active):
            row = self.project.layer(self.layer).row(leg.track, frame)
            if row is None or not row.source.is_users:
                continue
            if (box := starting_box(row, self.video)) is None:
                self._retire(sweep, leg)
            elif row.is_key and (frame, box) != (leg.start, leg.box):
                leg.start, leg.box = frame, box
                self._start(leg, image)


def _is_users(row: Row | None) -> bool:
    return row is not None and row.source.is_users


def _able_to_start(
    project: Project, video: Video, tracks: list[int], frame: int, *, locked_too: bool
) -> list[int]:
    rows = project.at(frame)
    boxed = [track for track in dict.fromkeys(tracks) if starting_box(rows.get(track), video)]
    subject = f"Object {tracks[0]}" if len(tracks) == 1 else None
    if not boxed:
        lacking = f"{subject} has no" if subject else "No object has a"
        raise InputError(f"{lacking} box on frame {frame} to track from. Draw one within the picture.")
    free = [track for track in boxed if locked_too or not project.tracks[track].locked]
    if not free:
        raise LockedError(f"{subject or 'Every object here'} is locked. Unlock it to track it.")
    return free
