"""The Siamese trackers' names and parameters."""

from importlib.resources import files
from pathlib import Path
from typing import Annotated, TypeAlias

from tracklens.diagnostics import Record
from tracklens.trackers.parameters import Device, Parameters, setting
from tracklens.trackers.spec import TrackerSpec

TERMS = "The bundled Siamese weights were trained on research-only data, and are not for commercial use."
Weights: TypeAlias = Annotated[
    str, setting("A file made by `tracklens train`; empty for the bundled weights.")
]
_WINDOW = setting("Weight of the cosine window, which favours staying put; 0 switches it off.", 0, 1)


class NetworkParameters(Parameters, frozen=True):
    weights: Weights = ""
    device: Device = "auto"

    def weights_file(self) -> Path:
        return Path(self.weights or str(files("tracklens_assets") / "siamese.safetensors")).expanduser()


class SiamFcParameters(NetworkParameters, frozen=True):
    window: Annotated[float, _WINDOW] = 0.176
    scale_search: Annotated[bool, setting("Search at three scales, at three times the cost.")] = True
    scale_step: Annotated[float, setting("Ratio between the three scales.", 1, 1.5)] = 1.0375
    scale_penalty: Annotated[float, setting("Factor on the response of a changed scale.", 0.5, 1)] = 0.9745
    scale_rate: Annotated[float, setting("Share of a change of scale that is taken.", 0, 1)] = 0.59


class SintParameters(NetworkParameters, frozen=True):
    radius: Annotated[float, setting("Of the widest circle of candidates, in target sizes.", 0.1, 1.5)] = 0.6
    circles: Annotated[int, setting("Circles of candidates round the last position.", 1, 20)] = 8
    angles: Annotated[int, setting("Candidates on each circle.", 4, 36)] = 10
    scale_step: Annotated[float, setting("Ratio between the candidates' three sizes.", 1, 1.5)] = 1.06
    regression: Annotated[bool, setting("Refine the winner by the first frame's ridge regression.")] = True


class RedetectParameters(SiamFcParameters, frozen=True):
    window: Annotated[float, _WINDOW] = 0.0
    scale_search: Annotated[bool, setting("Search at three scales, at three times the cost.")] = False
    box_head: Annotated[bool, setting("Take the box's shape from the network's box head.")] = True
    shape_rate: Annotated[float, setting("Share of a change of shape that a sure frame takes.", 0, 1)] = 0.25
    redetection: Annotated[bool, setting("Let SINT choose between rival peaks.")] = True
    rival_ratio: Annotated[float, setting("A peak above this share of the main one is a rival.", 0, 1)] = 0.75
    candidates: Annotated[int, setting("Random candidates round each peak.", 1, 200)] = 12
    distance_cost: Annotated[float, setting("Score that a candidate loses for being far away.", 0, 2)] = 0.2
    defend: Annotated[bool, setting("Before a leap, let SINT hear the nearest peak even if it is low.")] = (
        True
    )
    online_filter: Annotated[bool, setting("Add a correlation filter that learns on the embedding.")] = True
    mixture: Annotated[bool, setting("Update the template, as a Gaussian mixture.")] = True
    components: Annotated[int, setting("Most components in the mixture.", 2, 50)] = 6
    learning_rate: Annotated[float, setting("Weight of a new component.", 0.001, 0.5)] = 0.05
    update_every: Annotated[int, setting("Fewest frames between template updates.", 1, 100)] = 5
    apce_share: Annotated[
        float, setting("Update only above this share of the mean APCE so far; 0 opens the gate.", 0, 1)
    ] = 0.7
    seed: Annotated[int, setting("Of the random candidates.", 0)] = 0


_PREPARE = "tracklens.trackers.siamese.model:prepare"

SIAMFC = TrackerSpec(
    name="siamfc",
    summary="The SiamFC baseline: matches the first frame's template, at three scales.",
    tracker="tracklens.trackers.siamese.siamfc:SiamFcTracker",
    parameters=SiamFcParameters,
    presets={"one-scale": {"scale_search": False}},
    supplies=frozenset({Record.RESPONSE}),
    terms=TERMS,
    preparer=_PREPARE,
)
SINT = TrackerSpec(
    name="sint",
    summary="The SINT baseline: picks the candidate box that looks most like the first.",
    tracker="tracklens.trackers.siamese.sint:SintTracker",
    parameters=SintParameters,
    presets={"fast-motion": {"radius": 1.2, "circles": 14}},
    supplies=frozenset({Record.REDETECTION}),
    terms=TERMS,
    preparer=_PREPARE,
)
SIAMFC_REDETECT = TrackerSpec(
    name="siamfc-redetect",
    summary="Fast, and works offline: SiamFC with a learning template, and SINT to settle rival peaks.",
    tracker="tracklens.trackers.siamese.redetect:RedetectTracker",
    parameters=RedetectParameters,
    presets={
        "paper": {
            "box_head": False,
            "scale_search": True,
            "distance_cost": 0.0,
            "defend": False,
            "online_filter": False,
        }
    },
    supplies=frozenset({Record.RESPONSE, Record.REDETECTION, Record.TEMPLATES}),
    terms=TERMS,
    preparer=_PREPARE,
)
