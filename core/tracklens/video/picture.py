"""From a decoded picture to an upright RGB frame."""

import threading
from typing import cast

import av
import cv2
import numpy as np
from av.video.reformatter import Colorspace, VideoReformatter

from tracklens.geometry import Frame

# By AVColorSpace, the matrices that FFmpeg refuses to convert from, and the nearest one that it takes.
_STAND_IN_MATRIX = {8: Colorspace.ITU709} | dict.fromkeys(range(10, 18), Colorspace.BT2020)


class Upright:
    """Converts a file's pictures by their own colour tags, at the size and orientation of the first."""

    def __init__(self, first: av.VideoFrame) -> None:
        self._stored = first.width, first.height
        matrix = first.side_data.get("DISPLAYMATRIX")
        # The matrix takes a stored point (p, q) to (ap + cq, bp + dq) on screen.
        a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5].tolist() if matrix else (1, 0, 0, 0, 1)
        self.transposed: bool = abs(b) > abs(a)
        mirror_x, mirror_y = (c < 0, b < 0) if self.transposed else (a < 0, d < 0)
        self._flip = {(True, False): 1, (False, True): 0, (True, True): -1}.get((mirror_x, mirror_y))
        self.width, self.height = self._stored[::-1] if self.transposed else self._stored
        self._per_thread = threading.local()

    def __call__(self, picture: av.VideoFrame) -> Frame:
        if not hasattr(self._per_thread, "reformatter"):
            self._per_thread.reformatter = VideoReformatter()
        matrix = _STAND_IN_MATRIX.get(picture.colorspace)
        rgb = self._per_thread.reformatter.reformat(
            picture, *self._stored, "rgb24", matrix, matrix, threads=1
        )
        frame = rgb.to_ndarray()
        if self.transposed:
            frame = cv2.transpose(frame)
        if self._flip is not None:
            frame = cv2.flip(frame, self._flip)
        # A picture stored as RGB comes through unconverted, and the caller must not get the decoder's memory.
        return cast(Frame, frame.copy() if rgb is picture else np.ascontiguousarray(frame))
