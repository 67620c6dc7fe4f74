"""The target as a whole: a correlation filter and a colour model, joined as in Staple (Bertinetto, 2016)."""

from dataclasses import dataclass

import cv2
import numpy as np

from tracklens.diagnostics import Peak, ResponseRecord
from tracklens.geometry import Box, Frame, frame_box
from tracklens.trackers.correlation import CorrelationFilter
from tracklens.trackers.kernel import Floats, Spectrum
from tracklens.trackers.parts.colour import ColourModel
from tracklens.trackers.parts.exposure import Exposure
from tracklens.trackers.parts.grid import grid_size, mapped, pixel_edges
from tracklens.trackers.parts.hog import CELL, hog
from tracklens.trackers.peaks import apce, summit

CELLS = 40
SIDE = CELLS * CELL
CROP = Box(0, 0, SIDE, SIDE)
TARGET_CELLS = 9
ZOOM = 2
POINTS = CELLS * ZOOM
"""The side of the response map."""
COLOUR_SHARE = 0.15
COLOUR_RATE = 0.03
INERTIA = 15


@dataclass(frozen=True, kw_only=True)
class Sighting:
    """The best place for the target within one search window."""

    box: Box
    score: float
    peak: float
    """The correlation filter's share of the score."""
    fill: tuple[float, float]
    """How much of the target's colours is in the box, and around it."""
    region: Box
    response: Floats
    image: Frame
    probability: Floats
    sample: Spectrum

    def record(self) -> ResponseRecord:
        return ResponseRecord(
            region=self.region.moved(-self.region.w / POINTS / 2, -self.region.h / POINTS / 2),
            response=self.response,
            peaks=(Peak(*self.box.center, 1.0),),
            apce=apce(self.response),
        )


class WholeTarget:
    def __init__(self, frame: Frame, box: Box, exposure: Exposure, colour: bool) -> None:
        self._exposure, self._uses_colour = exposure, colour
        # A tiny target takes fewer cells, so that its window is still some 80 pixels wide.
        cells = min(max(box.area**0.5 / 2, 3), TARGET_CELLS)
        self._size = grid_size(box.w / box.h, cells, 4)
        self._inner = [2 * round(ZOOM * side / 2) for side in self._size]
        self._outer = [side + 2 * round(ZOOM * cells / 2) for side in self._inner]
        steps = ((np.arange(POINTS, dtype=np.float32) / ZOOM - CELLS / 2) / TARGET_CELLS) ** 2
        self._nearness = 0.8 + 0.2 * np.exp(-(steps[:, None] + steps) / 2)
        self._colour_nearness = np.exp(-(steps[:, None] + steps) / 8)
        region = self._window(box)
        image = exposure.crop(frame, region, SIDE, SIDE)
        self.colours = ColourModel(image, mapped(box, region, CROP))
        probability = self.colours.probability(image)
        self._filter = CorrelationFilter(self._features(image, probability), self._size)
        self._usual_fill = np.array([fill[POINTS // 2, POINTS // 2] for fill in self._fills(probability)])

    def search(self, frame: Frame, box: Box) -> Sighting:
        """Look for the target around `box`, at its size."""
        region = self._window(box)
        image = self._exposure.crop(frame, region, SIDE, SIDE)
        probability = self.colours.probability(image)
        left, top, right, bottom = pixel_edges(mapped(frame_box(frame), region, CROP))
        probability[:top] = probability[bottom:] = probability[:, :left] = probability[:, right:] = 0
        sample = self._filter.transform(self._features(image, probability))
        correlation = self._filter.respond(sample, ZOOM)
        inside, around = self._fills(probability)
        response = (correlation + self._colour_response(inside, around)) * self._nearness
        column, row = (index + 1 for index in cv2.minMaxLoc(response[1:-1, 1:-1])[3])
        x, y = summit(response[row], column), summit(response[:, column], row)
        return Sighting(
            box=box.centred_on(region.x + region.w * x / POINTS, region.y + region.h * y / POINTS),
            score=float(response[row, column]),
            peak=float(correlation[row, column]),
            fill=(float(inside[row, column]), float(around[row, column])),
            region=region,
            response=response,
            image=image,
            probability=probability,
            sample=sample,
        )

    def learn(self, sighting: Sighting, box: Box, pace: float) -> None:
        """Learn that the target was at `box` in a sighting's window. `pace` is above 0, and at most 1."""
        box = mapped(box, sighting.region, CROP)
        x, y = box.center
        self._filter.learn(sighting.sample, (x / CELL - CELLS / 2, y / CELL - CELLS / 2), INERTIA / pace)
        self.colours.learn(sighting.image, box, COLOUR_RATE * pace, COLOUR_RATE)
        self._usual_fill += 0.05 * pace * (sighting.fill - self._usual_fill)

    def _window(self, box: Box) -> Box:
        return Box.around(*box.center, box.w * CELLS / self._size[0], box.h * CELLS / self._size[1])

    def _features(self, image: Frame, probability: Floats) -> Floats:
        gradients = hog(np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), np.uint8))[0]
        means, likely = (
            cv2.resize(a, (CELLS, CELLS), interpolation=cv2.INTER_AREA) for a in (image, probability)
        )
        colours = cv2.cvtColor(means, cv2.COLOR_RGB2YCrCb) * (np.array([1, 4, 4], np.float32) / 255)
        features = np.dstack(
            [gradients, colours, likely] if self._uses_colour else [gradients, colours[..., 0]]
        )
        return np.asarray(features - features.mean(0).mean(0))

    def _fills(self, probability: Floats) -> tuple[Floats, Floats]:
        """At each point of the response, the mean evidence of colour in a box, and in a ring round it."""
        evidence = cv2.resize(
            np.maximum(probability - 0.4, 0), (POINTS, POINTS), interpolation=cv2.INTER_AREA
        )
        inside, both = (
            np.asarray(cv2.blur(evidence, size), np.float32) for size in (self._inner, self._outer)
        )
        share = self._inner[0] * self._inner[1] / (self._outer[0] * self._outer[1])
        return inside, np.asarray((both - share * inside) / (1 - share))

    def _colour_response(self, inside: Floats, around: Floats) -> Floats:
        """Colour counts for as much as it has lately set the target apart."""
        usual_inside, usual_around = self._usual_fill.tolist()
        distinctness = max(1 - usual_around / (usual_inside + 0.01), 0) if self._uses_colour else 0
        likeness = np.minimum((inside - around / 2) / max(usual_inside - usual_around / 2, 0.03), 1.2)
        return np.asarray(COLOUR_SHARE * distinctness**2 * likeness * self._colour_nearness)
