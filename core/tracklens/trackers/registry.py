"""The trackers by name: the built-in ones, and those that other packages register."""

import logging
from functools import cache
from importlib.metadata import entry_points
from typing import Any

from tracklens.errors import InputError
from tracklens.trackers.fusion.spec import FUSION
from tracklens.trackers.parts.spec import PARTS
from tracklens.trackers.protocol import Tracker
from tracklens.trackers.sam2.spec import SAM2
from tracklens.trackers.siamese.spec import SIAMFC, SIAMFC_REDETECT, SINT
from tracklens.trackers.spec import TrackerSpec

DEFAULT_TRACKER = FUSION.name
ENTRY_POINT_GROUP = "tracklens.trackers"

_BUILT_IN: tuple[TrackerSpec, ...] = (FUSION, PARTS, SIAMFC, SINT, SIAMFC_REDETECT, SAM2)


@cache
def tracker_specs() -> dict[str, TrackerSpec]:
    specs = {spec.name: spec for spec in _BUILT_IN}
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        try:
            spec = entry.load()
            if specs.setdefault(spec.name, spec) is not spec:
                raise ValueError(f"the name {spec.name!r} is taken")
        except Exception as error:  # One broken package must not take the other trackers with it.
            logging.getLogger(__name__).warning("Skipped the tracker %s: %s", entry.value, error)
    return specs


def tracker_names() -> list[str]:
    return list(tracker_specs())


def tracker_spec(name: str | None = None) -> TrackerSpec:
    """The tracker called `name`, or the default one."""
    try:
        return tracker_specs()[name or DEFAULT_TRACKER]
    except KeyError:
        raise InputError(f"Unknown tracker {name!r}. Choose from: {', '.join(tracker_names())}.") from None


def create_tracker(
    name: str | None = None, *, diagnostics: bool = False, **parameters: object
) -> Tracker[Any]:
    """A new tracker. Keyword arguments set its parameters; with `diagnostics`, steps carry its internals."""
    spec = tracker_spec(name)
    return spec.create(spec.parameters.parse(parameters), diagnostics=diagnostics)
