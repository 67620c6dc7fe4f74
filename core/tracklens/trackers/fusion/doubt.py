"""Decides when SAM 2 is called: doubt builds up with each frame, and faster on bad evidence."""

from tracklens.trackers.fusion.carrier import Guess

QUIET_FRAMES = 16
"""From one call to the next at effort 1, while nothing raises doubt."""
MISSED_FRAMES, LONG_LOST_FRAMES = 2, 6
"""The fewest frames from one call to the next: once a call has found nothing, and after many have."""


class Doubt:
    def __init__(self, effort: float, *, on_evidence: bool) -> None:
        self._effort, self._on_evidence = effort, on_evidence
        self._level = 0.5

    def calls_for_sam(
        self, guess: Guess, *, moved: float, agreement: float, parts_confidence: float, missed: int
    ) -> bool:
        """Add a frame's evidence. `moved` is in target sizes, and each sign is a share of one call."""
        signs = (
            2 * (0.82 - guess.strength),
            (guess.rival - 0.75) / 2,
            1.5 * (0.62 - agreement),
            4 * (0.86 - guess.steadiness),
            (0.7 - parts_confidence) / 3,
            moved - 0.15,
        )
        alarm = sum(max(sign, 0) for sign in signs) if self._on_evidence else 0.0
        fewest_frames = min(MISSED_FRAMES + missed / 15, LONG_LOST_FRAMES) if missed else 1
        self._level += self._effort * min(1 / fewest_frames, 1 / QUIET_FRAMES + alarm)
        if due := self._level >= 1:
            self._level = min(self._level - 1, 0.5)
        return due
