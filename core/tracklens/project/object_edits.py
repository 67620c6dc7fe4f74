"""Edits to whole objects: making and describing them, labels and attributes, split, merge and swap."""

import operator
import re
from collections.abc import Iterable, Sequence
from typing import TypedDict, Unpack

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from tracklens.errors import InputError
from tracklens.project.blocks import cut, joined
from tracklens.project.box_edits import BoxEdits
from tracklens.project.draft import Draft
from tracklens.project.label_set import check_value, checked, covering, united
from tracklens.project.model import (
    DEFAULT_LABEL,
    LABELS,
    Attribute,
    Label,
    Series,
    Track,
    Value,
)
from tracklens.project.rows import Rows, has_box, is_key, is_users, matching, overlay


class TrackChanges(TypedDict, total=False):
    label: str
    name: str
    colour: str | None
    hidden: bool
    locked: bool


class ObjectEdits(BoxEdits):
    def add_track(
        self,
        label: str | None = None,
        frame: int | None = None,
        box: Sequence[float] | None = None,
        id: int | None = None,
    ) -> int:
        """A new object, with `box` drawn on `frame` if given. A new label joins the label set."""
        with self._edit("New object") as draft:
            id = draft.contents.catalogue.next_track if id is None else operator.index(id)
            if id in self.tracks or not 0 <= id < 2**62:
                raise InputError(f"The id {id} is {'taken' if id in self.tracks else 'out of range'}.")
            self._put_labelled(
                draft, Track(id, label or next((each.name for each in self.labels), DEFAULT_LABEL))
            )
            if box is not None:
                self.set_box(id, frame or 0, box)
            return id

    def update_track(self, track: int, **changes: Unpack[TrackChanges]) -> None:
        """Relabel, rename, recolour, hide or lock an object."""
        if unknown := changes.keys() - TrackChanges.__annotations__.keys():
            raise InputError(f"update_track cannot change {', '.join(sorted(unknown))}.")
        if (colour := changes.get("colour")) and not re.fullmatch("#[0-9a-fA-F]{6}", colour):
            raise InputError(f"A colour is written as #rrggbb, not {colour!r}.")
        with self._edit(_name_of(changes)) as draft:
            old = self._known(track)
            new = replace(old, **changes)
            if new.label == old.label:
                draft.put_track(new)
            else:
                self._unlocked(track)
                self._put_labelled(draft, new)
            if new.locked:
                self._stop_jobs(track)

    def delete_track(self, track: int) -> None:
        with self._edit("Delete object") as draft:
            self._unlocked(track)
            self._stop_jobs(track)
            draft.remove_track(track)

    def set_attribute(
        self, track: int, name: str, value: Value | None, frames: range | int | None = None
    ) -> None:
        """Set an attribute for the whole track, for a range, or from one frame until it next changes.

        None unsets it. An attribute that the label lacks is added to the label.
        """
        with self._edit("Set attribute") as draft:
            old = self._unlocked(track)
            known = self._label(old.label).attribute(name)
            if known and value is not None:
                check_value(known, value)
            if known and not known.per_frame and frames is not None:
                raise InputError(f"The attribute {name!r} belongs to the whole track, not to frames.")
            new = _without(old, [name])
            if frames is not None or (known and known.per_frame):
                series = old.series.get(name) or Series.of([(0, old.attributes.get(name))])
                if frames is None or isinstance(frames, range):
                    span = self._clipped(self._frames if frames is None else frames)
                else:
                    start = self._checked_frame(frames)
                    span = range(start, next((at for at in series.frames if at > start), self._frames.stop))
                if span:
                    stop = None if span.stop == self._frames.stop else span.stop
                    series = series.spliced(Series((0,), (value,)), span.start, stop)
                new = replace(new, series=new.series | ({name: series} if series.frames else {}))
            elif value is not None:
                new = replace(new, attributes=new.attributes | {name: value})
            draft.put_track(new)
            if not known:
                draft.put_labels(checked(covering(self.labels, [new])))

    def set_labels(self, labels: Iterable[Label]) -> None:
        """Replace the label set. A known class id with a new name renames that label on its objects."""
        labels = checked(labels)
        by_id, by_name = {label.id: label for label in labels}, {label.name: label for label in labels}
        with self._edit("Edit labels") as draft:
            old_labels = {label.name: label for label in self.labels}
            changed = {name for name, old in old_labels.items() if by_name.get(name) != old}
            for track in [track for track in self.tracks.values() if track.label in changed]:
                old = old_labels[track.label]
                new = by_name.get(old.name) or by_id.get(old.id)
                if new is None or (new.name != old.name and new.name in old_labels):
                    raise InputError(f"The label {old.name!r} is in use: relabel object {track.id} first.")
                if new.attributes != old.attributes:
                    dropped = [each.name for each in old.attributes if not new.attribute(each.name)]
                    added = [each for each in new.attributes if not old.attribute(each.name)]
                    track = _with_defaults(_without(track, dropped), added)
                draft.put_track(replace(track, label=new.name))
            draft.put_labels(labels)

    def use_label_set(self, labels: Iterable[Label]) -> None:
        """Take another project's labels and class ids. Labels that are in use here, and not there, stay."""
        with self._edit("Use label set"):
            used = {track.label for track in self.tracks.values()}
            self.set_labels(united(checked(labels), [label for label in self.labels if label.name in used]))

    def split(self, track: int, frame: int) -> int:
        """Give the rows from `frame` on to a new object, and return its id."""
        with self._edit("Split") as draft:
            old = self._unlocked(track)
            if (frame := self._checked_frame(frame)) not in self.layer().extent(track)[1:]:
                raise InputError(
                    f"To split object {track}, go to a frame after its first and up to its last."
                )
            self._stop_jobs(track)
            new = replace(old, id=draft.contents.catalogue.next_track, name="", colour=None)
            draft.put_track(new)
            draft.graft(new.id, draft.take_from(track, frame))
            return new.id

    def merge(self, first: int, second: int) -> int:
        """Join two objects under the id of the one that begins earlier, and return that id.

        On a frame that both have, a key frame beats an accepted box, then a computed one, then no box.
        """
        if first == second:
            raise InputError("Choose two different objects to merge.")
        with self._edit("Merge") as draft:
            starts = {id: self.layer().extent(id) or range(self._frames.stop, 0) for id in (first, second)}
            early, late = (self._unlocked(id) for id in sorted(starts, key=lambda id: (starts[id].start, id)))
            ours, theirs = (self.layer().blocks.get(track.id, {}) for track in (early, late))
            both = sorted(ours.keys() & theirs.keys())
            shared = cut(_merged(joined(map(ours.get, both)), joined(map(theirs.get, both))))
            self._stop_jobs(first, second)
            for index, block in (draft.take_from(late.id, 0) | shared).items():
                draft.put((LABELS, early.id, index), block)
            draft.remove_track(late.id)
            series = {
                name: early.series.get(name, Series()).spliced(values, starts[late.id].start)
                for name, values in late.series.items()
            }
            draft.put_track(
                replace(early, attributes=late.attributes | early.attributes, series=early.series | series)
            )
            return early.id

    def swap(self, first: int, second: int, frame: int) -> None:
        """Exchange two objects' rows, and the attributes that change by frame, from `frame` on."""
        if first == second:
            raise InputError("Choose two different objects to swap.")
        with self._edit("Swap ids") as draft:
            pair, frame = (self._unlocked(first), self._unlocked(second)), self._checked_frame(frame)
            self._stop_jobs(first, second)
            tails = {track.id: draft.take_from(track.id, frame) for track in pair}
            for ours, theirs in (pair, pair[::-1]):
                draft.graft(ours.id, tails[theirs.id])
                series = {
                    name: ours.series.get(name, Series()).spliced(theirs.series.get(name, Series()), frame)
                    for name in ours.series | theirs.series
                }
                draft.put_track(
                    replace(ours, series={name: each for name, each in series.items() if each.frames})
                )

    def _label(self, name: str) -> Label:
        return next(label for label in self.labels if label.name == name)

    def _put_labelled(self, draft: Draft, track: Track) -> None:
        draft.put_labels(checked(covering(self.labels, [Track(track.id, track.label)])))
        draft.put_track(_with_defaults(track, self._label(track.label).attributes))


