"""Who is believed when the Siamese carrier and SAM 2 have both had their say."""

from typing import NamedTuple

from tracklens.geometry import Box, Frame
from tracklens.trackers.fusion.carrier import Carrier, Guess
from tracklens.trackers.fusion.outliner import Opinion
from tracklens.trackers.protocol import bounded

DOUBTFUL, SURE = 0.25, 0.6
"""Of SAM 2's chance."""
LEAST_SUPPORT, LEAST_SUPPORT_WHEN_LOST = 0.6, 0.7
"""For a leap, on the scale of the carrier's strength."""


class Verdict(NamedTuple):
    """SAM 2 was believed."""

    box: Box
    guess: Guess
    """The carrier's view of that place."""
    leapt: bool


def settle(
    frame: Frame, carrier: Carrier, guess: Guess, box: Box, opinion: Opinion, *, lost: bool, mask_share: float
) -> Verdict | None:
    """What becomes of the carried `box`, or None if the opinion is not believed."""
    outlined = opinion.box
    if outlined is None:
        return None
    if outlined.intersection(box).area > 0.5 * min(outlined.area, box.area):
        if opinion.chance < (SURE if lost and not guess.strong else DOUBTFUL):
            return None
        return Verdict(box.toward(outlined, mask_share * opinion.chance), guess, leapt=False)

    # They mean different objects, so the carrier takes a second look at SAM 2's.
    second = carrier.look(frame, bounded(outlined, frame))
    support = second.strength * (second.box.iou(outlined) > 0.3) + opinion.chance - 0.5
    outvoted = support > max(guess.strength, LEAST_SUPPORT_WHEN_LOST if lost else LEAST_SUPPORT)
    just_slipped = not lost and not guess.strong and opinion.chance > SURE
    return Verdict(outlined, second, leapt=True) if outvoted or just_slipped else None
