"""What a project holds besides boxes: labels, tracks, layers, runs, and the facts of its video.

Every record is immutable, so any thread may keep one.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from enum import StrEnum
from typing import Self, TypeAlias

from msgspec import Struct

Value: TypeAlias = bool | int | float | str
"""An attribute's value."""

LABELS = 0
"""The layer that holds the labels. It is the only one that is exported."""
REFERENCE = 1
"""The layer that holds ground truth. Every higher layer is a trial."""

DEFAULT_LABEL = "object"


class AttributeKind(StrEnum):
    TEXT = "text"
    CHOICE = "choice"
    NUMBER = "number"
    CHECKBOX = "checkbox"


class Attribute(Struct, frozen=True, forbid_unknown_fields=True):
    """The definition of one of a label's attributes."""

    name: str
    kind: AttributeKind = AttributeKind.TEXT
    per_frame: bool = False
    """Whether it changes by frame, rather than belonging to the whole track."""
    choices: tuple[str, ...] = ()
    default: Value | None = None


class Label(Struct, frozen=True, forbid_unknown_fields=True):
    id: int
    """The class id, from 0. It never changes, whatever else is added or removed."""
    name: str
    attributes: tuple[Attribute, ...] = ()

    def attribute(self, name: str) -> Attribute | None:
        return next((attribute for attribute in self.attributes if attribute.name == name), None)


class Series(Struct, frozen=True):
    """An attribute that changes by frame: each value holds from its frame until the next. None is unset."""

    frames: tuple[int, ...] = ()
    values: tuple[Value | None, ...] = ()

    @classmethod
    def of(cls, values: Iterable[tuple[int, Value | None]]) -> Self:
        """From `(frame, value)` pairs in frame order. Only the changes are kept."""
        frames: list[int] = []
        changes: list[Value | None] = []
        last: Value | None = None
        for frame, value in values:
            if value != last:
                frames.append(frame)
                changes.append(last := value)
        return cls(tuple(frames), tuple(changes))

    def at(self, frame: int) -> Value | None:
        index = bisect_right(self.frames, frame)
        return self.values[index - 1] if index else None

    def spliced(self, other: "Series", start: int, stop: int | None = None) -> "Series":
        """This series with `other`'s values from `start` until `stop`, or to the end."""
        head = bisect_left(self.frames, start)
        frames, values = self.frames[:head], self.values[:head]
        for series, first, end in ((other, start, stop), (self, stop, None)):
            if first is None:
                break
            if series.at(first) != (values[-1] if values else None):
                frames, values = (*frames, first), (*values, series.at(first))
            rest = slice(
                bisect_right(series.frames, first), None if end is None else bisect_left(series.frames, end)
            )
            frames, values = frames + series.frames[rest], values + series.values[rest]
        return Series(frames, values)


class Track(Struct, frozen=True, gc=False):
    id: int
    """0 or more. Only the user changes it."""
    label: str = DEFAULT_LABEL
    name: str = ""
    """What the user calls it, if anything."""
    colour: str | None = None
    """`#rrggbb` if the user chose one; otherwise the colour follows from the id."""
    hidden: bool = False
    locked: bool = False
    attributes: dict[str, Value] = {}
    """Values for the whole track."""
    series: dict[str, Series] = {}
    """Values that change by frame."""

    def attributes_at(self, frame: int) -> dict[str, Value]:
        changing = {name: series.at(frame) for name, series in self.series.items()}
        return self.attributes | {name: value for name, value in changing.items() if value is not None}


class Run(Struct, frozen=True, kw_only=True):
    """One tracker's work on one object."""

    id: int
    key: str
    """Unique among all projects, to file the run's diagnostics under."""
    track: int
    tracker: str
    parameters: dict[str, object]
    version: str
    """Of tracklens."""
    started: str
    """ISO 8601, in UTC."""


class Footage(Struct, frozen=True, kw_only=True):
    """What is known of the video that boxes belong to; None or empty where it is not known."""

    name: str = ""
    """The file's or the folder's name."""
    frames: int | None = None
    width: int | None = None
    height: int | None = None
    fps: float | None = None
    times: tuple[float, ...] = ()
    """Each frame's time in seconds."""
    images: tuple[str, ...] = ()
    """Each frame's file name, for an image folder."""
