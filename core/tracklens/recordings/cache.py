"""The size-capped store of recorded steps: one SQLite file in the user's cache folder."""

import logging
import operator
import shutil
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from tracklens.diagnostics import Diagnostics, EventKind, Record
from tracklens.files import cache_folder, is_remote
from tracklens.recordings.encoding import decode, encode
from tracklens.trackers.protocol import Step

CAPACITY = 2 * 1024**3
"""Bytes on disk."""

_LEFT_FREE = 512 * 1024**2
"""With less room than this on the disk the file stops growing, so that the user's labels still fit."""
_BATCH_STEPS = 64
_BATCH_BYTES = 2 * 1024**2
_OUTLINES_PER_PICTURE = 10
_BITS = {mark: 1 << bit for bit, mark in enumerate([*EventKind, *Record])}
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT)

# Nothing here is the user's work, so no write waits for the disk; a damaged file is started afresh.
_SCHEMA = """
PRAGMA page_size = 16384;
PRAGMA journal_mode = {journal};
PRAGMA synchronous = OFF;
PRAGMA secure_delete = OFF;
CREATE TABLE IF NOT EXISTS steps (
    id INTEGER PRIMARY KEY, run TEXT, frame INTEGER, backward INTEGER, marks INTEGER, outline BLOB
);
CREATE TABLE IF NOT EXISTS arrays (id INTEGER PRIMARY KEY, contents BLOB);
CREATE INDEX IF NOT EXISTS by_frame ON steps (run, frame, marks);
"""
_BYTES_USED = """
SELECT (page_count - freelist_count) * page_size
FROM pragma_page_count, pragma_freelist_count, pragma_page_size
"""


class Recorded(NamedTuple):
    frame: int
    backward: bool
    """A fill passes over each frame twice, once in each direction."""
    step: Step


class _Row(NamedTuple):
    run: str
    frame: int
    backward: bool
    marks: int
    """A bit for each kind of event and record that the step has."""
    outline: bytes
    arrays: bytes


