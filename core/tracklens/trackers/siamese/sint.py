"""SINT (Tao et al. 2016): the candidate box whose description is nearest the first frame's wins."""

import numpy as np
from numpy.typing import NDArray

from tracklens.diagnostics import Diagnostics, RedetectionRecord
from tracklens.geometry import Box, Frame
from tracklens.trackers.kernel import Floats
from tracklens.trackers.protocol import Step, Tracker, bounded
from tracklens.trackers.siamese.confidence import judge
from tracklens.trackers.siamese.layout import search_region
from tracklens.trackers.siamese.model import Search, SiameseModel, load_model
from tracklens.trackers.siamese.spec import SintParameters
from tracklens.trackers.siamese.target import Target

Boxes = NDArray[np.float64]
RIDGE_SAMPLES = 200
RIDGE_PENALTY = 0.5


def boxes_around(box: Box, shifts: Boxes, scales: Boxes) -> Boxes:
    """`box` moved by each row of `shifts`, in pixels, and scaled by each row of `scales`."""
    sizes = scales * (box.w, box.h)
    return np.hstack([shifts + box.center - sizes / 2, sizes])


def radius_candidates(box: Box, parameters: SintParameters) -> Boxes:
    """The box itself and boxes on circles round it, each at three sizes."""
    radii = parameters.radius * np.sqrt(box.area) * np.linspace(0, 1, parameters.circles + 1)[1:] ** 1.5
    # Alternate circles are turned by half a step, to cover the ground evenly.
    turns = (np.arange(parameters.angles) + np.arange(parameters.circles)[:, None] / 2) / parameters.angles
    points = np.append(0, radii[:, None] * np.exp(2j * np.pi * turns))
    shifts = np.stack([points.real, points.imag], 1)
    scales = (1, 1 / parameters.scale_step, parameters.scale_step)
    return np.vstack([boxes_around(box, shifts, np.full((len(shifts), 1), scale)) for scale in scales])


def random_candidates(box: Box, count: int, spread: float, rng: np.random.Generator) -> Boxes:
    """The box itself, then boxes whose place and size differ from it by about `spread` of its size."""
    noise = np.vstack([np.zeros(4), rng.normal(0, spread, (count - 1, 4))])
    return boxes_around(box, noise[:, :2] * (box.w, box.h), np.exp(noise[:, 2:] / 2))


class BoxRegressor:
    """Ridge regression, fitted on the first frame, from a box's description to its correction."""

    def __init__(self, model: SiameseModel, search: Search, box: Box) -> None:
        samples = random_candidates(box, RIDGE_SAMPLES, 0.1, np.random.default_rng(0))
        sizes = samples[:, 2:]
        wanted = np.hstack(
            [(box.center - samples[:, :2] - sizes / 2) / sizes, np.log((box.w, box.h) / sizes)]
        )
        described = model.describe(search, samples)
        self._origin = described[0]
        x = described - self._origin
        self._weights = x.T @ np.linalg.solve(x @ x.T + RIDGE_PENALTY * np.eye(len(x)), wanted)

    def refine(self, box: Box, description: Floats) -> Box:
        dx, dy, wider, taller = (description - self._origin) @ self._weights
        cx, cy = box.center
        return Box.around(cx + dx * box.w, cy + dy * box.h, box.w * np.exp(wider), box.h * np.exp(taller))


class SintTracker(Tracker[SintParameters]):
    def begin(self, frame: Frame, box: Box) -> None:
        self._box = bounded(box, frame)
        self._target = Target(load_model(self.parameters), frame, self._box)
        self._regressor = BoxRegressor(self._target.model, self._target.first_search, self._box)

    def follow(self, frame: Frame) -> Step:
        search = self._target.search(frame, search_region(self._box))
        candidates = radius_candidates(self._box, self.parameters)
        described = self._target.model.describe(search, candidates)
        scores = described @ self._target.first.descriptor
        best = int(scores.argmax())
        winner = Box(*candidates[best].tolist())
        # The next search starts from the unrefined box, so that the regressor's errors do not add up.
        self._box = bounded(self._box.toward(winner, 0.5).centred_on(*winner.center), frame)
        box = (
            bounded(self._regressor.refine(self._box, described[best]), frame)
            if self.parameters.regression
            else self._box
        )
        seen = None
        if self.diagnostics:
            record = RedetectionRecord(candidates=candidates.astype(np.float32), scores=scores, choice=box)
            seen = Diagnostics(redetection=record)
        return Step(box, *judge(self._target, search, box), diagnostics=seen)
