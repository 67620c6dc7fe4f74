"""Paints a lane with numpy, at a cost that depends on its width in pixels and not on its number of boxes."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QColor

from tracklens.project import Mark
from tracklens_gui.theme import blend, colours, confidence_colour

Pixels = NDArray[np.uint32]

LANE = 18
"""The height of a lane."""
_SHADES = 32


@cache
def _confidence_shades() -> Pixels:
    return np.array([confidence_colour(shade / (_SHADES - 1)).rgb() for shade in range(_SHADES)], np.uint32)


def paint_lane(
    pixels: Pixels, flags: NDArray[np.uint8], confidence: NDArray[np.float32], keys: NDArray[np.intp]
) -> None:
    """Paint onto `pixels` from each column's `flags` and lowest `confidence`, with a diamond at `keys`.

    Confidence sets a bar's height as well as its colour, and each state has a pattern of its own.
    """
    c = colours()
    height, width = pixels.shape
    unit = max(round(height / LANE), 1)
    bar = pixels[2 * unit : height - 2 * unit]
    rows, columns = np.arange(len(bar))[:, None], np.arange(width)
    middle = np.abs(rows - (len(bar) - 1) / 2)

    def has(mark: Mark) -> NDArray[np.bool_]:
        return np.asarray(flags & int(mark) != 0)

    def ink(where: NDArray[np.bool_], colour: str | QColor) -> None:
        np.copyto(bar, np.uint32(QColor(colour).rgb()), where=where)

    tracked = ~np.isnan(confidence) & has(Mark.BOX)
    level = np.where(tracked, np.nan_to_num(confidence), 1).clip(0, 1)
    shades = _confidence_shades()[(level * (_SHADES - 1)).astype(np.intp)]
    shades[~tracked] = blend(c.muted, c.base, 0.25).rgb()
    interpolated = has(Mark.INTERPOLATED) & ~tracked
    np.copyto(bar, shades, where=has(Mark.BOX) & ~interpolated & (rows >= (1 - level) * 0.55 * len(bar)))
    if interpolated.any():
        ink(interpolated & (middle < 2 * unit), c.muted)
    if (occluded := has(Mark.OCCLUDED)).any():
        ink(occluded & ((rows + columns) // unit % 5 < 2), c.base)
    if (outside := has(Mark.OUTSIDE)).any():
        ink(outside & (middle < unit) & (columns // unit % 4 < 2), c.muted)
    if (lost := has(Mark.LOST)).any():
        ink(lost & (((rows + columns) // unit % 5 == 0) | ((rows - columns) // unit % 5 == 0)), c.danger)
    keys = keys.clip(min(4 * unit, width // 2), max(width - 4 * unit - 1, width // 2))
    # Where key frames crowd, as imported ones do, diamonds would hide the lane: a line joins the outer two.
    near = np.diff(keys, prepend=-width - 8 * unit, append=2 * width + 8 * unit) <= 6 * unit
    if near.any():
        joined = np.zeros(width + 1, np.int8)
        np.add.at(joined, keys[near[1:]], 1)
        np.add.at(joined, keys[near[:-1]], -1)
        ink((joined[:-1].cumsum() > 0) & (middle < unit), c.text)
    spaced = keys[~(near[:-1] & near[1:])]
    for radius, colour in ((min(7 * unit, height // 2 - 1), c.base), (4 * unit, c.text)):
        down, across = _diamond(radius)
        pixels[height // 2 + down, (spaced + across).clip(0, width - 1)] = QColor(colour).rgb()


@cache
def _diamond(radius: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The offsets of a diamond's pixels, as columns."""
    down, across = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    inside = np.abs(down) + np.abs(across) <= radius
    return down[inside][:, None], across[inside][:, None]
