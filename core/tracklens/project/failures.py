"""Turns the errors of SQLite and of the system into what the user is told about a project file."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tracklens.project.errors import (
    DamagedProjectError,
    NotAProjectError,
    ProjectError,
    ProjectWriteError,
    ReadOnlyPlaceError,
)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ProjectError(f"{path} cannot be read: {error.strerror}.") from None
    except (sqlite3.Error, ValueError, LookupError, TypeError, RecursionError) as error:
        if result_code(error) == sqlite3.SQLITE_NOTADB:
            raise NotAProjectError(f"{path} is not a tracklens project, or its start is damaged.") from None
        if result_code(error) not in (None, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_ERROR):
            raise ProjectError(f"{path} cannot be read: {error}.") from None
        raise DamagedProjectError(
            f"{path} is damaged ({error}). It has not been changed; restore it from a backup if you have one."
        ) from None


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError, OverflowError) as error:
        code, number = result_code(error), getattr(error, "errno", None)
        refused = code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PERM)
        if not path.parent.is_dir():
            cause = "its folder does not exist"
        elif refused or number in (errno.EACCES, errno.EPERM, errno.EROFS):
            raise ReadOnlyPlaceError(f"{path} cannot be written: it or its folder is read-only.") from None
        elif code == sqlite3.SQLITE_FULL or number in (errno.ENOSPC, errno.EDQUOT):
            cause = "the disk is full. Earlier edits are safe; free some space, or keep the project elsewhere"
        elif code == sqlite3.SQLITE_IOERR:
            cause = "the disk is full or has failed. Earlier edits are safe; keep the project elsewhere"
        elif code == sqlite3.SQLITE_BUSY:
            cause = "another program has locked it. Close that program, and try again"
        else:
            cause = str(error)
        raise ProjectWriteError(f"{path} cannot be written: {cause}.") from None


def result_code(error: Exception) -> int | None:
    """SQLite's primary result code, if the error is SQLite's."""
    extended = getattr(error, "sqlite_errorcode", None)
    return None if extended is None else extended & 0xFF
