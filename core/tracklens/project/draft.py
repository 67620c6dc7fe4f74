"""A project's contents, and the working copy in which an edit changes them."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from msgspec import Struct

from tracklens.project.blocks import SPAN, Blocks, block_of, cut, indices_within, joined
from tracklens.project.layer import Layer
from tracklens.project.model import LABELS, REFERENCE, Label, Track
from tracklens.project.rows import ROW, Rows, overlay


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


class Revision(NamedTuple):
    """What an address held and now holds; None is nothing."""

    before: Any
    after: Any


class Draft:
    """Shares with the original all that it has not changed, and remembers what it has."""

    def __init__(self, original: Contents) -> None:
        self.contents = replace(original, layers=dict(original.layers))
        self._before: dict[Address, Any] = {}
        self._own_layers: set[int] = set()
        self._own_blocks: set[tuple[int, int]] = set()

    @property
    def labels(self) -> Layer:
        return self.contents.layers[LABELS]

    def get(self, address: Address) -> Any:
        if not address:
            return self.contents.catalogue
        layer = self.contents.layers.get(address[0])
        if layer is None:
            return None
        if len(address) == 3:
            return layer.blocks.get(address[1], {}).get(address[2])
        return layer.tracks.get(address[1]) if len(address) == 2 else layer.name or None

    def put(self, address: Address, value: Any) -> None:
        self._before.setdefault(address, self.get(address))
        if not address:
            self.contents = replace(self.contents, catalogue=value)
            return
        layer = self._own_layer(address[0])
        if len(address) == 1:
            self.contents.layers[layer.id] = replace(layer, name=value or "")
            return
        holder: dict[int, Any] = layer.tracks if len(address) == 2 else self._own(layer, address[1])
        if value is None:
            holder.pop(address[-1], None)
        else:
            holder[address[-1]] = value

    def finish(self) -> dict[Address, Revision]:
        """Tidy `contents` for readers, and tell how it differs from the original."""
        layers = self.contents.layers
        for id, track in self._own_blocks:
            if not layers[id].blocks[track]:
                del layers[id].blocks[track]
        for id in {address[0] for address in self._before if len(address) == 2}:
            layers[id] = replace(layers[id], tracks=dict(sorted(layers[id].tracks.items())))
        for id in [id for id in self._own_layers if not layers[id].name]:
            del layers[id]
        revisions = ((address, before, self.get(address)) for address, before in self._before.items())
        return {address: Revision(before, after) for address, before, after in revisions if before != after}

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
        layers = self.contents.layers
        if id not in self._own_layers:
            shared = layers.get(id) or Layer(id, "")
            layers[id] = replace(shared, tracks=dict(shared.tracks), blocks=dict(shared.blocks))
            self._own_layers.add(id)
        return layers[id]

    def _own(self, layer: Layer, track: int) -> Blocks:
        if (layer.id, track) not in self._own_blocks:
            layer.blocks[track] = dict(layer.blocks.get(track, {}))
            self._own_blocks.add((layer.id, track))
        return layer.blocks[track]
