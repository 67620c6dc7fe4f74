"""The superpixels around the target, how likely each is the target's, and which of them can be parts."""

import numpy as np
from numpy.typing import NDArray

from tracklens.geometry import Box, Frame
from tracklens.trackers.kernel import Floats
from tracklens.trackers.parts.clusters import Clusters
from tracklens.trackers.parts.colour import ColourModel
from tracklens.trackers.parts.lsh import LAYERS, Field
from tracklens.trackers.parts.spec import PartsParameters
from tracklens.trackers.parts.superpixels import Settings, Superpixels, settings_ladder

WHOLLY = 0.9
"""The share of a superpixel that must lie inside the box for it to be a part."""
ENOUGH_PARTS = 4
COLOUR_SHARE = 0.7
"""How much of a superpixel's confidence comes from its colours, and not from its cluster."""


class Segmentation:
    """Works on crops of one size, in which the target's box is always `inner`."""

    def __init__(self, image: Frame, field: Field, inner: Box, parameters: PartsParameters) -> None:
        self.parameters = parameters
        self._inner = inner
        y, x = np.indices(image.shape[:2]) + 0.5
        left, top, right, bottom = inner.corners
        self._inside = ((left < x) & (x < right) & (top < y) & (y < bottom)).astype(np.float32)
        self._colours = ColourModel(image, inner, bits=4)
        self._look(image, field)
        self.settings = self._choose_settings()
        self._segment(self.settings)
        self._samples: list[tuple[Floats, Floats, Floats]] = []
        self._train()
        self._judge()

    @property
    def training(self) -> bool:
        return len(self._samples) < self.parameters.training_frames

    def part_regions(self) -> Floats:
        """The regions of the stable superpixels, top first, or the box itself if there are none."""
        stable = self._stable()
        if not len(stable):
            return np.array([[*self._inner.center, self._inner.w, self._inner.h]], np.float32)
        return _spread_out(self.superpixels.regions()[stable], self.parameters.most_parts)

    def observe(self, image: Frame, field: Field) -> None:
        """Segment the next crop."""
        # An occluder comes from outside the box, so the surroundings' colours are those of this moment.
        self._colours.learn(image, self._inner, target_rate=0, surroundings_rate=0.5)
        self._look(image, field)
        self._segment(self.settings)
        self._judge()

    def learn(self, pace: float) -> bool:
        """Learn from the last crop. Says whether the clusters were made anew."""
        self._colours.learn(self._image, self._inner, target_rate=0.03 * pace, surroundings_rate=0)
        return self.training and self._train()

    def _look(self, image: Frame, field: Field) -> None:
        self._image, self._field = image, field
        self._pixel_evidence = np.dstack([self._inside, self._colours.probability(image)])

    def _segment(self, settings: Settings) -> None:
        self.superpixels = Superpixels(self._image, settings)
        self._share_inside, self._by_colour = self.superpixels.means(self._pixel_evidence).T
        self._features = self.superpixels.means(self._field.histograms) / np.float32(LAYERS**0.5)

    def _choose_settings(self) -> Settings:
        """The first rung that gives enough stable parts, or else the one that gives most."""
        counts = {}
        for settings in settings_ladder():
            self._segment(settings)
            counts[settings] = len(self._stable())
            if counts[settings] >= min(ENOUGH_PARTS, self.parameters.most_parts):
                break
        return max(counts, key=counts.__getitem__)

    def _stable(self) -> NDArray[np.intp]:
        """The superpixels that are inside the box, compact, not tiny and not background; surest first."""
        areas = self.superpixels.areas
        stable = (self._share_inside >= WHOLLY) & (areas >= self._inner.area / 40)
        stable &= areas >= 0.5 * self.superpixels.regions()[:, 2:].prod(1)
        if self.parameters.colour:
            stable &= self._by_colour >= 0.45
        return np.flatnonzero(stable)[np.argsort(-self._by_colour[stable], kind="stable")]

    def _train(self) -> bool:
        """Pool this crop's superpixels. They are clustered on the first frame and on the last."""
        areas = self.superpixels.areas
        used, inside = areas > 0, areas * self._share_inside
        self._samples.append((self._features[used], inside[used], (areas - inside)[used]))
        if self.training and len(self._samples) > 1:
            return False
        features, inside, outside = map(np.concatenate, zip(*self._samples, strict=True))
        self._clusters = Clusters(features, inside, outside, self.settings.bandwidth)
        return True

    def _judge(self) -> None:
        by_cluster = self._clusters.target_confidence(self._features)
        share = np.float32(COLOUR_SHARE if self.parameters.colour else 0)
        self.target_confidence: Floats = (1 - share) * by_cluster + share * self._by_colour


def _spread_out(regions: Floats, wanted: int) -> Floats:
    """The first region, then each time the one farthest from those taken, so that they cover the target."""
    gaps = np.linalg.norm(regions[:, None, :2] - regions[:, :2], axis=2)
    taken = [0]
    while len(taken) < min(wanted, len(regions)):
        taken.append(int(gaps[taken].min(0).argmax()))
    return regions[sorted(taken, key=lambda index: regions[index, 1])]
