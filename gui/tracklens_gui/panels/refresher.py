"""Keeps something up to date from a worker: one task at a time, and the latest request wins."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, QTimer

from tracklens.progress import Progress
from tracklens_gui.session import Session
from tracklens_gui.tasks import Task

Work = Callable[[Progress], Any]


class Refresher(QObject):
    """`plan` runs on the GUI thread and returns the work, if there is any; `deliver` gets its result.

    While a tracker runs it rests for `rest_ms` after each delivery, to leave the processor to the tracker.
    """

    def __init__(
        self,
        session: Session,
        plan: Callable[[], Work | None],
        deliver: Callable[[Any], object],
        rest_ms: int = 0,
    ) -> None:
        super().__init__(session)
        self._rest_ms = rest_ms
        self._session, self._plan, self._deliver = session, plan, deliver
        self._task: Task | None = None
        self._wanted = False
        self._rest = QTimer(self, singleShot=True)
        self._rest.timeout.connect(self._start)
        session.closing.connect(self.cancel)
        session.jobs.changed.connect(self._start)

    @property
    def idle(self) -> bool:
        """Whether what was last delivered is up to date."""
        return not self._wanted and self._task is None

    def request(self, *, at_once: bool = False) -> None:
        """`at_once` cuts the rest short, for a user who is waiting."""
        self._wanted = True
        if at_once:
            self._rest.stop()
        self._start()

    def cancel(self) -> None:
        if self._task:
            self._task.cancel()  # The next waits for it to end, or decoders would pile up.
        self._wanted = False
        self._rest.stop()

    def _start(self) -> None:
        if not self._session.jobs.running:
            self._rest.stop()
        if self._wanted and self._task is None and not self._rest.isActive():
            self._wanted = False
            if work := self._plan():
                self._task = self._session.tasks.run(
                    work, self._done, failed=self._failed, cancelled=self._ended
                )

    def _done(self, result: object) -> None:
        self._task = None
        if self._rest_ms:
            self._rest.start(self._rest_ms)
        self._deliver(result)
        self._start()

    def _ended(self, _: object) -> None:
        self._task = None
        self._start()

    def _failed(self, error: Exception) -> None:
        self._task, self._wanted = None, False
        self._session.tasks.show_error(error)
