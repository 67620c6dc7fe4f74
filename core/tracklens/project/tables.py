"""Turns a project's contents into the rows of its SQLite tables, and back."""

import json
import sqlite3
import zlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import msgspec
import numpy as np

from tracklens.errors import InputError
from tracklens.project.blocks import Block, cut
from tracklens.project.draft import Address, Catalogue, Contents, Revision
from tracklens.project.images import ParkedByImage
from tracklens.project.layer import Layer
from tracklens.project.model import LABELS, REFERENCE, Footage, Run, Track
from tracklens.project.places import VideoLink
from tracklens.project.rows import ROW

BlockIds = dict[Block, int]

_SETTING_TYPES: dict[str, Any] = {
    "footage": Footage | None,
    "video": VideoLink | None,
    "parked": ParkedByImage | None,
}


@dataclass
class Stored:
    """All that a project file holds."""

    contents: Contents = field(default_factory=Contents)
    runs: dict[int, Run] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    """JSON values that undo does not cover."""

    def setting(self, name: str) -> Any:
        """One of the settings that have a type, or None."""
        return msgspec.convert(self.settings.get(name), _SETTING_TYPES[name])

    def after(self, commit: "Commit", contents: Contents) -> "Stored":
        runs = self.runs | {run.id: run for run in commit.runs} if commit.runs else self.runs
        return Stored(contents, runs, {**self.settings, **commit.settings})


@dataclass
class Commit:
    """What one transaction writes."""

    revisions: Mapping[Address, Revision] = field(default_factory=dict)
    spent: Collection[Block] = ()
    """Blocks to drop now. Others that fall out of use stay until the file closes, which makes undo cheap."""
    runs: Collection[Run] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)


def whole(stored: Stored) -> Commit:
    """The commit that fills an empty file."""
    values: dict[Address, Any] = {(): stored.contents.catalogue}
    for id, layer in stored.contents.layers.items():
        values[id,] = layer.name
        values |= {(id, track.id): track for track in layer.tracks.values()}
        for track, blocks in layer.blocks.items():
            values |= {(id, track, index): block for index, block in blocks.items()}
    revisions = {address: Revision(None, value) for address, value in values.items()}
    return Commit(revisions, (), stored.runs.values(), stored.settings)


def write(connection: sqlite3.Connection, commit: Commit, ids: BlockIds) -> BlockIds:
    """Returns the ids of the blocks that were new to the file."""
    run, many = connection.execute, connection.executemany
    # Forgotten first: if the transaction then fails, such a block is at worst stored twice.
    spent = [(ids.pop(block),) for block in commit.spent if block in ids]
    added: BlockIds = {}
    placed, removed = [], []
    for address, (_, value) in commit.revisions.items():
        if len(address) == 3:
            if value is None:
                removed.append(address)
                continue
            if value not in ids:
                cursor = run("INSERT INTO blocks VALUES (NULL, ?, ?)", (zlib.crc32(value.data), value.data))
                added[value] = cursor.lastrowid or 0
            placed.append((*address, added.get(value) or ids[value]))
        elif not address:
            run("REPLACE INTO settings VALUES ('catalogue', ?)", (_encoded(value),))
        elif len(address) == 1:
            run("DELETE FROM layers WHERE id = ?", address)
            if value:
                run("INSERT INTO layers VALUES (?, ?)", (*address, value))
        elif value:
            run("REPLACE INTO tracks VALUES (?, ?, ?)", (*address, _encoded(value)))
        else:
            run("DELETE FROM tracks WHERE layer = ? AND id = ?", address)
    many("DELETE FROM placements WHERE layer = ? AND track = ? AND position = ?", removed)
    many("REPLACE INTO placements VALUES (?, ?, ?, ?)", placed)
    many("DELETE FROM blocks WHERE id = ?", spent)
    many("REPLACE INTO runs VALUES (?, ?)", [(each.id, _encoded(each)) for each in commit.runs])
    # Unlike msgspec, json can hold a file name that is not valid Unicode.
    settings = [(name, json.dumps(value)) for name, value in commit.settings.items()]
    many("REPLACE INTO settings VALUES (?, ?)", settings)
    return added


def read(connection: sqlite3.Connection) -> tuple[Stored, BlockIds]:
    """Raises `ValueError`, `LookupError` or `TypeError` where the tables make no sense."""
    run = connection.execute
    settings = {name: json.loads(value) for name, value in run("SELECT name, value FROM settings")}
    layers = {id: Layer(id, name) for id, name in run("SELECT id, name FROM layers")}
    if not {LABELS, REFERENCE} <= layers.keys():
        raise ValueError("a layer is missing")
    for layer, record in run("SELECT layer, record FROM tracks ORDER BY layer, id"):
        track = msgspec.json.decode(record, type=Track)
        layers[layer].tracks[track.id] = track
    ids: BlockIds = {}
    placements = run("""
        SELECT layer, track, position, block, crc, data FROM placements LEFT JOIN blocks ON blocks.id = block
        ORDER BY layer, track, position
    """)
    for (layer, id), group in groupby(placements, lambda placement: placement[:2]):
        _, _, positions, block_ids, sums, data = zip(*group, strict=True)
        if None in data or tuple(map(zlib.crc32, data)) != sums:
            raise ValueError(f"the boxes of object {id} fail their checksum")
        blocks = cut(np.frombuffer(b"".join(data), ROW))
        if tuple(blocks) != positions or id not in layers[layer].tracks:
            raise ValueError(f"the boxes of object {id} are misplaced")
        layers[layer].blocks[id] = blocks
        ids.update(zip(blocks.values(), block_ids, strict=True))
    runs = {id: msgspec.json.decode(record, type=Run) for id, record in run("SELECT id, record FROM runs")}
    catalogue = msgspec.convert(settings.pop("catalogue"), Catalogue)
    stored = Stored(Contents(catalogue, layers), runs, settings)
    for name in _SETTING_TYPES:
        stored.setting(name)
    return stored, ids


def _encoded(record: msgspec.Struct) -> str:
    """A record that could not be read back would cost the whole project, so it is refused here."""
    try:
        text = msgspec.json.encode(record)
        msgspec.json.decode(text, type=type(record))
    except (TypeError, ValueError) as error:
        raise InputError(f"This {type(record).__name__.lower()} cannot be stored: {error}") from None
    return text.decode()
