"""Decides when SAM 2 is called: doubt builds up with each frame, and faster on bad evidence."""

from tracklens.trackers.fusion.carrier import Guess

QUIET_FRAMES = 12
"""From one call to the next at effort 1, while nothing raises doubt."""
BUSY_FRAMES, LONG_LOST_FRAMES = 2, 6
"""The fewest frames from one call to the next. It grows while calls find nothing."""


class Doubt:
    def __init__(self, effort: float, *, on_evidence: bool) -> None:
        self._effort, self._on_evidence = effort, on_evidence
        self._level = 0.5

    def calls_for_sam(
        self, guess: Guess, *, moved: float, agreement: float, occluded: float, missed: int
    ) -> bool:
        """Add a frame's evidence. `moved` is in target sizes, and each sign is a share of one call."""
        signs = (
            0.9 - guess.strength,
            (guess.rival - 0.75) / 2,
            (0.8 - agreement) / 2,
            (moved - 0.15) / 2,
            occluded / 10,
        )
        alarm = sum(max(sign, 0) for sign in signs) if self._on_evidence else 0.0
        fewest_frames = min(BUSY_FRAMES + missed / 15, LONG_LOST_FRAMES)
        self._level += self._effort * min(1 / fewest_frames, 1 / QUIET_FRAMES + alarm)
        if due := self._level >= 1:
            self._level = 0
        return due
