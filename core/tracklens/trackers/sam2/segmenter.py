"""SAM 2 for one target, with a bounded memory. The caller decides where to look and what to remember."""

import math
from collections import deque
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tracklens.geometry import Box, Frame, crop
from tracklens.trackers.sam2.networks import load_networks
from tracklens.trackers.sam2.sighting import Candidate, Sighting, View
from tracklens.trackers.sam2.spec import SegmenterParameters

RECENT_POINTERS = 15
SMALLEST_REGION = 64
NO_POINT, TOP_LEFT, BOTTOM_RIGHT = -1, 2, 3
PADDING_GREY = 114
EMPTY_LOGIT = -8.0


def region_around(box: Box, context: float = 4.0) -> Box:
    """The square in which to look for a target that is expected at `box`."""
    side = max(context * math.sqrt(box.area), 0.4 * context * max(box.w, box.h), SMALLEST_REGION)
    return Box.around(*box.center, side, side)


def fitted(region: Box, frame: Frame) -> Box:
    """The square `region`, shifted and if need be shrunk, so that little of it is spent beyond the frame."""
    height, width = frame.shape[:2]
    side = min(region.w, max(width, height))
    x, y, _, _ = Box.around(*region.center, side, side)
    x, y = sorted([0, x, width - side])[1], sorted([0, y, height - side])[1]
    return Box(float(x), float(y), float(side), float(side))


class Segmenter:
    def __init__(self, parameters: SegmenterParameters) -> None:
        self._networks = load_networks(parameters)
        self._side = parameters.crop_side
        self._memories: deque[NDArray[Any]] = deque(maxlen=parameters.memory_frames)
        self._pointers: deque[NDArray[Any]] = deque(maxlen=RECENT_POINTERS)

    def start(self, frame: Frame, box: Box, region: Box | None = None) -> Sighting:
        """Forget all, and take as the target the mask that best fits `box`: the result's one candidate."""
        view = self._view(frame, region or region_around(box))
        sighting = self._decode(view, view.features_without_memory, box)
        first = max(sighting.candidates, key=lambda one: _fit(one, box))
        self._first_memory = self._memory_of(view, first.logits_at(self._side) > 0)
        self._first_pointer = first.pointer
        self._memories.clear()
        self._pointers.clear()
        return replace(sighting, candidates=(first,))

    def _view(self, frame: Frame, region: Box) -> View:
        """Encode `region`, which may reach beyond the frame. This is most of the cost of `look`."""
        image = crop(frame, region, self._side, self._side, PADDING_GREY)
        features, without_memory, *details = self._networks.encode(image)
        cells = (np.arange(self._side // 4) + 0.5) / (self._side // 4)
        xs, ys = region.x + cells * region.w, region.y + cells * region.h
        beyond = ((ys < 0) | (ys > frame.shape[0]))[:, None] | (xs < 0) | (xs > frame.shape[1])
        return View(region, beyond, features, without_memory, tuple(details))

    def look(self, frame: Frame, region: Box) -> Sighting:
        """Find the target in `region`. It changes nothing."""
        view = self._view(frame, region)
        memories = np.stack([self._first_memory, *self._memories])
        pointers = np.stack([*self._pointers, self._first_pointer])
        ages = np.arange(1, len(pointers) + 1, dtype=np.float32)
        recency = np.arange(len(memories), dtype=np.int64)
        (tokens,) = self._networks.attend(view.features, memories, recency, pointers, ages)
        return self._decode(view, tokens, None)

    def remember(self, sighting: Sighting, candidate: Candidate | None = None) -> None:
        """Learn that `candidate`, or the best one, is the target. The oldest memory but the first goes."""
        chosen = candidate or sighting.best
        sigmoid = 0.5 + 0.5 * np.tanh(chosen.logits_at(self._side) / 2)
        self._memories.appendleft(self._memory_of(sighting.view, sigmoid))
        self._pointers.appendleft(chosen.pointer)

    def _memory_of(self, view: View, mask: NDArray[Any]) -> NDArray[Any]:
        return self._networks.memorise(view.features, mask.astype(np.float32))[0]

    def _decode(self, view: View, tokens: NDArray[Any], box: Box | None) -> Sighting:
        labels = [NO_POINT, NO_POINT] if box is None else [TOP_LEFT, BOTTOM_RIGHT, NO_POINT]
        points = np.zeros((len(labels), 2), np.float32)
        if box is not None:
            points[:2] = (np.reshape(box.corners, (2, 2)) - view.region[:2]) / view.region[2:]
        logits, qualities, pointers, score = self._networks.decode(
            tokens, *view.details, points, np.array(labels, np.int64)
        )
        logits = np.where(view.beyond_frame, np.minimum(logits, EMPTY_LOGIT), logits)
        # Mask 0 was trained to answer a prompt that leaves no doubt, such as a box.
        ranked = [i for i in np.argsort(-qualities) if i > 0 or box is not None]
        candidates = tuple(
            Candidate(view.region, logits[i], float(qualities[i]), pointers[i]) for i in ranked
        )
        return Sighting(view, float(score[0]), candidates)


def _fit(candidate: Candidate, box: Box) -> float:
    """How well a mask stands for a drawn box: its bounds match, and SAM 2 believes in it."""
    return candidate.bounds.iou(box) + 0.5 * candidate.quality if candidate.bounds else 0.0
