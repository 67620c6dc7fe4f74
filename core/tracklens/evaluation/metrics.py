"""The measures of OTB (Wu, Lim and Yang, 2015), and how well confidence foretells a wrong box."""

from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tracklens.geometry import iou

Floats: TypeAlias = NDArray[np.float64]

RIGHT_IOU = 0.5
OVERLAP_THRESHOLDS = np.linspace(0, 1, 21)
ERROR_THRESHOLDS = np.arange(51.0)
PRECISION_PIXELS = 20


@dataclass(frozen=True)
class Errors:
    """A tracker's errors on the frames that have a true box."""

    frames: NDArray[np.int64]
    overlap: Floats
    centre_error: Floats

    @classmethod
    def between(cls, truth: Floats, boxes: Floats) -> Self:
        """Truth is NaN where the object is absent. A result row of NaN counts as one of zeros: a miss."""
        frames = labelled_frames(truth)
        truth, boxes = truth[frames], np.nan_to_num(boxes[frames])
        apart = truth[:, :2] + truth[:, 2:] / 2 - boxes[:, :2] - boxes[:, 2:] / 2
        return cls(frames, iou(truth, boxes), np.linalg.norm(apart, axis=1))

    @property
    def success(self) -> Floats:
        """The share of frames above each of `OVERLAP_THRESHOLDS`."""
        return np.asarray((self.overlap[:, None] > OVERLAP_THRESHOLDS).mean(0))

    @property
    def precision(self) -> Floats:
        """The share of frames within each of `ERROR_THRESHOLDS`."""
        return np.asarray((self.centre_error[:, None] <= ERROR_THRESHOLDS).mean(0))

    def scores(self) -> dict[str, float]:
        values: dict[str, Floats | NDArray[np.bool_]] = {
            "auc": self.success,
            "precision": self.centre_error <= PRECISION_PIXELS,
            "ta": self.overlap > RIGHT_IOU,
            "cle": self.centre_error,
            "below_0.7": self.overlap < 0.7,
            "below_0.5": self.overlap < RIGHT_IOU,
        }
        return {name: float(np.mean(value)) for name, value in values.items()}


def labelled_frames(truth: Floats) -> NDArray[np.int64]:
    return np.flatnonzero((truth[:, 2:] > 0).all(1))


def auroc(confidence: Floats, right: NDArray[np.bool_]) -> float | None:
    """The chance that a right box has a higher confidence than a wrong one. None without both kinds."""
    good, bad = confidence[right], np.sort(confidence[~right])
    if not len(good) or not len(bad):
        return None
    return float((bad.searchsorted(good) + bad.searchsorted(good, "right")).mean() / (2 * len(bad)))
