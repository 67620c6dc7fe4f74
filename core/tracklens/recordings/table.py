"""Recorded steps as CSV: a row a frame, or a row for each part on a frame that has parts."""

import csv
from collections.abc import Iterable, Iterator
from pathlib import Path

from tracklens.diagnostics import Diagnostics, Event, Part
from tracklens.files import replacing
from tracklens.recordings.cache import Recorded

_PART_FIELDS = [name for name in Part.__struct_fields__ if name not in {"box", "superpixel", "particles"}]
_COLUMNS = [
    *("frame", "direction", "x", "y", "w", "h", "confidence", "state", "events"),
    *("apce", "apce_gate", "second_peak_ratio", "templates", "mask_score", "selection_threshold"),
    *(f"part_{name}" for name in (*_PART_FIELDS, *"xywh")),
]


def event_text(event: Event) -> str:
    """Such as "part 3 occluded" or "re-detected"."""
    return event.kind.value if event.part is None else event.kind.value.replace("part", f"part {event.part}")


def write_table(steps: Iterable[Recorded], path: Path) -> None:
    """Write `steps`, which need no arrays. A number that the tracker does not supply is left empty."""
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, _COLUMNS)
        writer.writeheader()
        for recorded in steps:
            writer.writerows({name: _cell(value) for name, value in row.items()} for row in _rows(recorded))


def _rows(recorded: Recorded) -> Iterator[dict[str, object]]:
    frame, backward, step = recorded
    seen = step.diagnostics or Diagnostics()
    row: dict[str, object] = {
        "frame": frame,
        "direction": "backward" if backward else "forward",
        **step.box._asdict(),
        "confidence": step.confidence,
        "state": step.state.value,
        "events": "; ".join(map(event_text, seen.events)),
        "templates": seen.templates and len(seen.templates.weights),
        "mask_score": seen.mask and seen.mask.score,
        "selection_threshold": seen.parts and seen.parts.selection_threshold,
    }
    if response := seen.response:
        second = response.peaks[1].ratio if len(response.peaks) > 1 else None
        row |= {"apce": response.apce, "apce_gate": response.apce_gate, "second_peak_ratio": second}
    parts = seen.parts.parts if seen.parts else ()
    for part in parts:
        numbers = {name: getattr(part, name) for name in _PART_FIELDS} | part.box._asdict()
        yield row | {f"part_{name}": value for name, value in numbers.items()}
    if not parts:
        yield row


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return int(value)
    return round(value, 5) if isinstance(value, float) else value
