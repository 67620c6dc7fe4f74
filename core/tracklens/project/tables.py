"""Turns a project's contents into the rows of its SQLite tables."""

import json
import sqlite3
import zlib
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import msgspec

from tracklens.errors import InputError
from tracklens.project.blocks import Block, joined
from tracklens.project.draft import Address, Contents, Revision
from tracklens.project.images import ParkedByImage
from tracklens.project.model import Footage, Run
from tracklens.project.places import VideoLink
from tracklens.project.rows import check_rows

BlockIds = dict[Block, int]

_ROWS_A_STATEMENT = 240
"""Keeps a statement within 999 parameters, the limit before SQLite 3.32."""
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
    settings: dict[str, str] = field(default_factory=dict)
    """What undo does not cover, as made by `setting_text`."""

    def setting(self, name: str) -> Any:
        return msgspec.convert(json.loads(self.settings.get(name, "null")), _SETTING_TYPES.get(name, Any))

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
    settings: Mapping[str, str] = field(default_factory=dict)


def setting_text(value: object) -> str:
    """Unlike msgspec, json can hold a file name that is not valid Unicode."""
    return json.dumps(msgspec.to_builtins(value))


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
    # Forgotten first: if the transaction then fails, such a block is at worst stored twice.
    spent = [(ids.pop(block),) for block in commit.spent if block in ids]
    by_depth: defaultdict[int, dict[Address, Any]] = defaultdict(dict)
    for address, revision in commit.revisions.items():
        by_depth[len(address)][address] = revision.after
    catalogue, layers, tracks, blocks = (by_depth[depth] for depth in range(4))

    added: BlockIds = {}
    if fresh := [block for block in blocks.values() if block is not None and block not in ids]:
        check_rows(joined(fresh))
        last = connection.execute("SELECT max(id) FROM blocks").fetchone()[0] or 0
        added = {block: id for id, block in enumerate(fresh, last + 1)}
    _put(connection, "blocks", [(id, checksum(block.data), block.data) for block, id in added.items()])
    _delete(connection, "blocks", ["id"], spent)
    for table, key, values, column in (
        ("layers", ["id"], layers, str),
        ("tracks", ["layer", "id"], tracks, _encoded),
        ("placements", ["layer", "track", "position"], blocks, lambda block: added.get(block) or ids[block]),
    ):
        _put(connection, table, [(*at, column(value)) for at, value in values.items() if value is not None])
        _delete(connection, table, key, [at for at, value in values.items() if value is None])
    _put(connection, "runs", [(run.id, _encoded(run)) for run in commit.runs])
    _put(connection, "settings", [("catalogue", _encoded(each)) for each in catalogue.values()])
    _put(connection, "settings", list(commit.settings.items()))
    return added


# Python lets go of the interpreter for each statement, and for each checksum of over 5 kB. A busy thread may
# then keep it for milliseconds, so these three avoid doing that once a block, as `executemany` would.


def _put(connection: sqlite3.Connection, table: str, rows: Sequence[tuple[object, ...]]) -> None:
    for start in range(0, len(rows), _ROWS_A_STATEMENT):
        batch = rows[start : start + _ROWS_A_STATEMENT]
        slots = ",".join([f"({','.join('?' * len(batch[0]))})"] * len(batch))
        connection.execute(f"REPLACE INTO {table} VALUES {slots}", list(chain.from_iterable(batch)))


def _delete(connection: sqlite3.Connection, table: str, key: list[str], rows: Sequence[Address]) -> None:
    """The column that varies most is listed, so many short tracks take as few statements as a few long."""
    if not rows:
        return
    columns = dict(zip(key, zip(*rows, strict=True), strict=True))
    listed = max(key, key=lambda name: len(set(columns[name])))
    groups: defaultdict[tuple[int, ...], list[int]] = defaultdict(list)
    for value, *others in zip(columns.pop(listed), *columns.values(), strict=True):
        groups[tuple(others)].append(value)
    fixed = "".join(f"{name} = ? AND " for name in columns)
    for shared, values in groups.items():
        numbers = ",".join(map("{:d}".format, values))
        connection.execute(f"DELETE FROM {table} WHERE {fixed}{listed} IN ({numbers})", shared)


def checksum(data: bytes) -> int:
    crc = 0
    for start in range(0, len(data), 4096):
        crc = zlib.crc32(data[start : start + 4096], crc)
    return crc


def _encoded(record: msgspec.Struct) -> str:
    """A record that could not be read back would cost the whole project, so it is refused here."""
    try:
        text = msgspec.json.encode(record)
        msgspec.json.decode(text, type=type(record))
    except (TypeError, ValueError) as error:
        raise InputError(f"This {type(record).__name__.lower()} cannot be stored: {error}") from None
    return text.decode()
