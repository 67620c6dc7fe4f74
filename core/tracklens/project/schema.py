"""The tables of a project file, and how older files are brought up to date. See docs/project-file.md."""

import sqlite3
from collections.abc import Callable
from pathlib import Path

from tracklens.project.errors import NewerProjectError, NotAProjectError

APPLICATION_ID = int.from_bytes(b"TrLn")

TABLES = """
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE layers (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
CREATE TABLE tracks (layer INTEGER, id INTEGER, record TEXT NOT NULL, PRIMARY KEY (layer, id));
CREATE TABLE runs (id INTEGER PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE blocks (id INTEGER PRIMARY KEY, crc INTEGER NOT NULL, data BLOB NOT NULL);
CREATE TABLE placements (
    layer INTEGER, track INTEGER, position INTEGER, block INTEGER NOT NULL,
    PRIMARY KEY (layer, track, position)
) WITHOUT ROWID;
"""

MIGRATIONS: list[Callable[[sqlite3.Connection], None]] = []
"""Item `i` turns format version `i + 1` into the next. To change the format, append one and edit `TABLES`."""


def format_version() -> int:
    return len(MIGRATIONS) + 1


def create(connection: sqlite3.Connection) -> None:
    connection.executescript(f"""
        PRAGMA auto_vacuum = INCREMENTAL;
        PRAGMA application_id = {APPLICATION_ID};
        PRAGMA user_version = {format_version()};
        {TABLES}
    """)


def version_of(connection: sqlite3.Connection, path: Path) -> int:
    """The file's format version, if this release can read it."""
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID or version < 1:
        raise NotAProjectError(f"{path} is not a tracklens project.")
    if version > format_version():
        raise NewerProjectError(
            f"{path} was written by a newer tracklens (format {version}; this one reads up to "
            f"{format_version()}). Update tracklens to open it; the file has not been changed."
        )
    return version


def upgrade(connection: sqlite3.Connection, version: int) -> None:
    """Call within a transaction, so that a file is upgraded wholly or not at all."""
    for migrate in MIGRATIONS[version - 1 :]:
        migrate(connection)
    connection.execute(f"PRAGMA user_version = {format_version()}")
