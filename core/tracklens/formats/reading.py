"""An import under way. Readers hand it columns, and it checks them and makes the tracks."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike, NDArray

from tracklens.progress import Progress, silent
from tracklens.project import DEFAULT_LABEL, Annotations, Footage, Label, Source, Track, Visibility, make_rows
from tracklens.video.base import MAX_FRAMES

from .attributes import Column, attach
from .inputs import MOST_CLASSES, File
from .problems import FormatError, FrameSizeError, Locate, Problems, counted

MOST_TRACK_ID = 2**31 - 1
MOST_PIXELS = 1e7


class Found(NamedTuple):
    """The rows of a file, as columns. Those after `boxes` may be one value for all rows."""

    locate: Locate
    frames: ArrayLike
    boxes: NDArray[np.float64]
    ids: ArrayLike = np.nan
    """NaN for a box that belongs to no track. It becomes an object of its own."""
    labels: ArrayLike = DEFAULT_LABEL
    visibility: ArrayLike = Visibility.VISIBLE
    source: ArrayLike = Source.IMPORTED
    confidence: ArrayLike = np.nan
    attributes: Mapping[str, Column] = {}
    faults: Mapping[str, NDArray[np.bool_]] = {}
    """Rows that the reader itself cannot use, by reason."""


@dataclass
class Reading:
    files: list[File]
    footage: Footage = field(default_factory=Footage)
    progress: Progress = silent
    problems: Problems = field(default_factory=Problems)
    notes: list[str] = field(default_factory=list)
    has_ids: bool = True
    """Whether the file states every track's id."""

    def __post_init__(self) -> None:
        self.video_frames = self.footage.frames
        """The length of the video that was named; None without one."""

    def learn(self, **facts: Any) -> None:
        """Take what the file says of its video, where the video itself has not said it."""
        facts = {
            name: round(value) if name in ("width", "height", "frames") else value
            for name, value in facts.items()
            if (0 < value <= MAX_FRAMES if isinstance(value, int | float) else value)
        }
        theirs = facts.pop("width", 0), facts.pop("height", 0)
        ours = self.footage.width, self.footage.height
        if all(theirs) and not all(ours):
            facts["width"], facts["height"] = theirs
        elif all(theirs) and theirs != ours:
            self.notes.append(
                "The file was made for frames of {} x {}, and the video's are {} x {}. "
                "The boxes are not scaled.".format(*theirs, *ours)
            )
        new = {name: value for name, value in facts.items() if value and not getattr(self.footage, name)}
        self.footage = replace(self.footage, **new)

    def frame_size(self, title: str) -> tuple[int, int]:
        if not (self.footage.width and self.footage.height):
            raise FrameSizeError(
                f"{title} boxes are fractions of the frame, and nothing here gives its size. "
                "Name the video (--video)."
            )
        return self.footage.width, self.footage.height

    def distinct_ids(self, stated: ArrayLike) -> NDArray[np.float64]:
        """Each track's own id, or a new one where it has none or an earlier track's."""
        ids = np.array(stated, np.float64)
        own = np.zeros(len(ids), np.bool_)
        own[np.unique(ids, return_index=True)[1]] = True
        own &= (ids >= 0) & (ids <= MOST_TRACK_ID)
        ids[~own] = ids[own].max(initial=0) + 1 + np.arange(np.count_nonzero(~own))
        self.has_ids &= bool(own.all())
        return ids

    def assemble(self, found: Found, labels: Iterable[Label] = ()) -> Annotations:
        """The usable rows as tracks. The others go to `problems`, each with one reason."""
        count = len(found.boxes)

        def column(values: ArrayLike, kind: type = np.float64) -> NDArray[Any]:
            return np.broadcast_to(np.asarray(values, kind), count)

        frames, ids, visibility = column(found.frames), column(found.ids), column(found.visibility)
        usable = np.ones(count, np.bool_)
        for reason, faulty in (*found.faults.items(), *self._faults(frames, ids, found.boxes, visibility)):
            self.problems.add_all(np.flatnonzero(faulty & usable), found.locate, reason)
            usable &= ~faulty

        ids, loose = ids.copy(), np.isnan(ids) & usable
        self.has_ids &= not loose.any()
        ids[loose] = ids[usable & ~loose].max(initial=0) + 1 + np.arange(np.count_nonzero(loose))
        order = np.flatnonzero(usable)
        order = order[np.lexsort((frames[order], ids[order]))]
        repeated = (np.diff(ids[order], prepend=-1) == 0) & (np.diff(frames[order], prepend=-1) == 0)
        self.problems.add_all(np.sort(order[repeated]), found.locate, "its track has this frame already")
        order = order[~repeated]

        self.progress("Making tracks", 0, None)
        track_ids, confidence = ids[order].astype(np.int64), column(found.confidence)[order]
        rows = make_rows(
            frames[order],
            found.boxes[order],
            column(found.source)[order],
            visibility[order],
            np.where((confidence >= 0) & (confidence <= 1), confidence, np.nan),
        )
        tracks = self._tracks(track_ids, column(found.labels, object)[order])
        attributes = {name: values[order] for name, values in found.attributes.items()}
        tracks, labels = attach(tracks, track_ids, rows, attributes, checked_classes(labels))
        if self.footage.frames and len(rows) and (last := int(rows["frame"].max())) >= self.footage.frames:
            self.footage = replace(self.footage, frames=last + 1)
        return Annotations.build(track_ids, rows, tracks, labels, self.footage)

    def _faults(
        self,
        frames: NDArray[np.float64],
        ids: NDArray[np.float64],
        boxes: NDArray[np.float64],
        visibility: NDArray[np.float64],
    ) -> Iterable[tuple[str, NDArray[np.bool_]]]:
        yield "its frame is not a whole number", ~np.isfinite(frames) | (frames != np.floor(frames))
        yield "its frame is before the first", frames < 0
        if self.video_frames:
            yield f"the video has only {counted(self.video_frames, 'frame')}", frames >= self.video_frames
        yield f"its frame is past the limit of {MAX_FRAMES:,}", frames >= MAX_FRAMES
        whole = (ids == np.floor(ids)) & (ids >= 0) & (ids <= MOST_TRACK_ID)
        yield f"its track id is not a whole number from 0 to {MOST_TRACK_ID:,}", ~whole & ~np.isnan(ids)
        boxed = visibility <= Visibility.OCCLUDED
        yield "its box is not four numbers", boxed & ~np.isfinite(boxes).all(axis=1)
        yield "its box has no width or no height", boxed & (boxes[:, 2:] <= 0).any(axis=1)
        yield "its box is larger than any frame", boxed & (np.abs(boxes) > MOST_PIXELS).any(axis=1)

    def _tracks(self, ids: NDArray[np.int64], labels: Column) -> list[Track]:
        """Each track with the first label that its rows give."""
        changes = np.diff(ids, prepend=-1) != 0
        changes[1:] |= labels[1:] != labels[:-1]
        names: dict[int, str] = {}
        mixed = set()
        for id, label in zip(ids[changes].tolist(), labels[changes].tolist(), strict=True):
            if not names.get(id):
                names[id] = label if label.strip() else ""
            elif label.strip() and label != names[id]:
                mixed.add(id)
        if mixed:
            self.notes.append(
                f"The label changes within {counted(len(mixed), 'track')}, such as track {min(mixed)}. "
                "Each keeps its first."
            )
        return [Track(id, name or DEFAULT_LABEL) for id, name in names.items()]


