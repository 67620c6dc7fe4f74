"""The `meta` element of a CVAT file: the video's size and length, and the labels with their attributes."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

import numpy as np

from tracklens.project import Attribute, AttributeKind, Label, Value

from .attributes import typed, value_text
from .cells import parse_number, whole
from .clip import Clip
from .reading import Reading
from .xml_files import elements

_INPUT_TYPES = {
    AttributeKind.TEXT: "text",
    AttributeKind.CHOICE: "select",
    AttributeKind.NUMBER: "number",
    AttributeKind.CHECKBOX: "checkbox",
}
_KINDS = {name: kind for kind, name in _INPUT_TYPES.items()} | {"radio": AttributeKind.CHOICE}
# Early versions of CVAT wrote "~select=action:standing,walking", with @ for a value that does not change.
_SHORT_FORM = re.compile(r"([~@])(\w+)=([^:]+):?(.*)", re.DOTALL)


def read_meta(meta: Element, reading: Reading) -> list[Label]:
    def number(path: str) -> float:
        return parse_number(meta.findtext(path) or "")

    if not np.isnan(width := number(".//original_size/width")):
        reading.learn(width=width, height=number(".//original_size/height"))
    reading.learn(name=re.split(r"[/\\]", meta.findtext("source") or meta.findtext("*/source") or "")[-1])
    reading.learn(
        frames=number("*/stop_frame") + 1 if meta.find("*/stop_frame") is not None else number("*/size")
    )
    labels = []
    for id, label in enumerate(meta.iterfind("*/labels/label")):
        attributes = {each.name: each for each in map(_attribute, label.iterfind("attributes/attribute"))}
        definitions = tuple(each for each in attributes.values() if each.name.strip())
        labels.append(Label(id, label.findtext("name") or "", definitions))
    return labels


def frame_step(meta: Element) -> int:
    """A task may hold only every n-th frame of its video."""
    return whole((meta.findtext("*/frame_filter") or "").partition("step=")[2]) or 1


def _attribute(element: Element) -> Attribute:
    if short := _SHORT_FORM.fullmatch((element.text or "").strip()):
        name, input_type, mutable, values = short[3], short[2], short[1] == "~", short[4].split(",")
        default = values[0]
    else:
        name, input_type, changes, default, listed = (
            element.findtext(tag) or ""
            for tag in ("name", "input_type", "mutable", "default_value", "values")
        )
        mutable, values = changes.strip().lower() == "true", listed.split("\n")
    kind = _KINDS.get(input_type.strip(), AttributeKind.TEXT)
    choices = tuple(filter(None, values)) if kind is AttributeKind.CHOICE else ()
    return Attribute(name, kind, mutable, choices, typed(np.array([default or None], object), kind)[0])


def meta_text(clip: Clip, frames: range) -> Iterator[str]:
    footage = clip.footage
    task = elements(
        id=0,
        name=clip.name,
        size=len(frames),
        mode="interpolation",
        overlap=0,
        start_frame=frames.start,
        stop_frame=frames[-1] if frames else 0,
        frame_filter=f"step={frames.step}" if frames.step > 1 else "",
    )
    yield f"  <meta>\n    <task>\n      {task}\n      <labels>\n"
    for label in sorted(clip.annotations.labels, key=lambda label: label.id):
        yield f"        <label>\n          {elements(name=label.name)}\n          <attributes>\n"
        yield from (f"            <attribute>{_definition(each)}</attribute>\n" for each in label.attributes)
        yield "          </attributes>\n        </label>\n"
    segment = elements(id=0, start=0, stop=max(len(frames) - 1, 0))
    yield f"      </labels>\n      <segments><segment>{segment}</segment></segments>\n"
    if footage.width:
        yield f"      <original_size>{elements(width=footage.width, height=footage.height)}</original_size>\n"
    yield f"    </task>\n    {elements(source=clip.video_name)}\n  </meta>\n"


def _definition(attribute: Attribute) -> str:
    values: tuple[Value, ...] = attribute.choices
    if attribute.kind is AttributeKind.NUMBER:
        values = (-(10**9), 10**9, 0.001)  # CVAT wants a least value, a greatest and a step.
    return elements(
        name=attribute.name,
        mutable=attribute.per_frame,
        input_type=_INPUT_TYPES[attribute.kind],
        default_value="" if attribute.default is None else value_text(attribute.default),
        values="\n".join(map(value_text, values)),
    )
