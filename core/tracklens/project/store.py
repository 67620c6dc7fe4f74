"""The project file on disk: opening, locking, transactions and closing."""

import errno
import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Self

from tracklens.files import replacing
from tracklens.project import schema, tables
from tracklens.project.errors import (
    DamagedProjectError,
    NotAProjectError,
    ProjectError,
    ProjectInUseError,
    ProjectWriteError,
    ReadOnlyPlaceError,
)
from tracklens.project.tables import BlockIds, Commit, Stored

SYNC_DELAY = 1.0
"""Seconds from a commit until it is forced onto the disk, away from the thread that made it."""
_COMPANIONS = ("-wal", "-shm", "-journal")


class Store:
    """A project file that is open for writing. One thread at a time may call it."""

    def __init__(self, path: Path, connection: sqlite3.Connection, ids: BlockIds, held: ExitStack) -> None:
        self.path = path
        self._connection, self._ids = connection, ids
        self._sync: threading.Timer | None = None
        self._unsynced = False
        connection.executescript("""
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = NORMAL;
            PRAGMA secure_delete = OFF;
            PRAGMA wal_autocheckpoint = 32768;
        """)
        self._held = held.pop_all()

    @classmethod
    def open(cls, path: Path) -> tuple[Self, Stored]:
        with ExitStack() as held:
            with _writing(path):
                if not os.access(path, os.W_OK):
                    raise PermissionError(errno.EACCES, "The file is read-only")
                held.enter_context(_locked(path))
            with _reading(path):
                connection = held.enter_context(closing(_connect(path)))
                stored, ids = _load(connection, path)
            with _writing(path):
                return cls(path, connection, ids, held), stored

    @classmethod
    def create(cls, path: Path, stored: Stored) -> Self:
        with _writing(path), ExitStack() as held:
            held.enter_context(_locked(path))
            if holds_something(path):
                raise ProjectInUseError(f"{path} already exists. Open it to carry on with the labels in it.")
            _remove_companions(path)  # A deleted project's log would be replayed into the new file.
            with replacing(path) as draft, closing(_connect(draft, "rwc")) as fresh:
                fresh.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;")
                schema.create(fresh)
                fresh.execute("BEGIN")
                ids = tables.write(fresh, tables.whole(stored), {})
                fresh.commit()
            return cls(path, held.enter_context(closing(_connect(path))), ids, held)

    def write(self, commit: Commit) -> None:
        with _writing(self.path), self._connection:
            # SQLite would carry on writing to a deleted file, and all of it would go when it closed.
            self.path.stat()
            self._connection.execute("BEGIN IMMEDIATE")
            added = tables.write(self._connection, commit, self._ids)
        self._ids |= added
        if not self._unsynced:
            self._unsynced = True
            self._sync = threading.Timer(SYNC_DELAY, self._checkpoint, [self._sync])
            self._sync.daemon = True
            self._sync.start()

    def close(self, *, remove: bool = False) -> None:
        with self._held:
            if self._sync:
                self._sync.cancel()
                self._sync.join()
            for tidy in (
                "DELETE FROM blocks WHERE id NOT IN (SELECT block FROM placements)",
                "PRAGMA incremental_vacuum",
                "PRAGMA journal_mode = DELETE",
            ):
                with suppress(sqlite3.Error):  # Every edit is in the log, which the next opening replays.
                    self._connection.executescript(tidy)
            self._connection.close()
            if remove:
                with suppress(OSError):
                    self.path.unlink()
                    _remove_companions(self.path)

    def _checkpoint(self, earlier: threading.Timer | None) -> None:
        if earlier:
            earlier.join()
        self._unsynced = False
        with suppress(sqlite3.Error), closing(_connect(self.path)) as connection:
            connection.execute("PRAGMA wal_checkpoint(PASSIVE)")


def read_file(path: Path) -> Stored:
    """What the file holds now, even while another process is editing it."""
    with _reading(path), closing(_connect(path)) as connection:
        if schema.version_of(connection, path) == schema.format_version():
            return _load(connection, path)[0]
        with closing(sqlite3.connect(":memory:", isolation_level=None)) as copy:
            connection.backup(copy)  # An older file is upgraded only in memory.
            return _load(copy, path)[0]


