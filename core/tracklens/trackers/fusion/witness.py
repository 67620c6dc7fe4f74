"""The `parts` tracker as an independent witness: of occlusion, and of the box while it stays on the target.

It sees edges and colours where the networks see learnt features, so its errors are not theirs.
"""

from typing import NamedTuple

from tracklens.diagnostics import Diagnostics
from tracklens.geometry import Box, Frame
from tracklens.trackers.parts.kernel import ramp
from tracklens.trackers.parts.spec import PartsParameters
from tracklens.trackers.parts.tracker import PartsTracker

SHARE, SHARE_AFTER_RESTART = 0.65, 0.35
"""Of the final box. After a restart it no longer stems from the user's own box."""
APART, TOGETHER = 0.4, 0.6
"""IoUs with the fused box."""


class Testimony(NamedTuple):
    box: Box
    share: float = 0.0
    occluded: float = 0.0
    """The share of the parts that are flagged."""
    diagnostics: Diagnostics = Diagnostics()

    def joined(self, box: Box) -> Box:
        return box.toward(self.box, self.share * ramp(box.iou(self.box), APART, TOGETHER))


class Witness:
    def __init__(self, frame: Frame, box: Box) -> None:
        self._tracker = PartsTracker(PartsParameters(recovery=False))
        self._tracker.start(frame, box)
        self._share = SHARE

    def testify(self, frame: Frame, diagnostics: bool) -> Testimony:
        self._tracker.diagnostics = diagnostics
        step = self._tracker.follow(frame)
        share = self._share * step.confidence**2
        return Testimony(step.box, share, self._tracker.occluded_share, step.diagnostics or Diagnostics())

    def correct(self, frame: Frame, testimony: Testimony, box: Box) -> bool:
        """Start again if the parts have left the target, which is in plain view at `box`. Says if so."""
        if testimony.box.iou(box) >= APART:
            return False
        self._tracker.restart(frame, box)
        self._share = SHARE_AFTER_RESTART
        return True
