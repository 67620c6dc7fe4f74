"""A `Step` as bytes: its outline in MessagePack, and the contents of its arrays apart from that.

The outline holds every number that is plotted over time, and is some twenty times smaller than the arrays.
"""

import math
from typing import Any

import numpy as np
from msgspec import msgpack
from msgspec.structs import replace

from tracklens.trackers.protocol import Step

_NO_ARRAY = np.empty(0)


def encode(step: Step) -> tuple[bytes, bytes]:
    """The outline and the arrays of `step`. The steps that it revises are left out."""
    arrays = bytearray()

    def describe(value: object) -> object:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray) or value.dtype.hasobject:
            raise TypeError(f"Diagnostics hold numbers and arrays of numbers, not {type(value).__name__}.")
        start = len(arrays)
        arrays.extend(value.tobytes())
        return value.dtype.str, value.shape, start

    return msgpack.encode(replace(step, revised=()), enc_hook=describe), bytes(arrays)


def decode(outline: bytes, arrays: bytes | None = None) -> Step:
    """The step again. Without `arrays`, each of its arrays is empty."""

    def rebuild(_: type, description: Any) -> object:
        if arrays is None:
            return _NO_ARRAY
        dtype, shape, start = description
        return np.frombuffer(arrays, dtype, math.prod(shape), start).reshape(shape)

    return msgpack.decode(outline, type=Step, dec_hook=rebuild, strict=False)
