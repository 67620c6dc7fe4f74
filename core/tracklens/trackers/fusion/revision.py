"""Corrects the steps since SAM 2's last answer, once its next one is known."""

from collections import deque

from msgspec.structs import replace

from tracklens.geometry import Box, Frame
from tracklens.trackers.fusion.witness import Testimony
from tracklens.trackers.protocol import State, Step, bounded

LONGEST_REVISION = 60
LONGEST_BLINK = 6
"""A target that was lost for no more frames than this was only hidden."""


class Unconfirmed:
    def __init__(self, anchor: Box) -> None:
        self._anchor = anchor
        self._steps: deque[Step] = deque(maxlen=LONGEST_REVISION)
        self._testimonies: deque[Testimony] = deque(maxlen=LONGEST_REVISION)

    def add(self, step: Step, testimony: Testimony) -> None:
        if len(self._steps) == LONGEST_REVISION:
            self._anchor = self._steps[0].box
        self._steps.append(step)
        self._testimonies.append(testimony)

    def revise(self, frame: Frame, now: Step, carried: Box | None) -> tuple[Step, ...]:
        """Better steps, given the answer `now` and the carrier's box there, unless it had left the target."""
        steps = self._after_drift(carried, now) if carried else self._after_leap(now)
        pairs = zip(steps, list(self._testimonies)[len(self._steps) - len(steps) :], strict=True)
        self._anchor = now.box
        self._steps.clear()
        self._testimonies.clear()
        return tuple(
            replace(step, box=bounded(testimony.joined(step.box), frame)) for step, testimony in pairs
        )

    def _after_drift(self, carried: Box, now: Step) -> list[Step]:
        """The carrier's error is taken to have grown evenly."""
        error, steps = now.box.relative_to(carried), list(self._steps)
        return [
            Step(
                Box(0, 0, 1, 1).toward(error, share).placed_in(step.box),
                step.confidence + (now.confidence - step.confidence) * share / 2,
                state,
            )
            for step, share, state in zip(steps, _shares(steps), _states(steps), strict=True)
        ]

    def _after_leap(self, now: Step) -> list[Step]:
        """From where the carrier grew unsure, a straight line is the better guess."""
        steps, anchor = list(self._steps), self._anchor
        while len(steps) > 1 and steps[0].state is State.TRACKING:
            anchor = steps.pop(0).box
        return [
            Step(
                anchor.toward(now.box, share),
                now.confidence * min(0.6, 3 / len(steps)),
                State.UNCERTAIN if state is State.TRACKING else state,
            )
            for share, state in zip(_shares(steps), _states(steps), strict=True)
        ]


def _shares(steps: list[Step]) -> list[float]:
    """How far each step is along the way from the last answer to the new one."""
    return [(number + 1) / (len(steps) + 1) for number in range(len(steps))]


def _states(steps: list[Step]) -> list[State]:
    states = [step.state for step in steps]
    if states.count(State.LOST) > LONGEST_BLINK:
        return states
    return [State.OCCLUDED if state is State.LOST else state for state in states]
