"""One pass over the video that carries any number of trackers, so that each frame is decoded once."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from tracklens.geometry import Box
from tracklens.trackers.protocol import State, Step, Tracker


@dataclass(eq=False)
class Leg:
    """One tracker's way with one object, from a known box to the frame `end`."""

    track: int
    start: int
    box: Box
    end: int
    stored: range
    """The frames whose steps go into the project as they come."""
    steps: list[Step] | None = None
    """Every step so far, revised, if they are wanted."""
    tracker: Tracker[Any] | None = None
    may_erase: bool = True
    """Whether its lost steps take the place of the boxes that are there."""

    def stores(self, frame: int, step: Step) -> bool:
        return frame in self.stored and (self.may_erase or step.state is not State.LOST)


class Sweep:
    def __init__(self, legs: Iterable[Leg], direction: int) -> None:
        self.direction = direction
        self.active: list[Leg] = []
        self._waiting: list[Leg] = []
        self._next: int | None = None
        self.add(legs)

    def add(self, legs: Iterable[Leg]) -> None:
        """The legs must not start on a frame that has been passed."""
        self._waiting = sorted([*self._waiting, *legs], key=lambda leg: -leg.start * self.direction)

    @property
    def is_over(self) -> bool:
        return not self.active and not self._waiting

    @property
    def remaining(self) -> range:
        """The frames still to be seen, in order."""
        if self.is_over:
            return range(0)
        first = self._next if self.active and self._next is not None else self._waiting[-1].start
        last = max(leg.end * self.direction for leg in (*self.active, *self._waiting)) * self.direction
        return range(first, last + self.direction, self.direction)

    def pass_frame(self, frame: int) -> list[Leg]:
        """Move beyond `frame`. Returns the legs that start on it, which are active from now on."""
        self._next = frame + self.direction
        starting = []
        while self._waiting and self._waiting[-1].start == frame:
            starting.append(self._waiting.pop())
        self.active += starting
        return starting

    def drop(self, keep: Iterable[int]) -> None:
        """Forget the legs that have not started, unless their track is among `keep`."""
        tracks = set(keep)
        self._waiting = [leg for leg in self._waiting if leg.track in tracks]
