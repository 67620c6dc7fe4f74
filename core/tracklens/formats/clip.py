"""One video's share of an export, in the forms that writers need."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracklens.geometry import Box
from tracklens.progress import Progress, silent
from tracklens.project import Annotations, Footage, Label, Rows, Track, Value, Visibility, has_box

from .attributes import Column
from .inputs import ROWS_AT_ONCE
from .reading import unused_class
from .stills import Stills

_DEVICES = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)


class Block(NamedTuple):
    picks: NDArray[np.int64]
    """Picks these rows from any column of the clip."""
    ids: NDArray[np.int64]
    rows: Rows


@dataclass(eq=False)
class Clip:
    name: str
    """Safe in a path, and unique in the export."""
    annotations: Annotations
    """The chosen rows, with the labels of the whole export."""
    frames: NDArray[np.int64]
    """The exported frames, in order."""
    step: int = 1
    """Between one chosen frame and the next."""
    video: Path | None = None
    subset: str = "train"
    alone: bool = True
    """Whether it is the export's only video."""
    with_images: bool = False
    renumbered: bool = False
    """Whether `frames` become a sequence of their own, counted afresh."""
    progress: Progress = silent

    @property
    def footage(self) -> Footage:
        return self.annotations.footage

    @property
    def video_name(self) -> str:
        """As text, which a file's name need not be."""
        return self.footage.name.encode(errors="replace").decode()

    @property
    def folder(self) -> str:
        """Starts the paths of a format that has a folder for each video."""
        return "" if self.alone else f"{self.subset}/{self.name}/"

    @cached_property
    def boxed(self) -> NDArray[np.int64]:
        """The rows that have a box, by track and then by frame."""
        return np.flatnonzero(has_box(self.annotations.rows))

    @cached_property
    def boxed_by_frame(self) -> NDArray[np.int64]:
        return self.boxed[np.argsort(self.annotations.rows["frame"][self.boxed], kind="stable")]

    @cached_property
    def class_ids(self) -> dict[str, int]:
        return {label.name: label.id for label in self.annotations.labels}

    @cached_property
    def sequence(self) -> NDArray[np.int64]:
        """The video's frame for each line or image of a format that has no gaps."""
        return (
            self.frames
            if self.renumbered
            else np.arange(max(self.footage.frames or 0, self.frames.max(initial=-1) + 1))
        )

    @cached_property
    def _boxed_frames(self) -> NDArray[np.int64]:
        return self.annotations.rows["frame"][self.boxed_by_frame].astype(np.int64)

    def boxes_on(self, frame: int) -> Iterator[tuple[Track, Box, Visibility]]:
        first, last = np.searchsorted(self._boxed_frames, (frame, frame + 1))
        for index in self.boxed_by_frame[first:last]:
            row, track = (
                self.annotations.rows[index],
                self.annotations.tracks[self.annotations.track_ids[index]],
            )
            yield track, Box(*row["box"].tolist()), Visibility(row["visibility"])

    def runs(self, step: int) -> tuple[NDArray[np.bool_], NDArray[np.bool_], NDArray[np.bool_]]:
        """For each of `boxed`: is it its track's first, its last, and without a box `step` frames on?"""
        ids, frames = self.annotations.track_ids[self.boxed], self.annotations.rows["frame"][self.boxed]
        last = np.diff(ids, append=-1) != 0
        return np.diff(ids, prepend=-1) != 0, last, last | (np.diff(frames, append=0) != step)

    def blocks(self, index: NDArray[np.int64]) -> Iterator[Block]:
        """The rows in `index`, a block at a time, with progress."""
        for start in range(0, len(index), ROWS_AT_ONCE):
            self.progress("Writing boxes", start, len(index))
            part = index[start : start + ROWS_AT_ONCE]
            yield Block(part, self.annotations.track_ids[part], self.annotations.rows.take(part))

    def by_track(self, render: Callable[[Track], object]) -> Column:
        """For each row, what `render` makes of its track."""
        tracks = self.annotations.tracks
        values = np.fromiter(map(render, tracks.values()), object, len(tracks))
        return values[np.searchsorted(np.fromiter(tracks, np.int64), self.annotations.track_ids)]

    def by_attributes(self, render: Callable[[Mapping[str, Value]], str]) -> Column:
        """For each row, what `render` makes of its attributes. It is called only where they change."""
        bare = render({})
        column = self.by_track(lambda track: render(track.attributes) if track.attributes else bare)
        for track in self.annotations.tracks.values():
            if track.series:
                starts = sorted({-1, *(frame for series in track.series.values() for frame in series.frames)})
                texts = np.array([render(track.attributes_at(frame)) for frame in starts], object)
                first, frames = (
                    self.annotations.track_ids.searchsorted(track.id),
                    self.annotations.of(track.id)["frame"],
                )
                column[first : first + len(frames)] = texts[np.searchsorted(starts, frames, "right") - 1]
        return column

    def per_frame(self, lines: Callable[[Block], list[str]]) -> Iterator[tuple[int, str]]:
        """Each exported frame with the text of its boxes, which `lines` gives for a block of rows."""
        texts = chain.from_iterable(map(lines, self.blocks(self.boxed_by_frame)))
        ends = np.searchsorted(self._boxed_frames, self.frames, "right")
        for frame, count in zip(self.frames.tolist(), np.diff(ends, prepend=0).tolist(), strict=True):
            yield frame, "".join(islice(texts, count))

    def image_name(self, frame: int) -> str:
        """A path that no other frame of the export has. An image folder keeps its own names."""
        if frame < len(self.footage.images) and self.footage.images[frame]:
            name = PurePosixPath(self.footage.images[frame].replace("\\", "/")).name
            name = (
                name
                if name.strip(". ") and ":" not in name and name.isprintable()
                else f"{safe_name(name)}.jpg"
            )
            return name if self.alone else f"{self.name}/{name}"
        return f"{'' if self.alone else self.name + '_'}frame_{frame:06}.jpg"

    def sizes(self, frames: NDArray[np.integer]) -> NDArray[np.int64]:
        """The width and height of each of `frames`."""
        if isinstance(self.footage, Stills):
            return self._still_sizes.take(frames, axis=0)
        return np.full((len(frames), 2), (self.footage.width, self.footage.height), np.int64)

    @cached_property
    def _still_sizes(self) -> NDArray[np.int64]:
        assert isinstance(self.footage, Stills)
        return np.array(self.footage.sizes, np.int64).reshape(-1, 2)


def safe_name(text: str) -> str:
    """`text` as one part of a path on any system. Letters and digits of any script stay."""
    name = re.sub(r"[^\w-]+", "_", text).strip("_-").encode()[:120].decode(errors="ignore")
    return f"{name}_" if not name or _DEVICES.fullmatch(name) else name


def with_suffix(name: str, suffix: str) -> str:
    return posixpath.splitext(name)[0] + suffix


def class_names(labels: tuple[Label, ...]) -> list[str]:
    """The labels as a list in which the place is the class id."""
    names = {label.id: label.name for label in labels}
    return [names.get(id) or unused_class(id) for id in range(max(names, default=-1) + 1)]


def one_line(text: str) -> str:
    return " ".join(text.splitlines())
