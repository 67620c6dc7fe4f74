"""Turns a mask's bounds into the box that the user would have drawn."""

from typing import NamedTuple, Self

from tracklens.geometry import Box


class BoxStyle(NamedTuple):
    """The drawn box in units of the first mask's bounds, so that a head stays a head and a margin stays."""

    relative: Box

    @classmethod
    def of(cls, drawn: Box, bounds: Box | None) -> Self:
        x, y, w, h = bounds or drawn
        return cls(Box((drawn.x - x) / w, (drawn.y - y) / h, drawn.w / w, drawn.h / h))

    def box(self, bounds: Box) -> Box:
        x, y, w, h = self.relative
        return Box(bounds.x + x * bounds.w, bounds.y + y * bounds.h, w * bounds.w, h * bounds.h)


def whole_box(visible: Box, expected: Box) -> Box:
    """The box of a partly hidden object: `visible`, grown to the size of `expected` on its side."""
    w, h = max(visible.w, expected.w), max(visible.h, expected.h)
    x = min(max(expected.x, visible.x + visible.w - w), visible.x)
    y = min(max(expected.y, visible.y + visible.h - h), visible.y)
    return Box(x, y, w, h)
