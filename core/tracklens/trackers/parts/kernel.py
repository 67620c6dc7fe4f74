"""What the compiled loops share."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float32]
Bytes: TypeAlias = NDArray[np.uint8]

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile `function` on first use and keep it on disk. It runs without the interpreter lock."""
    return cast(F, numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")(function))


def grid_size(aspect: float, side: float, most_aspect: float) -> tuple[float, float]:
    """The width and height of area `side` squared that are nearest in shape to `aspect`."""
    stretch = min(max(aspect, 1 / most_aspect), most_aspect) ** 0.5
    return side * stretch, side / stretch
