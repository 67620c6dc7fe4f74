"""The plain records that trackers fill and panels draw. Boxes and points are in frame pixels.

Maps cover their record's `region` of the frame, at whatever resolution the tracker works in.
"""

from enum import Enum, StrEnum

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from tracklens.geometry import Box, Frame


class Part(Struct, frozen=True, kw_only=True):
    id: int
    """Stable while the part lives, and never reused within a run."""
    box: Box
    superpixel: int
    """The label, in `PartsRecord.superpixels`, that the part lies on."""
    local_confidence: float
    target_confidence: float
    confidence: float
    """The two confidences combined; this is held against the selection threshold."""
    weight: float
    distance: float
    confidence_drop: float
    confidence_drop_threshold: float
    distance_rise: float
    distance_rise_threshold: float
    selected: bool
    occluded: bool
    updated: bool
    particles: NDArray[np.float32]
    """One row a particle: centre x, centre y, likelihood from 0 to 1."""


class PartsRecord(Struct, frozen=True, kw_only=True):
    region: Box
    superpixels: NDArray[np.uint8]
    """A label for each pixel."""
    target_probability: NDArray[np.float32]
    """The target-or-background confidence of each superpixel, by label."""
    feature: NDArray[np.uint8]
    """The illumination invariant feature, 0 to 255."""
    selection_threshold: float
    parts: tuple[Part, ...]


class Peak(Struct, frozen=True):
    x: float
    y: float
    ratio: float
    """Height over the main peak's."""


class ResponseRecord(Struct, frozen=True, kw_only=True):
    region: Box
    response: NDArray[np.float32]
    peaks: tuple[Peak, ...]
    """Highest first."""
    rival_ratio: float | None = None
    """A secondary peak above this ratio calls for re-detection."""
    apce: float
    apce_gate: float | None = None


class RedetectionRecord(Struct, frozen=True, kw_only=True):
    candidates: NDArray[np.float32]
    """One box a row."""
    scores: NDArray[np.float32]
    choice: Box


class TemplatesRecord(Struct, frozen=True, kw_only=True):
    thumbnails: tuple[Frame, ...]
    weights: tuple[float, ...]


class MaskRecord(Struct, frozen=True, kw_only=True):
    region: Box
    mask: NDArray[np.bool_]
    score: float


class EventKind(Enum):
    PART_OCCLUDED = "part occluded"
    PART_RECOVERED = "part recovered"
    REINITIALISED = "re-initialised"
    REDETECTED = "re-detected"
    TEMPLATE_UPDATED = "template updated"
    LOST = "lost"


class Event(Struct, frozen=True):
    kind: EventKind
    part: int | None = None


class Diagnostics(Struct, frozen=True, kw_only=True):
    """What a tracker saw on one frame. A record is None where the tracker has none for that frame."""

    parts: PartsRecord | None = None
    response: ResponseRecord | None = None
    redetection: RedetectionRecord | None = None
    templates: TemplatesRecord | None = None
    mask: MaskRecord | None = None
    events: tuple[Event, ...] = ()


class Record(StrEnum):
    """The records of `Diagnostics`, by field name."""

    PARTS = "parts"
    RESPONSE = "response"
    REDETECTION = "redetection"
    TEMPLATES = "templates"
    MASK = "mask"
