"""The `parts` tracker's parameters and its entry in the registry."""

from typing import Annotated

from tracklens.diagnostics import Record
from tracklens.trackers.parameters import Parameters, setting
from tracklens.trackers.spec import TrackerSpec


class PartsParameters(Parameters, frozen=True):
    """Numbers in brackets are the paper's equations."""

    alpha: Annotated[float, setting("How far a pixel's histogram reaches: alpha of (1).", 0.1, 0.95)] = 0.75
    kappa: Annotated[
        float, setting("Tolerance of the illumination invariant feature: kappa of (2).", 0.01, 1)
    ] = 0.1
    most_parts: Annotated[int, setting("The most parts that the target is split into.", 1, 12)] = 5
    training_frames: Annotated[int, setting("Frames whose superpixels train the clusters (8).", 1, 30)] = 10
    selection_share: Annotated[
        float, setting("A part is selected above this share of the parts' recent confidence (12).", 0, 1)
    ] = 0.6
    particles: Annotated[int, setting("Particles for each part (5).", 10, 1000)] = 100
    motion: Annotated[
        float, setting("A particle's step, as a share of the target's size (5).", 0.005, 0.3)
    ] = 0.03
    sigma: Annotated[float, setting("Width of the likelihood: sigma of (16) and (18).", 0.01, 1)] = 0.05
    confidence_drop: Annotated[
        float,
        setting("The least fall in a part's confidence that suggests occlusion: lambda0 of (19).", 0.05, 1),
    ] = 0.3
    distance_rise: Annotated[
        float,
        setting("The least rise in a part's distance that confirms occlusion: lambda1 of (20).", 0.05, 5),
    ] = 0.5
    update_rate: Annotated[float, setting("How fast a stable part's model changes: tau of (21).", 0, 1)] = (
        0.03
    )
    pool_size: Annotated[int, setting("Stable models that each part keeps: N0.", 1, 50)] = 10
    whole_target: Annotated[
        bool,
        setting("Let a correlation filter propose the box. Off, the parts track alone, as in the paper."),
    ] = True
    colour: Annotated[bool, setting("Use colour to tell the target from its surroundings.")] = True
    size_filter: Annotated[bool, setting("Measure width and height with correlation filters.")] = True
    outline: Annotated[bool, setting("Pull the box toward the outline of the target's colours.")] = True
    recovery: Annotated[bool, setting("Search the whole frame for a hidden or lost target.")] = True
    exposure: Annotated[bool, setting("Undo sudden changes of the whole picture's brightness.")] = True
    parts_share: Annotated[
        float, setting("How far the parts move and scale the correlation filter's proposal.", 0, 1)
    ] = 0.1
    seed: Annotated[int, setting("Seeds the particles.", 0)] = 0


PARTS = TrackerSpec(
    name="parts",
    summary="Follows superpixel parts and flags those that are hidden. Fast, and needs no trained weights.",
    tracker="tracklens.trackers.parts.tracker:PartsTracker",
    parameters=PartsParameters,
    presets={
        "rigid target": {"outline": False},
        "paper": {
            "whole_target": False,
            "colour": False,
            "exposure": False,
            "motion": 0.08,
            "distance_rise": 0.3,
            "update_rate": 0.01,
        },
    },
    supplies=frozenset({Record.PARTS, Record.RESPONSE}),
    preparer="tracklens.trackers.parts.tracker:compile_kernels",
)
