"""The choices that the user has in an export."""

from collections.abc import Collection
from dataclasses import dataclass

from tracklens.errors import InputError


@dataclass(frozen=True, kw_only=True)
class ExportOptions:
    tracks: Collection[int] | None = None
    """The ids to export; None for all."""
    frames: range | None = None
    """None for all. It may reach past the video's end."""
    every: int = 1
    """Take every n-th frame, counting from the first of `frames`."""
    checked_only: bool = False
    """Only drawn, accepted and imported boxes."""
    images: bool = False
    """Write the frames too, where the format's tools look for them."""
    crops: bool = False
    """Write each box's pixels under `crops/`."""
    validation: float = 0.2
    """The share of several videos that is set aside for validation."""

    def __post_init__(self) -> None:
        if self.every < 1:
            raise InputError(f"Every n-th frame needs an n of 1 or more, not {self.every}.")
        if self.frames is not None and (not self.frames or self.frames.start < 0 or self.frames.step < 1):
            raise InputError("The range of frames must start at 0 or later, and hold at least one frame.")
        if not 0 <= self.validation < 1:
            raise InputError(f"The validation share must be at least 0 and below 1, not {self.validation}.")
