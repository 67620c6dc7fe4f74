"""Keeps the whole box while the target is partly hidden, since a mask shows only what can be seen."""

from tracklens.geometry import Box
from tracklens.trackers.sam2.occlusion import SHRUNK, whole_box

PATIENCE = 15
"""Frames for which a sign of occlusion lasts. An object comes out as slowly as it went in."""
SAME_SIDE = 0.75
LINGER = 5


class Hiding:
    def __init__(self, box: Box) -> None:
        self.whole = box
        """The target's box when it was last in plain view."""
        self.active = False
        self._suspicion = 0
        self._was_lost = False
        self._lingering = 0

    @property
    def suspected(self) -> bool:
        return self._suspicion > 0

    def seen_whole(self, box: Box) -> None:
        self.whole, self._was_lost = box, False

    def note(self, sign: bool, *, lost: bool = False) -> None:
        """Each frame: whether anything points to an occluder."""
        self._was_lost |= lost
        self._suspicion = PATIENCE if sign or lost else max(self._suspicion - 1, 0)
        self.active &= self.suspected

    def is_occluded(self, evident: bool) -> bool:
        """Each frame. The evidence has gaps, as when an object shows on both sides of a pole."""
        evident |= self.active
        self._lingering = LINGER + 1 if evident else self._lingering - 1
        return evident or (self.suspected and self._lingering > 0)

    def keep_size(self, last: Box, guessed: Box) -> Box:
        return last.centred_on(*guessed.center) if self.active else guessed

    def complete(self, outlined: Box, expected: Box) -> Box:
        """`outlined`, grown to the whole size toward `expected` if it has been cut off."""
        # A target that comes back with both sides short has moved away meanwhile.
        one_side_left = max(outlined.w / self.whole.w, outlined.h / self.whole.h) > SAME_SIDE
        cut_off = outlined.area < SHRUNK * self.whole.area and (one_side_left or not self._was_lost)
        self.active = self.suspected and cut_off
        return whole_box(outlined, self.whole.centred_on(*expected.center)) if self.active else outlined
