"""What tracklens reads to list the tracker. It imports nothing heavy."""

from typing import Annotated

from tracklens import Parameters, TrackerSpec, setting
from tracklens.diagnostics import Record


class TemplateParameters(Parameters, frozen=True):
    search: Annotated[float, setting("The search region's size, in boxes.", 1.5, 6)] = 2.5
    lost_below: Annotated[float, setting("A weaker match counts as lost.", 0, 1)] = 0.4


SPEC = TrackerSpec(
    name="template",
    summary="Finds the first frame's patch by normalised correlation.",
    tracker="tracklens_template.tracker:TemplateTracker",
    parameters=TemplateParameters,
    presets={"fast motion": {"search": 5.0}},
    supplies=frozenset({Record.RESPONSE}),
)
