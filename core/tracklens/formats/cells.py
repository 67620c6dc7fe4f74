"""Numbers and text in the cells of a file: how they are read, and how they are written."""

import math
import re
from collections.abc import Iterable
from typing import Any, TypeAlias

import msgspec
import numpy as np
from numpy.typing import NDArray

TEXT: np.dtype[Any] = np.dtypes.StringDType()
Cells: TypeAlias = NDArray[Any]
"""An array of `TEXT`."""

DECIMALS = 4
NO_VALUE = frozenset({"", "na", "n/a", "#n/a", "null", "none", "-"})
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*")
_GROUPED = re.compile(r"[+-]?\d{1,3}([.,'’\s])\d{3}(\1\d{3})*(?:(?!\1)[.,](\d*))?")  # noqa: RUF001
_MARKS = str.maketrans(",\N{FULLWIDTH FULL STOP}\N{MINUS SIGN}\N{FULLWIDTH HYPHEN-MINUS}", "..--")
_FORMULA = re.compile(r"'*(?:[=+\-@\s]|.*\s\Z)", re.DOTALL)


def parse_numbers(cells: Cells) -> NDArray[np.float64]:
    """NaN where a cell is empty or says NaN, and infinite where it holds no number."""
    values = np.full(cells.shape, np.nan)
    filled = cells != ""
    try:
        values[filled] = cells[filled].astype(np.float64)
    except ValueError:
        texts = cells[filled].tolist()
        mark = _decimal_mark(texts)
        values[filled] = [parse_number(text, mark) for text in texts]
    return values


def parse_number(text: str, decimal_mark: str = ".") -> float:
    """One cell. `decimal_mark` settles only what could be either, such as "1,234"."""
    text = text.strip()
    if (
        (grouped := _GROUPED.fullmatch(text))
        and text[0] != "0"
        and (grouped[1] != decimal_mark or grouped[3])
    ):
        text = text.replace(grouped[1], "")
    try:
        return float(text.translate(_MARKS))
    except ValueError:
        return math.nan if text.lower() in NO_VALUE else math.inf


def whole(text: str | None) -> int:
    """A size or a count, or 0 if `text` is none."""
    number = parse_number(text or "")
    return round(number) if 0 < number < 2**31 else 0


def _decimal_mark(texts: list[str]) -> str:
    """The mark of the first number that cannot be read as thousands; failing that, the one in use."""
    for text in texts:
        last = max(text.rfind(","), text.rfind("."))
        if last >= 0 and text[last + 1 :].strip().isdigit() and not _THOUSANDS.fullmatch(text.strip()):
            return text[last]
    return "." if any("." in text for text in texts) else ","


def format_numbers(values: NDArray[Any], decimals: int = DECIMALS, missing: str = "") -> list[str]:
    """Each number in its shortest form, with `missing` for NaN."""
    return _printed(values, decimals).replace("null", missing).split(",")[:-1] if len(values) else []


def format_rows(values: NDArray[Any]) -> list[str]:
    """A comma-separated line for each row of a table of numbers."""
    if not len(values):
        return []
    text = np.frombuffer(bytearray(_printed(values.ravel(), DECIMALS), "ascii"), np.uint8)
    text[np.flatnonzero(text == ord(",")).reshape(values.shape)[:, -1]] = ord("\n")
    return text.tobytes().decode().splitlines(keepends=True)


def _printed(values: NDArray[Any], decimals: int) -> str:
    """The items of a JSON list, each with a comma. That encoder is several times faster than `repr`."""
    rounded = values if values.dtype.kind in "iu" else np.round(values.astype(np.float64), decimals) + 0.0
    return (msgspec.json.encode(rounded.tolist()).decode()[1:-1] + ",").replace(".0,", ",")


def join_rows(columns: Iterable[Iterable[str]], separator: str = ",") -> str:
    """Lines of text from columns of cells. The shortest column ends them, so others can be endless."""
    text = "\n".join(map(separator.join, zip(*columns, strict=False)))
    return text + "\n" if text else ""


def guard(text: str) -> str:
    """A CSV cell that a spreadsheet shows as text and never runs as a formula."""
    if _FORMULA.match(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;\t\r\n]', text) else text


def unguard(texts: list[str]) -> list[str]:
    """The texts that `guard` was given."""
    plain = {
        cell: cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell.strip() for cell in set(texts)
    }
    return [plain[cell] for cell in texts]
