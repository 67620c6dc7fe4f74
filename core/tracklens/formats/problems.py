"""What went wrong with a file: errors that stop an import, and rows that it goes on without."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from tracklens.errors import TracklensError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

MOST_LISTED = 1000


class FormatError(TracklensError):
    """A file that cannot be read or written in the format asked for."""


class FrameSizeError(FormatError):
    """Boxes that are fractions of a frame whose size is not known."""


class Place(NamedTuple):
    file: str
    line: int
    entry: str = ""
    """Such as "annotation 12", since a JSON file may be all one line."""


class Problem(NamedTuple):
    place: Place
    reason: str

    def __str__(self) -> str:
        file, line, entry = self.place
        return f"{file}, line {line}{entry and f' ({entry})'}: {self.reason}"


Locate: TypeAlias = Callable[[int], Place]
"""Tells where the row with an index is."""


def on_lines(file: object, lines: "Sequence[int] | NDArray[np.int64]") -> Locate:
    return lambda index: Place(str(file), int(lines[index]))


@dataclass
class Problems:
    """Rows that could not be used. All are counted, and the first thousand are listed."""

    count: int = 0
    listed: list[Problem] = field(default_factory=list)

    def __bool__(self) -> bool:
        return self.count > 0

    def add(self, file: object, line: int, reason: str) -> None:
        self.add_all([0], on_lines(file, [line]), reason)

    def add_all(self, indices: "Sequence[int] | NDArray[np.int64]", locate: Locate, reason: str) -> None:
        self.count += len(indices)
        room = MOST_LISTED - len(self.listed)
        self.listed.extend(Problem(locate(int(index)), reason) for index in islice(indices, room))

    def describe(self, most: int = 10) -> str:
        shown = sorted(self.listed)[:most]
        lines = [f"{counted(self.count, 'row')} could not be used:", *(f"  {problem}" for problem in shown)]
        if self.count > len(shown):
            lines.append(f"  and {self.count - len(shown):,} more")
        return "\n".join(lines)


def counted(count: int, noun: str) -> str:
    """Such as "1 row" or "1,200 boxes"."""
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('x') else 's'}"
