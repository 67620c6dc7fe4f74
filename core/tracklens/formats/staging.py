"""Writing many files into a folder or a zip, whole or not at all.

A folder gets a hidden record of the files that each export wrote, with their checksums. By that record a
repeated export replaces its own files, drops those that it no longer has, and touches nothing else.
"""

import os
import shutil
import uuid
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

import msgspec

from tracklens.files import absolute, replacing
from tracklens.progress import Progress

from .inputs import TEXT_SUFFIXES
from .json_files import read_json
from .problems import FormatError

RECORD = ".tracklens-export"
_DEEPEST_FILE = 4


class Record(msgspec.Struct):
    format: str
    videos: list[str]
    files: dict[str, int] = {}
    """Each path's CRC-32."""


class Stage:
    """The files of an export, in a hidden folder until all are written."""

    def __init__(self, folder: Path, target: Path, record: Record) -> None:
        self.folder, self.target, self.record = folder, target, record
        self.others: list[Record] = []
        """Earlier exports into the target that stay."""
        self.replaceable: dict[str, int] = {}
        """The files of those that this one takes the place of."""
        for earlier in _records(target):
            if earlier.format == record.format and set(earlier.videos) <= set(record.videos):
                self.replaceable |= earlier.files
            else:
                self.others.append(earlier)
        self._shared = {name for other in self.others for name in other.files}
        """Such as a list of classes, which must stay right for the others too."""
        self.replaceable = {name: crc for name, crc in self.replaceable.items() if name not in self._shared}
        self._taken: set[str] = set()
        self._in_target: dict[str, bool] = {}
        """Each folder made so far, and whether the target has it too."""

    def add(self, name: str, chunks: Iterable[bytes]) -> None:
        if not _stays_inside(name):
            raise FormatError(f"{name!r} cannot be the name of a file in an export.")
        if name.casefold() in self._taken:
            raise FormatError(f"Two files of the export would both be {name}. Rename one of the images.")
        self._taken.add(name.casefold())
        folder, checksum = name.rpartition("/")[0], 0
        if folder not in self._in_target:
            (self.folder / folder).mkdir(parents=True, exist_ok=True)
            self._in_target[folder] = (self.target / folder).is_dir()
        # A `Path` for each of a hundred thousand small files would cost more than writing them.
        with open(f"{self.folder}/{name}", "wb", buffering=8192) as file:  # noqa: PTH123
            for chunk in chunks:
                file.write(chunk)
                checksum = zlib.crc32(chunk, checksum)

        if self._in_target[folder] and os.path.lexists(self.target / name):
            there = _checksum(self.target / name)
            if there == checksum and name not in self.replaceable and name not in self._shared:
                (self.folder / name).unlink()
                return
            if there is None or there not in (checksum, self.replaceable.get(name)):
                raise FormatError(
                    f"The export would replace {self.target / name}, which belongs to something else or has "
                    "been changed since it was exported. Choose another folder, or move that file away."
                )
        self.record.files[name] = checksum


@contextmanager
def staging(target: Path, record: Record, progress: Progress) -> Iterator[Stage]:
    """A stage whose files reach `target`, a folder or a zip, only if the block succeeds."""
    work = (target if target.is_dir() else target.parent) / f".tracklens-{uuid.uuid4().hex}"
    try:
        (work / "new").mkdir(parents=True)
        stage = Stage(work / "new", target, record)
        yield stage
        if target.suffix.lower() == ".zip":
            _zip(stage, progress)
            return
        (stage.folder / RECORD).write_bytes(msgspec.json.encode([*stage.others, record]))
        if target.is_dir():
            _merge(stage, work / "old", progress)
        else:
            stage.folder.rename(target)
    finally:
        shutil.rmtree(work, ignore_errors=True)


def exported_format(path: Path) -> str | None:
    """The format of a folder that tracklens wrote, or of a file that it wrote into one."""
    formats = {record.format for record in _records(path)}
    if path.is_file():
        path = absolute(path)
        for folder in path.parents[:_DEEPEST_FILE]:
            name = path.relative_to(folder).as_posix()
            formats |= {record.format for record in _records(folder) if name in record.files}
    return formats.pop() if len(formats) == 1 else None


def _zip(stage: Stage, progress: Progress) -> None:
    with replacing(stage.target) as draft, zipfile.ZipFile(draft, "w", compresslevel=1) as archive:
        for done, name in enumerate(stage.record.files):
            progress("Packing the zip", done, len(stage.record.files))
            is_text = PurePosixPath(name).suffix in TEXT_SUFFIXES
            archive.write(stage.folder / name, name, zipfile.ZIP_DEFLATED if is_text else zipfile.ZIP_STORED)


def _merge(stage: Stage, aside: Path, progress: Progress) -> None:
    """Move the files in. If that fails part of the way, every move is taken back."""
    target = stage.target
    stale = [
        name
        for name, checksum in stage.replaceable.items()
        if name not in stage.record.files and _stays_inside(name) and _checksum(target / name) == checksum
    ]
    arriving = list(_arrivals(stage.folder, target))
    moves = [(target / name, aside / name) for name in (*stale, *arriving) if (target / name).is_file()]
    moves += [(stage.folder / name, target / name) for name in arriving]
    done = 0
    try:
        for source, destination in moves:
            progress("Moving files into place", done, len(moves))
            destination.parent.mkdir(parents=True, exist_ok=True)
            done += 1
            source.rename(destination)
    except BaseException:
        for source, destination in reversed(moves[:done]):
            if not source.exists():
                destination.rename(source)
        raise
    _remove_empty_folders(target, stale)


def _arrivals(staged: Path, target: Path) -> Iterator[str]:
    """The paths to move. A folder that the target lacks goes in one piece."""
    for child in staged.iterdir():
        if child.is_dir() and (target / child.name).is_dir():
            yield from (f"{child.name}/{name}" for name in _arrivals(child, target / child.name))
        elif child.is_dir() and os.path.lexists(target / child.name):
            raise FormatError(f"The export needs a folder {target / child.name}, and a file has that name.")
        else:
            yield child.name


def _remove_empty_folders(target: Path, names: list[str]) -> None:
    folders = {folder for name in names for folder in PurePosixPath(name).parents[:-1]}
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            (target / folder).rmdir()


def _records(folder: Path) -> list[Record]:
    try:
        return read_json(folder / RECORD, list[Record])
    except FormatError:
        return []


def _checksum(path: Path) -> int | None:
    return zlib.crc32(path.read_bytes()) if path.is_file() and not path.is_symlink() else None


def _stays_inside(name: str) -> bool:
    """Whether a relative path has no root, drive or "..", with either kind of slash."""
    parts = name.replace("\\", "/").split("/")
    return bool(parts[0]) and name[1:2] != ":" and ".." not in parts and "\0" not in name
