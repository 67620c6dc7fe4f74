"""Tables with a header, as spreadsheets save them and people type them.

The separator is a comma, semicolon, tab, bar or space. Column names come in any case and order, a title
may stand above them, empty rows are skipped, and numbers may have decimal commas.
"""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from tracklens.progress import Progress, silent

from .cells import TEXT, Cells, parse_numbers, unguard
from .inputs import MOST_COLUMNS, ROWS_AT_ONCE, File, check_attributes, count_lines, read_row_text
from .problems import FormatError, Problems

COLUMNS = ("frame", "time", "track", "label", "x", "y", "w", "h", "source", "visibility", "confidence")
"""Those of the native CSV. Any other column is an attribute."""
SEPARATORS = ",;\t| "
MOST_TITLE_LINES = 50
BOX_ALIASES = {
    "x": ("left",),
    "y": ("top",),
    "w": ("width",),
    "h": ("height",),
    "frame": ("frame_id", "frame_number", "frame_index"),
    "track": ("track_id", "id"),
}
"""Other names for a column, which count only where its own name is missing."""


@dataclass(frozen=True)
class Table:
    file: File
    separator: str
    headings: list[str]
    """The header as the file spells it."""
    names: list[str]
    """The header in lower case, with aliases resolved."""
    cells: Cells
    """Rows x columns."""
    lines: NDArray[np.int64]
    """The line, from 1, on which each row starts."""

    def __len__(self) -> int:
        return len(self.lines)

    def __contains__(self, name: str) -> bool:
        return name in self.names

    def column(self, name: str) -> Cells:
        """The cells as they are written; all empty if there is no such column."""
        return self.cells[:, self.names.index(name)] if name in self else np.zeros(len(self), TEXT)

    def texts(self, name: str) -> list[str]:
        return unguard(self.column(name).tolist())

    def where(self, keep: NDArray[np.bool_]) -> "Table":
        return replace(self, cells=self.cells[keep], lines=self.lines[keep])

    def numbers(self, *names: str) -> NDArray[np.float64]:
        """Rows x names: NaN where a cell is empty or says NaN, and infinite where it holds no number."""
        return parse_numbers(np.stack([self.column(name) for name in names], axis=1))


def read_table(
    file: File, required: Sequence[str], problems: Problems | None = None, progress: Progress = silent
) -> Table:
    """Read the table whose header has all the lower-case names in `required`.

    A row with more cells than the header goes to `problems`; without `problems` it is an error.
    """
    text = read_row_text(file)
    stream = io.StringIO(text, newline="")
    header_line, separator, headings = _find_header(file, stream, required)
    names = column_names(headings)
    check_attributes(file, len(names) - len(set(names) & set(COLUMNS)), count_lines(text))
    if twice := [name for name in required if names.count(name) > 1]:
        raise FormatError(f"{file}, line {header_line}: the column {twice[0]} is there twice.")

    unusable = Problems() if problems is None else problems
    lines: list[int] = []
    rows = _rows(file, stream, separator, headings, header_line, lines, unusable)
    blocks = [np.zeros((0, len(names)), TEXT)]
    while block := list(islice(rows, ROWS_AT_ONCE)):
        blocks.append(np.array(block, TEXT))
        progress("Reading", stream.tell(), len(text))
    if problems is None and unusable:
        raise FormatError(f"{unusable.listed[0]}.")
    return Table(file, separator, headings, names, np.concatenate(blocks), np.array(lines, np.int64))


def column_names(headings: Sequence[str], aliases: Mapping[str, Sequence[str]] = BOX_ALIASES) -> list[str]:
    """A header in lower case, without units such as "(px)" and with aliases resolved."""
    bare = (re.sub(r"[(\[]\w*[)\]]$", "", heading.strip()).strip(" #*") for heading in headings)
    names = [re.sub(r"[\s-]+", "_", heading.casefold()) for heading in bare]
    for name, others in aliases.items():
        if name not in names and (found := [other for other in others if other in names]):
            names[names.index(found[0])] = name
    return names


def _find_header(file: File, stream: io.StringIO, required: Sequence[str]) -> tuple[int, str, list[str]]:
    """The header's line number, separator and cells. The stream is left just after it."""
    fewest_missing = list(required)
    filled = ((number, line) for number, line in enumerate(stream, 1) if line.strip())
    for number, line in islice(filled, MOST_TITLE_LINES):
        for separator in SEPARATORS:
            try:
                headings = next(csv.reader([line.rstrip()], delimiter=separator, skipinitialspace=True))
            except csv.Error:
                continue
            if len(headings) > MOST_COLUMNS:
                raise FormatError(f"{file}, line {number}: more than {MOST_COLUMNS:,} columns.")
            names = column_names(headings)
            missing = [name for name in required if name not in names]
            if not missing:
                return number, separator, headings
            fewest_missing = min(fewest_missing, missing, key=len)
    lacks = "" if len(fewest_missing) == len(required) else f" It lacks {', '.join(fewest_missing)}."
    raise FormatError(f"{file} needs a header with the columns {', '.join(required)}.{lacks}")


def _rows(
    file: File,
    stream: io.StringIO,
    separator: str,
    headings: list[str],
    header_line: int,
    lines: list[int],
    problems: Problems,
) -> Iterator[list[str]]:
    """The rows under the header, each as wide as it. Their line numbers are appended to `lines`."""
    width = len(headings)
    # Between spaces, an empty cell would be lost if the space after a separator were skipped.
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=separator != " ")
    end = header_line
    try:
        for row in reader:
            start, end = end + 1, header_line + reader.line_num
            if end > start and (len(row) != width or row[-1].count(separator) >= width - 1):
                raise FormatError(f"{file}, line {start}: a quotation mark is opened and never closed.")
            if len(row) != width:
                row = [cell for cell in row if cell] if separator == " " else row
                if "".join(row[width:]).strip():
                    problems.add(file, start, f"it has {len(row)} cells, and the header has {width}")
                    continue
                row = row[:width] + [""] * (width - len(row))
            if (row[0].strip() or "".join(row).strip()) and row != headings:
                lines.append(start)
                yield row
    except csv.Error as error:
        raise FormatError(f"{file}, line {end + 1}: {error}. Is a quotation mark left open?") from error