def holds_something(path: Path) -> bool:
    return path.exists() and (path.is_dir() or path.stat().st_size > 0)


def set_aside(path: Path | str) -> Path:
    """Rename a project file, so that its video can be labelled afresh. Returns its new path."""
    path = Path(path)
    names = (path.with_name(f"{path.stem}.old{number}{path.suffix}") for number in count(1))
    target = next(name for name in names if not name.exists())
    with _writing(path), _locked(path):
        for ending in ("", *_COMPANIONS):
            with suppress(FileNotFoundError):
                Path(f"{path}{ending}").rename(f"{target}{ending}")
    return target


def _load(connection: sqlite3.Connection, path: Path) -> tuple[Stored, BlockIds]:
    with connection:
        connection.execute("BEGIN")
        version = schema.version_of(connection, path)
        if (verdict := connection.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise ValueError(verdict.splitlines()[-1])
        if version < schema.format_version():
            schema.upgrade(connection, version)
        return tables.read(connection)


def _connect(path: Path, mode: str = "rw", timeout: float = 5) -> sqlite3.Connection:
    """SQLite falls back to reading where a file is write-protected."""
    # With an empty authority, a Windows network share stays part of the path, as SQLite needs.
    address = "file://" + path.absolute().as_uri().removeprefix(
        "file://" if path.drive[:1] != "\\" else "file:"
    )
    return sqlite3.connect(
        f"{address}?mode={mode}", timeout, isolation_level=None, check_same_thread=False, uri=True
    )


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """Keeps other editors out, but not readers. The system lets go of it if the process dies."""
    marker = Path(f"{path.resolve()}-lock")
    with closing(_connect(marker, "rwc", timeout=0)) as lock:
        try:
            lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE;")
        except sqlite3.OperationalError as error:
            if _code(error) != sqlite3.SQLITE_BUSY:
                raise
            raise ProjectInUseError(
                f"{path} is open in another tracklens window or command. Close it there to edit it here."
            ) from None
        try:
            yield
        finally:
            lock.close()
            with suppress(OSError):
                marker.unlink()


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, ValueError, LookupError, TypeError) as error:
        if _code(error) == sqlite3.SQLITE_NOTADB:
            raise NotAProjectError(f"{path} is not a tracklens project, or its start is damaged.") from None
        if _code(error) not in (None, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_ERROR):
            # Even reading needs a little room if the last editor left its log behind.
            full = _code(error) in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
            advice = " If its disk is full, free a little space; nothing is lost." if full else ""
            raise ProjectError(f"{path} cannot be read: {error}.{advice}") from None
        raise DamagedProjectError(
            f"{path} is damaged ({error}). It has not been changed; restore it from a backup if you have one."
        ) from None


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        code, number = _code(error), getattr(error, "errno", None)
        refused = code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PERM)
        if not path.parent.is_dir():
            cause = "its folder does not exist"
        elif refused or number in (errno.EACCES, errno.EPERM, errno.EROFS):
            raise ReadOnlyPlaceError(f"{path} cannot be written: it or its folder is read-only.") from None
        elif code == sqlite3.SQLITE_FULL or number == errno.ENOSPC:
            cause = "the disk is full. Earlier edits are safe; free some space, or keep the project elsewhere"
        elif code == sqlite3.SQLITE_IOERR:
            cause = "the disk is full or has failed. Earlier edits are safe; keep the project elsewhere"
        elif number == errno.ENOENT:
            cause = "it has been moved or deleted. To save your labels, keep the project elsewhere"
        else:
            cause = str(error)
        raise ProjectWriteError(f"{path} cannot be written: {cause}.") from None


def _code(error: Exception) -> int | None:
    """SQLite's primary result code, if the error is SQLite's."""
    extended = getattr(error, "sqlite_errorcode", None)
    return None if extended is None else extended & 0xFF


def _remove_companions(path: Path) -> None:
    for ending in _COMPANIONS:
        Path(f"{path}{ending}").unlink(missing_ok=True)
