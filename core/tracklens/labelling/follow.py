"""Following objects from their boxes on one frame, forward or backward."""

from collections.abc import Iterable, Iterator

from tracklens.errors import InputError
from tracklens.labelling.job import Job, Observer, Setup, starting_box
from tracklens.labelling.sweep import Leg, Sweep
from tracklens.project import LABELS, Project, Row
from tracklens.project.errors import LockedError
from tracklens.project.layer import ANY_ROW
from tracklens.video import Video


class FollowJob(Job):
    """Each object's run stops at its next box or mark by the user, or at `until`, or where the video ends.

    With `through_keys` it starts afresh from the user's boxes instead. With `trial` it writes to a new layer
    of that name, and leaves the labels alone. Objects that are locked or have no box on `frame` are left out,
    except that with `latecomers`, one whose next row is a key box joins the run there.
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
        latecomers: bool = False,
        trial: str | None = None,
        observer: Observer | None = None,
    ) -> None:
        name = "Trial run" if trial else "Track backward" if backward else "Track forward"
        self.backward, self._direction = backward, -1 if backward else 1
        self._until, self._through_keys = until, through_keys
        look = self._direction if latecomers and not trial else 0
        with project.step(name):
            self._starts = _starts(project, video, list(tracks), frame, look, locked_too=bool(trial))
            layer = project.add_trial(trial, self._starts, frame) if trial else LABELS
            super().__init__(project, video, name, self._starts, setup, observer, layer)

    def _plan(self) -> Iterator[Sweep]:
        last = len(self.video) - 1
        end = (0 if self.backward else last) if self._until is None else min(max(self._until, 0), last)
        legs = [leg for track, start in self._starts.items() for leg in self._leg_from(track, start, end)]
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
                self._start([leg], image)


def _is_users(row: Row | None) -> bool:
    return row is not None and row.source.is_users


def _starts(
    project: Project, video: Video, tracks: list[int], frame: int, look: int, *, locked_too: bool
) -> dict[int, int]:
    """The frame that each object starts from. One with no row may `look` for its first key, by 1 or -1."""
    layer, starts = project.layer(), {}
    for track in tracks:
        row = layer.row(track, frame)
        if row is None and look and (later := layer.find(track, frame, look, ANY_ROW)) is not None:
            row = found if (found := layer.row(track, later)) and found.is_key else None
        if row and starting_box(row, video):
            starts[track] = row.frame
    subject = f"Object {tracks[0]}" if len(tracks) == 1 else None
    if not starts:
        lacking = f"{subject} has no" if subject else "No object has a"
        raise InputError(f"{lacking} box on frame {frame} to track from. Draw one within the picture.")
    free = {track: at for track, at in starts.items() if locked_too or not layer.tracks[track].locked}
    if not free:
        raise LockedError(f"{subject or 'Every object here'} is locked. Unlock it to track it.")
    return free
