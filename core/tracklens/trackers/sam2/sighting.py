"""What SAM 2 saw in one crop: its candidate masks, with their bounds in the frame."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from tracklens.diagnostics import MaskRecord
from tracklens.geometry import Box

MOTION_WEIGHT = 0.25
"""What agreeing with the expected bounds adds to a candidate's quality."""
SPECK = 0.15
"""A piece of a mask smaller than this share of its largest piece does not count toward the bounds."""
SPREAD = 1.6
"""Pieces of one object have bounds of at most this many times the expected area."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """One reading of where the target is."""

    region: Box
    logits: NDArray[np.float32]
    """Above 0 on the target. It covers `region`, at a quarter of the crop's side."""
    quality: float
    """SAM 2's estimate of this mask's IoU with the true one."""
    pointer: NDArray[np.float32]
    """SAM 2's summary of the object's identity."""

    @cached_property
    def area(self) -> float:
        """In frame pixels."""
        return np.count_nonzero(self.logits > 0) / self.logits.size * self.region.area

    @cached_property
    def bounds(self) -> Box | None:
        """The bounds of the mask's large pieces in frame pixels, or None if it is empty."""
        pieces, large = self._pieces
        return self._bounds_of(self._only(np.isin(pieces, large))) if large else None

    def near(self, expected: Box) -> "Candidate":
        """Without the pieces too far from the one nearest `expected` to be one object: its look-alikes."""
        pieces, large = self._pieces
        if len(large) < 2:
            return self
        boxes = {label: self._bounds_of(self._only(pieces == label)) for label in large}
        nearest, *others = sorted(large, key=lambda label: math.dist(boxes[label].center, expected.center))
        kept = pieces == nearest
        for label in others:
            joined = self._bounds_of(self._only(kept | (pieces == label)))
            if joined.area <= SPREAD * max(expected.area, boxes[nearest].area):
                kept |= pieces == label
        return replace(self, logits=self._only(kept))

    @cached_property
    def _pieces(self) -> tuple[NDArray[Any], list[int]]:
        """A label for each cell, and the labels of the large pieces."""
        _, pieces, stats, _ = cv2.connectedComponentsWithStats((self.logits > 0).astype(np.uint8))
        areas = stats[1:, cv2.CC_STAT_AREA]
        return pieces, [int(i) + 1 for i in np.flatnonzero(areas >= SPECK * areas.max(initial=0))]

    def _only(self, kept: NDArray[np.bool_]) -> NDArray[np.float32]:
        return np.where(kept, self.logits, -np.abs(self.logits))

    def _bounds_of(self, logits: NDArray[np.float32]) -> Box:
        (left, right), (top, bottom) = _extent(logits.max(0)), _extent(logits.max(1))
        x, y, w, h = self.region
        return Box.from_corners(x + left * w, y + top * h, x + right * w, y + bottom * h)

    def logits_at(self, side: int) -> NDArray[np.float32]:
        return np.asarray(cv2.resize(self.logits, (side, side), interpolation=cv2.INTER_LINEAR))


def _extent(profile: NDArray[np.float32]) -> tuple[float, float]:
    """Where the interpolated `profile` first rises above 0 and last falls below, as shares of its length."""
    # Mirrored signs at the ends put the crossing of a mask that touches the edge on that edge.
    values = np.concatenate([-np.abs(profile[:1]), profile, -np.abs(profile[-1:])])
    first, last = np.flatnonzero(values > 0)[[0, -1]]
    start = first - values[first] / (values[first] - values[first - 1])
    end = last + values[last] / (values[last] - values[last + 1])
    return float(start - 0.5) / len(profile), float(end - 0.5) / len(profile)


@dataclass(frozen=True, eq=False)
class View:
    """An encoded crop."""

    region: Box
    beyond_frame: NDArray[np.bool_]
    """The cells of a mask whose centres are outside the frame."""
    features: NDArray[Any]
    features_without_memory: NDArray[Any]
    details: tuple[NDArray[Any], ...]


@dataclass(frozen=True, eq=False)
class Sighting:
    view: View
    object_score: float
    """The logit that the target is in view."""
    candidates: tuple[Candidate, ...]
    """Highest quality first. They are given even if the target seems absent."""

    @property
    def best(self) -> Candidate:
        return self.candidates[0]

    @property
    def present(self) -> bool:
        return self.object_score > 0 and self.best.bounds is not None

    def choose(self, expected: Box) -> Candidate:
        """The best candidate by its quality and its overlap with the `expected` bounds."""
        return max(
            self.candidates,
            key=lambda one: one.quality + MOTION_WEIGHT * one.bounds.iou(expected) if one.bounds else -1.0,
        )

    def mean_bounds(self, expected: Box) -> Box:
        """The bounds of the masks that are nearly as good as the chosen one. Their errors partly cancel."""
        chosen = self.choose(expected).bounds or expected
        alike = [
            (one.bounds, one.quality)
            for one in self.candidates
            if one.bounds and one.bounds.iou(chosen) > 0.4
        ]
        merits = [math.exp(10 * quality + 5 * bounds.iou(expected)) for bounds, quality in alike]
        return Box(*np.average([bounds for bounds, _ in alike], 0, merits).tolist())

    def near(self, expected: Box) -> "Sighting":
        """With each candidate cut down to one object; see `Candidate.near`."""
        return replace(self, candidates=tuple(one.near(expected) for one in self.candidates))

    def record(self, candidate: Candidate | None = None) -> MaskRecord:
        """`candidate`, or the best one, for the mask panel. It is empty if the target is absent."""
        shown = candidate or self.best
        mask = (shown.logits_at(2 * len(shown.logits)) > 0) & self.present
        return MaskRecord(region=shown.region, mask=mask, score=shown.quality * self.present)
