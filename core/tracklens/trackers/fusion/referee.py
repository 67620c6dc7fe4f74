"""Who is believed when the Siamese carrier and SAM 2 have both had their say."""

from typing import NamedTuple

from tracklens.geometry import Box, Frame
from tracklens.trackers.calibration import ramp
from tracklens.trackers.fusion.carrier import Carrier, Guess
from tracklens.trackers.fusion.outliner import Opinion
from tracklens.trackers.fusion.witness import Testimony
from tracklens.trackers.protocol import bounded

DOUBTFUL, SURE = 0.25, 0.6
"""Of SAM 2's chance."""
LEAST_SUPPORT = 0.6
"""For a leap, on the scale of the carrier's strength."""
LEAST_TO_RETURN = 0.65
"""The carrier's strength on a lost target that turns up elsewhere. SAM 2 alone would take a look-alike."""


class Verdict(NamedTuple):
    """SAM 2 was believed."""

    box: Box
    guess: Guess
    """The carrier's view of that place."""
    leapt: bool


def settle(
    frame: Frame,
    carrier: Carrier,
    guess: Guess,
    box: Box,
    opinion: Opinion,
    testimony: Testimony,
    *,
    lost: bool,
    mask_share: float,
) -> Verdict | None:
    """What becomes of the carried `box`; None if SAM 2 is not believed."""
    outlined = opinion.box
    if outlined is None:
        return None
    if outlined.intersection(box).area > 0.5 * min(outlined.area, box.area):
        if opinion.chance < (SURE if lost and not guess.strong else DOUBTFUL):
            return None
        if _swallows_rival(outlined, guess) or (lost and carrier.is_impostor(guess)):
            return None
        share = mask_share * _credit(opinion, outlined, guess, box, testimony)
        return Verdict(box.toward(outlined, share), guess, leapt=False)

    # They mean different objects, so the carrier takes a second look at SAM 2's.
    second = carrier.guess(carrier.search(frame, outlined), bounded(outlined, frame))
    backing = testimony.backs(box)
    support = second.strength * (second.box.iou(outlined) > 0.3) + opinion.chance - 0.5
    outvoted = support > max(guess.strength + backing / 2, LEAST_SUPPORT) and (
        not lost or second.strength > LEAST_TO_RETURN
    )
    just_slipped = not lost and not guess.strong and opinion.chance > SURE + backing / 2
    believed = (outvoted or just_slipped) and not carrier.is_impostor(second)
    return Verdict(outlined, second, leapt=True) if believed else None


def _credit(opinion: Opinion, outlined: Box, guess: Guess, box: Box, testimony: Testimony) -> float:
    """From 0 to 1: how much SAM 2's outline counts against the carried box on the same object."""
    # Where the parts hold on to it the target is rigid, and a new outline is more likely the mask's error.
    rigidity = testimony.share * ramp(testimony.box.iou(box), 0.5, 0.7)
    swells_alone = opinion.swollen and outlined.area > 1.2 * guess.headed.area
    return opinion.chance * (1 - 0.8 * rigidity) * (0.3 if swells_alone else 1)


def _swallows_rival(outlined: Box, guess: Guess) -> bool:
    """SAM 2 puts look-alikes that touch into one mask, where the carrier still sees two peaks."""
    if not guess.strong or guess.rival < 0.45 or outlined.area < 1.4 * guess.box.area:
        return False
    rival = guess.box.centred_on(guess.peaks[1].x, guess.peaks[1].y)
    return rival.intersection(outlined).area > 0.7 * rival.area
