"""What the window is showing and what is selected. Widgets and controllers meet here."""

import os
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

import platformdirs
from PySide6.QtCore import QObject, QPointF, QTimer, Signal, Slot
from PySide6.QtWidgets import QWidget

from tracklens.errors import InputError
from tracklens.files import cache_folder, data_folder
from tracklens.geometry import Frame
from tracklens.labelling.job import Setup
from tracklens.project import DEFAULT_LABEL, Change, Label, Project, Row, Track
from tracklens.trackers.registry import DEFAULT_TRACKER, tracker_names
from tracklens.video import Video
from tracklens_gui.frame_loader import FrameLoader
from tracklens_gui.jobs import Jobs
from tracklens_gui.preferences import Preferences
from tracklens_gui.tasks import Task, Tasks

LABEL_KEYS = "1234567890"
_RUN_CHANGES_MS = 600


class Session(QObject):
    """State and signals, for the GUI thread only. Labels are read and edited through `project`."""

    closing = Signal()
    """The project and video are about to go, and are still usable."""
    opened = Signal()
    """`project` or `video` was replaced or closed, or the session became `ready`."""
    frame_changed = Signal()
    """The playhead moved. Its picture follows."""
    image_changed = Signal()
    """The canvas shows `image`, which is frame `image_frame`. Follow this to stay in step with it."""
    sought = Signal()
    """The user moved the playhead, which stops it following a run."""
    selection_changed = Signal()
    """`selected` or `span` changed."""
    labels_changed = Signal(object)
    """With a `Change`. An edit is told at once, and the writes of runs now and then."""
    setup_changed = Signal()
    """The chosen tracker, or a tracker's parameters, changed."""
    overlay_changed = Signal()
    """Emit it to have the canvas painted again."""
    actions_changed = Signal()
    """Emit it when an action's `enabled` or `checked` changes for a reason that no other signal gives."""
    canvas_clicked = Signal(QPointF)
    """In frame pixels."""
    notice = Signal(str)
    """Emit it to say in passing what was done."""
    warning = Signal(str)
    """The same for what was not done, or needs a look."""
    undoable = Signal(str, object)
    """A warning about an edit that may not have been meant, with the function that takes it back."""
    dock_wanted = Signal(str)
    """Emit a dock's id to have it opened and brought to the front."""
    typing_done = Signal()
    """Emit it to give the keyboard back to the canvas."""
    _project_changed = Signal(bool)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.window = window
        """The parent for dialogs."""
        self.preferences = Preferences()
        self.tasks = Tasks(window)
        self.jobs = Jobs(self.tasks)
        self.loader = FrameLoader(self)

        self.project: Project | None = None
        self.video: Video | None = None
        """None also when a project is open without its video."""
        self.ready = False
        """Whether the video is indexed and attached to the project. Only frame 0 can be seen until then."""
        self.indexing: Task | None = None
        self.frame = 0
        self.image: Frame | None = None
        self.image_frame = 0
        self.image_problem = ""
        """Why there is no `image`, if a frame could not be read."""
        self.selected: int | None = None
        self.span: range | None = None
        """The frames selected on the timeline."""
        self.label = DEFAULT_LABEL
        """The label that the next new object gets."""
        self.nothing_in_doubt = False
        """Whether the review queue is known to be empty. `actions_changed` tells of it."""

        self.standard_labels = self.preferences.get("labels", tuple[Label, ...], ())
        """The label set for projects that have none yet."""

        chosen = self.preferences.get("tracker", str, DEFAULT_TRACKER)
        self.tracker = chosen if chosen in tracker_names() else DEFAULT_TRACKER
        self._overrides: dict[str, dict[str, object]] = {}
        for name, values in self.preferences.get("parameters", dict[str, dict[str, object]], {}).items():
            with suppress(InputError):  # The tracker, or one of its parameters, may have gone since.
                Setup.named(name, values)
                self._overrides[name] = values

        self._unsubscribe: Callable[[], None] | None = None
        self._changes: list[Change] = []
        self._changes_lock = threading.Lock()
        self._changes_timer = QTimer(self, singleShot=True, interval=_RUN_CHANGES_MS)
        self._changes_timer.timeout.connect(self._announce_changes)
        self._project_changed.connect(self._on_project_changed)
        self.jobs.halted.connect(self._announce_changes)
        self.loader.loaded.connect(self._show)
        self.loader.failed.connect(lambda index, problem: self._show(index, None, problem))

    @property
    def length(self) -> int:
        """The number of frames that the playhead can reach."""
        if self.video is not None:
            return len(self.video) if self.ready else 1
        return (self.project.footage.frames or 1) if self.project else 1

    @property
    def editable(self) -> bool:
        return self.project is not None and not self.project.read_only and (self.ready or self.video is None)

    @property
    def labels(self) -> tuple[Label, ...]:
        return (self.project.labels or self.standard_labels) if self.project else ()

    @property
    def frames(self) -> range:
        """What a command on frames applies to: the selected span, or else the playhead's frame."""
        return self.span or range(self.frame, self.frame + 1)

    @property
    def track(self) -> Track | None:
        """The selected object."""
        return self.project.tracks.get(self.selected) if self.project and self.selected is not None else None

    @property
    def row(self) -> Row | None:
        """What the selected object has at the playhead."""
        return self.project.row(self.track.id, self.frame) if self.project and self.track else None

    @property
    def output_folder(self) -> Path:
        """Where to suggest writing: beside the project, unless that is out of sight or read-only."""
        path = self.project.path if self.project else None
        hidden = path is None or path.is_relative_to(data_folder() / "projects") or is_the_samples(path)
        if path and not hidden and os.access(path.parent, os.W_OK):
            return path.parent
        documents = platformdirs.user_documents_path()
        return documents if documents.is_dir() else Path.home()

    def require_project(self) -> Project:
        if self.project is None:
            raise InputError("Open a video first.")
        return self.project

    def require_video(self) -> Video:
        if self.video is None or not self.ready:
            raise InputError("This needs the video, which is missing or still being read.")
        return self.video

    def require_track(self) -> Track:
        if self.track is None:
            raise InputError("Select an object first.")
        return self.track

    def can_edit_track(self) -> bool:
        return self.editable and self.track is not None and not self.track.locked

    def seek(self, frame: int) -> None:
        """Move the playhead for the user, as far as the video goes."""
        self.sought.emit()
        self.advance(frame)
        self.actions_changed.emit()

    def advance(self, frame: int, image: Frame | None = None) -> None:
        """Move the playhead for playback or a run, which may have the picture already."""
        self.frame = min(max(frame, 0), self.length - 1)
        self.frame_changed.emit()
        if image is None and self.video is not None:
            self.loader.request(self.video, self.frame)
        else:
            self.loader.forget()
            self._show(self.frame, image)

    def select(self, track: int | None) -> None:
        if track != self.selected:
            self.selected = track
            self.selection_changed.emit()

    def select_span(self, span: range | None) -> None:
        if (span or None) != self.span:
            self.span = span or None
            self.selection_changed.emit()

    def set_standard_labels(self, labels: tuple[Label, ...]) -> None:
        self.standard_labels = labels
        self.preferences.set("labels", labels)

    def choose_tracker(self, name: str) -> None:
        self.tracker = name
        self.preferences.set("tracker", name)
        self.setup_changed.emit()

    def overrides(self, tracker: str) -> dict[str, object]:
        """The parameters that the user has changed from the tracker's defaults."""
        return dict(self._overrides.get(tracker, {}))

    def set_overrides(self, tracker: str, values: Mapping[str, object]) -> None:
        Setup.named(tracker, values)  # Refuses bad names and values.
        self._overrides[tracker] = dict(values)
        self.preferences.set("parameters", self._overrides)
        self.setup_changed.emit()

    def setup(self, tracker: str | None = None) -> Setup:
        """The chosen tracker, or the one named, with the user's parameters and with diagnostics on."""
        name = tracker or self.tracker
        return Setup.named(name, self.overrides(name), diagnostics=True)

    def load(self, project: Project | None, video: Video | None, image: Frame | None = None) -> None:
        """Show another project, at frame 0. The caller closes the one before."""
        if self._unsubscribe:
            self._unsubscribe()
        self._unsubscribe = project.subscribe(self._collect_change) if project else None
        with self._changes_lock:
            self._changes.clear()
        self.loader.forget()
        self.project, self.video, self.ready = project, video, False
        self.frame, self.image, self.image_frame, self.selected, self.span = 0, image, 0, None, None
        self.opened.emit()
        self.selection_changed.emit()
        self.advance(0, image)

    def mark_ready(self) -> None:
        self.ready = True
        self.opened.emit()

    def _show(self, index: int, image: Frame | None, problem: str = "") -> None:
        self.image, self.image_frame, self.image_problem = image, index, problem
        self.image_changed.emit()

    def _collect_change(self, change: Change) -> None:
        """Called on whichever thread wrote."""
        with self._changes_lock:
            first = not self._changes
            self._changes.append(change)
        if first or not change.by_run:
            self._project_changed.emit(change.by_run)

    @Slot(bool)
    def _on_project_changed(self, by_run: bool) -> None:
        if by_run:
            self._changes_timer.start()
        else:
            self._announce_changes()

    def _announce_changes(self) -> None:
        with self._changes_lock:
            changes, self._changes = self._changes, []
        if changes:
            if self.track is None:
                self.select(None)
            self.labels_changed.emit(
                Change(
                    structure=any(change.structure for change in changes),
                    by_run=all(change.by_run for change in changes),
                )
            )


def is_the_samples(path: Path) -> bool:
    """The name is asked first, since `cache_folder` makes the folder, and the disk may be full."""
    return path.parent.name == "sample" and path.parent == cache_folder("sample")
