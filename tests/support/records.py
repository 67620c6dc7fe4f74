"""Made-up steps that carry every kind of record, and a tracker that gives them."""

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from support.clips import frame_number
from tracklens import Box, Parameters, Step, Tracker, TrackerSpec, setting
from tracklens.diagnostics import (
    Diagnostics,
    Event,
    EventKind,
    MaskRecord,
    Part,
    PartsRecord,
    Peak,
    Record,
    RedetectionRecord,
    ResponseRecord,
    TemplatesRecord,
)

BOX = Box(20, 10, 20, 30)
OCCLUDED = range(10, 15)
"""The frames on which part 1 is occluded."""
REDETECTED = 12
MASK_EVERY = 5


def rich_step(frame, box=BOX):
    """Part 0 is the top half of the box and part 1 the bottom half."""
    rng = np.random.default_rng(frame)
    region = box.scaled(1.5)
    superpixels = np.zeros((96, 96), np.uint8)
    superpixels[16:48, 16:80], superpixels[48:80, 16:80] = 1, 2
    events = {
        OCCLUDED.start: (Event(EventKind.PART_OCCLUDED, 1),),
        OCCLUDED.stop: (Event(EventKind.PART_RECOVERED, 1),),
        REDETECTED: (Event(EventKind.REDETECTED),),
    }
    cx, cy = box.center
    seen = Diagnostics(
        parts=PartsRecord(
            region=region,
            superpixels=superpixels,
            target_probability=np.array([0.1, 0.9, 0.8], np.float32),
            feature=rng.integers(0, 256, (96, 96), np.uint8),
            selection_threshold=0.3,
            parts=(_part(0, box, False, rng), _part(1, box, frame in OCCLUDED, rng)),
        ),
        response=ResponseRecord(
            region=box.scaled(3),
            response=rng.random((17, 17), np.float32),
            peaks=(Peak(cx, cy, 1.0), Peak(cx + box.w, cy, 0.8 if frame == REDETECTED else 0.4)),
            rival_ratio=0.75,
            apce=20.0 + frame,
            apce_gate=15.0,
        ),
        redetection=RedetectionRecord(
            candidates=np.array([box, box.moved(box.w, 0)], np.float32),
            scores=np.array([0.9, 0.2], np.float32),
            choice=box,
        )
        if frame == REDETECTED
        else None,
        templates=TemplatesRecord(
            thumbnails=tuple(rng.integers(0, 256, (2, 32, 32, 3), np.uint8)), weights=(0.75, 0.25)
        ),
        mask=MaskRecord(region=region, mask=superpixels > 0, score=0.93) if frame % MASK_EVERY == 0 else None,
        events=events.get(frame, ()),
    )
    return Step(box, 0.3 if frame in OCCLUDED else 0.9, diagnostics=seen)


def _part(number, target, occluded, rng):
    box = Box(target.x, target.y + number * target.h / 2, target.w, target.h / 2)
    return Part(
        id=number,
        box=box,
        superpixel=number + 1,
        local_confidence=np.float32(0.5),
        target_confidence=0.2 if occluded else 0.8,
        confidence=0.25 if occluded else 0.7,
        weight=0.5,
        distance=0.125,
        confidence_drop=0.6 if occluded else 0.0,
        confidence_drop_threshold=0.3,
        distance_rise=0.5 if occluded else 0.1,
        distance_rise_threshold=0.3,
        selected=not occluded,
        occluded=np.bool_(occluded),
        updated=not occluded,
        particles=np.column_stack([rng.normal(box.center, 2, (100, 2)), rng.random(100) ** number]).astype(
            np.float32
        ),
    )


class ScriptedParameters(Parameters, frozen=True):
    drift: Annotated[float, setting("Pixels to the right on each frame.", 0, 5)] = 0.0
    stride: Annotated[int, setting("An even number.", 2, 8), Meta(multiple_of=2)] = 2
    mode: Literal["calm", "wild"] = "calm"
    wary: bool = True
    weights: str = ""


class Scripted(Tracker):
    """Gives `rich_step` for each frame of a numbered clip."""

    def begin(self, frame, box):
        self._box = box

    def follow(self, frame):
        self._box = self._box.moved(self.parameters.drift, 0)
        return rich_step(frame_number(frame), self._box)


SCRIPTED = TrackerSpec(
    name="scripted",
    summary="Supplies every record.",
    tracker=f"{__name__}:Scripted",
    parameters=ScriptedParameters,
    presets={"fast": {"drift": 2.0, "mode": "wild"}},
    supplies=frozenset(Record),
)
