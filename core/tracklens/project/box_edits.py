"""Edits to one track's rows: drawing, key frames, marks, accepting, deleting and interpolating."""

from collections.abc import Sequence

import numpy as np

from tracklens.errors import InputError
from tracklens.project.blocks import Mark
from tracklens.project.document import Document
from tracklens.project.draft import Draft
from tracklens.project.rows import (
    NO_ROWS,
    Rows,
    Source,
    Visibility,
    checked_box,
    editable,
    has_box,
    is_users,
    make_rows,
)

_ADJUSTED_IOU = 0.2


class BoxEdits(Document):
    def set_box(self, track: int, frame: int, box: Sequence[float]) -> None:
        """Draw a key frame. Interpolated spans beside it follow.

        The user's occluded mark stays, and so does a tracker's if its box is only adjusted.
        """
        box = checked_box(box)
        with self._edit("Draw box") as draft:
            self._unlocked(track)
            old = self.row(track, frame := self._checked_frame(frame))
            visibility = Visibility.VISIBLE
            if old and old.box and (old.source.is_users or old.box.iou(box) >= _ADJUSTED_IOU):
                visibility = old.visibility
            draft.put_rows(track, make_rows(frame, box, Source.DRAWN, visibility))
            _follow_keys(draft, track, frame)

    def toggle_key(self, track: int, frame: int) -> None:
        """Make the frame a key frame, with the nearest box if it has none; or make a key frame computed."""
        with self._edit("Toggle key frame") as draft:
            self._unlocked(track)
            layer, row = self.layer(), self.row(track, frame := self._checked_frame(frame))
            sides = (layer.find(track, frame, direction, Mark.BOX) for direction in (-1, 1))
            nearest = [side for side in sides if side is not None]
            if row and row.is_key:
                ends = nearest if len(nearest) == 2 else [frame]
                anchors = np.concatenate([layer.rows(track, range(end, end + 1)) for end in ends])
                rows = _between(anchors, np.array([frame]))
                rows["visibility"] = row.visibility
                draft.put_rows(track, rows)
                _follow_keys(draft, track, frame)
            elif boxes := [
                near.box for at in (frame, *nearest) if (near := layer.row(track, at)) and near.box
            ]:
                self.set_box(track, frame, boxes[0])
            else:
                raise InputError(f"Object {track} has no box to make a key frame from. Draw one.")

    def mark(self, track: int, frames: range, visibility: Visibility) -> None:
        """Mark a span outside, occluded or visible. What is marked becomes the user's, so runs stop at it.

        Outside takes the span's boxes away, and visible takes outside marks away.
        """
        if visibility == Visibility.LOST:
            raise InputError("Only a tracker marks frames as lost. Mark them outside, or delete them.")
        with self._edit(f"Mark {Visibility(visibility).name.lower()}") as draft:
            self._unlocked(track)
            rows = editable(self.rows(track, frames := self._clipped(frames)))
            if visibility == Visibility.OUTSIDE:
                rows = make_rows(np.arange(frames.start, frames.stop), np.nan, Source.DRAWN, visibility)
            elif visibility == Visibility.OCCLUDED:
                if not has_box(rows).any():
                    raise InputError(f"Object {track} has no box there. Draw or interpolate one first.")
                _claim(rows, has_box(rows), visibility)
            else:
                _claim(rows, rows["visibility"] == Visibility.OCCLUDED, visibility)
                rows = rows.compress(rows["visibility"] != Visibility.OUTSIDE)
            draft.replace_rows(track, frames, rows)

    def accept(self, track: int, frames: range) -> None:
        """Make the span's computed rows the user's. Accepting a lost frame marks it outside."""
        with self._edit("Accept") as draft:
            self._unlocked(track)
            rows = editable(self.rows(track, frames := self._clipped(frames)))
            rows["visibility"][rows["visibility"] == Visibility.LOST] = Visibility.OUTSIDE
            rows["source"][~is_users(rows)] = Source.ACCEPTED
            draft.replace_rows(track, frames, rows)

    def delete_range(self, track: int, frames: range) -> None:
        with self._edit("Delete range") as draft:
            self._unlocked(track)
            self._stop_jobs(track)
            draft.replace_rows(track, self._clipped(frames), NO_ROWS)

    def end_track(self, track: int, frame: int) -> None:
        """Make `frame` the track's last, with an outside mark after it that keeps trackers from going on."""
        with self._edit("End track") as draft:
            self._unlocked(track)
            after = self._checked_frame(frame) + 1
            self._stop_jobs(track)
            draft.take_from(track, after)
            self.mark(track, range(after, after + 1), Visibility.OUTSIDE)

    def interpolate(self, track: int, frames: range | None = None) -> None:
        """Fill the gaps between two of the user's boxes along straight lines.

        With `frames`, only that span is filled, and any box just outside it serves as an end too.
        Frames that were lost or occluded come out occluded.
        """
        with self._edit("Interpolate") as draft:
            self._unlocked(track)
            frames = self._frames if frames is None else self._clipped(frames)
            rows = self.rows(track)
            beside = (rows["frame"] == frames.start - 1) | (rows["frame"] == frames.stop)
            anchors = rows.compress(is_users(rows) | (has_box(rows) & beside))
            at, boxed = anchors["frame"], has_box(anchors)
            if boxed.sum() < 2:
                raise InputError(f"Interpolation needs two key frames, and object {track} has {boxed.sum()}.")
            inside = np.arange(max(frames.start, at[0]), min(frames.stop, at[-1]))
            left = at.searchsorted(inside, "right") - 1
            gaps = inside[(at[left] != inside) & boxed[left] & boxed[left + 1]]
            draft.put_rows(track, _still_hidden(_between(anchors.compress(boxed), gaps), rows))


def _claim(rows: Rows, which: np.ndarray, visibility: Visibility) -> None:
    rows["visibility"][which] = visibility
    rows["source"][which & ~is_users(rows)] = Source.ACCEPTED


def _between(anchors: Rows, frames: np.ndarray) -> Rows:
    """Interpolated rows. Between two occluded anchors they are occluded too."""
    rows = make_rows(frames, np.nan, Source.INTERPOLATED)
    for side in range(4):
        rows["box"][:, side] = np.interp(frames, anchors["frame"], anchors["box"][:, side])
    rows["visibility"] = np.interp(frames, anchors["frame"], anchors["visibility"]) == Visibility.OCCLUDED
    return rows


def _still_hidden(rows: Rows, replaced: Rows) -> Rows:
    """A straight line says where the object is, and not that it can be seen there."""
    hidden = replaced["frame"][np.isin(replaced["visibility"], (Visibility.OCCLUDED, Visibility.LOST))]
    rows["visibility"][np.isin(rows["frame"], hidden)] = Visibility.OCCLUDED
    return rows


def _follow_keys(draft: Draft, track: int, frame: int) -> None:
    """Bring up to date each span at `frame` that holds nothing but interpolated rows."""
    layer = draft.labels
    here = layer.row(track, frame)
    before, after = (layer.find(track, frame, direction, Mark.USERS) for direction in (-1, 1))
    for start, end in [(before, frame), (frame, after)] if here and here.is_key else [(before, after)]:
        if start is None or end is None:
            continue
        rows = layer.rows(track, range(start, end + 1))
        anchors, inner = rows.take([0, -1]), rows[1:-1]
        if has_box(anchors).all() and (inner["source"] == Source.INTERPOLATED).all():
            draft.put_rows(track, _still_hidden(_between(anchors, inner["frame"]), inner))