def _name_of(changes: TrackChanges) -> str:
    if "hidden" in changes:
        return "Hide" if changes["hidden"] else "Show"
    if "locked" in changes:
        return "Lock" if changes["locked"] else "Unlock"
    return "Change label" if "label" in changes else "Rename" if "name" in changes else "Change colour"


def _without(track: Track, names: Sequence[str]) -> Track:
    return replace(
        track,
        attributes={name: value for name, value in track.attributes.items() if name not in names},
        series={name: series for name, series in track.series.items() if name not in names},
    )


def _with_defaults(track: Track, attributes: Iterable[Attribute]) -> Track:
    values, series = dict(track.attributes), dict(track.series)
    for each in attributes:
        if each.default is None or each.name in values or each.name in series:
            continue
        if each.per_frame:
            series[each.name] = Series((0,), (each.default,))
        else:
            values[each.name] = each.default
    return replace(track, attributes=values, series=series)


def _merged(early: Rows, late: Rows) -> Rows:
    ours, theirs = matching(early, late)
    keys = is_key(early)[ours] & is_key(late)[theirs]
    clashes = ours[keys][(early["box"][ours[keys]] != late["box"][theirs[keys]]).any(axis=1)]
    if len(clashes):
        frame = early["frame"][clashes[0]]
        raise InputError(f"Both objects have a key frame on frame {frame}. Delete one of them first.")
    wins = np.ones(len(late), np.bool_)
    wins[theirs] = _rank(late)[theirs] >= _rank(early)[ours]
    return overlay(early, late.compress(wins))


def _rank(rows: Rows) -> NDArray[np.int_]:
    return np.asarray(2 * has_box(rows) + is_users(rows) + is_key(rows))
