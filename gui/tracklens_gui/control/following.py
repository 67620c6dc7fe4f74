"""Keeps the playhead with a run. Painting skips frames, so as to leave the processor to the tracker."""

import time

from PySide6.QtCore import QObject, QTimer

from tracklens.labelling.job import Pace
from tracklens_gui.jobs import Entry
from tracklens_gui.session import Session

_SHARE_FLAT_OUT, _SHARE_PACED = 0.06, 0.5
"""How much of the time the GUI thread may work. While it runs Python, the tracker's Python waits."""
_QUICKEST, _SLOWEST = 0.02, 0.33


class Follower(QObject):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._entry: Entry | None = None
        self._cost = 0.005
        self._worked: float | None = None
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._tick)
        session.jobs.began.connect(self._follow)
        session.jobs.halted.connect(self._on_halt)
        session.sought.connect(self._let_go)
        session.closing.connect(self._let_go)

    def _follow(self, entry: Entry) -> None:
        self._session.sought.emit()  # Stops playback.
        self._entry, self._worked = entry, None
        self._timer.start(round(_QUICKEST * 1000))

    def _let_go(self) -> None:
        self._entry = None
        self._timer.stop()

    def _on_halt(self, entry: Entry) -> None:
        if entry is self._entry:
            self._show_latest()
            self._let_go()

    def _tick(self) -> None:
        now = time.thread_time()
        if self._worked is not None:
            self._cost += (now - self._worked - self._cost) / 4
        self._worked = now if self._show_latest() else None
        share = _SHARE_FLAT_OUT if self._session.jobs.pace is Pace.FLAT_OUT else _SHARE_PACED
        self._timer.setInterval(round(min(max(self._cost / share, _QUICKEST), _SLOWEST) * 1000))

    def _show_latest(self) -> bool:
        picture = self._entry.job.picture if self._entry else None
        if picture is None or picture[0] == self._session.frame:
            return False
        self._session.advance(*picture)
        return True
