"""The target as a whole: a correlation filter on gradients and colour, and a colour model."""

from dataclasses import dataclass

import cv2
import numpy as np

from tracklens.geometry import Box, Frame
from tracklens.trackers.parts.colour import ColourModel, Exposure
from tracklens.trackers.parts.correlation import CorrelationFilter, Spectrum
from tracklens.trackers.parts.hog import CELL, hog
from tracklens.trackers.parts.kernel import Floats, grid_size

CELLS = 40
TARGET_CELLS = 9.0
ZOOM = 2
"""Points of the response to a cell."""
COLOUR_SHARE = 0.3
INERTIA = 15.0
COLOUR_RATE = 0.03
W_L = 1.0
W_C = 4.0
W_P = 1.0
PRIOR = 0.2
REPLAY = 0


@dataclass(frozen=True)
class Sighting:
    """The best place for the target within one search window."""

    box: Box
    score: float
    peak: float
    """The correlation filter's response there."""
    contrast: float
    """How much more the box has of the target's colours than its surroundings have."""
    region: Box
    response: Floats
    image: Frame
    probability: Floats
    sample: Spectrum


class WholeTarget:
    def __init__(self, frame: Frame, box: Box, exposure: Exposure, colour: bool) -> None:
        self._exposure = exposure
        self._use_colour = colour
        self._size = grid_size(box.w / box.h, TARGET_CELLS, 4)
        side = CELLS * CELL
        image = exposure.crop(frame, self.window(box), side, side)
        self.colours = ColourModel(image, Box.around(side / 2, side / 2, *(CELL * s for s in self._size)))
        f = self._features(image, self.colours.probability(image))
        self._filter = CorrelationFilter(f, self._size)
        self._memory = [(self._filter.transform(f), (0, 0))]
        self._n = 0
        reach = (np.arange(CELLS * ZOOM) / ZOOM - CELLS / 2) / TARGET_CELLS
        self._nearness = (1 - PRIOR + PRIOR * np.exp(-0.5 * (reach[:, None] ** 2 + reach**2))).astype(
            np.float32
        )

    def window(self, box: Box) -> Box:
        return Box.around(*box.center, box.w * CELLS / self._size[0], box.h * CELLS / self._size[1])

    def search(self, frame: Frame, box: Box) -> Sighting:
        """Look for the target around `box`, at its size."""
        region, points = self.window(box), CELLS * ZOOM
        image = self._exposure.crop(frame, region, CELLS * CELL, CELLS * CELL)
        probability = self.colours.probability(image)
        sample = self._filter.transform(self._features(image, probability))
        correlation = self._filter.respond(sample, ZOOM)
        coarse = cv2.resize(probability, (points, points), interpolation=cv2.INTER_AREA)
        inner = tuple(2 * round(ZOOM * side / 2) for side in self._size)
        outer = tuple(side + 2 * round(ZOOM * TARGET_CELLS / 4) for side in inner)
        filled, around = cv2.blur(coarse, inner), cv2.blur(coarse, outer)
        response = (correlation + COLOUR_SHARE * self._use_colour * filled) * self._nearness
        row, column = np.unravel_index(response[1:-1, 1:-1].argmax(), (points - 2, points - 2))
        row, column = row + 1, column + 1
        x = column + _vertex(*response[row, column - 1 : column + 2].tolist())
        y = row + _vertex(*response[row - 1 : row + 2, column].tolist())
        found = Box.around(region.x + region.w * x / points, region.y + region.h * y / points, box.w, box.h)
        contrast = float(filled[row, column] - around[row, column])
        return Sighting(
            found,
            float(response[row, column]),
            float(correlation[row, column]),
            contrast,
            region,
            response,
            image,
            probability,
            sample,
        )

    def learn(self, sighting: Sighting, box: Box, pace: float) -> None:
        """Learn that the target was at `box` in a sighting's window. `pace` is from 0 to 1."""
        region = sighting.region
        (cx, cy), (x0, y0) = box.center, region.center
        offset = (cx - x0) / region.w * CELLS, (cy - y0) / region.h * CELLS
        self._n += 1
        replay = [self._memory[(self._n * 7 + k * 3) % len(self._memory)] for k in range(REPLAY)]
        self._filter.learn(sighting.sample, offset, INERTIA / pace, replay)
        if self._n % 10 == 0:
            self._memory.append((sighting.sample, offset))
            if len(self._memory) > 20:
                del self._memory[1 + self._n // 10 * 7 % 15]
        self.colours.learn(
            sighting.image, within(box, region, CELLS * CELL, CELLS * CELL), COLOUR_RATE * pace
        )

    def _features(self, image: Frame, probability: Floats) -> Floats:
        def by_cell(values):
            return cv2.resize(values, (CELLS, CELLS), interpolation=cv2.INTER_AREA)

        gradients = hog(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))[0]
        colours = np.dstack(
            [cv2.cvtColor(by_cell(image), cv2.COLOR_RGB2YCrCb) * np.float32(1 / 255), by_cell(probability)]
        )
        weights = np.array([W_L, W_C, W_C, W_P] if self._use_colour else [W_L, 0, 0, 0], np.float32)
        colours = (colours - np.array(cv2.mean(colours), np.float32)) * weights
        out = np.dstack([gradients, colours])
        flat = out.reshape(-1, 32)
        out -= np.full(len(flat), 1 / len(flat), np.float32) @ flat
        return out


def within(box: Box, region: Box, width: int, height: int) -> Box:
    """`box` in the pixels of a `width` x `height` crop of `region`."""
    across, down = width / region.w, height / region.h
    return Box((box.x - region.x) * across, (box.y - region.y) * down, box.w * across, box.h * down)


def _vertex(before: float, at: float, after: float) -> float:
    """Where the parabola through three even points peaks, from the middle one."""
    bend = 2 * at - before - after
    return min(max((after - before) / (2 * bend), -0.5), 0.5) if bend > 1e-9 else 0.0
