"""The `sam2` tracker's name and parameters."""

from typing import Annotated

import msgspec

from tracklens.diagnostics import Record
from tracklens.trackers.parameters import Device, Parameters, setting
from tracklens.trackers.spec import TrackerSpec


class SegmenterParameters(Parameters, frozen=True):
    """The parameters of any tracker that uses SAM 2."""

    device: Device = "auto"
    model_folder: Annotated[
        str,
        setting(
            "A folder with SAM 2.1's config.json and model.safetensors. "
            "If empty: the folder in TRACKLENS_SAM2_FOLDER, or else a download."
        ),
    ] = ""
    crop_side: Annotated[
        int,
        setting("The side in pixels at which SAM 2 sees a crop; a multiple of 32.", 128, 1024),
        msgspec.Meta(multiple_of=32),
    ] = 256
    memory_frames: Annotated[
        int, setting("How many recent masks SAM 2 remembers, besides the first.", 0, 6)
    ] = 2
    int8: Annotated[bool, setting("On a CPU, multiply in 8-bit integers, which is much faster.")] = True


class Sam2Parameters(SegmenterParameters, frozen=True):
    context: Annotated[float, setting("The crop's side over the target's mean side.", 2, 8)] = 4.0


SAM2 = TrackerSpec(
    name="sam2",
    summary="SAM 2.1 outlines the target on every frame. Accurate and slow; a 156 MB download on first use.",
    tracker="tracklens.trackers.sam2.tracker:Sam2Tracker",
    parameters=Sam2Parameters,
    presets={"gpu": {"crop_side": 512, "memory_frames": 6}},
    supplies=frozenset({Record.MASK}),
    preparer="tracklens.trackers.sam2.networks:load_networks",
)
