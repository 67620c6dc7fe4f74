"""A project's contents over time: transactions, undo and redo, and telling listeners of changes."""

import operator
import threading
from abc import ABC, abstractmethod
from bisect import insort
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple
from weakref import WeakSet

from tracklens.errors import InputError
from tracklens.geometry import Box
from tracklens.project.blocks import Block
from tracklens.project.draft import Address, Contents, Draft, Revision
from tracklens.project.errors import LockedError
from tracklens.project.history import UndoStep
from tracklens.project.layer import Layer
from tracklens.project.model import LABELS, REFERENCE, Footage, Label, Run, Track
from tracklens.project.rows import Row, Rows, has_box
from tracklens.project.tables import Commit, Stored
from tracklens.video.base import MAX_FRAMES

_SMALL_EDIT = 4
"""An edit of up to this many blocks drops the old ones from the file, since writing them again is quick."""
_BULK_EDIT = 10_000
"""Tracks and blocks: about 25 ms of work."""


class Change(NamedTuple):
    structure: bool
    """Whether more than rows changed: tracks, labels, layers or the video."""
    by_run: bool = False


@dataclass(eq=False)
class Permit:
    """A job's right to write to some tracks. Taking it away stops the job without waiting for it."""

    step: UndoStep
    layer: int
    runs: dict[int, Run]
    """By track; a track is removed when the right to it is taken away."""


class _Editing(threading.local):
    draft: Draft | None = None
    step: UndoStep | None = None


