"""The slow half of `fusion`: SAM 2's opinion of where the target is, as a box in the user's style."""

from typing import NamedTuple

from tracklens.geometry import Box, Frame
from tracklens.trackers.sam2.segmenter import region_around
from tracklens.trackers.sam2.sighting import Candidate, Sighting
from tracklens.trackers.sam2.spec import SegmenterParameters
from tracklens.trackers.sam2.subject import Subject

AREA_RATE = 0.35
SWOLLEN = 1.35


class Opinion(NamedTuple):
    box: Box | None
    """None if SAM 2 sees no target."""
    chance: float
    sighting: Sighting
    mask: Candidate
    hidden: bool = False
    """Whether the mask shows only a part of the box."""
    swollen: bool = False
    """Whether the mask has suddenly grown, as it does when it takes in a neighbour."""


class Outliner:
    def __init__(self, frame: Frame, box: Box, parameters: SegmenterParameters) -> None:
        self._subject = Subject(frame, box, region_around(box), parameters)

    def ask(self, frame: Frame, expected: Box, region: Box | None = None) -> Opinion:
        """Look round `expected`, or in `region`."""
        subject = self._subject
        bounds = subject.style.bounds(expected)
        sighting = subject.look(frame, region or region_around(bounds), bounds)
        mask = sighting.choose(bounds)
        if not sighting.present or mask.bounds is None:
            return Opinion(None, 0.0, sighting, mask)
        whole = subject.whole.complete(frame, mask.bounds) if mask.bounds.iou(bounds) > 0 else None
        box = subject.style.box(whole or sighting.mean_bounds(bounds))
        swollen = subject.growth(mask) > SWOLLEN and box.area > SWOLLEN * expected.area
        return Opinion(box, subject.chance(sighting, mask), sighting, mask, whole is not None, swollen)

    def believe(self, opinion: Opinion) -> bool:
        """Take the opinion as right. Says whether it showed the target well enough to be remembered."""
        return self._subject.learn(opinion.sighting, opinion.mask, AREA_RATE, trusted=not opinion.swollen)
