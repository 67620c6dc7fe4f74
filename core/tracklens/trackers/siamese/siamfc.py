"""SiamFC (Bertinetto et al. 2016): cross-correlation with the first frame's template."""

from tracklens.diagnostics import Diagnostics, ResponseRecord
from tracklens.geometry import Box, Frame
from tracklens.trackers.peaks import apce
from tracklens.trackers.protocol import Step, Tracker, bounded
from tracklens.trackers.siamese.confidence import judge
from tracklens.trackers.siamese.layout import search_region
from tracklens.trackers.siamese.model import Search, load_model
from tracklens.trackers.siamese.response import find_peaks, map_region, windowed
from tracklens.trackers.siamese.spec import SiamFcParameters
from tracklens.trackers.siamese.target import Target


def search_scales(target: Target, frame: Frame, box: Box, parameters: SiamFcParameters) -> tuple[Search, Box]:
    """The search whose scale responds best, and `box` moved toward that scale."""
    step = parameters.scale_step
    scales = (1.0, 1 / step, step) if parameters.scale_search else (1.0,)
    searches = {scale: target.search(frame, search_region(box).scaled(scale)) for scale in scales}
    best = max(
        scales, key=lambda s: searches[s].responses.max() * (1 if s == 1 else parameters.scale_penalty)
    )
    return searches[best], box.scaled(1 + parameters.scale_rate * (best - 1))


class SiamFcTracker(Tracker[SiamFcParameters]):
    def begin(self, frame: Frame, box: Box) -> None:
        self._box = bounded(box, frame)
        self._target = Target(load_model(self.parameters), frame, self._box)

    def follow(self, frame: Frame) -> Step:
        search, sized = search_scales(self._target, frame, self._box, self.parameters)
        response = windowed(search.responses[0], self.parameters.window)
        peaks = find_peaks(response, search.region, sized)
        self._box = bounded(sized.centred_on(peaks[0].x, peaks[0].y), frame)
        seen = None
        if self.diagnostics:
            record = ResponseRecord(
                region=map_region(search.region), response=response, peaks=tuple(peaks), apce=apce(response)
            )
            seen = Diagnostics(response=record)
        return Step(self._box, *judge(self._target, search, self._box), diagnostics=seen)
