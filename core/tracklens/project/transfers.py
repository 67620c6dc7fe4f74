"""Tracks that arrive or leave in bulk: import, export, the reference, and trial runs."""

from collections.abc import Iterable
from enum import Enum

import numpy as np
from msgspec.structs import replace

from tracklens.errors import InputError
from tracklens.project.annotations import Annotations
from tracklens.project.blocks import SPAN, Block, Mark, block_of, joined
from tracklens.project.document import Document
from tracklens.project.draft import Draft
from tracklens.project.errors import ImportConflictError
from tracklens.project.label_set import checked, covering, united
from tracklens.project.model import DEFAULT_LABEL, LABELS, REFERENCE, Track
from tracklens.project.rows import Rows, editable, has_bad_box, is_users, matching, overlay


class OnConflict(Enum):
    """What an import does with an object whose id is already in the project."""

    REFUSE = "refuse"
    """Join the two, but raise `ImportConflictError` if that would change any of the user's work."""
    KEEP = "keep"
    """Join the two; the user's work stays."""
    REPLACE = "replace"
    """Join the two; what is imported wins."""
    NEW_TRACKS = "new tracks"
    """Give the imported object a free id."""


class Transfers(Document):
    def annotations(self, layer: int = LABELS) -> Annotations:
        """A copy of a whole layer, as exports read it."""
        labels, view = self.labels if layer == LABELS else (), self.layer(layer)
        blocks = [[block for _, block in sorted(view.blocks.get(id, {}).items())] for id in view.tracks]
        counts = [sum(block.count for block in each) for each in blocks]
        return Annotations(
            view.tracks,
            np.repeat(np.array(list(view.tracks), np.int64), counts),
            joined(block for each in blocks for block in each),
            covering(labels, view.tracks.values()),
            self.footage,
        )

    def import_annotations(
        self, annotations: Annotations, on_conflict: OnConflict = OnConflict.REFUSE
    ) -> dict[int, int]:
        """Add tracks and rows as one undo step. Returns the id that each imported track has here."""
        self._check_importable(annotations)
        with self._edit("Import") as draft:
            taken = [id for id in annotations.tracks if id in self.tracks]
            ids = {id: id for id in annotations.tracks}
            if on_conflict is OnConflict.NEW_TRACKS:
                free = max(draft.contents.catalogue.next_track, max(ids, default=0) + 1)
                ids |= {id: new for new, id in enumerate(taken, free)}
            else:
                for id in taken:
                    self._unlocked(id)
                if on_conflict is OnConflict.REFUSE:
                    self._refuse_conflicts(annotations, taken)
                self._stop_jobs(*taken)
            for track, rows in annotations:
                track = replace(track, id=ids[track.id])
                if ours := self.tracks.get(track.id):
                    track = _joined_track(ours, track, theirs_win=on_conflict is OnConflict.REPLACE)
                    if on_conflict is not OnConflict.REPLACE:
                        rows = rows.compress(~np.isin(rows["frame"], _users(self.rows(track.id))["frame"]))
                draft.put_track(track)
                draft.put_rows(track.id, _without_runs(rows))
            arrived = [draft.labels.tracks[id] for id in ids.values()]
            # Unlabelled objects that joined labelled ones must not add a class that nothing uses.
            unused = {track.label for track in annotations.tracks.values()} & {DEFAULT_LABEL}
            unused -= {track.label for track in arrived}
            labels = united(self.labels, [label for label in annotations.labels if label.name not in unused])
            draft.put_labels(checked(covering(labels, arrived)))
            return ids

    def set_reference(self, annotations: Annotations | None) -> None:
        """Replace the ground truth, or with None remove it."""
        self._check_importable(annotations or Annotations())
        with self._edit("Load reference" if annotations else "Remove reference") as draft:
            _empty(draft, REFERENCE)
            fill_reference(draft, annotations or Annotations())

    def add_trial(self, name: str, tracks: Iterable[int], frame: int) -> int:
        """The id of a new layer, with the tracks' rows on `frame`, for a run that leaves the labels alone."""
        with self._edit("Trial run") as draft:
            layer = max(draft.contents.layers) + 1
            draft.put((layer,), name or "trial")
            for id in tracks:
                draft.put_track(Track(id, self._known(id).label), layer)
                draft.put_rows(id, self.rows(id, range(frame, frame + 1)), layer)
            return layer

    def adopt_trial(self, layer: int) -> None:
        """Move a trial's rows into the labels, around the user's own."""
        with self._edit("Adopt trial") as draft:
            self._check_trial(layer)
            tracks = [self._unlocked(id).id for id in self.layer(layer).tracks]
            self._stop_jobs(*tracks)
            for id in tracks:
                for index, block in draft.take_from(id, 0, layer).items():
                    draft.put((LABELS, id, index), _adopted(draft.get((LABELS, id, index)), block))
            self.discard_trial(layer)

    def discard_trial(self, layer: int) -> None:
        with self._edit("Discard trial") as draft:
            self._check_trial(layer)
            self._revoke({(layer, id) for id in self.layer(layer).tracks})
            _empty(draft, layer)
            draft.put((layer,), None)

    def _check_trial(self, layer: int) -> None:
        if layer <= REFERENCE or not self.layer(layer).name:
            raise InputError(f"There is no trial {layer}.")

    def _check_importable(self, annotations: Annotations) -> None:
        rows = annotations.rows
        if len(rows):
            self._checked_frame(int(rows["frame"].min()))
            self._checked_frame(int(rows["frame"].max()))
        if len(bad := np.flatnonzero(has_bad_box(rows))):
            track, frame = annotations.track_ids[bad[0]], rows["frame"][bad[0]]
            raise InputError(f"The box of object {track} on frame {frame} is not finite, or has no area.")

    def _refuse_conflicts(self, annotations: Annotations, shared: list[int]) -> None:
        for id in shared:
            ours, theirs = _users(self.rows(id)), annotations.of(id)
            i, j = matching(ours, theirs)
            # Files round their numbers, so a project's own export is no conflict.
            same = np.isclose(ours["box"][i], theirs["box"][j], rtol=0, atol=0.011, equal_nan=True).all(
                axis=1
            )
            if len(clashes := ours["frame"][i[~same]]):
                raise ImportConflictError(
                    f"The import would replace your own work on object {id}: "
                    f"{len(clashes):,} of its frames, from frame {clashes[0]}."
                )
            here, there = self.tracks[id].label, annotations.tracks[id].label
            if here != there and DEFAULT_LABEL not in (here, there):
                raise ImportConflictError(
                    f"Object {id} is labelled {here!r} here, but {there!r} in the import."
                )


