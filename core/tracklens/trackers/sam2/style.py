"""Turns a mask's bounds into the box that the user would have drawn."""

from typing import NamedTuple, Self

import numpy as np

from tracklens.geometry import Box

SLIP = 0.06
"""Edges that miss the mask by about this share of its size, or less, were meant to touch it."""


class BoxStyle(NamedTuple):
    """The drawn box in units of the first mask's bounds, so that a head stays a head and a margin stays."""

    relative: Box

    @classmethod
    def of(cls, drawn: Box, bounds: Box) -> Self:
        gaps = np.subtract(drawn.corners, bounds.corners) / np.tile(bounds[2:], 2)
        evidence = (np.mean(gaps**2) / SLIP**2) ** 2
        return cls(Box.from_corners(*(gaps * evidence / (1 + evidence) + (0, 0, 1, 1))))

    def box(self, bounds: Box) -> Box:
        return self.relative.placed_in(bounds)

    def bounds(self, box: Box) -> Box:
        """The inverse of `box`."""
        return Box(0, 0, 1, 1).relative_to(self.relative).placed_in(box)
