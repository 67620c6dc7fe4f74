"""A changed box, and the background work that follows from it."""

from tracklens.geometry import Box
from tracklens.labelling.fill import correct
from tracklens_gui.actions import Action
from tracklens_gui.control.tracking import Tracking
from tracklens_gui.jobs import Entry
from tracklens_gui.session import Session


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
        session.jobs.drop_paused([track])
        if not (self._refilling and session.video and session.ready):
            project.set_box(track, frame, box)
            return
        with project.step("Edit box"):  # One undo step, with all that the jobs made here write.
            refill = correct(
                project, session.video, track, frame, box, session.setup(), session.jobs.observer
            )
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
