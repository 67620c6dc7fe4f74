"""The slow half of `fusion`: SAM 2's opinion of where the target is, as a box in the user's style."""

from typing import NamedTuple

from tracklens.geometry import Box, Frame
from tracklens.trackers.sam2.confidence import Cues, chance
from tracklens.trackers.sam2.occlusion import WholeObject
from tracklens.trackers.sam2.segmenter import Segmenter, fitted, region_around
from tracklens.trackers.sam2.sighting import Candidate, Sighting
from tracklens.trackers.sam2.spec import SegmenterParameters
from tracklens.trackers.sam2.style import BoxStyle
from tracklens.trackers.sam2.tracker import GOOD_QUALITY, SLIVER

AREA_RATE = 0.35


class Opinion(NamedTuple):
    box: Box | None
    """None if SAM 2 sees no target."""
    chance: float
    hidden: bool
    """Whether the mask shows only a part of the box."""
    sighting: Sighting
    mask: Candidate


class Outliner:
    def __init__(self, frame: Frame, box: Box, parameters: SegmenterParameters) -> None:
        self._segmenter = Segmenter(parameters)
        first = self._segmenter.start(frame, box, fitted(region_around(box), frame)).best
        self._usual_area = first.area or box.area
        self._style = BoxStyle.of(box, first.bounds)
        self._whole = WholeObject(frame, first.bounds or box)

    def ask(self, frame: Frame, expected: Box, region: Box | None = None) -> Opinion:
        """Look round `expected`, or in `region`."""
        bounds = self._style.bounds(expected)
        sighting = self._segmenter.look(frame, fitted(region or region_around(bounds), frame)).near(bounds)
        mask = sighting.choose(bounds)
        if not sighting.present or mask.bounds is None:
            return Opinion(None, 0.0, False, sighting, mask)
        whole = self._whole.complete(frame, mask.bounds) if mask.bounds.iou(bounds) > 0 else None
        sureness = chance(Cues.of(sighting, mask, self._usual_area))
        return Opinion(self._style.box(whole or mask.bounds), sureness, whole is not None, sighting, mask)

    def believe(self, opinion: Opinion) -> bool:
        """Take the opinion as right. Says whether it showed the target well enough to be remembered."""
        mask = opinion.mask
        clear = mask.area > SLIVER * self._usual_area and mask.quality > GOOD_QUALITY
        if clear:
            self._segmenter.remember(opinion.sighting, mask)
        self._usual_area += AREA_RATE * (mask.area - self._usual_area)
        return clear
