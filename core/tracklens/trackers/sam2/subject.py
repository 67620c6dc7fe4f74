"""All that SAM 2 knows of one target."""

from tracklens.geometry import Box, Frame
from tracklens.trackers.sam2.confidence import Cues, chance
from tracklens.trackers.sam2.occlusion import WholeObject
from tracklens.trackers.sam2.segmenter import Segmenter, fitted
from tracklens.trackers.sam2.sighting import Candidate, Sighting
from tracklens.trackers.sam2.spec import SegmenterParameters
from tracklens.trackers.sam2.style import BoxStyle

GOOD_QUALITY = 0.5
SLIVER = 0.6
"""A mask below this share of the usual area is not remembered."""


class Subject:
    def __init__(self, frame: Frame, box: Box, region: Box, parameters: SegmenterParameters) -> None:
        self._segmenter = Segmenter(parameters)
        first = self._segmenter.start(frame, box, fitted(region, frame)).best
        self.first_bounds = first.bounds or box
        self.style = BoxStyle.of(box, self.first_bounds)
        self.whole = WholeObject(frame, self.first_bounds)
        self._usual_area = first.area or box.area

    def look(self, frame: Frame, region: Box, expected: Box) -> Sighting:
        """The masks in `region`, each cut down to the one object nearest the `expected` bounds."""
        return self._segmenter.look(frame, fitted(region, frame)).near(expected)

    def chance(self, sighting: Sighting, mask: Candidate) -> float:
        return chance(Cues.of(sighting, mask, self._usual_area))

    def growth(self, mask: Candidate) -> float:
        """The mask's area over the usual one."""
        return mask.area / self._usual_area

    def learn(self, sighting: Sighting, mask: Candidate, area_rate: float, *, trusted: bool = True) -> bool:
        """Take the mask as right. Says whether it showed the target well enough to be remembered."""
        if clear := trusted and self.growth(mask) > SLIVER and mask.quality > GOOD_QUALITY:
            self._segmenter.remember(sighting, mask)
        self._usual_area += area_rate * (mask.area - self._usual_area)
        return clear
