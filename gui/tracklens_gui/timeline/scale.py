"""Which frames the timeline shows, and where."""

import itertools
import math

import numpy as np
from numpy.typing import NDArray

_WIDEST_FRAME = 24
_TICK_SPACING = 70


class Scale:
    """Frame i covers the stretch from `x_of(i)` to `x_of(i + 1)`, in pixels from the lanes' left edge."""

    def __init__(self) -> None:
        self.length = 1
        self.width = 1
        self.first = 0.0
        self.count = 1.0

    def reset(self, length: int) -> None:
        self.length, self.first, self.count = length, 0.0, float(length)

    def x_of(self, frame: float) -> float:
        return (frame - self.first) * self.width / self.count

    def frame_at(self, x: float) -> int:
        return min(max(math.floor(self.first + x * self.count / self.width), 0), self.length - 1)

    def zoom_by(self, factor: float, x: float) -> None:
        anchor = self.first + x * self.count / self.width
        self.count = min(max(self.count / factor, self.width / _WIDEST_FRAME), self.length)
        self.scroll_to(anchor - x * self.count / self.width)

    def scroll_to(self, first: float) -> None:
        self.first = min(max(first, 0), self.length - self.count)

    def reveal(self, frame: int) -> None:
        if not self.first <= frame + 0.5 <= self.first + self.count:
            self.scroll_to(frame - self.count / 2)

    def ticks(self) -> range:
        least = self.count * _TICK_SPACING / self.width
        steps = (digit * 10**power for power in itertools.count() for digit in (1, 2, 5))
        step = next(step for step in steps if step >= least)
        return range(int(self.first // step) * step, math.ceil(self.first + self.count), step)

    def bins(self, columns: int) -> tuple[NDArray[np.int64], NDArray[np.intp]]:
        """The frames in view as bins of at least one pixel column: their edges, and each column's bin."""
        starts = (self.first + np.arange(columns) * self.count / columns).astype(np.int64)
        edges, bin_of_column = np.unique(starts, return_inverse=True)
        return np.append(edges, max(math.ceil(self.first + self.count), edges[-1] + 1)), bin_of_column
