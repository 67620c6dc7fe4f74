"""What every tracker takes and gives."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from enum import Enum
from typing import Generic, TypeVar

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from tracklens.diagnostics import Diagnostics, Event, EventKind
from tracklens.errors import InputError
from tracklens.geometry import Box, Frame, frame_box
from tracklens.trackers.parameters import Parameters

P = TypeVar("P", bound=Parameters)


class State(Enum):
    TRACKING = "tracking"
    UNCERTAIN = "uncertain"
    OCCLUDED = "occluded"
    LOST = "lost"


class Step(Struct, frozen=True):
    """A tracker's answer for one frame."""

    box: Box
    """The best guess, also when the target is lost."""
    confidence: float
    """The chance that the box is right, which is an IoU of 0.5 or more."""
    state: State = State.TRACKING
    revised: tuple["Step", ...] = ()
    """Better steps for the frames just before this one, oldest first. They carry no diagnostics."""
    diagnostics: Diagnostics | None = None


class Tracker(ABC, Generic[P]):
    """Follows one object. Subclasses write `begin` and `follow`; callers use `start` and `update`.

    The same frames and parameters give the same steps, and `start` forgets all that went before.
    """

    def __init__(self, parameters: P) -> None:
        self.parameters = parameters
        self.diagnostics = False
        """Whether steps carry diagnostics. It never changes the boxes."""
        self._last_state: State | None = None

    def start(self, frame: Frame, box: Sequence[float]) -> None:
        """Take `box` on `frame` as the target."""
        frame, target = _checked(frame), Box(*map(float, box))
        if not target.is_valid:
            raise InputError(
                f"A box needs finite numbers, and a width and height above 0; got {tuple(target)}."
            )
        if target.intersection(frame_box(frame)).area == 0:
            height, width = frame.shape[:2]
            raise InputError(f"The box {tuple(target)} lies outside the {width} x {height} frame.")
        self.begin(frame, target)
        self._last_state = State.TRACKING

    def update(self, frame: Frame) -> Step:
        """Find the target on the next frame."""
        if self._last_state is None:
            raise InputError("Call start() with the first box before update().")
        step = self.follow(_checked(frame))
        if self.diagnostics and step.state is State.LOST and self._last_state is not State.LOST:
            seen = step.diagnostics or Diagnostics()
            step = replace(step, diagnostics=replace(seen, events=(*seen.events, Event(EventKind.LOST))))
        self._last_state = step.state
        return step

    @abstractmethod
    def begin(self, frame: Frame, box: Box) -> None:
        """Learn the target. The box has an area and touches the frame."""

    @abstractmethod
    def follow(self, frame: Frame) -> Step:
        """Answer for the next frame, with diagnostics only if `self.diagnostics` is set."""


def bounded(box: Box, frame: Frame) -> Box:
    """The nearest box that is centred within the frame, and between 2 pixels and twice the frame in size."""
    height, width = frame.shape[:2]
    cx, cy = box.center
    return Box.around(
        min(max(cx, 0), width),
        min(max(cy, 0), height),
        min(max(box.w, 2), 2 * width),
        min(max(box.h, 2), 2 * height),
    )


def _checked(frame: Frame) -> Frame:
    frame = np.ascontiguousarray(frame)
    if frame.dtype != np.uint8 or frame.ndim != 3 or frame.shape[2] != 3 or frame.size == 0:
        raise InputError(
            f"A frame is a uint8 RGB array, height x width x 3; got {frame.dtype} {frame.shape}."
        )
    return frame
