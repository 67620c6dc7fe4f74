"""What the modules share: array types, the compiler, and the geometry of working crops."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from tracklens.geometry import Box

Floats: TypeAlias = NDArray[np.float32]
Bytes: TypeAlias = NDArray[np.uint8]
Spectrum: TypeAlias = NDArray[np.complex64]

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile `function` on first use and keep it on disk. It runs without the interpreter lock."""
    return cast(F, numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")(function))


def grid_size(aspect: float, side: float, most_aspect: float) -> tuple[float, float]:
    """The width and height of area `side` squared that are nearest in shape to `aspect`."""
    stretch = min(max(aspect, 1 / most_aspect), most_aspect) ** 0.5
    return side * stretch, side / stretch


def mapped(box: Box, source: Box, destination: Box) -> Box:
    """Where `box` goes when `source` is stretched onto `destination`."""
    across, down = destination.w / source.w, destination.h / source.h
    x, y = destination.x + (box.x - source.x) * across, destination.y + (box.y - source.y) * down
    return Box(x, y, box.w * across, box.h * down)


def pixel_edges(box: Box) -> tuple[int, ...]:
    """Left, top, right and bottom, fit for slicing."""
    return tuple(max(round(edge), 0) for edge in box.corners)


def ramp(value: float, zero_at: float, one_at: float) -> float:
    return min(max((value - zero_at) / (one_at - zero_at), 0.0), 1.0)
