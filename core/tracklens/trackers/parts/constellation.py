"""The parts together: weighing them, locating the target by them, and starting afresh."""

import math
from collections.abc import Iterator

import numpy as np

from tracklens.diagnostics import Event, EventKind, Part, PartsRecord
from tracklens.geometry import Box, Frame
from tracklens.trackers.kernel import Floats
from tracklens.trackers.parts.exposure import Exposure
from tracklens.trackers.parts.grid import grid_size, mapped
from tracklens.trackers.parts.lsh import Field
from tracklens.trackers.parts.part import SIZE, TrackedPart
from tracklens.trackers.parts.segmentation import Segmentation
from tracklens.trackers.parts.spec import PartsParameters

SURROUNDINGS = 1.5
PATIENCE = 30
"""Frames for which flagged parts may come back before they are replaced."""


class Constellation:
    """Each frame: `observe` a box, perhaps `locate` the target near it, and `learn` if it can be trusted."""

    def __init__(
        self, frame: Frame, box: Box, parameters: PartsParameters, exposure: Exposure, numbers: Iterator[int]
    ) -> None:
        self.parameters = parameters
        self._exposure = exposure
        self._random = np.random.default_rng(parameters.seed)
        self._numbers = numbers
        self._crop_size = [round(SURROUNDINGS * side) for side in grid_size(box.w / box.h, SIZE, 4)]
        self._crop = Box(0, 0, *self._crop_size)
        self._inner = self._crop.scaled(1 / SURROUNDINGS)
        self.events: list[Event] = []
        self._unselected_for = 0
        self._look(frame, box)
        self._start_parts()

    @property
    def occluded_share(self) -> float:
        return sum(part.occluded for part in self.parts) / len(self.parts)

    @property
    def mean_distance(self) -> float:
        return sum(part.distance for part in self.parts) / len(self.parts)

    @property
    def match(self) -> float:
        """How much the parts look like their models, from 0 to 1."""
        return math.exp(-((self.mean_distance / 0.3) ** 2))

    def observe(self, frame: Frame, box: Box) -> None:
        """Find each part near its place in `box`, test it for occlusion, and weigh it."""
        self._look(frame, box)
        self._segmentation.observe(self._image, self._field)
        self.events = []
        for part in self.parts:
            was_occluded = part.occluded
            part.search(self._field, self._random)
            self._read_superpixel(part)
            part.test()
            if part.occluded != was_occluded:
                kind = EventKind.PART_OCCLUDED if part.occluded else EventKind.PART_RECOVERED
                self.events.append(Event(kind, part.number))
        self._weigh()

    def locate(self) -> Box:
        """Equations (3, 4, 6, 17, 18): the box that the selected parts agree on."""
        chosen = [part for part in self.parts if part.selected]
        if not chosen:
            return mapped(self._inner, self._crop, self._region)
        weights = np.array([part.weight for part in chosen], np.float32)
        regions, homes = np.array([part.region for part in chosen]), np.array([part.home for part in chosen])
        centre = np.array(self._inner.center, np.float32)
        scale = scale_change(regions, homes)
        offsets = scale * (homes[:, :2] - centre)
        votes = regions[:, :2] - offsets
        candidates = np.vstack([centre, weights @ votes, votes])
        # Where each part would lie, for each candidate: parts x candidates x region.
        places = np.dstack(np.broadcast_arrays(candidates + offsets[:, None], scale * homes[:, None, 2:]))
        distances = np.array(
            [self._field.distances(p.model, at) for p, at in zip(chosen, places, strict=True)]
        )
        x, y = candidates[joint_log_likelihood(distances, weights, self.parameters.sigma).argmax()].tolist()
        return mapped(self._inner.scaled(scale).centred_on(x, y), self._crop, self._region)

    def learn(self) -> None:
        """Update the stable parts, and start again with new ones if none is left to locate the target."""
        reclustered = self._segmentation.learn(pace=(1 - self.occluded_share) ** 2)
        for part in self.parts:
            part.learn(self._field)
            if reclustered and not part.occluded:
                part.drop.restart()
        self._usual_confidence += 0.05 * (self._mean_confidence() - self._usual_confidence)
        self._unselected_for = 0 if any(part.selected for part in self.parts) else self._unselected_for + 1
        # New parts would learn an occluder, so flagged parts are given time to come back.
        if self._unselected_for > (PATIENCE if self.occluded_share else 0):
            self._start_parts()
            self.events.append(Event(EventKind.REINITIALISED))

    def record(self) -> PartsRecord:
        return PartsRecord(
            region=self._region,
            superpixels=self._segmentation.superpixels.labels,
            target_probability=self._segmentation.target_confidence,
            feature=self._field.invariant,
            selection_threshold=self._threshold,
            parts=tuple(map(self._part_record, self.parts)),
        )

    def _part_record(self, part: TrackedPart) -> Part:
        pixel = mapped(Box(0, 0, 1, 1), self._crop, self._region)
        particles = part.particles[:, :3] * np.array([pixel.w, pixel.h, 0], np.float32)
        particles += (pixel.x, pixel.y, 0)
        particles[:, 2] = part.likelihoods
        return Part(
            id=part.number,
            box=mapped(Box.around(*part.region.tolist()), self._crop, self._region),
            superpixel=part.superpixel,
            local_confidence=part.local_confidence,
            target_confidence=part.target_confidence,
            confidence=part.confidence,
            weight=part.weight,
            distance=part.distance,
            confidence_drop=part.drop.change,
            confidence_drop_threshold=part.drop.threshold,
            distance_rise=part.rise.change,
            distance_rise_threshold=part.rise.threshold,
            selected=part.selected,
            occluded=part.occluded,
            updated=part.updated,
            particles=particles,
        )

    def _look(self, frame: Frame, box: Box) -> None:
        self._region = box.scaled(SURROUNDINGS)
        self._image = self._exposure.crop(frame, self._region, *self._crop_size)
        self._field = Field(self._image, self.parameters.alpha, self.parameters.kappa, self.parameters.colour)

    def _start_parts(self) -> None:
        self._segmentation = Segmentation(self._image, self._field, self._inner, self.parameters)
        self.parts = [
            TrackedPart(next(self._numbers), region, self._field, self.parameters)
            for region in self._segmentation.part_regions()
        ]
        for part in self.parts:
            self._read_superpixel(part)
            # The tests need a mean to compare with, should the very next frame hide the target.
            part.learn(self._field)
        self._recent_confidences = np.zeros(2)
        self._usual_confidence, self._unselected_for = 0.0, 0
        self._weigh()
        self._usual_confidence = self._mean_confidence()

    def _read_superpixel(self, part: TrackedPart) -> None:
        part.superpixel = self._segmentation.superpixels.under(part.region)
        part.target_confidence = float(self._segmentation.target_confidence[part.superpixel])

    def _weigh(self) -> None:
        """Equations (11, 12)."""
        confidences = np.array([(part.local_confidence, part.target_confidence) for part in self.parts])
        self._recent_confidences += 0.1 * (confidences.mean(0) + 1e-9 - self._recent_confidences)
        shares = (
            (1, 0)
            if self._segmentation.training
            else self._recent_confidences / self._recent_confidences.sum()
        )
        self._threshold = self.parameters.selection_share * self._usual_confidence
        for part, confidence in zip(self.parts, (confidences @ shares).tolist(), strict=True):
            part.confidence = confidence
            part.selected = confidence >= self._threshold and not part.occluded
        total = sum(part.confidence + 1e-9 for part in self.parts if part.selected)
        for part in self.parts:
            part.weight = (part.confidence + 1e-9) / total if part.selected else 0.0

    def _mean_confidence(self) -> float:
        return sum(part.confidence for part in self.parts) / len(self.parts)


def scale_change(regions: Floats, homes: Floats) -> float:
    """Equation (3): how much the sides grew, from the parts' summed area now and on the last frame."""
    return math.sqrt(regions[:, 2:].prod(1).sum() / homes[:, 2:].prod(1).sum())


def joint_log_likelihood(distances: Floats, weights: Floats, sigma: float) -> Floats:
    """Equations (17, 18), for `distances` of parts x candidates."""
    return np.asarray(-(weights @ distances**2) / (2 * sigma**2))
