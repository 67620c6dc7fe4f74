"""A project's contents, and the working copy in which an edit changes them."""

from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
from msgspec import Struct

from tracklens.project.blocks import SPAN, Blocks, block_of, cut, indices_within, joined
from tracklens.project.layer import Layer
from tracklens.project.model import LABELS, REFERENCE, Label, Track
from tracklens.project.rows import ROW, Rows, overlay

_NO_BLOCKS: Blocks = {}


class Catalogue(Struct, frozen=True):
    labels: tuple[Label, ...] = ()
    next_track: int = 1
    """Above every id that has been used, so that a deleted object's id goes to no other."""


@dataclass(frozen=True, eq=False)
class Contents:
    """Everything that undo covers."""

    catalogue: Catalogue = field(default_factory=Catalogue)
    layers: dict[int, Layer] = field(
        default_factory=lambda: {LABELS: Layer(LABELS, "labels"), REFERENCE: Layer(REFERENCE, "reference")}
    )


Address: TypeAlias = tuple[int, ...]
"""`()` is the catalogue, `(layer,)` a layer's name, `(layer, track)` a track, and with an index, a block."""


class Revision(Struct, gc=False):
    """What an address held and now holds; None is nothing."""

    before: Any
    after: Any


class Draft:
    """Shares with the original all that it has not changed, and remembers what it has."""

    def __init__(self, original: Contents) -> None:
        self.contents = replace(original, layers=dict(original.layers))
        self._revisions: dict[Address, Revision] = {}
        self._own_blocks: dict[int, set[int]] = {}
        """For each layer that has been copied, the tracks whose blocks have been."""
        self._unordered: set[int] = set()

    @property
    def labels(self) -> Layer:
        return self.contents.layers[LABELS]

    def get(self, address: Address) -> Any:
        """The track or the block at `address`, or None."""
        layer = self.contents.layers.get(address[0])
        if layer is None:
            return None
        if len(address) == 2:
            return layer.tracks.get(address[1])
        return layer.blocks.get(address[1], _NO_BLOCKS).get(address[2])

    def put(self, address: Address, value: Any) -> None:
        before: Any
        depth, layers = len(address), self.contents.layers
        if depth == 0:
            before, self.contents = self.contents.catalogue, replace(self.contents, catalogue=value)
        else:
            layer = layers[address[0]] if address[0] in self._own_blocks else self._own_layer(address[0])
            if depth == 1:
                before, layers[layer.id] = layer.name or None, replace(layer, name=value or "")
            else:
                holder: dict[int, Any] = layer.tracks if depth == 2 else self._own(layer, address[1])
                before = holder.get(address[-1])
                if value is None:
                    holder.pop(address[-1], None)
                else:
                    holder[address[-1]] = value
                    if depth == 2 and before is None:
                        self._unordered.add(layer.id)
        earlier = self._revisions.get(address)
        self._revisions[address] = Revision(earlier.before if earlier else before, value)

    def finish(self) -> dict[Address, Revision]:
        """Tidy `contents` for readers, and tell how it differs from the original."""
        layers = self.contents.layers
        for id, tracks in self._own_blocks.items():
            layer = layers[id]
            for track in [track for track in tracks if not layer.blocks[track]]:
                del layer.blocks[track]
            if not layer.name:
                del layers[id]
            elif id in self._unordered:
                layers[id] = replace(
                    layer, tracks={each: layer.tracks[each] for each in sorted(layer.tracks)}
                )
        return {address: each for address, each in self._revisions.items() if each.before != each.after}

    def put_track(self, track: Track, layer: int = LABELS) -> None:
        self.put((layer, track.id), track)
        catalogue = self.contents.catalogue
        if layer == LABELS and track.id >= catalogue.next_track:
            self.put((), Catalogue(catalogue.labels, track.id + 1))

    def put_labels(self, labels: tuple[Label, ...]) -> None:
        self.put((), Catalogue(labels, self.contents.catalogue.next_track))

    def remove_track(self, track: int, layer: int = LABELS) -> None:
        self.take_from(track, 0, layer)
        self.put((layer, track), None)

    def replace_rows(self, track: int, frames: range, rows: Rows, layer: int = LABELS) -> None:
        """Make `rows`, which lie within `frames` and in order, all that the track has there."""
        if not frames:
            return
        old = self.contents.layers[layer].blocks.get(track, {})
        head, tail = (joined([old.get(frame // SPAN)]) for frame in (frames[0], frames[-1]))
        head = head[: head["frame"].searchsorted(frames.start)]
        tail = tail[tail["frame"].searchsorted(frames.stop) :]
        parts = [np.ascontiguousarray(part).view(np.uint8) for part in (head, rows, tail)]
        new = cut(np.concatenate(parts).view(ROW))
        for index in {*indices_within(old, frames), *new}:
            was, block = old.get(index), new.get(index)
            if not (was and block and was.data == block.data):
                self.put((layer, track, index), block)

    def put_rows(self, track: int, rows: Rows, layer: int = LABELS) -> None:
        """Write `rows`, which are in order, over whatever the track has on their frames."""
        if len(rows):
            frames = range(int(rows["frame"][0]), int(rows["frame"][-1]) + 1)
            if len(rows) < len(frames):
                rows = overlay(self.contents.layers[layer].rows(track, frames), rows)
            self.replace_rows(track, frames, rows, layer)

    def take_from(self, track: int, frame: int, layer: int = LABELS) -> Blocks:
        """Remove and return the track's rows from `frame` on."""
        taken: Blocks = {}
        for index, block in list(self.contents.layers[layer].blocks.get(track, {}).items()):
            if index * SPAN >= frame:
                taken[index] = block
                self.put((layer, track, index), None)
            elif index == frame // SPAN:
                rows = joined([block])
                if (kept := int(rows["frame"].searchsorted(frame))) < len(rows):
                    taken |= cut(rows[kept:])
                    self.put((layer, track, index), block_of(rows[:kept]))
        return taken

    def graft(self, track: int, blocks: Blocks, layer: int = LABELS) -> None:
        """Give the track `blocks`, over whatever it has on their rows' frames."""
        for index, block in blocks.items():
            under = self.get((layer, track, index))
            merged = block_of(overlay(joined([under]), joined([block]))) if under else block
            self.put((layer, track, index), merged)

    def _own_layer(self, id: int) -> Layer:
        shared = self.contents.layers.get(id) or Layer(id, "")
        self.contents.layers[id] = replace(shared, tracks=shared.tracks.copy(), blocks=shared.blocks.copy())
        self._own_blocks[id] = set()
        return self.contents.layers[id]

    def _own(self, layer: Layer, track: int) -> Blocks:
        if track not in (owned := self._own_blocks[layer.id]):
            layer.blocks[track] = layer.blocks.get(track, _NO_BLOCKS).copy()
            owned.add(track)
        return layer.blocks[track]