def fill_reference(draft: Draft, annotations: Annotations) -> None:
    for track, rows in annotations:
        draft.put_track(track, REFERENCE)
        draft.put_rows(track.id, _without_runs(rows), REFERENCE)


def _users(rows: Rows) -> Rows:
    return rows.compress(is_users(rows))


def _without_runs(rows: Rows) -> Rows:
    """Another project's run ids mean nothing here."""
    if rows["run"].any():
        rows = editable(rows)
        rows["run"] = 0
    return rows


def _joined_track(ours: Track, theirs: Track, *, theirs_win: bool) -> Track:
    loser, winner = (ours, theirs) if theirs_win else (theirs, ours)
    return replace(
        ours,
        label=loser.label if winner.label == DEFAULT_LABEL else winner.label,
        attributes=loser.attributes | winner.attributes,
        series=loser.series | winner.series,
    )


def _adopted(ours: Block | None, trial: Block) -> Block | None:
    if not trial.has(Mark.USERS) and (ours is None or (trial.count == SPAN and not ours.has(Mark.USERS))):
        return trial
    rows, old = joined([trial]), joined([ours])
    return block_of(overlay(overlay(old, rows.compress(~is_users(rows))), _users(old)))


def _empty(draft: Draft, layer: int) -> None:
    for id in list(draft.contents.layers[layer].tracks):
        draft.remove_track(id, layer)
