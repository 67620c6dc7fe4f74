"""The status bar: where the playhead is, what is running and how fast, and where the work is saved."""

import time
from collections import deque

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QStatusBar

from tracklens_gui.captions import frames_text
from tracklens_gui.jobs import Entry
from tracklens_gui.messages import plain_label, plain_tip
from tracklens_gui.session import Session
from tracklens_gui.tasks import show_progress
from tracklens_gui.timeline.clock import clock_text

_POLL_MS = 250


class StatusBar(QStatusBar):
    def __init__(self, session: Session) -> None:
        super().__init__(sizeGripEnabled=False)
        self._session = session
        self.position, self.activity, self.saved = plain_label(), plain_label(), plain_label(muted=True)
        for label in (
            self.position,
            self.activity,
        ):  # A label that asks for room lays the whole window out again.
            label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
            self.addWidget(label, 1)
        self._bar = QProgressBar(textVisible=False)
        self._bar.setFixedSize(160, 12)
        self._bar.setToolTip("How far the work has come")
        self.addPermanentWidget(self._bar)
        self.addPermanentWidget(self.saved)
        self._bar.hide()
        self.setContentsMargins(6, 0, 6, 0)
        self._timed: Entry | None = None
        self._marks: deque[tuple[float, int]] = deque(maxlen=8)
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self._show_activity)
        for signal in (session.frame_changed, session.selection_changed, session.opened):
            signal.connect(self._show_position)
        session.jobs.changed.connect(self._show_activity)
        # Not at once: the bar would paint the whole new window in the middle of opening.
        session.opened.connect(self._timer.start)
        for signal in (session.labels_changed, session.opened, session.actions_changed):
            signal.connect(self._show_saved)

    def _show_position(self) -> None:
        session = self._session
        words = (
            [f"frame {session.frame} of {session.length}"] if session.project and not session.indexing else []
        )
        if session.video and session.ready:
            words.append(clock_text(session.video.time(session.frame)))
            words += [session.video.names[session.frame]] if session.video.names else []
        words += [f"{frames_text(session.span)} selected"] if session.span else []
        self.position.setText("     ".join(words))

    def _show_saved(self) -> None:
        project = self._session.project
        if project is None:
            self.saved.clear()
            return
        self.saved.setText(
            "read-only" if project.read_only else "saved" if project.exists else "nothing to save yet"
        )
        self.saved.setToolTip(plain_tip(f"Every edit is stored at once, in {project.path}"))

    def _show_activity(self) -> None:
        jobs = self._session.jobs
        entry = min(
            (each for each in jobs.entries if each.task), key=lambda each: each.background, default=None
        )
        task = entry.task if entry else self._session.indexing
        self._bar.setVisible(task is not None)
        if task is None:
            self._timed = None
            self._timer.stop()
            self.activity.setText(f"{jobs.paused.title}: paused" if jobs.paused else "")
            return
        what, done, total = task.status
        show_progress(self._bar, done, total)
        if entry:
            what = f"{entry.title}{self._speed_text(entry, done)}" if entry.job.steps else what or entry.title
        others = len(jobs.active) - 1
        self.activity.setText(f"{what}  (+{others} more to finish)" if others > 0 else what)
        if not self._timer.isActive():
            self._timer.start()

    def _speed_text(self, entry: Entry, done: int) -> str:
        if entry is not self._timed:
            self._timed = entry
            self._marks.clear()
        self._marks.append((time.monotonic(), done))
        (then, before), (now, _) = self._marks[0], self._marks[-1]
        return f" at {(done - before) / (now - then):.0f} fps" if now - then > 0.2 and done > before else ""