class Document(ABC):
    """Reads take no lock: an edit is made on a draft, stored, and only then swapped in."""

    footage = Footage()

    def __init__(self, stored: Stored) -> None:
        self._stored = stored
        self._lock = threading.RLock()
        self._editing = _Editing()
        self._undo: list[UndoStep] = []
        self._redo: list[UndoStep] = []
        self._permits: WeakSet[Permit] = WeakSet()
        self._listeners: list[Callable[[Change], None]] = []
        self._last_run = max(stored.runs, default=0)

    @abstractmethod
    def _write(self, commit: Commit, outcome: Stored) -> None:
        """Store `commit`, which leads to `outcome`, in one transaction; or raise."""

    def layer(self, id: int = LABELS) -> Layer:
        """The layer as it is now. A trial that has been discarded reads as empty."""
        return self._contents.layers.get(id) or Layer(id, "")

    @property
    def trials(self) -> list[Layer]:
        return [layer for id, layer in sorted(self._contents.layers.items()) if id > REFERENCE]

    @property
    def labels(self) -> tuple[Label, ...]:
        return self._contents.catalogue.labels

    @property
    def runs(self) -> Mapping[int, Run]:
        return self._stored.runs

    @property
    def tracks(self) -> Mapping[int, Track]:
        return self.layer().tracks

    def at(self, frame: int) -> dict[int, Row]:
        return self.layer().at(frame)

    def row(self, track: int, frame: int) -> Row | None:
        return self.layer().row(track, frame)

    def rows(self, track: int, frames: range | None = None) -> Rows:
        return self.layer().rows(track, frames)

    def boxes(self, track: int, frames: range | None = None) -> dict[int, Box]:
        """The track's boxes by frame. Outside and lost frames have none."""
        rows = self.rows(track, frames)
        rows = rows.compress(has_box(rows))
        return dict(zip(rows["frame"].tolist(), map(Box._make, rows["box"].tolist()), strict=True))

    def subscribe(self, listener: Callable[[Change], None]) -> Callable[[], None]:
        """Call `listener` after each stored change, on the thread that made it. Returns how to stop."""
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        """Make the edits inside one transaction and one undo step, with all that jobs made inside write."""
        with self._edit(name):
            yield

    @property
    def undo_name(self) -> str | None:
        return next((step.name for step in self._undo[-1:]), None)

    @property
    def redo_name(self) -> str | None:
        return next((step.name for step in self._redo[-1:]), None)

    def is_bulk(self, *, redo: bool = False) -> bool:
        """Whether the next undo, or redo, has so much to change that a user would notice the wait."""
        steps = (self._redo if redo else self._undo)[-1:]
        return any(len(step.edits) + len(step.writes) > _BULK_EDIT for step in steps)

    def undo(self) -> bool:
        """Take back the latest step, and say whether there was one."""
        return self._reverse(self._undo, self._redo)

    def redo(self) -> bool:
        return self._reverse(self._redo, self._undo)

    @property
    def _contents(self) -> Contents:
        draft = self._editing.draft
        return draft.contents if draft else self._stored.contents

    @contextmanager
    def _edit(self, name: str) -> Iterator[Draft]:
        if self._editing.draft:
            yield self._editing.draft
            return
        with self._lock:
            draft, step = Draft(self._stored.contents), UndoStep(name)
            self._editing.draft, self._editing.step = draft, step
            try:
                yield draft
                revisions = draft.finish()
                self._commit(draft, Commit(revisions, _replaced(revisions)))
            except BaseException:
                self._revoke((), step)
                raise
            finally:
                self._editing.draft = self._editing.step = None
            step.edits = revisions
            if revisions:
                self._push(step)
        self._tell(revisions)

    def _reverse(self, source: list[UndoStep], target: list[UndoStep]) -> bool:
        with self._lock:
            self._refuse_within_step("undo or redo")
            if not source:
                return False
            step, draft = source[-1], Draft(self._stored.contents)
            if self._permits:
                self._revoke(step.tracks, step)
            step.revert(draft)
            revisions = draft.finish()
            self._commit(draft, Commit(revisions, _replaced(revisions)))
            target.append(UndoStep(source.pop().name, revisions, begun=step.begun))
        self._tell(revisions)
        return True

    def _refuse_within_step(self, what: str) -> None:
        if self._editing.draft:
            raise InputError(f"You cannot {what} inside `with project.step(...)`.")

    def _commit(self, draft: Draft, commit: Commit) -> None:
        if commit.revisions or commit.settings:
            outcome = self._stored.after(commit, draft.contents)
            self._write(commit, outcome)
            self._stored = outcome

    def _push(self, step: UndoStep) -> None:
        insort(self._undo, step, key=lambda each: each.begun)
        self._redo.clear()

    def _revoke(self, tracks: Collection[tuple[int, int]], step: UndoStep | None = None) -> None:
        for permit in self._permits:
            kept = {} if permit.step is step else permit.runs
            permit.runs = {track: run for track, run in kept.items() if (permit.layer, track) not in tracks}

    def _stop_jobs(self, *tracks: int) -> None:
        self._revoke({(LABELS, track) for track in tracks})

    def _known(self, track: int) -> Track:
        if track not in self.tracks:
            raise InputError(f"There is no object {track}.")
        return self.tracks[track]

    def _unlocked(self, track: int) -> Track:
        if self._known(track).locked:
            raise LockedError(f"Object {track} is locked. Unlock it to change it.")
        return self.tracks[track]

    @property
    def _frames(self) -> range:
        return range(self.footage.frames or MAX_FRAMES)

    def _checked_frame(self, frame: int) -> int:
        if (frame := operator.index(frame)) not in self._frames:
            raise InputError(f"There is no frame {frame}: frames run from 0 to {self._frames[-1]}.")
        return frame

    def _clipped(self, frames: range) -> range:
        if frames.step != 1:
            raise InputError(f"A span is a range of consecutive frames, not {frames}.")
        return range(max(frames.start, 0), min(frames.stop, self._frames.stop))

    def _tell(self, revisions: Mapping[Address, Revision], *, by_run: bool = False) -> None:
        if revisions and self._listeners:
            structure = any(len(address) < 3 for address in revisions)
            self._announce(Change(structure, by_run))

    def _announce(self, change: Change) -> None:
        for listener in tuple(self._listeners):
            listener(change)


def _replaced(revisions: Mapping[Address, Revision]) -> set[Block]:
    blocks = list(islice((each for address, each in revisions.items() if len(address) == 3), _SMALL_EDIT + 1))
    if len(blocks) > _SMALL_EDIT:
        return set()
    return {each.before for each in blocks if each.before} - {each.after for each in blocks}
