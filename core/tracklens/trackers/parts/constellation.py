"""The parts together: choosing them, weighing them, locating the target by them, and starting afresh."""

import math
from itertools import count

import numpy as np

from tracklens.diagnostics import Event, EventKind, Part, PartsRecord
from tracklens.geometry import Box, Frame
from tracklens.trackers.parts.clusters import Clusters
from tracklens.trackers.parts.colour import ColourModel, Exposure
from tracklens.trackers.parts.kernel import Floats, grid_size
from tracklens.trackers.parts.lsh import LAYERS, Field
from tracklens.trackers.parts.part import TrackedPart
from tracklens.trackers.parts.spec import PartsParameters
from tracklens.trackers.parts.superpixels import Settings, Superpixels, settings_ladder

SIZE = 40
"""The side of a square target in the working crop."""
SURROUNDINGS = 1.5
WHOLLY = 0.9
"""The share of a superpixel that must lie inside the box for it to be a part."""
STALE_AFTER = 30


class Constellation:
    """Each frame: `observe` a box, perhaps `locate` the target near it, and `learn` if it is to be trusted."""

    def __init__(
        self, frame: Frame, box: Box, parameters: PartsParameters, exposure: Exposure, colours: ColourModel
    ) -> None:
        self.parameters = parameters
        self._exposure, self._colours = exposure, colours
        self._random = np.random.default_rng(parameters.seed)
        self._numbers = count(1)
        self._crop_size = width, height = [
            round(SURROUNDINGS * side) for side in grid_size(box.w / box.h, SIZE, 4)
        ]
        self._inner = Box(0, 0, width, height).scaled(1 / SURROUNDINGS)
        y, x = np.abs(np.indices((height, width)) + 0.5 - np.array([height, width])[:, None, None] / 2)
        self._inside = ((x < self._inner.w / 2) & (y < self._inner.h / 2)).astype(np.float32)
        self.events: list[Event] = []
        self._look(frame, box)
        self._choose_parts()

    @property
    def occluded_share(self) -> float:
        return sum(part.occluded for part in self.parts) / len(self.parts)

    @property
    def match(self) -> float:
        """How much the parts look like their models, from 0 to 1."""
        return math.exp(-sum(part.distance for part in self.parts) / len(self.parts) / 0.2)

    def observe(self, frame: Frame, box: Box) -> None:
        """Find each part near its place in `box`, weigh it, and test it for occlusion."""
        self._look(frame, box)
        self._segment(self.settings)
        self._probability = self._target_confidence()
        self.events = []
        for part in self.parts:
            part.search(self._field, self._random)
            part.superpixel = self._superpixels.under(part.region)
            part.target_confidence = float(self._probability[part.superpixel])
            was_occluded = part.occluded
            part.test()
            if part.occluded != was_occluded:
                kind = EventKind.PART_OCCLUDED if part.occluded else EventKind.PART_RECOVERED
                self.events.append(Event(kind, part.number))
        self._weigh()

    def locate(self) -> Box:
        """Equations (3, 4, 6, 17, 18): the box that the selected parts agree on."""
        chosen = [part for part in self.parts if part.selected]
        if not chosen:
            return self._region.scaled(1 / SURROUNDINGS)
        weights = np.array([part.weight for part in chosen], np.float32)
        regions, homes = np.array([part.region for part in chosen]), np.array([part.home for part in chosen])
        centre = np.array(self._inner.center, np.float32)
        scale = scale_change(regions, homes)
        offsets = scale * (homes[:, :2] - centre)
        votes = regions[:, :2] - offsets
        candidates = np.vstack([weights @ votes, votes, centre])
        distances = [
            self._field.distances(
                part.model,
                np.hstack([candidates + offset, np.tile(scale * part.home[2:], (len(candidates), 1))]),
            )
            for part, offset in zip(chosen, offsets, strict=True)
        ]
        best = candidates[joint_log_likelihood(np.array(distances), weights, self.parameters.sigma).argmax()]
        return self._to_frame([*best, scale * self._inner.w, scale * self._inner.h])

    def learn(self) -> None:
        """Update the stable parts, and start again with new ones if none is left to locate the target."""
        for part in self.parts:
            part.learn(self._field)
        self._usual_confidence += 0.05 * (self._mean_confidence() - self._usual_confidence)
        if self._training:
            self._train()
        self._unselected_for = 0 if any(part.selected for part in self.parts) else self._unselected_for + 1
        # New parts would learn an occluder, so flagged parts are given time to come back.
        if self._unselected_for > (STALE_AFTER if self.occluded_share else 0):
            self._choose_parts()
            self.events.append(Event(EventKind.REINITIALISED))

    def record(self) -> PartsRecord:
        """What `observe` saw. Call it before `learn` to see parts that are about to be replaced."""
        region = self._region
        scale = np.array([region.w / self._crop_size[0], region.h / self._crop_size[1], 1], np.float32)
        origin = np.array([region.x, region.y, 0], np.float32)
        parts = tuple(
            Part(
                id=part.number,
                box=self._to_frame(part.region.tolist()),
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
                particles=np.column_stack([part.particles[:, :2], part.likelihoods]) * scale + origin,
            )
            for part in self.parts
        )
        return PartsRecord(
            region=region,
            superpixels=self._superpixels.labels,
            target_probability=self._probability,
            feature=self._field.invariant,
            selection_threshold=self._threshold,
            parts=parts,
        )

    def _look(self, frame: Frame, box: Box) -> None:
        self._region = box.scaled(SURROUNDINGS)
        image = self._exposure.crop(frame, self._region, *self._crop_size)
        self._field = Field(image, self.parameters.alpha, self.parameters.kappa, self.parameters.colour)
        self._pixel_evidence = np.dstack([self._inside, self._colours.probability(image)])

    def _segment(self, settings: Settings) -> None:
        self._superpixels = Superpixels(self._field.layers, settings)
        self._share_inside, self._colour_confidence = self._superpixels.means(self._pixel_evidence).T
        self._features = self._superpixels.means(self._field.histograms) / np.float32(LAYERS**0.5)

    def _choose_parts(self) -> None:
        """Raise the settings until enough superpixels are stable parts, or take the rung that gave most."""
        wanted = self.parameters.most_parts
        self.settings, stable = next(settings_ladder()), np.empty(0, np.intp)
        for settings in settings_ladder():
            self._segment(settings)
            found = self._stable_superpixels()
            if len(found) > len(stable):
                self.settings, stable = settings, found
            if len(stable) >= wanted:
                break
        self._segment(self.settings)
        whole = np.array([[*self._inner.center, self._inner.w, self._inner.h]], np.float32)
        regions = _spread_out(self._superpixels.regions()[stable], wanted) if len(stable) else whole
        self.parts = [
            TrackedPart(next(self._numbers), r, self._field, SIZE, self.parameters) for r in regions
        ]
        self._samples: list[tuple[Floats, Floats, Floats]] = []
        self._train()
        self._probability = self._target_confidence()
        for part in self.parts:
            part.superpixel = self._superpixels.under(part.region)
            part.target_confidence = float(self._probability[part.superpixel])
            part.local_confidence = 1 - math.exp(-5 * self._field.local_difference(part.region))
        self._recent = np.zeros(2)
        self._usual_confidence, self._unselected_for = 0.0, 0
        self._weigh()
        self._usual_confidence = self._mean_confidence()

    def _stable_superpixels(self):
        """Those wholly inside the box, of a useful size, and not of the background's colours; best first."""
        areas = self._superpixels.areas
        stable = (self._share_inside >= WHOLLY) & (areas >= SIZE**2 / 40)
        if self.parameters.colour:
            stable &= self._colour_confidence >= 0.45
        return np.flatnonzero(stable)[np.argsort(-self._colour_confidence[stable], kind="stable")]

    @property
    def _training(self) -> bool:
        return len(self._samples) < self.parameters.training_frames

    def _train(self) -> None:
        """Pool this frame's superpixels. They are clustered on the first frame, for a start, and on the last."""
        areas = self._superpixels.areas
        used, inside = areas > 0, areas * self._share_inside
        self._samples.append((self._features[used], inside[used], (areas - inside)[used]))
        if len(self._samples) == 1 or not self._training:
            features, inside, outside = map(np.concatenate, zip(*self._samples, strict=True))
            self._clusters = Clusters(features, inside, outside, BW * self.settings.bandwidth)
            for part in self.parts:
                part.drop.restart()

    def _target_confidence(self) -> Floats:
        by_cluster = self._clusters.target_confidence(self._features)
        return (by_cluster + self._colour_confidence) / 2 if self.parameters.colour else by_cluster

    def _weigh(self) -> None:
        """Equations (11, 12)."""
        confidences = np.array([(part.local_confidence, part.target_confidence) for part in self.parts])
        self._recent += 0.1 * (confidences.mean(0) - self._recent)
        combined = (
            confidences[:, 0] if self._training else confidences @ self._recent / (self._recent.sum() + 1e-9)
        )
        self._threshold = self.parameters.selection_share * self._usual_confidence
        for part, confidence in zip(self.parts, combined.tolist(), strict=True):
            part.confidence = confidence
            part.selected = confidence >= self._threshold and not part.occluded
        total = sum(part.confidence + 1e-9 for part in self.parts if part.selected)
        for part in self.parts:
            part.weight = (part.confidence + 1e-9) / total if part.selected else 0.0

    def _mean_confidence(self) -> float:
        return sum(part.confidence for part in self.parts) / len(self.parts)

    def _to_frame(self, region: list[float]) -> Box:
        cx, cy, w, h = region
        across, down = self._region.w / self._crop_size[0], self._region.h / self._crop_size[1]
        return Box.around(self._region.x + cx * across, self._region.y + cy * down, w * across, h * down)


def scale_change(regions: Floats, homes: Floats) -> float:
    """Equation (3): how much the sides grew, from the summed areas of the parts now and on the last frame."""
    return math.sqrt(regions[:, 2:].prod(1).sum() / homes[:, 2:].prod(1).sum())


def joint_log_likelihood(distances: Floats, weights: Floats, sigma: float) -> Floats:
    """Equations (17, 18), for `distances` of parts x candidates."""
    return -(weights @ distances**2) / np.float32(2 * sigma**2)


def _spread_out(regions: Floats, wanted: int) -> Floats:
    """The first region, then each time the one farthest from those taken, so that the parts cover the target."""
    gaps = np.linalg.norm(regions[:, None, :2] - regions[:, :2], axis=2)
    taken = [0]
    while len(taken) < min(wanted, len(regions)):
        taken.append(int(gaps[taken].min(0).argmax()))
    return regions[sorted(taken, key=lambda index: regions[index, 1])]


BW = 1.0