class RecordingCache:
    """Steps by run and frame. Several threads and processes may use it; any call may wait for the disk.

    When it is full the oldest pictures go first, and their numbers much later. If the disk fails it
    forgets, and says why in `problem`, rather than stop a run.
    """

    def __init__(self, path: Path | None = None, capacity: int = CAPACITY) -> None:
        self.problem = ""
        """Why the last steps could not be kept, or empty."""
        self._path = path
        self._capacity = capacity
        self._lock = threading.Lock()
        self._database: sqlite3.Connection | None = None
        self._pending: list[_Row] = []

    def record(self, run: str, frame: int, step: Step, backward: bool = False) -> None:
        """Keep `step`. `run` must be unique among all projects."""
        seen = step.diagnostics or Diagnostics()
        marks = _bits(event.kind for event in seen.events) | _bits(r for r in Record if getattr(seen, r))
        row = _Row(run, frame, backward, marks, *encode(step))
        with self._lock:
            self._pending.append(row)
            if len(self._pending) >= min(_BATCH_STEPS, _BATCH_BYTES / (len(row.arrays) + 1)):
                self._flush()

    def latest(self, run: str, frame: int, record: Record, backward: bool = False) -> Recorded | None:
        """The whole step on `frame` if it has `record`, or else the last before it in that pass which has."""
        within = "frame >= ? ORDER BY frame" if backward else "frame <= ? ORDER BY frame DESC"
        found = self._select(
            "SELECT frame, backward, outline, contents FROM steps JOIN arrays USING (id) WHERE id = "
            f"(SELECT id FROM steps WHERE run = ? AND marks & ? AND backward = ? AND {within} LIMIT 1)",
            (run, _BITS[record], backward, frame),
        )
        return found[0] if found else None

    def outlines(self, run: str, frames: range) -> list[Recorded]:
        """The steps on `frames`, in frame order, with their arrays empty."""
        return self._outlines("ORDER BY frame", run, frames)

    def with_events(
        self, run: str, frames: range, kinds: Iterable[EventKind], most: int, *, last: bool = False
    ) -> list[Recorded]:
        """The first `most` of `outlines` with one of `kinds` of event; `last` counts from the end."""
        order = "DESC" if last else "ASC"
        return self._outlines(
            f"AND marks & ? ORDER BY frame {order} LIMIT ?", run, frames, _bits(kinds), most
        )

    def close(self) -> None:
        """Write what is pending and let go of the file. The next use opens it again."""
        with self._lock:
            self._flush()
            self._disconnect()

    def _outlines(self, clause: str, run: str, frames: range, *values: int) -> list[Recorded]:
        query = "SELECT frame, backward, outline FROM steps WHERE run = ? AND frame >= ? AND frame < ?"
        return self._select(f"{query} {clause}", (run, frames.start, frames.stop, *values))

    def _select(self, query: str, values: Sequence[object]) -> list[Recorded]:
        rows: list[Any] = []
        with self._lock:
            self._flush()
            with self._forgiving():
                rows = self._connect().execute(query, values).fetchall()
        found = []
        for frame, backward, *blobs in rows:
            with suppress(ValueError, TypeError):  # SQLite does not notice damage within a value.
                found.append(Recorded(operator.index(frame), bool(backward), decode(*blobs)))
        return found

    def _flush(self) -> None:
        rows, self._pending = self._pending, []
        if not rows:
            return
        with self._forgiving():
            with self._connect() as database:
                database.execute("BEGIN IMMEDIATE")
                self._make_room(database, sum(len(row.outline) + len(row.arrays) for row in rows))
                (newest,) = database.execute("SELECT ifnull(max(id), 0) FROM steps").fetchone()
                numbered = list(enumerate(rows, newest + 1))
                database.executemany(
                    "INSERT INTO steps VALUES (?, ?, ?, ?, ?, ?)", [(n, *row[:-1]) for n, row in numbered]
                )
                database.executemany(
                    "INSERT INTO arrays VALUES (?, ?)", [(n, row.arrays) for n, row in numbered]
                )
            self.problem = ""

    def _make_room(self, database: sqlite3.Connection, needed: int) -> None:
        """Free pages for `needed` bytes. SQLite fills them again, so the file stops growing."""
        capacity = self._capacity
        if self._path and shutil.disk_usage(self._path.parent).free < _LEFT_FREE:
            capacity = min(capacity, self._path.stat().st_size)
        while database.execute(_BYTES_USED).fetchone()[0] + needed > capacity:
            span = "SELECT (SELECT min(id) FROM arrays), (SELECT max(id) FROM arrays)"
            oldest, newest = database.execute(span).fetchone()
            if oldest is None:
                return
            kept = max(newest + 1 - oldest - _BATCH_STEPS, 0)
            database.execute("DELETE FROM arrays WHERE id <= ?", (newest - kept,))
            database.execute("DELETE FROM steps WHERE id <= ?", (newest - kept * _OUTLINES_PER_PICTURE,))

    def _connect(self) -> sqlite3.Connection:
        if self._database is None:
            # The name changes whenever the schema or the records do.
            self._path = self._path or cache_folder("recordings") / "steps-1.sqlite"
            self._database = sqlite3.connect(self._path, isolation_level=None, check_same_thread=False)
            self._database.executescript(
                _SCHEMA.format(journal="TRUNCATE" if is_remote(self._path) else "WAL")
            )
        return self._database

    def _disconnect(self) -> None:
        if self._database is not None:
            self._database.close()
            self._database = None

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, OSError, UnicodeDecodeError) as error:
            if not self.problem:
                logging.getLogger(__name__).warning("The cache of tracker internals failed: %s", error)
            self.problem = str(error)
            self._disconnect()
            if self._path and getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGED:
                with suppress(OSError):
                    self._path.unlink()


def _bits(marks: Iterable[EventKind | Record]) -> int:
    return sum(_BITS[mark] for mark in set(marks))
