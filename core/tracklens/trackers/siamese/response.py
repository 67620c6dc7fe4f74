"""Reading a response map."""

import math
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from tracklens.diagnostics import Peak
from tracklens.geometry import Box
from tracklens.trackers.peaks import summit
from tracklens.trackers.siamese.layout import RESPONSE_CELLS

Map = NDArray[np.float32]
MOST_PEAKS = 5


def windowed(response: Map, weight: float) -> Map:
    """The response from 0 to 1, mixed with a cosine window that favours the centre."""
    above = response - response.min()
    return np.asarray((1 - weight) * above / max(float(above.max()), 1e-12) + weight * _cosine_window())


def find_peaks(response: Map, region: Box, target: Box) -> list[Peak]:
    """The highest local maxima of F - min(F) that are at least half a target apart, in frame pixels."""
    above = response - response.min()
    if (top := float(above.max())) == 0:
        return [Peak(*region.center, 1.0)]
    cell = region.w / (RESPONSE_CELLS - 1)
    rows, columns = np.nonzero(above == cv2.dilate(above, np.ones((3, 3), np.uint8)))
    peaks: list[Peak] = []
    for i in np.argsort(-above[rows, columns], kind="stable")[: 2 * MOST_PEAKS]:
        row, column = int(rows[i]), int(columns[i])
        x, y = region.x + cell * summit(above[row], column), region.y + cell * summit(above[:, column], row)
        if is_apart(x, y, peaks, target):
            peaks.append(Peak(x, y, float(above[row, column]) / top))
    return peaks[:MOST_PEAKS]


def is_apart(x: float, y: float, peaks: list[Peak], target: Box) -> bool:
    return all(math.hypot((x - peak.x) / target.w, (y - peak.y) / target.h) >= 0.5 for peak in peaks)


def height_at(response: Map, region: Box, x: float, y: float) -> float:
    column, row = np.rint(np.subtract((x, y), region[:2]) / region.w * (RESPONSE_CELLS - 1)).astype(int)
    return float(response[row, column])


def map_region(region: Box) -> Box:
    """What the map covers as a picture: its outermost cells are centred on the search region's edges."""
    return region.scaled(RESPONSE_CELLS / (RESPONSE_CELLS - 1))


def on_response_grid(coarse: Map) -> Map:
    """A map of the box head's cells, interpolated to the response map's."""
    halve = np.array([[0.5, 0, 0], [0, 0.5, 0]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    size = (RESPONSE_CELLS, RESPONSE_CELLS)
    return np.asarray(
        cv2.warpAffine(coarse, halve, size, flags=flags, borderMode=cv2.BORDER_REPLICATE), np.float32
    )


@cache
def _cosine_window() -> Map:
    return np.outer(np.hanning(RESPONSE_CELLS), np.hanning(RESPONSE_CELLS)).astype(np.float32)
