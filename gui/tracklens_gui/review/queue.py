"""The Review dock: the doubtful spans of all objects, worst first, and the keys that work through them."""

from collections.abc import Callable

import numpy as np
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHBoxLayout, QProgressBar

from tracklens.formats.problems import counted
from tracklens.labelling.review import Doubt, Queue, Reason, review_queue
from tracklens.project import Annotations, Project, Source, Visibility, has_box
from tracklens_gui.actions import Action
from tracklens_gui.captions import LOST_ADVICE, frames_text, track_colour, track_title
from tracklens_gui.icons import icon
from tracklens_gui.messages import explaining, plain_label
from tracklens_gui.panels.listing import Listing
from tracklens_gui.panels.page import Page
from tracklens_gui.panels.refresher import Refresher, Work
from tracklens_gui.session import Session
from tracklens_gui.widgets import push_button

_NOTHING = Queue([], 0, 0, 0), 0
_REST_MS = 2000
_NEXT_TIP = "Go to the worst frame of the worst span that you have not yet passed over"
_ACCEPT_TIP = "Accept the boxes of the span at the playhead as right. Lost frames become outside"
_ADVICE = ("Space plays it. Correct the box, or press Enter to accept.", LOST_ADVICE)
_SHORT_REASONS = {
    Reason.PICKED_UP: "picked up",
    Reason.LOW_CONFIDENCE: "unsure",
    Reason.SPOT_CHECK: "spot check",
}


