"""The `fusion` tracker's name and parameters."""

from typing import Annotated

from tracklens.diagnostics import Record
from tracklens.trackers.parameters import setting
from tracklens.trackers.sam2.spec import SegmenterParameters
from tracklens.trackers.siamese.spec import TERMS, NetworkParameters, Weights
from tracklens.trackers.spec import TrackerSpec


class FusionParameters(SegmenterParameters, frozen=True):
    effort: Annotated[
        float,
        setting(
            "Accuracy for speed: SAM 2 is called in proportion to it, and at 16 on every frame.",
            0.1,
            16,
        ),
    ] = 1.0
    weights: Weights = ""
    on_evidence: Annotated[bool, setting("Call SAM 2 sooner when the evidence is doubtful.")] = True
    mask_share: Annotated[float, setting("Weight of a sure mask's box against the Siamese box.", 0, 1)] = 0.95
    online_filter: Annotated[bool, setting("Learn a correlation filter on the Siamese features.")] = True
    motion: Annotated[bool, setting("Expect the target to keep its speed, and prefer near peaks.")] = True
    parts: Annotated[bool, setting("Let the parts give evidence of occlusion, and vote on the box.")] = True
    lookalikes: Annotated[bool, setting("Remember look-alikes, and never take one for a lost target.")] = True
    frame_search: Annotated[bool, setting("Search the whole frame for a lost target.")] = True
    revise: Annotated[bool, setting("Let each answer of SAM 2 correct the frames before it.")] = True

    def siamese(self) -> NetworkParameters:
        return NetworkParameters(weights=self.weights, device=self.device)


FUSION = TrackerSpec(
    name="fusion",
    summary="The best choice: a fast Siamese tracker, checked by SAM 2. A 156 MB download on first use.",
    tracker="tracklens.trackers.fusion.tracker:FusionTracker",
    parameters=FusionParameters,
    presets={"fast": {"effort": 0.3}, "careful": {"effort": 3.0}},
    supplies=frozenset({Record.PARTS, Record.RESPONSE, Record.TEMPLATES, Record.MASK}),
    terms=TERMS,
    preparer="tracklens.trackers.fusion.tracker:prepare",
)
