"""The line over the canvas that says what to do next, and shows passing remarks."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QSizePolicy, QWidget

from tracklens.project import Track, Visibility
from tracklens_gui.actions import ActionTable
from tracklens_gui.canvas.pointer import Pointer, Tool
from tracklens_gui.captions import LOST_ADVICE, frames_text
from tracklens_gui.messages import explaining, plain_label, tipped
from tracklens_gui.session import Session
from tracklens_gui.theme import blend, colours

_NOTICE_MS, _MS_PER_LETTER = 2000, 50
_UNDO_MS = 15_000
_POLL_MS = 250


class Hint(NamedTuple):
    text: str
    action: str = ""
    """The id of an action to offer as a button."""
    button: str = ""


def next_step(session: Session, tool: Tool, sample_is_open: bool) -> Hint:
    project, track, jobs = session.project, session.track, session.jobs
    if project is None:
        return Hint("")
    if session.video is None:
        return Hint(
            "The labels are open without their video. You can still export them.", "relink", "Find the video…"
        )
    if not session.ready:
        return Hint("Reading the video…")
    if project.read_only:
        return Hint("This project is open read-only. You can look at it and export it.")
    if tool is not Tool.SELECT:
        whose = f"#{track.id}" if tool is Tool.REDRAW and track else f"the new {session.label}"
        return Hint(f"Drag a box round {whose}, or click two of its corners. Esc cancels.")
    if jobs.active and all(entry.task and entry.task.cancelled for entry in jobs.active):
        return Hint("Stopping…")
    for entry in jobs.active:
        if entry.task and not entry.job.steps and entry.task.status[0]:
            what, done, total = entry.task.status
            state = f"{what}: {done / total:.0%}." if total and done else f"{what}…"
            return Hint(f"{state} Tracking then starts by itself.", "stop", "Cancel")
    if any(not entry.task and not entry.background for entry in jobs.active):
        return Hint("That run starts when an earlier one ends. You can go on working; Esc stops them all.")
    if any(not entry.background for entry in jobs.active):
        return Hint("Tracking. You can scrub and edit as it runs; Esc stops it.")
    if not project.tracks:
        if sample_is_open:
            return Hint(
                "Drag a box round the cat on the left, then press T to track it.", "show_me", "Show me"
            )
        return Hint("Drag a box round something that you want to follow.")
    if track is None:
        return Hint("Click a box to select it, or drag on the picture to add an object.")
    return Hint(_for_object(session, track))


def _for_object(session: Session, track: Track) -> str:
    row, name = session.row, f"#{track.id}"
    if track.locked or track.hidden:
        return f"{name} is locked; L unlocks it." if track.locked else f"{name} is hidden; H shows it."
    if session.jobs.active:
        title = session.jobs.active[-1].title
        return f"{title[:1].upper()}{title[1:]}. You can go on working; Esc stops it."
    is_lost = row is not None and row.visibility is Visibility.LOST
    if session.span and is_lost and session.frame in session.span:
        return f"{name} is lost here. {LOST_ADVICE}"
    if session.span:
        return (
            f"On {frames_text(session.span)}: Space plays, Enter accepts, T tracks, I interpolates, "
            "Q is occluded, O outside. Esc deselects."
        )
    if is_lost:
        return f"{name} was lost on this frame. Drag to give it a box, and if it is hidden mark that with Q."
    if row is None or row.box is None:
        state = "is marked outside on this frame; O clears that" if row else "has no box on this frame"
        return f"{name} {state}. Drag to give it a box here, or press N for a new object."
    if (
        (paused := session.jobs.paused)
        and paused.job.frame == session.frame
        and track.id in paused.job.tracks
    ):
        return "The run is paused here. P resumes it. Or correct the box, and T goes on from there."
    onward = "Ctrl+E exports." if session.nothing_in_doubt else "Tab goes to the most doubtful frame."
    if row.visibility is Visibility.OCCLUDED and not row.is_key:
        return f"{name} is occluded here. A box on a hidden object needs that mark; Q toggles it. {onward}"
    if not row.is_key:
        return f"Correct the box, and the frames beside it are redone. {onward}"
    layer = session.require_project().layer()
    gaps = (way for way in (-1, 1) if layer.row(track.id, session.frame + way) is None)
    if any(layer.next_key(track.id, session.frame, way) is not None for way in gaps):
        return "Press G to fill between the key frames with the tracker, or I for straight lines."
    if layer.row(track.id, session.frame + 1) is None and session.frame < session.length - 1:
        others = "Ctrl+T tracks all" if len(layer.tracks) > 1 else "Shift+T backward"
        return f"Press T to track {name} forward; {others}. N adds another object."
    return f"Space plays. {onward} N adds another object."


class HintBar(QWidget):
    """Its height is fixed, since a change would move the picture under the mouse."""

    def __init__(self, session: Session, table: ActionTable, pointer: Pointer) -> None:
        super().__init__()
        self._session, self._table, self._pointer = session, table, pointer
        self._hint = Hint("")
        self._warns = False
        self._undo: Callable[[], object] | None = None
        self.label = plain_label(wrap=True)
        self.label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._button = QPushButton()
        self._button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._button.clicked.connect(explaining(self, lambda: self._press_button()))
        layout = QHBoxLayout(self)
        layout.setContentsMargins(10, 0, 4, 0)
        layout.addWidget(self.label, 1)
        layout.addWidget(self._button)
        self.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 2)
        self._notice = QTimer(self, singleShot=True)
        self._notice.timeout.connect(self.clear_notice)
        self._poll = QTimer(self, singleShot=True, interval=_POLL_MS)
        self._poll.timeout.connect(self._refresh)
        session.notice.connect(lambda text: self._show_notice(text))
        session.warning.connect(lambda text: self._show_notice(text, warns=True))
        session.undoable.connect(lambda text, undo: self._show_notice(text, warns=True, undo=undo))
        # The drag that follows a slip must not hide the offer to undo it.
        pointer.changed.connect(lambda: self._refresh() if self._undo else self.clear_notice())
        for signal in (session.opened, session.jobs.began):
            signal.connect(self.clear_notice)
        for signal in (
            session.frame_changed,
            session.selection_changed,
            session.labels_changed,
            session.actions_changed,
            session.jobs.changed,
        ):
            signal.connect(self._refresh)

    def paintEvent(self, event: QPaintEvent) -> None:
        c = colours()
        tone = (c.warning if self._warns else c.success) if self._notice.isActive() else c.accent
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), blend(c.window, tone, 0.14))
            painter.fillRect(0, 0, 3, self.height(), QColor(tone))

    def _press_button(self) -> None:
        if undo := self._undo:
            self.clear_notice()
            undo()
        else:
            self._table.trigger(self._hint.action)

    def _say(self, text: str) -> None:
        if text != self.label.text():
            tipped(self.label, text).setText(text)  # The tip is for a window too narrow to show it all.

    def _show_notice(
        self, text: str, *, warns: bool = False, undo: Callable[[], object] | None = None
    ) -> None:
        self._warns, self._undo = warns, undo
        self._notice.start(_UNDO_MS if undo else _NOTICE_MS + _MS_PER_LETTER * len(text))
        self._say(text)
        self._refresh()
        self.update()

    def clear_notice(self) -> None:
        self._notice.stop()
        self._undo = None
        self._refresh()
        self.update()

    def _refresh(self) -> None:
        self._hint = next_step(self._session, self._pointer.tool, self._table.is_enabled("show_me"))
        if not self._notice.isActive():
            self._say(self._hint.text)
        if self._undo:
            self._button.setText("Undo")
            self._button.setToolTip("Take back this one change, and keep what you have done since")
        elif self._hint.action:
            self._button.setText(self._hint.button)
            self._button.setToolTip(self._table[self._hint.action].toolTip())
        self._button.setVisible(bool(self._undo or self._hint.action))
        if self._session.jobs.running and not self._poll.isActive():
            self._poll.start()
