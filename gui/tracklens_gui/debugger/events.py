"""The event log, and the choice of events that pause a run."""

from bisect import bisect_right
from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHBoxLayout, QMenu, QPushButton

from tracklens.diagnostics import EventKind
from tracklens.recordings.history import Logged, events_near, spans
from tracklens.recordings.table import event_text
from tracklens_gui.actions import Action
from tracklens_gui.messages import plain_tip, tipped
from tracklens_gui.panels.feed import Feed
from tracklens_gui.panels.ink import part_colour
from tracklens_gui.panels.listing import Listing
from tracklens_gui.panels.page import Page
from tracklens_gui.panels.refresher import Refresher, Work
from tracklens_gui.widgets import leaving_focus

_FRAMES_EACH_SIDE = 200
_REST_MS = 500


class EventLog(Page):
    """Lists the events on either side of the playhead, so that its size does not depend on the run's."""

    def __init__(self, feed: Feed) -> None:
        super().__init__()
        self._feed, self._session = feed, feed.session
        # A template may be updated on every frame, which would bury the rest.
        self.kinds = set(EventKind) - {EventKind.TEMPLATE_UPDATED}
        self._chosen: Logged | None = None
        self._subject: object = None
        self._middle = 0
        self.refresher = Refresher(feed.session, self._plan, self._show, _REST_MS)
        self.listing = Listing("Events", ("Frame", "Event"), _cells, widest=1, swatch=_swatch, tip=_tip)
        self.listing.setToolTip(plain_tip("What happened in the selected object's runs. Click to go there."))
        self.listing.empty_text = "No run has reported such events."
        buttons = QHBoxLayout()
        buttons.addWidget(_chooser("Show", "The kinds of event that are listed", self.kinds, self.outdate))
        pause_on, changed = self._session.jobs.pause_on, self._session.actions_changed.emit
        buttons.addWidget(_chooser("Pause on", "The kinds of event that pause a run", pause_on, changed))
        self.column.addLayout(buttons)
        self.column.addWidget(self.listing)
        self.listing.chosen.connect(self._go_to)
        feed.subject_changed.connect(self.outdate)

    def rows(self) -> list[Action]:
        pause_on = self._session.jobs.pause_on
        return [
            Action(
                id=f"pause_on_{kind.name.lower()}",
                text=kind.value.capitalize(),
                tip=f"Pause a run at the event: {kind.value}",
                run=partial(pause_on.symmetric_difference_update, {kind}),
                menu="Track/Pause on",
                group=70,
                checked=partial(pause_on.__contains__, kind),
            )
            for kind in EventKind
        ]

    def refresh(self) -> None:
        subject = (self._feed.layer, self._session.selected, frozenset(self.kinds))
        if subject != self._subject or abs(self._passed() - self._middle) > _FRAMES_EACH_SIDE // 2:
            self._subject = subject
            self.refresher.request()
        else:
            self._mark()

    def _plan(self) -> Work:
        layer, project, track = self._feed.layer, self._session.project, self._session.selected
        frame, kinds, cache = self._session.frame, set(self.kinds), self._feed.cache
        if layer is None or project is None or track is None:
            return lambda _: (frame, [])
        runs = project.runs
        return lambda _: (
            frame,
            events_near(cache, spans(layer.rows(track), runs), frame, kinds, _FRAMES_EACH_SIDE),
        )

    def _show(self, found: tuple[int, list[Logged]]) -> None:
        frame, events = found
        if events != self.listing.rows.items:
            self.listing.show_items(events)
        self._middle = self._passed(frame)
        self._mark()

    def _passed(self, frame: int | None = None) -> int:
        """How many of the listed events lie up to `frame`, or up to the playhead."""
        frame = self._session.frame if frame is None else frame
        return bisect_right(self.listing.rows.items, frame, key=lambda logged: logged.frame)

    def _mark(self) -> None:
        events, chosen = self.listing.rows.items, self._chosen
        if chosen and chosen.frame == self._session.frame and chosen in events:
            self.listing.mark(events.index(chosen))
        else:
            self.listing.mark(passed - 1 if (passed := self._passed()) else None)

    def _go_to(self, logged: Logged) -> None:
        self._chosen = logged
        self._session.seek(logged.frame)
        self._feed.show_pass(logged.backward)
        self._feed.select_part(logged.event.part)


def _cells(logged: Logged) -> tuple[str, str]:
    return f"{logged.frame}{' ←' * logged.backward}", event_text(logged.event)


def _tip(logged: Logged) -> str:
    return f"Frame {logged.frame}: {event_text(logged.event)}{', tracking backward' * logged.backward}"


def _swatch(logged: Logged) -> QColor:
    return QColor("transparent") if logged.event.part is None else part_colour(logged.event.part)


def _chooser(text: str, tip: str, kinds: set[EventKind], changed: Callable[[], object]) -> QPushButton:
    """A button whose menu ticks the members of `kinds`, and changes that set in place."""
    button = leaving_focus(tipped(QPushButton(text), tip))
    menu = QMenu(button)
    button.setMenu(menu)
    actions = {kind: menu.addAction(kind.value.capitalize()) for kind in EventKind}

    def toggle(kind: EventKind) -> None:
        kinds.symmetric_difference_update({kind})
        changed()

    def tick() -> None:
        for kind, action in actions.items():
            action.setChecked(kind in kinds)

    for kind, action in actions.items():
        action.setCheckable(True)
        action.triggered.connect(lambda _=False, kind=kind: toggle(kind))
    menu.aboutToShow.connect(tick)
    return button
