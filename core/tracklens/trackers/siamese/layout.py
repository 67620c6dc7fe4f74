"""The geometry of the crops that the network sees, shared by training and tracking."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tracklens.geometry import Box

TEMPLATE_SIZE = 128
SEARCH_SIZE = 256
FINE_STRIDE = 8
"""Pixels a cell of the SiamFC and SINT embeddings, and of the response map."""
COARSE_STRIDE = 16
"""Pixels a cell of the box head."""
KERNEL_CELLS = 10
RESPONSE_CELLS = SEARCH_SIZE // FINE_STRIDE + 1
"""Cell i of the response map answers for a target centred on pixel i * FINE_STRIDE of the search crop."""


def template_region(box: Box) -> Box:
    """SiamFC's square of context: the box with a margin of (w + h) / 4 all round."""
    margins = (box.w + box.h) / 2
    side = math.sqrt((box.w + margins) * (box.h + margins))
    return Box.around(*box.center, side, side)


def search_region(box: Box) -> Box:
    return template_region(box).scaled(SEARCH_SIZE / TEMPLATE_SIZE)


def to_crop(boxes: ArrayLike, region: Box, size: int) -> NDArray[np.float32]:
    """Frame boxes, shaped (..., 4), in the pixels of `region` resampled to `size`."""
    return np.asarray(np.subtract(boxes, (region.x, region.y, 0, 0)) * (size / region.w), np.float32)


def to_frame(boxes: ArrayLike, region: Box, size: int) -> NDArray[np.float64]:
    return np.asarray(boxes, np.float64) * (region.w / size) + (region.x, region.y, 0, 0)