def checked_classes(labels: Iterable[Label]) -> tuple[Label, ...]:
    """A file's list of classes, without nameless and repeated ones."""
    first: dict[str, Label] = {}
    for label in labels:
        if not 0 <= label.id < MOST_CLASSES:
            raise FormatError(f"The class id of {label.name!r} is not between 0 and {MOST_CLASSES:,}.")
        if label.name.strip() and label.name != unused_class(label.id):
            first.setdefault(label.name, label)
    return tuple(first.values())


def unused_class(id: int) -> str:
    """Fills the place of a class id that no label has, in lists where the place is the id."""
    return f"unused-{id}"


def class_labels(ids: NDArray[np.float64], names: Mapping[int, str]) -> tuple[Column, list[Label]]:
    """Each row's label from its class id, and the classes. An id with no name is called by its number."""
    used, index = np.unique(
        np.where((ids >= 0) & (ids < MOST_CLASSES), ids, -1).astype(int), return_inverse=True
    )
    named = {id: f"class {id}" for id in used.tolist() if id >= 0} | dict(names)
    labels = np.array([named.get(id, DEFAULT_LABEL) for id in used.tolist()], object)[index]
    return labels, [Label(id, name) for id, name in sorted(named.items())]


def from_corners(corners: NDArray[np.float64]) -> NDArray[np.float64]:
    with np.errstate(invalid="ignore", over="ignore"):
        return np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]])


def polygon_bounds(points: NDArray[np.float64]) -> NDArray[np.float64]:
    """The upright box round `x, y, x, y, ...`."""
    pairs = points.reshape(-1, 2)
    return from_corners(np.hstack([pairs.min(axis=0), pairs.max(axis=0)])[None]).ravel()
