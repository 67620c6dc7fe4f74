"""The files of an import, on disk or inside a zip, and the limits on their size.

A zip is read in place and never unpacked, so the names in it steer nothing.
"""

import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Literal, Protocol, cast

from natsort import natsorted

from .problems import FormatError

MOST_BYTES = 2**30
MOST_LINE = 2**22
MOST_ROWS = 10_000_000
MOST_CLASSES = 100_000
MOST_COLUMNS = 1000
MOST_VALUES = 100_000_000
ROWS_AT_ONCE = 20_000
TEXT_SUFFIXES = frozenset({".csv", ".tsv", ".txt", ".xml", ".json", ".yaml", ".yml", ".label", ".tag"})
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeDecodeError)
"""What reading a damaged or encrypted member raises."""


class File(Protocol):
    """What a `Path` and a `zipfile.Path` have in common."""

    @property
    def name(self) -> str: ...
    @property
    def stem(self) -> str: ...
    @property
    def suffix(self) -> str: ...
    @property
    def parent(self) -> "File": ...
    def __truediv__(self, name: str, /) -> "File": ...
    def iterdir(self) -> Iterator["File"]: ...
    def is_dir(self) -> bool: ...
    def is_file(self) -> bool: ...
    def open(self, mode: Literal["rb"], /) -> IO[bytes]: ...


def size_of(file: File) -> int:
    if isinstance(file, Path):
        return file.stat().st_size
    member = cast(zipfile.Path, file)
    return member.root.getinfo(member.at).file_size


def read_bytes(file: File, most: int = -1) -> bytes:
    """The whole file, or its first `most` bytes."""
    try:
        _refuse_oversized(file, size_of(file))
        with file.open("rb") as stream:
            return stream.read(most)
    except OSError as error:
        raise FormatError(f"Cannot read {file}: {error.strerror or error}.") from error
    except ZIP_ERRORS as error:
        raise FormatError(f"Cannot read {file} from the zip: {error}.") from error


def read_text(file: File) -> str:
    try:
        return read_bytes(file).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise FormatError(f"{file}, line {line}: this is not UTF-8 text. Save the file as UTF-8.") from error


def read_row_text(file: File) -> str:
    """The text of a file that has a row on each line."""
    text = read_text(file)
    check_rows(file, count_lines(text))
    for start in range(0, len(text) - MOST_LINE, MOST_LINE):
        if all(text.find(ending, start, start + MOST_LINE + 1) < 0 for ending in "\n\r"):
            raise FormatError(f"{file} has a line of more than {MOST_LINE:,} characters.")
    return text


def count_lines(text: str) -> int:
    return max(text.count("\n"), text.count("\r"))


def read_names(file: File) -> list[str]:
    """A list with a name on each line."""
    return [name for line in read_text(file).splitlines() if (name := line.strip())]


@contextmanager
def files_in(path: Path) -> Iterator[list[File]]:
    """The file itself, or every file in a folder or zip in natural order, hidden ones aside."""
    path = path.absolute()  # Readers go by the names of the folders above a file.
    if path.is_dir():
        yield list(_walk(path))
    elif not path.is_file():
        raise FormatError(f"There is no file or folder {path}.")
    elif path.suffix.lower() != ".zip":
        yield [path]
    else:
        try:
            archive = zipfile.ZipFile(path)
        except (OSError, zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError) as error:
            raise FormatError(f"Cannot open the zip {path}: {error}.") from error
        with archive:
            root = cast(File, zipfile.Path(archive))
            names = [name for name in natsorted(archive.namelist()) if not name.endswith("/")]
            members = [root / name for name in names if not any(map(_hidden, name.split("/")))]
            _refuse_oversized(path, sum(size_of(file) for file in of_kind(members, *TEXT_SUFFIXES)))
            yield members


def check_rows(file: object, count: int) -> None:
    if count > MOST_ROWS:
        raise FormatError(f"{file} has more than {MOST_ROWS:,} rows, the most that tracklens reads.")


def check_attributes(file: object, count: int, rows: int) -> None:
    if count > MOST_COLUMNS or count * rows > MOST_VALUES:
        raise FormatError(
            f"{file} has {count:,} attributes on {rows:,} rows. The limits are "
            f"{MOST_COLUMNS:,} attributes, and {MOST_VALUES:,} for attributes times rows."
        )


def of_kind(files: list[File], *suffixes: str) -> list[File]:
    return [file for file in files if file.suffix.lower() in suffixes]


def called(files: Iterable[File], *names: str) -> list[File]:
    """Those with one of these lower-case names. Windows and its tools do not keep to a letter case."""
    return [file for file in files if file.name.lower() in names]


def inside(folder: File, name: str) -> File:
    """What has this lower-case name in a folder, in any letter case. It may not exist."""
    exact = folder / name
    if exact.is_file() or not folder.is_dir():
        return exact
    return next(iter(called(folder.iterdir(), name)), exact)


def the_one(files: list[File], candidates: list[File], what: str) -> File:
    """The file to read: the only one given, whatever its name, or else the only candidate."""
    if len(files) == 1:
        return files[0]
    if not candidates:
        raise FormatError(f"Found no {what} there.")
    if len(candidates) > 1:
        raise FormatError(
            f"Found {len(candidates):,} candidates for the {what}: {some(candidates)}. Name one."
        )
    return candidates[0]


def some(things: list[File] | list[str], most: int = 3) -> str:
    """The first few of a list, for a message."""
    return ", ".join(map(str, things[:most])) + (", ..." if len(things) > most else "")


def _walk(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = natsorted(name for name in folders if not _hidden(name))
        yield from map(Path(parent).joinpath, natsorted(name for name in names if not _hidden(name)))


def _hidden(name: str) -> bool:
    return (name.startswith(".") and name != ".") or name == "__MACOSX"


def _refuse_oversized(file: File, size: int) -> None:
    if size > MOST_BYTES:
        raise FormatError(
            f"{file} holds {size / 2**30:.1f} GiB of text; the limit is {MOST_BYTES >> 30} GiB."
        )
