"""The `parts` tracker as an independent witness: of occlusion, and of the box while it stays on the target.

It sees edges and colours where the networks see learnt features, so its errors are not theirs.
"""

from typing import NamedTuple

from tracklens.diagnostics import Diagnostics
from tracklens.geometry import Box, Frame
from tracklens.trackers.calibration import ramp
from tracklens.trackers.parts.spec import PartsParameters
from tracklens.trackers.parts.tracker import PartsTracker

SHARE, SHARE_AFTER_RESTART = 0.65, 0.35
"""Of the final box. After a restart it no longer stems from the user's own box."""
APART, TOGETHER = 0.4, 0.6
"""IoUs with the fused box."""
USUAL_RATE = 0.1
STEADY_FRAMES = 40
"""After a restart, flags mean nothing for this long: a target that changes shape raises them too."""


class Testimony(NamedTuple):
    """The defaults stand for no witness: they neither back a box nor raise doubt."""

    box: Box
    confidence: float = 0.7
    share: float = 0.0
    occluded: float = 0.0
    """The share of the parts that are flagged."""
    sees_occluder: bool = False
    diagnostics: Diagnostics = Diagnostics()

    def backs(self, box: Box) -> float:
        """From 0 to 1: how firmly the parts put the target at `box`."""
        return bool(self.share) * self.confidence * ramp(box.iou(self.box), 0.2, 0.5)

    def rules_out(self, box: Box) -> bool:
        """Whether the target so plainly looks as it always has that it cannot have grown or gone to `box`."""
        return self.share > 0.9 * SHARE and (box.area > 1.5 * self.box.area or box.iou(self.box) < 0.2)

    def joined(self, box: Box) -> Box:
        return box.toward(self.box, self.share * ramp(box.iou(self.box), APART, TOGETHER))


class Witness:
    def __init__(self, frame: Frame, box: Box) -> None:
        self._tracker = PartsTracker(PartsParameters(recovery=False))
        self._tracker.start(frame, box)
        self._share, self._shaken, self._since_restart = SHARE, False, STEADY_FRAMES
        self._usual_confidence = 0.0

    def testify(self, frame: Frame, diagnostics: bool) -> Testimony:
        self._tracker.diagnostics = diagnostics
        step = self._tracker.follow(frame)
        occluded = self._tracker.occluded_share
        self._since_restart += 1
        self._usual_confidence += USUAL_RATE * (step.confidence - self._usual_confidence)
        # Only on a target that had been steady does a flag point to an occluder.
        steady = self._usual_confidence > 0.75 and self._since_restart > STEADY_FRAMES
        return Testimony(
            step.box,
            step.confidence,
            self._share * step.confidence**2 * (1 - occluded / 2),
            occluded,
            sees_occluder=steady and occluded > 0,
            diagnostics=step.diagnostics or Diagnostics(),
        )

    def correct(self, frame: Frame, testimony: Testimony, box: Box, *, clear: bool, shaken: bool) -> bool:
        """Start again, and say so, if the target is `clear` at `box` and the parts are not on it.

        After being `shaken` by an occluder, a smaller error is enough.
        """
        least_overlap = TOGETHER if self._shaken else APART
        self._shaken = shaken or (self._shaken and not clear)
        if not clear or testimony.box.iou(box) >= least_overlap:
            return False
        self._tracker.restart(frame, box)
        self._share, self._since_restart = SHARE_AFTER_RESTART, 0
        return True
