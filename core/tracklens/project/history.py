"""Undo steps. A run's step keeps growing while later edits pile up on it, so a step may be undone in part."""

from dataclasses import dataclass, field
from itertools import chain, count
from typing import cast

import numpy as np

from tracklens.project.blocks import Block, block_of, joined
from tracklens.project.draft import Address, Draft, Revision
from tracklens.project.rows import absent_from, is_users, overlay


@dataclass(eq=False)
class UndoStep:
    name: str
    edits: dict[Address, Revision] = field(default_factory=dict)
    """What the user changed."""
    writes: dict[Address, list[Revision]] = field(default_factory=dict)
    """What the step's runs changed after that: several revisions of a block where an edit came between."""
    runs: set[int] = field(default_factory=set)
    begun: int = field(default_factory=count().__next__)
    """The order of the undo stack. It must agree with the order in which newer runs beat older ones."""

    @property
    def tracks(self) -> set[tuple[int, int]]:
        """The layer and id of each track that it touches."""
        return {(address[0], address[1]) for address in chain(self.edits, self.writes) if len(address) > 1}

    def continues(self, address: Address, revision: Revision) -> bool:
        """Whether `revision` replaces a block that this step's runs wrote, and that undo will never need."""
        return address in self.writes and self.writes[address][-1].after is revision.before

    def add_writes(self, revisions: dict[Address, Revision]) -> None:
        for address, revision in revisions.items():
            if self.continues(address, revision):
                revision = Revision(self.writes[address].pop().before, revision.after)
            self.writes.setdefault(address, []).append(revision)

    def revert(self, draft: Draft) -> None:
        for address, revisions in self.writes.items():
            draft.put(address, self._without_runs(draft.get(address), revisions))
        for address, edit in self.edits.items():
            if len(address) < 3 or (now := draft.get(address)) is edit.after:
                draft.put(address, edit.before)
            else:
                draft.put(address, _restored(now, edit.before, _changed_frames(edit)))

    def _without_runs(self, block: Block | None, revisions: list[Revision]) -> Block | None:
        if len(revisions) == 1 and block is revisions[0].after:
            return cast(Block | None, revisions[0].before)
        rows = joined([block])
        owned = set(rows["frame"][np.isin(rows["run"], list(self.runs)) & ~is_users(rows)].tolist())
        for revision in reversed(revisions):
            block = _restored(block, revision.before, owned & _changed_frames(revision))
        return block


def _changed_frames(revision: Revision) -> set[int]:
    old, new = joined([revision.before]), joined([revision.after])
    return {*old["frame"][absent_from(old, new)].tolist(), *new["frame"][absent_from(new, old)].tolist()}


def _restored(block: Block | None, earlier: Block | None, frames: set[int]) -> Block | None:
    """`block`, with what `earlier` had on `frames`."""
    now, then = joined([block]), joined([earlier])
    kept = now.compress(~np.isin(now["frame"], list(frames)))
    return block_of(overlay(kept, then.compress(np.isin(then["frame"], list(frames)))))
