"""The project file on disk: opening, locking, transactions and closing."""

import errno
import os
import shutil
import sqlite3
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from tracklens.files import is_remote, replacing
from tracklens.project import schema, tables
from tracklens.project.errors import ProjectInUseError, ProjectWriteError
from tracklens.project.failures import reading, result_code, writing
from tracklens.project.loading import read_tables
from tracklens.project.tables import BlockIds, Commit, Stored

SYNC_DELAY = 1.0
"""Seconds from a commit until it is forced onto the disk, away from the thread that made it."""
_COMPANIONS = ("-wal", "-shm", "-journal")
_NEEDS_TO_WRITE = (
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
)


class Store:
    """A project file that is open for writing. One thread at a time may call it."""

    def __init__(self, path: Path, connection: sqlite3.Connection, ids: BlockIds, held: ExitStack) -> None:
        self.path = path
        self._connection, self._ids, self._identity = connection, ids, path.stat()
        self._committing = threading.Lock()
        self._sync: threading.Timer | None = None
        self._syncer: sqlite3.Connection | None = None
        connection.execute("PRAGMA secure_delete = OFF")
        mode = "DELETE" if is_remote(path) else "WAL"
        if connection.execute(f"PRAGMA journal_mode = {mode}").fetchone() == ("wal",):
            connection.executescript("PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 0;")
            self._syncer = held.enter_context(closing(_connect(path)))
            # Without this, macOS leaves the data in the drive's cache.
            self._syncer.executescript("PRAGMA checkpoint_fullfsync = ON; PRAGMA schema_version;")
        self._held = held.pop_all()

    @classmethod
    def open(cls, path: Path) -> tuple[Self, Stored]:
        with ExitStack() as held:
            with writing(path):
                if not os.access(path, os.W_OK):
                    raise PermissionError(errno.EACCES, "The file is read-only")
                held.enter_context(_locked(path))
            with reading(path):
                connection = held.enter_context(closing(_connect(path)))
                try:
                    stored, ids = _load(connection, path)
                except sqlite3.Error as error:
                    if result_code(error) not in _NEEDS_TO_WRITE:
                        raise
                    with writing(path):  # `read_file` may still manage.
                        raise
            with writing(path):
                return cls(path, connection, ids, held), stored

    @classmethod
    def create(cls, path: Path, stored: Stored) -> Self:
        with writing(path), ExitStack() as held:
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
            try:
                return cls(path, held.enter_context(closing(_connect(path))), ids, held)
            except sqlite3.Error:
                held.close()
                path.unlink()  # The edit in it is about to be reported as not made.
                _remove_companions(path)
                raise

    def write(self, commit: Commit) -> None:
        with self._committing:
            with writing(self.path):
                in_place = self._is_in_place()
            if not in_place:
                raise ProjectWriteError(
                    f"{self.path} cannot be written: it has been moved or deleted, or replaced by another "
                    "file. To save your labels, keep the project elsewhere."
                )
            with writing(self.path), self._connection:
                self._connection.execute("BEGIN IMMEDIATE")
                added = tables.write(self._connection, commit, self._ids)
            self._ids |= added
            if self._syncer and not self._sync:
                self._sync = threading.Timer(SYNC_DELAY, self._checkpoint, [self._syncer])
                self._sync.daemon = True
                self._sync.start()

    def close(self, *, remove: bool = False) -> None:
        with self._held:
            with self._committing:  # A checkpoint's last part holds this, and has cleared the timer.
                timer = self._sync
            if timer:
                timer.cancel()
                if timer.is_alive():  # Ctrl+C may have kept it from starting.
                    timer.join()
            if self._syncer:
                self._syncer.close()
            for tidy in (
                "DELETE FROM blocks WHERE id NOT IN (SELECT block FROM placements)",
                "PRAGMA incremental_vacuum",
                "PRAGMA wal_checkpoint",
                "PRAGMA journal_mode = DELETE",
            ):
                with suppress(sqlite3.Error):  # Every edit is in the log, which the next opening replays.
                    self._connection.executescript(tidy)
            self._connection.close()
            with suppress(OSError):
                if remove and self._is_in_place():
                    self.path.unlink()
                if not self._is_in_place():  # Its log would be replayed into the next file of this name.
                    _remove_companions(self.path)

    def _is_in_place(self) -> bool:
        """SQLite would carry on writing to a file that has lost its name, and all of it would go with it."""
        with suppress(FileNotFoundError):
            return os.path.samestat(self.path.stat(), self._identity)
        return False

    def _checkpoint(self, syncer: sqlite3.Connection) -> None:
        """Copy the log into the file: most of it while edits go on, and then what they have added.

        So no checkpoint starts on a spent log beside a write, which can corrupt a file before SQLite 3.51.3.
        """
        with suppress(sqlite3.Error):
            syncer.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
        with self._committing, suppress(sqlite3.Error):
            self._sync = None
            syncer.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()


def read_file(path: Path) -> Stored:
    """What the file holds now, even while another process is editing it."""
    with reading(path):
        try:
            return _read(path, path)
        except sqlite3.Error as error:
            if result_code(error) not in _NEEDS_TO_WRITE:
                raise
        # The file was not closed, and SQLite cannot take up its log on a full or read-only disk.
        if not any(holds_something(Path(f"{path.resolve()}{log}")) for log in ("-wal", "-journal")):
            return _read(path, path, "ro&immutable=1")
        with TemporaryDirectory() as folder:
            copy = Path(folder, "copy")
            for ending in ("", *_COMPANIONS):
                with suppress(FileNotFoundError):
                    shutil.copyfile(f"{path.resolve()}{ending}", f"{copy}{ending}")
            return _read(copy, path)


def _read(file: Path, path: Path, mode: str = "rw") -> Stored:
    with closing(_connect(file, mode)) as connection:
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
    with writing(path), _locked(path):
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
        return read_tables(connection)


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
    in_use = ProjectInUseError(
        f"{path} is open in another tracklens window or command. Close it there to edit it here."
    )
    with closing(_connect(marker, "rwc", timeout=0)) as lock:
        try:
            lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE;")
        except sqlite3.OperationalError as error:
            if result_code(error) != sqlite3.SQLITE_BUSY:
                raise
            raise in_use from None
        if not marker.exists():  # The last editor removed it just now, so a lock on it keeps no one out.
            raise in_use
        try:
            yield
        finally:
            if sys.platform == "win32":  # It removes only a file that no one has open.
                lock.close()
            with suppress(OSError):
                marker.unlink()


def _remove_companions(path: Path) -> None:
    for ending in _COMPANIONS:
        Path(f"{path}{ending}").unlink(missing_ok=True)
