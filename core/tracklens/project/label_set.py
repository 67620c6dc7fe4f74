"""Sets of labels with fixed class ids, and the files that carry them from project to project."""

import math
from collections import Counter
from collections.abc import Iterable
from itertools import count
from pathlib import Path

import msgspec
from msgspec.structs import replace

from tracklens.errors import InputError
from tracklens.files import replacing
from tracklens.project.model import Attribute, AttributeKind, Label, Track, Value

MAX_FILE_BYTES = 16 * 2**20


def save_label_set(labels: Iterable[Label], path: Path | str) -> None:
    with replacing(Path(path)) as draft:
        draft.write_bytes(msgspec.json.format(msgspec.json.encode(tuple(labels))) + b"\n")


def load_label_set(path: Path | str) -> tuple[Label, ...]:
    path = Path(path)
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"it is larger than {MAX_FILE_BYTES >> 20} MB")
        return checked(msgspec.json.decode(path.read_text("utf-8-sig"), type=tuple[Label, ...], strict=False))
    except (OSError, ValueError, RecursionError, msgspec.DecodeError) as error:
        raise InputError(f"{path} cannot be read as a label set: {error}") from None


def checked(labels: Iterable[Label]) -> tuple[Label, ...]:
    """The labels in the order of their ids, if they make a valid set."""
    ordered = tuple(sorted(labels, key=lambda label: label.id))
    _refuse_repeats("Two labels have the class id", (label.id for label in ordered))
    _refuse_repeats("Two labels are called", (label.name for label in ordered))
    for label in ordered:
        names = [attribute.name for attribute in label.attributes]
        if label.id < 0 or not all(name.strip() for name in (label.name, *names)):
            raise InputError("A label needs a name, a class id of 0 or more, and a name for each attribute.")
        _refuse_repeats(f"Two attributes of {label.name!r} are called", names)
    return ordered


def check_value(attribute: Attribute, value: Value) -> None:
    match attribute.kind:
        case AttributeKind.TEXT:
            fits, wanted = isinstance(value, str), "text"
        case AttributeKind.CHOICE:
            fits, wanted = value in attribute.choices, f"one of {', '.join(attribute.choices)}"
        case AttributeKind.NUMBER:
            fits, wanted = not isinstance(value, bool | str) and math.isfinite(value), "a number"
        case AttributeKind.CHECKBOX:
            fits, wanted = isinstance(value, bool), "true or false"
    if not fits:
        raise InputError(f"The attribute {attribute.name!r} takes {wanted}, not {value!r}.")


def united(ours: Iterable[Label], theirs: Iterable[Label]) -> tuple[Label, ...]:
    """Our labels, with what only theirs have. A new label keeps its class id unless that is taken."""
    labels = {label.name: label for label in ours}
    taken = {label.id for label in labels.values()}
    displaced = []
    for label in theirs:
        if known := labels.get(label.name):
            extra = tuple(each for each in label.attributes if not known.attribute(each.name))
            labels[label.name] = replace(known, attributes=known.attributes + extra)
        elif label.id in taken:
            displaced.append(label)
        else:
            labels[label.name] = label
            taken.add(label.id)
    for id, label in enumerate(displaced, max(taken, default=-1) + 1):
        labels[label.name] = replace(label, id=id)
    return tuple(sorted(labels.values(), key=lambda label: label.id))


def covering(labels: tuple[Label, ...], tracks: Iterable[Track]) -> tuple[Label, ...]:
    """`labels`, with whatever labels and attributes the tracks use beyond them."""
    used: dict[str, dict[str, Attribute]] = {}
    for track in tracks:
        attributes = used.setdefault(track.label, {})
        for name, series in track.series.items():
            if (sample := next((value for value in series.values if value is not None), None)) is not None:
                attributes[name] = Attribute(name, _kind_of(sample), per_frame=True)
        for name, value in track.attributes.items():
            attributes.setdefault(name, Attribute(name, _kind_of(value)))
    known = {label.name: label.id for label in labels}
    fresh = count(max(known.values(), default=-1) + 1)
    return united(
        labels,
        (
            Label(known[name] if name in known else next(fresh), name, (*each.values(),))
            for name, each in used.items()
        ),
    )


def _kind_of(value: Value) -> AttributeKind:
    if isinstance(value, bool):
        return AttributeKind.CHECKBOX
    return AttributeKind.TEXT if isinstance(value, str) else AttributeKind.NUMBER


def _refuse_repeats(complaint: str, values: Iterable[object]) -> None:
    if repeated := [value for value, times in Counter(values).items() if times > 1]:
        raise InputError(f"{complaint} {repeated[0]!r}.")
