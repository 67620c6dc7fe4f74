"""Keeps the whole box while the target is partly hidden, since a mask shows only what can be seen."""

from tracklens.geometry import Box
from tracklens.trackers.sam2.occlusion import SHRUNK, whole_box

PATIENCE = 15
"""Frames for which a sign of occlusion lasts. An object comes out as slowly as it went in."""
SAME_SIDE = 0.75


class Hiding:
    def __init__(self, box: Box) -> None:
        self.whole = box
        """The target's box when it was last in plain view."""
        self.active = False
        self._suspicion = 0

    def note(self, sign: bool) -> None:
        """Each frame: whether anything points to an occluder."""
        self._suspicion = PATIENCE if sign else max(self._suspicion - 1, 0)
        self.active &= self._suspicion > 0

    def keep_size(self, last: Box, guessed: Box) -> Box:
        return last.centred_on(*guessed.center) if self.active else guessed

    def complete(self, outlined: Box, expected: Box) -> Box:
        """`outlined`, grown to the whole size toward `expected` if it has been cut off."""
        # An occluder cuts one side short. Where both are, the target has moved away.
        one_side_left = max(outlined.w / self.whole.w, outlined.h / self.whole.h) > SAME_SIDE
        self.active = self._suspicion > 0 and one_side_left and outlined.area < SHRUNK * self.whole.area
        return whole_box(outlined, self.whole.centred_on(*expected.center)) if self.active else outlined
