"""A changed box, and the background work that follows from it."""

from collections.abc import Callable

from tracklens.geometry import Box
from tracklens.labelling.fill import FillJob, correct
from tracklens.project import Source, Visibility
from tracklens_gui.actions import Action
from tracklens_gui.control.tracking import Tracking
from tracklens_gui.jobs import Entry
from tracklens_gui.session import Session

_HIDDEN = (Visibility.OCCLUDED, Visibility.LOST)


class Corrections:
    def __init__(self, session: Session, tracking: Tracking) -> None:
        self._session, self._tracking = session, tracking
        self._refilling = session.preferences.get("refill", bool, True)
        self._last: tuple[int, int, Entry] | None = None
        session.closing.connect(self._forget)

    def rows(self) -> list[Action]:
        tip = "Track the frames beside a corrected box again, in the background"
        return [
            Action(
                "refill",
                "Re-fill after a correction",
                tip,
                self._toggle,
                menu="Track",
                group=70,
                checked=lambda: self._refilling,
            )
        ]

    def correct(self, track: int, frame: int, box: Box) -> None:
        session, project = self._session, self._session.require_project()
        old = project.row(track, frame)
        session.jobs.drop_paused([track])
        if self._can_refill:
            video, setup, observer = session.require_video(), session.setup(), session.jobs.observer
            self._redo_beside(
                track, frame, "Edit box", lambda: correct(project, video, track, frame, box, setup, observer)
            )
        else:
            project.set_box(track, frame, box)
        new = project.row(track, frame)
        if old and old.visibility in _HIDDEN and new and new.visibility is Visibility.VISIBLE:
            session.warning.emit(f"#{track} now counts as in view on this frame. If it is hidden, press Q.")

    def mark_key(self, track: int, frame: int, visibility: Visibility) -> None:
        """Mark a key frame occluded or visible, which changes what a tracker learns from it."""
        session, project = self._session, self._session.require_project()

        def mark() -> FillJob | None:
            project.mark(track, range(frame, frame + 1), visibility)
            beside = (project.row(track, frame + way) for way in (-1, 1))
            if not (self._can_refill and any(row and row.source is Source.TRACKED for row in beside)):
                return None
            video, observer = session.require_video(), session.jobs.observer
            return FillJob(project, video, [track], session.setup(), around=frame, observer=observer)

        session.jobs.drop_paused([track])
        if self._can_refill:
            self._redo_beside(track, frame, f"Mark {visibility.name.lower()}", mark)
        else:
            mark()

    @property
    def _can_refill(self) -> bool:
        return self._refilling and self._session.video is not None and self._session.ready

    def _redo_beside(self, track: int, frame: int, name: str, edit: Callable[[], FillJob | None]) -> None:
        session = self._session
        with session.require_project().step(name):  # One undo step, with all that the jobs made here write.
            refill = edit()
            onward = self._tracking.carry_on_from(track, frame)
        # Only now can other threads see the box.
        if onward:
            session.jobs.start(onward, f"tracking #{track}", background=True)
        if refill:
            if self._last and self._last[:2] == (track, frame):  # Of several nudges, only the last counts.
                session.jobs.cancel(self._last[2])
            self._last = (track, frame, session.jobs.start(refill, f"re-filling #{track}", background=True))

    def _forget(self) -> None:
        self._last = None

    def _toggle(self) -> None:
        self._refilling = not self._refilling
        self._session.preferences.set("refill", self._refilling)