class ReviewQueue(Page):
    """Progress needs no saving of its own: accepted rows are in the project, and never come up again."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.queue, self._empty = _NOTHING
        self._current: Doubt | None = None
        self._passed: list[Doubt] = []
        self._changed = self._edited = False
        self._waiting: list[Callable[[], object]] = []
        self.refresher = Refresher(session, self._plan, self._show, _REST_MS)
        headers = ("Object", "Frames", "Why")
        self.listing = Listing(
            "Doubtful spans", headers, _cells, widest=2, swatch=self._swatch, tip=_describe
        )
        self.listing.setToolTip("The spans most worth checking, worst first. Click one to go there")
        self.progress = QProgressBar(textVisible=False)
        self.progress.setMaximumHeight(6)
        self.progress.setAccessibleName("Review progress")
        self.summary = plain_label(muted=True)
        self.summary.setMinimumWidth(1)
        buttons = QHBoxLayout()
        self._buttons = [
            push_button("Next", f"{_NEXT_TIP}  (Tab)", self.next),
            push_button("Accept", f"{_ACCEPT_TIP}  (Enter)", self.accept),
        ]
        for button, name in zip(self._buttons, ("review", "accept"), strict=True):
            button.setIcon(icon(name))
            buttons.addWidget(button)
        self.column.addWidget(self.listing, stretch=1)
        self.column.addWidget(self.progress)
        self.column.addWidget(self.summary)
        self.column.addLayout(buttons)
        self.listing.chosen.connect(self._visit)
        session.labels_changed.connect(lambda change: self._outdate(edited=not change.by_run))
        session.opened.connect(self._outdate)
        session.closing.connect(self._reset)
        session.frame_changed.connect(self._leave_span)
        session.labels_changed.connect(lambda _: self._leave_span())
        self._show(_NOTHING)

    def rows(self) -> list[Action]:
        session = self._session
        return [
            Action(
                id="next_doubt",
                text="Next doubtful span",
                tip=_NEXT_TIP,
                run=self.next,
                menu="Go",
                group=60,
                keys=("Tab",),
                icon="review",
                enabled=lambda: session.project is not None,
            ),
            Action(
                id="accept_span",
                text="Accept the span",
                tip=_ACCEPT_TIP,
                run=self.accept,
                menu="Go",
                group=60,
                keys=("Return", "Enter"),
                icon="accept",
                enabled=session.can_edit_track,
            ),
        ]

    def next(self) -> None:
        self._once_ranked(self._go_to_next)

    def accept(self) -> None:
        self._once_ranked(self._accept_here)

    def refresh(self) -> None:
        self.refresher.request()

    def _go_to_next(self) -> None:
        if not self.queue.doubts and self._empty:
            self._session.warning.emit(_unfinished(self._empty))
            return
        if not self.queue.doubts:
            self._session.notice.emit("Nothing is in doubt. B shows every frame, and Ctrl+E exports.")
            return
        doubt = next((doubt for doubt in self.queue.doubts if not self._was_passed(doubt)), None)
        if doubt is None:
            self._passed.clear()
        self._visit(doubt or self.queue.doubts[0])

    def _was_passed(self, doubt: Doubt) -> bool:
        """What is left of a corrected span also counts, for as long as it is being filled again."""
        filling = self._session.jobs.running
        return any(
            old.track == doubt.track
            and (old.frames == doubt.frames or (filling and doubt.worst in old.frames))
            for old in self._passed
        )

    def _visit(self, doubt: Doubt) -> None:
        session = self._session
        if session.project is None or doubt.track not in session.project.tracks:
            return
        self._current = None
        session.select(doubt.track)
        session.seek(doubt.worst)
        session.select_span(doubt.frames)
        self._current = doubt
        self._passed.append(doubt)
        self._mark_current()
        session.warning.emit(f"{_describe(doubt)}. {_ADVICE[doubt.reason is Reason.LOST]}")

    def _accept_here(self) -> None:
        session = self._session
        project, track = session.require_project(), session.require_track()
        here = (d.frames for d in self.queue.doubts if d.track == track.id and session.frame in d.frames)
        frames = session.span if session.span and session.frame in session.span else next(here, None)
        if frames is None:
            session.warning.emit(
                "No doubtful span is at the playhead. Press Tab for the next, or select frames."
            )
            return
        lost = (project.layer().rows(track.id, frames)["visibility"] == Visibility.LOST.value).any()
        project.accept(track.id, frames)
        session.select_span(None)
        outside = "; its lost frames are now outside" if lost else ""
        session.notice.emit(f"Accepted {frames_text(frames)} of {track_title(track)}{outside}. Tab goes on.")

    def _leave_span(self) -> None:
        """A span that the queue selected stays so, for further commands, until the playhead leaves it.

        A box drawn in a lost span also ends it, so that Q then marks that box and not its whole re-fill.
        """
        doubt, session = self._current, self._session
        is_found = doubt and doubt.reason is Reason.LOST and (row := session.row) and row.is_key
        if doubt and (is_found or session.frame not in doubt.frames):
            self._current = None
            self._mark_current()
            if session.span == doubt.frames:
                session.select_span(None)

    def _once_ranked(self, command: Callable[[], object]) -> None:
        """Keys that are pressed while the queue is being ranked take effect after it, in order."""
        if self._changed or self._waiting or not self.refresher.idle:
            self._waiting.append(command)
            self.refresher.request(at_once=True)
        else:
            command()

    def _outdate(self, edited: bool = True) -> None:
        self._changed, self._edited = True, self._edited or edited
        if self.visibleRegion().isEmpty():  # Out of sight, it is not ranked again.
            self._tell_if_clear(False)
        self.outdate()

    def _plan(self) -> Work:
        project, self._changed, self._edited = self._session.project, False, False
        return lambda _: _survey(project) if project else _NOTHING

    def _tell_if_clear(self, is_clear: bool) -> None:
        if is_clear != self._session.nothing_in_doubt:
            self._session.nothing_in_doubt = is_clear
            self._session.actions_changed.emit()

    def _show(self, survey: tuple[Queue, int]) -> None:
        self.queue, self._empty = queue, empty = survey
        self._tell_if_clear(bool(queue.total and not queue.doubts))
        self.listing.show_items(queue.doubts)
        now = ((d.track, d.frames, d) for d in queue.doubts)
        if old := self._current:
            self._current = next((d for track, frames, d in now if (track, frames) == old[:2]), old)
        self._mark_current()
        self.progress.setRange(0, max(queue.checked + queue.doubtful + empty, 1))
        self.progress.setValue(queue.checked)
        self.progress.setToolTip(
            f"{queue.checked:,} frames drawn or accepted, {queue.doubtful:,} still in doubt, {empty:,} empty"
        )
        self.summary.setText(_summary(queue, empty))
        self.listing.empty_text = (
            (_unfinished(empty) if empty else "Nothing is in doubt.")
            if queue.total
            else "Track an object, and the frames worth checking appear here."
        )
        self.listing.viewport().update()
        for button in self._buttons:
            button.setEnabled(bool(queue.doubts))
        # A run writes all the time, so only the user's own edits make a key wait for another ranking.
        while self._waiting and not self._edited:
            explaining(self, self._waiting.pop(0))()
        if self._waiting:
            self.refresher.request(at_once=True)

    def _mark_current(self) -> None:
        doubts = self.queue.doubts
        self.listing.mark(doubts.index(self._current) if self._current and self._current in doubts else None)

    def _reset(self) -> None:
        self._current, self._passed, self._waiting = None, [], []
        self._show(_NOTHING)

    def _swatch(self, doubt: Doubt) -> QColor | None:
        project = self._session.project
        track = project.tracks.get(doubt.track) if project else None
        return track_colour(track) if track else None


def _survey(project: Project) -> tuple[Queue, int]:
    labels = project.annotations()
    return review_queue(labels), _empty_frames(labels)


def _empty_frames(labels: Annotations) -> int:
    """Those between two boxes of an object, and those after an object's only box."""
    frames, boxed = labels.rows["frame"].astype(np.int64), has_box(labels.rows)
    goes_on = np.diff(labels.track_ids) == 0
    between = (np.diff(frames) - 1)[goes_on & boxed[:-1] & boxed[1:]]
    alone = boxed & ~np.r_[goes_on, False] & ~np.r_[False, goes_on] & (labels.rows["source"] == Source.DRAWN)
    after = np.maximum((labels.footage.frames or 0) - 1 - frames[alone], 0)
    return int(between.sum() + after.sum())


def _unfinished(empty: int) -> str:
    return f"No box yet on {counted(empty, 'frame')}. T tracks, and G fills between key frames."


def _describe(doubt: Doubt) -> str:
    other = f" (#{doubt.other_track})" if doubt.reason is Reason.MEETING else ""
    return f"#{doubt.track}, {frames_text(doubt.frames)}: {doubt.reason.value}{other}"


def _cells(doubt: Doubt) -> tuple[str, str, str]:
    first, last = doubt.frames[0], doubt.frames[-1]
    meeting = doubt.reason is Reason.MEETING
    why = f"meets #{doubt.other_track}" if meeting else _SHORT_REASONS.get(doubt.reason, doubt.reason.value)
    return f"#{doubt.track}", str(first) if first == last else f"{first}-{last}", why


def _summary(queue: Queue, empty: int) -> str:
    if empty and not queue.doubts:
        return f"{queue.checked:,} checked, {empty:,} still empty"
    if not queue.doubts:
        return (
            f"{queue.checked:,} of {queue.total:,} frames checked" if queue.total else "Nothing to review yet"
        )
    spans = f"{len(queue.doubts):,} span{'s' if len(queue.doubts) > 1 else ''}"
    return f"{spans} left, {queue.doubtful:,} frames"
