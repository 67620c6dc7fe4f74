"""The parts as evidence of occlusion, for a box that another tracker found."""

from typing import NamedTuple

from tracklens.diagnostics import Event, PartsRecord
from tracklens.geometry import Box, Frame
from tracklens.trackers.parts.constellation import Constellation
from tracklens.trackers.parts.exposure import Exposure
from tracklens.trackers.parts.spec import PartsParameters


class Evidence(NamedTuple):
    occluded_share: float
    """The share of the parts that are flagged."""
    match: float
    """How much the parts look like their models, from 0 to 1."""
    record: PartsRecord | None
    events: tuple[Event, ...]


class PartsWitness:
    def __init__(self, parameters: PartsParameters | None = None) -> None:
        self.parameters = parameters or PartsParameters()

    def start(self, frame: Frame, box: Box) -> None:
        self._exposure = Exposure(frame)
        self._parts = Constellation(frame, box, self.parameters, self._exposure)

    def observe(self, frame: Frame, box: Box, *, learn: bool = True, record: bool = False) -> Evidence:
        """Hold `box` against the parts. With `learn`, it is trusted and the visible parts are updated."""
        parts = self._parts
        if self.parameters.exposure:
            self._exposure.update(frame)
        parts.observe(frame, box)
        occluded_share, match = parts.occluded_share, parts.match
        if learn:
            parts.learn()
        return Evidence(occluded_share, match, parts.record() if record else None, tuple(parts.events))
