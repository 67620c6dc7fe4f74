"""JSON files, decoded straight into typed records."""

import codecs
import re
from collections.abc import Iterator, Sequence
from typing import TypeVar

import msgspec

from tracklens.progress import Progress

from .inputs import ROWS_AT_ONCE, File, check_rows, read_bytes
from .problems import FormatError, Locate, Place

T = TypeVar("T")

_NOT_A_NUMBER = re.compile(rb"(?<=[\[:,\s])(NaN|-?Infinity)(?=\s*[\]},])")


def read_json(file: File, kind: type[T]) -> T:
    return JsonFile(file).decode(kind)


def to_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


class JsonFile:
    """A file whose long lists are decoded an entry at a time, so that one bad entry costs only itself."""

    def __init__(self, file: File) -> None:
        self.file = file
        self._data = read_bytes(file).removeprefix(codecs.BOM_UTF8)

    def decode(self, kind: type[T]) -> T:
        try:
            try:
                return msgspec.json.decode(self._data, type=kind, strict=False)
            except msgspec.DecodeError:
                # Python's own encoder writes NaN, which JSON does not have.
                self._data = _NOT_A_NUMBER.sub(b"null", self._data)
                return msgspec.json.decode(self._data, type=kind, strict=False)
        except msgspec.ValidationError as error:
            raise FormatError(f"{self.file} is not laid out as this format is: {error}.") from None
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            at = re.search(r"\(byte (\d+)\)", str(error))
            line = self._data.count(b"\n", 0, int(at[1]) if at else None) + 1
            raise FormatError(f"{self.file}, line {line}: {error}.") from None
        except RecursionError:
            raise FormatError(f"{self.file} is nested too deeply.") from None

    def entries(self, raws: Sequence[msgspec.Raw], kind: type[T], progress: Progress) -> Iterator[T | None]:
        """Each of `raws`, or None if it is not a `kind`."""
        check_rows(self.file, len(raws))
        decode = msgspec.json.Decoder(kind, strict=False).decode
        for index, raw in enumerate(raws):
            if index % ROWS_AT_ONCE == 0:
                progress("Reading", index, len(raws))
            try:
                yield decode(raw)
            except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
                yield None

    def locator(self, raws: Sequence[msgspec.Raw], noun: str) -> Locate:
        """Finds the lines of `raws`, which are in the file's order, only as far as it is asked to."""
        lines: list[int] = []
        position = 0

        def locate(index: int) -> Place:
            nonlocal position
            for raw in raws[len(lines) : index + 1]:
                start = self._data.find(raw, position + bool(lines))
                lines.append((lines[-1] if lines else 1) + self._data.count(b"\n", position, start))
                position = start
            return Place(str(self.file), lines[index], f"{noun} {index + 1}")

        return locate
