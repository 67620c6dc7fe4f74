"""Text files that hold rows of numbers and need no header: OTB, VOT, MOT, YOLO and their kin."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mode

import numpy as np
from numpy.typing import NDArray

from tracklens.progress import Progress, silent

from .cells import TEXT, parse_number, parse_numbers
from .inputs import MOST_COLUMNS, ROWS_AT_ONCE, File, read_bytes, read_row_text
from .table import MOST_TITLE_LINES, column_names

_FILLER = ' \t,;|"\N{NO-BREAK SPACE}'
_QUOTED_DECIMAL = re.compile(r'"\s*([+-]?\d*),(\d+(?:[eE][+-]?\d+)?)\s*"')
_PLAIN_ROW = re.compile(r"\d++(\.\d++)?([ ,]\d++(\.\d++)?){3,9}")
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d+)*(e[+-]?\d+)?|nan)", re.IGNORECASE)


@dataclass(frozen=True)
class Grid:
    values: NDArray[np.float64]
    """Rows x columns: NaN where a cell is missing or says NaN, and infinite where it holds no number."""
    widths: NDArray[np.int64]
    """How many cells each row has."""
    lines: NDArray[np.int64]
    """Each row's line, from 1."""


def read_grid(file: File, names: Sequence[str], progress: Progress = silent) -> Grid:
    """The first columns of each row, as many as there are `names`.

    A header is not needed. Where there is one, it may put the named columns in another order.
    """
    rows, lines, order = number_rows(file, names)
    values, widths = parse_rows(rows, max(order) + 1, progress)
    return Grid(values[:, order], widths, lines)


def number_rows(file: File, names: Sequence[str]) -> tuple[list[str], NDArray[np.int64], list[int]]:
    """A file's rows, their lines, and the place of each of `names`. Titles and empty rows are skipped."""
    text = read_row_text(file)
    if '"' in text:
        text = _QUOTED_DECIMAL.sub(r"\1.\2", text).replace('"', "")
    every = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    filled = [index for index, row in enumerate(every) if row.strip(_FILLER)]
    top = (every[index] for index in filled[:MOST_TITLE_LINES])
    start = next((count for count, row in enumerate(top) if _is_data(row)), 0)
    kept = [index for index in filled[start:] if every[index][0] != "#" or _is_data(every[index])]
    order = _column_order(every[filled[start - 1]], names) if start else list(range(len(names)))
    return [every[index] for index in kept], np.array(kept, np.int64) + 1, order


def usual_width(file: File) -> int:
    """How many cells most of the first rows have."""
    rows = read_bytes(file, 4096).decode("utf-8-sig", "replace").splitlines()
    return mode([len(split_row(row)) for row in rows if _is_data(row)] or [0])


def parse_rows(
    rows: list[str], columns: int, progress: Progress = silent
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """The first `columns` numbers of each row, and how many cells it has."""
    values = np.full((len(rows), columns), np.nan)
    widths = np.zeros(len(rows), np.int64)
    for start in range(0, len(rows), ROWS_AT_ONCE):
        progress("Reading", start, len(rows))
        span = slice(start, start + ROWS_AT_ONCE)
        try:
            block = np.loadtxt(rows[span], delimiter=_separator(rows[start]), comments=None, ndmin=2)
            widths[span] = block.shape[1]
        except ValueError:
            cells = [split_row(row) for row in rows[span]]
            widths[span] = [len(row) for row in cells]
            block = parse_numbers(np.array([(row + [""] * columns)[:columns] for row in cells], TEXT))
        values[span, : block.shape[1]] = block[:, :columns]
    return values, widths


def split_row(row: str) -> list[str]:
    """A row's cells. Each row is split by its own separator, since some public data sets mix them."""
    return row.rstrip(_FILLER).split(_separator(row))


def _separator(row: str) -> str | None:
    """None stands for any run of white space."""
    if ";" in row or "|" in row:
        return ";" if ";" in row else "|"
    words = row.split(maxsplit=4)[:4]
    commas_are_decimal = len(words) == 4 and all(map(_NUMBER.fullmatch, words))
    if "," in row and not commas_are_decimal:
        return ","
    return "\t" if "\t" in row and " " not in row else None


def _is_data(row: str) -> bool:
    if _PLAIN_ROW.fullmatch(row):
        return True
    cells = [cell for cell in split_row(row)[:MOST_COLUMNS] if cell.strip()]
    return 2 * sum(not np.isinf(parse_number(cell)) for cell in cells) > len(cells)


def _column_order(header: str, names: Sequence[str]) -> list[int]:
    """Where each of `names` is. Those that the header does not name take the other columns in turn."""
    found = column_names(split_row(header.lower().replace("bb_", ""))[:MOST_COLUMNS])
    if not {"x", "y", "w", "h"} <= set(found):
        return list(range(len(names)))
    others = (
        index for index in range(len(found) + len(names)) if index >= len(found) or found[index] not in names
    )
    return [found.index(name) if name in found else next(others) for name in names]
