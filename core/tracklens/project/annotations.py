"""Tracks and their boxes in bulk: what imports make and exports read."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tracklens.project.label_set import covering
from tracklens.project.model import Footage, Label, Track
from tracklens.project.rows import NO_ROWS, Rows


@dataclass(frozen=True)
class Annotations:
    """One flat table of rows, ordered by track and then by frame, with at most one row for each pair."""

    tracks: Mapping[int, Track] = field(default_factory=dict)
    """By id, in order. A track may have no rows."""
    track_ids: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))
    """Each row's track."""
    rows: Rows = field(default_factory=lambda: NO_ROWS)
    labels: tuple[Label, ...] = ()
    """Every track's label is here, with its class id and the definitions of its attributes."""
    footage: Footage = field(default_factory=Footage)

    @classmethod
    def build(
        cls,
        track_ids: ArrayLike,
        rows: Rows,
        tracks: Iterable[Track] = (),
        labels: Iterable[Label] = (),
        footage: Footage | None = None,
    ) -> Self:
        """From rows in any order; of two for one track and frame, the first is kept.

        Tracks, labels and attribute definitions that are used but not given are added.
        """
        ids = np.broadcast_to(np.asarray(track_ids, np.int64), rows.shape)
        order = np.lexsort((rows["frame"], ids))
        ids, frames = ids[order], rows["frame"][order]
        first = np.ones(len(ids), np.bool_)
        first[1:] = (ids[1:] != ids[:-1]) | (frames[1:] != frames[:-1])
        given = {track.id: track for track in tracks}
        known = {id: given.get(id) or Track(id) for id in sorted({*given, *_distinct(ids)})}
        label_set = covering(tuple(labels), known.values())
        return cls(known, ids[first], rows.take(order[first]), label_set, footage or Footage())

    def of(self, track: int) -> Rows:
        """One track's rows, without copying them."""
        return self.rows[self.track_ids.searchsorted(track) : self.track_ids.searchsorted(track, "right")]

    def where(self, keep: NDArray[np.bool_]) -> Self:
        """Only the rows picked by `keep`, and the tracks that still have any."""
        ids = self.track_ids[keep]
        tracks = {id: self.tracks[id] for id in _distinct(ids)}
        return type(self)(tracks, ids, self.rows.compress(keep), self.labels, self.footage)

    def __iter__(self) -> Iterator[tuple[Track, Rows]]:
        return ((track, self.of(id)) for id, track in self.tracks.items())


def _distinct(ordered: NDArray[np.int64]) -> list[int]:
    """`np.unique` takes no advantage of the order, and is slow where there are many."""
    return list(ordered[np.diff(ordered, prepend=ordered[:1] - 1) != 0].tolist())
