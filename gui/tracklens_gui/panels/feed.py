"""Feeds the panels and overlays with snapshots of the frame that the canvas shows."""

import time
from dataclasses import replace
from typing import Protocol

from PySide6.QtCore import QObject, Signal

from tracklens.diagnostics import Record
from tracklens.labelling.job import Observer
from tracklens.project import LABELS, Change, Layer, Run
from tracklens.recordings import RecordingCache
from tracklens.trackers.protocol import Step
from tracklens.trackers.registry import tracker_specs
from tracklens_gui.panels.refresher import Refresher, Work
from tracklens_gui.panels.snapshot import Gatherer, Request, Seen, Snapshot
from tracklens_gui.session import Session

_FOLLOWING_S = 0.5
_PAGE_FRAMES = 200
_PAGE_LIMITS = (20, 2000)


class Viewer(Protocol):
    @property
    def on_screen(self) -> bool: ...
    @property
    def records(self) -> tuple[Record, ...]: ...
    @property
    def plots_curves(self) -> bool: ...


class _Recorder(Observer):
    def __init__(self, cache: RecordingCache) -> None:
        self._cache = cache

    def stepped(self, run: Run, frame: int, step: Step, backward: bool) -> None:
        self._cache.record(run.key, frame, step, backward)


class Feed(QObject):
    """It also holds what the panels share: the selected part, the time axis, and whose run they show."""

    changed = Signal()
    """There is a new `snapshot`, or another part is selected."""
    subject_changed = Signal()
    """The frame, the object, its rows, the layer or the pass is now another."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session = session
        self.cache = RecordingCache()
        self.snapshot = Snapshot()
        self.selected_part: int | None = None
        self.backward = False
        """Which of a fill's two passes is shown."""
        self._layer_id = LABELS
        self._image_changed_at = 0.0
        self._page = range(0)
        self._clicked: int | None = None
        self._page_frames = float(_PAGE_FRAMES)
        self._viewers: list[Viewer] = []
        self._gatherer = Gatherer(self.cache)
        self.refresher = Refresher(session, self._plan, self._show)
        session.jobs.watchers.append(_Recorder(self.cache))
        session.jobs.changed.connect(self._put_away)
        session.closing.connect(self._reset)
        session.selection_changed.connect(self._follow_selection)
        session.opened.connect(self.subject_changed)
        session.image_changed.connect(self._follow_image)
        session.labels_changed.connect(self._follow_labels)
        self.subject_changed.connect(self.refresh)

    @property
    def layer(self) -> Layer | None:
        """The labels, or the trial that the user is looking into."""
        project = self.session.project
        if project is None:
            return None
        trials = (trial for trial in project.trials if self.session.selected in trial.tracks)
        return next((trial for trial in trials if trial.id == self._layer_id), project.layer())

    def attach(self, viewer: Viewer) -> None:
        self._viewers.append(viewer)

    def refresh(self) -> None:
        self.refresher.request()

    def show_layer(self, layer: int) -> None:
        self._layer_id = layer
        self.subject_changed.emit()

    def show_pass(self, backward: bool) -> None:
        self.backward = backward
        self.session.actions_changed.emit()
        self.subject_changed.emit()

    def go_to(self, frame: int) -> None:
        """For a click on a curve."""
        self._clicked = frame
        if frame != self.session.frame:
            self.session.seek(frame)

    def select_part(self, part: int | None) -> None:
        if part != self.selected_part:
            self.selected_part = part
            self.changed.emit()

    def select_next_part(self, step: int) -> None:
        seen = self.snapshot.seen.get(Record.PARTS)
        choices = [None, *(part.id for part in (seen.record.parts if seen else ()))]
        index = choices.index(self.selected_part) if self.selected_part in choices else 0
        self.select_part(choices[(index + step) % len(choices)])

    def zoom_time(self, factor: float) -> None:
        least, most = _PAGE_LIMITS
        self._page_frames = min(max(min(self._page_frames, self.session.length) * factor, least), most)
        self.refresh()

    def caption(self, seen: Seen) -> str:
        """Whose record this is, and of which frame."""
        request, recorded = self.snapshot.request, self.snapshot.recorded
        words = [request.run.tracker if request.run else ""]
        words.append(f"frame {seen.frame}" if seen.frame == request.frame else f"as of {seen.frame}")
        words += ["backward"] if recorded and recorded.backward else []
        words += ["trial"] if self.layer and self.layer.id != LABELS else []
        return " · ".join(words)

    def why_missing(self, record: Record | None) -> str:
        """Why the snapshot holds no `record`, and which trackers supply one."""
        request, recorded = self.snapshot.request, self.snapshot.recorded
        if request.track is None:
            reason = "Select an object and track it."
        elif request.row and request.row.is_key and not request.run:
            reason = f"Frame {request.frame} is a key frame; no tracker ran on it."
        elif request.run is None:
            reason = f"No tracker has run on frame {request.frame}."
        elif request.image is None:
            reason = "This needs the video."
        elif self.cache.problem:
            reason = f"The tracker's internals could not be kept: {self.cache.problem}."
        elif recorded is None or (record and getattr(recorded.step.diagnostics, record, None)):
            reason = "The internals of this run are not in the cache. Track again to see them."
        elif record and request.run.tracker not in suppliers(record):
            reason = f"{request.run.tracker} has no data for this panel."
        else:
            reason = f"{request.run.tracker} had given none by this frame."
        return f"{reason}\nSupplied by: {', '.join(suppliers(record)) if record else 'every tracker'}."

    def _plan(self) -> Work | None:
        viewers = tuple(viewer for viewer in self._viewers if viewer.on_screen)
        if not viewers:
            self._show(Snapshot())
            return None
        session, layer, track = self.session, self.layer, self.session.selected
        request = Request(
            viewers=viewers, frame=session.image_frame, image=session.image, page=self._turn_page()
        )
        if session.project and layer and track is not None:
            plotted = any(viewer.plots_curves for viewer in viewers)
            request = replace(
                request,
                track=track,
                row=layer.row(track, request.frame),
                rows=layer.rows(track, request.page) if plotted else None,
                runs=session.project.runs,
                backward=self.backward,
                records=frozenset(record for viewer in viewers for record in viewer.records),
            )
        gatherer = self._gatherer
        return lambda _: gatherer.gather(request)

    def _turn_page(self) -> range:
        """The time axis stands still until the playhead nears an end, and always under the mouse."""
        frame, length = self.session.image_frame, self.session.length
        size = min(round(self._page_frames), length)
        margin = 0 if self.session.frame == self._clicked else size // 12
        if frame not in self._page[margin : size - margin] or len(self._page) != size:
            start = max(min(frame - size // 2, length - size), 0)
            self._page = range(start, start + size)
        return self._page

    def _show(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.changed.emit()

    def _follow_image(self) -> None:
        self._image_changed_at = time.monotonic()
        self.subject_changed.emit()

    def _follow_labels(self, change: Change) -> None:
        # While the canvas follows a run, its pace is the panels' too.
        following = self.session.jobs.running and time.monotonic() - self._image_changed_at < _FOLLOWING_S
        if not (change.by_run and following):
            self.subject_changed.emit()

    def _follow_selection(self) -> None:
        if self.session.selected != self.snapshot.request.track:
            self.selected_part = None
        self.subject_changed.emit()

    def _put_away(self) -> None:
        if not self.session.jobs.running:
            self.session.tasks.run(lambda _: self.cache.close())
            self._gatherer = Gatherer(self.cache)  # It may hold a fill's first pass in place of its second.
            self.subject_changed.emit()

    def _reset(self) -> None:
        self.snapshot, self._gatherer = Snapshot(), Gatherer(self.cache)
        self._layer_id, self._page_frames = LABELS, _PAGE_FRAMES


def suppliers(record: Record) -> list[str]:
    return [name for name, spec in tracker_specs().items() if record in spec.supplies]
