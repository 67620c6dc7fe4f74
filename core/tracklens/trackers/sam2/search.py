"""Where to look for a target that has been lost."""

import math
from itertools import product

import numpy as np

from tracklens.geometry import Box

NEARBY_FRAMES = 4
"""For this long the search stays where the target was last seen."""


def search_region(last: Box, frame: Box, missed: int) -> Box:
    """The region for a frame after `missed` misses: `last` and twice that, and in time all of the frame.

    Every other look stays near `last`, since most targets come back where they went.
    """
    if missed < NEARBY_FRAMES or missed % 2 == 0:
        turn = missed if missed < NEARBY_FRAMES else missed // 2
        return last.scaled(2) if turn % 2 else last
    tiles = _tiles(last, frame)
    return tiles[(missed - NEARBY_FRAMES) // 2 % len(tiles)]


def _tiles(last: Box, frame: Box) -> list[Box]:
    """Overlapping squares that cover the frame, nearest first; small enough to show the target."""
    longest = max(frame.w, frame.h)
    side = min(max(2.5 * last.w, longest / 6), longest)

    def centres(length: float) -> list[float]:
        margin = min(side, length) / 2
        count = math.ceil((length - 2 * margin) / (0.85 * side)) + 1
        return [float(centre) for centre in np.linspace(margin, length - margin, count)]

    tiles = [Box.around(x, y, side, side) for x, y in product(centres(frame.w), centres(frame.h))]
    return sorted(tiles, key=lambda tile: math.dist(tile.center, last.center))
