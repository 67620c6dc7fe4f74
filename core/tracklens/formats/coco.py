"""COCO: one JSON file of images, categories and boxes from pixel 0.

COCO itself knows no tracks. As CVAT does, each box carries `track_id`, `keyframe` and `occluded` among
its `attributes`.
"""

import math
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

import msgspec
import numpy as np

from tracklens.project import Annotations, Value, Visibility

from .attributes import PREFIX, SparseColumns, escaped
from .cells import format_numbers, parse_number
from .clip import Clip
from .inputs import File, check_rows, of_kind, read_bytes, some
from .json_files import JsonFile, to_json
from .problems import FormatError, Locate, Place
from .reading import Found, Reading, class_labels
from .spec import Format, Frames, Holds, Layout, Text, pictures
from .stills import NO_SUCH_IMAGE, frames_of

CROWD = "iscrowd"
"""The attribute that stands for COCO's field of that name."""
_OWN_KEYS = frozenset({"track_id", "keyframe", "occluded", "outside", "rotation"})
_Size = Annotated[float, msgspec.Meta(ge=0, le=2**31)]


class _Image(msgspec.Struct, gc=False):
    id: int | float | str
    file_name: str = ""
    width: _Size | None = None
    height: _Size | None = None
    frame: Annotated[int, msgspec.Meta(ge=0, le=2**31)] | None = None


class _Category(msgspec.Struct):
    id: Annotated[int, msgspec.Meta(ge=0, le=2**31)]
    name: str


class _Annotation(msgspec.Struct, gc=False):
    image_id: int | float | str
    bbox: tuple[float, float, float, float]
    category_id: float = math.nan
    score: float | None = None
    iscrowd: bool | float | None = False
    track_id: float | None = None
    attributes: dict[str, Any] = {}


class _Document(msgspec.Struct):
    images: list[_Image]
    annotations: list[msgspec.Raw] = []
    categories: list[_Category] = []


_UNUSABLE = _Annotation("", (math.nan,) * 4)


def read(reading: Reading) -> Annotations:
    """A data set's train and validation files are read as one."""
    files = reading.files if len(reading.files) == 1 else _candidates(reading.files)
    if not files:
        raise FormatError("Found no COCO JSON file there.")
    sources = [JsonFile(file) for file in files]
    documents = [source.decode(_Document) for source in sources]
    check_rows(files[0], sum(len(document.images) for document in documents))
    categories = {each.id: each.name for document in documents for each in document.categories}
    if any(categories[each.id] != each.name for document in documents for each in document.categories):
        raise FormatError(f"These files number their categories differently: {some(files)}. Name one.")
    frames = iter(_frames(reading, [image for document in documents for image in document.images]))

    numbers: list[float] = []
    columns, count = SparseColumns(), 0
    for source, document in zip(sources, documents, strict=True):
        frame_of = {_key(image.id): next(frames) for image in document.images}
        for entry in source.entries(document.annotations, _Annotation, reading.progress):
            entry = entry or _UNUSABLE
            values = entry.attributes
            track = values.get("track_id", entry.track_id)
            numbers += (
                *entry.bbox,
                frame_of.get(_key(entry.image_id), math.nan),
                track if type(track) is int and abs(track) < 2**53 else parse_number(str(track)),
                entry.category_id,
                Visibility.OUTSIDE
                if values.get("outside") is True
                else values.get("occluded") in (True, "true"),
                math.nan if entry.score is None else entry.score,
            )
            if entry.iscrowd:
                columns.add(count, CROWD, True)
            if not _OWN_KEYS.issuperset(values):
                for name, value in values.items():
                    if name not in _OWN_KEYS and (name := name.removeprefix(PREFIX)).strip():
                        columns.add(count, name, to_json(value) if isinstance(value, list | dict) else value)
            count += 1

    table = np.array(numbers, np.float64).reshape(count, 9)
    at, ids, classes, visibility, scores = table[:, 4:].T
    first = 0 if 0 in categories else 1
    labels, definitions = class_labels(classes - first, {id - first: name for id, name in categories.items()})
    found = Found(
        _locator(sources, documents),
        at,
        table[:, :4],
        np.where(ids < 0, np.nan, ids),
        labels,
        visibility,
        confidence=scores,
        attributes=columns.dense(count),
        faults={
            "it has no image_id, or no bbox of four numbers": np.isnan(table[:, 0]),
            NO_SUCH_IMAGE: np.isnan(at),
        },
    )
    return reading.assemble(found, definitions)


def _key(id: float | str) -> str:
    """Scripts write one id as 7, 7.0 or "7"."""
    return str(id).removesuffix(".0")


def _frames(reading: Reading, images: list[_Image]) -> list[float]:
    names = [image.file_name or str(image.id) for image in images]
    stated = [image.frame for image in images if image.frame is not None]
    sizes = [(round(image.width or 0), round(image.height or 0)) for image in images]
    return list(
        frames_of(reading, names, sizes, stated if len(set(stated)) == len(images) else None).tolist()
    )


def _locator(sources: list[JsonFile], documents: list[_Document]) -> Locate:
    starts = np.cumsum([0, *(len(document.annotations) for document in documents)])
    locators = [
        each.locator(doc.annotations, "annotation") for each, doc in zip(sources, documents, strict=True)
    ]

    def locate(index: int) -> Place:
        part = int(np.searchsorted(starts, index, "right")) - 1
        return locators[part](index - int(starts[part]))

    return locate


def _candidates(files: list[File]) -> list[File]:
    keys = (b'"images"', b'"categories"', b'"licenses"', b'"image_id"')
    found = [
        file for file in of_kind(files, ".json")[:50] if any(map(read_bytes(file, 2**16).__contains__, keys))
    ]
    return [file for file in found if file.name.lower().startswith("instances")] or found


def _document(clips: list[Clip]) -> Iterator[str]:
    labels = clips[0].annotations.labels
    categories = [{"id": label.id + 1, "name": label.name, "supercategory": ""} for label in labels]
    yield '{"info": {"description": "Exported by tracklens"}, "licenses": [],\n'
    yield f'"categories": {to_json(categories)},\n"images": ['
    firsts = np.cumsum([1, *(len(clip.frames) for clip in clips)]).tolist()
    for clip, first in zip(clips, firsts, strict=False):
        sizes = clip.sizes(clip.frames).tolist()
        for id, (frame, (width, height)) in enumerate(zip(clip.frames.tolist(), sizes, strict=True), first):
            # An image's own name need not tell its frame.
            number = {"frame": frame} if clip.alone and clip.footage.images else {}
            image = {
                "id": id,
                "file_name": clip.image_name(frame),
                "width": width,
                "height": height,
                **number,
            }
            yield f"{',' if id > 1 else ''}\n{to_json(image)}"
    yield '\n],\n"annotations": ['
    count = 0
    for clip, first in zip(clips, firsts, strict=False):
        for lines in _annotations(clip, first, count + 1):
            yield ("," if count else "") + ",".join(lines)
            count += len(lines)
    yield "\n]}\n"


def _annotations(clip: Clip, first_image: int, first_id: int) -> Iterator[list[str]]:
    categories = clip.by_track(lambda track: str(clip.class_ids[track.label] + 1))
    attributes = clip.by_attributes(_attributes)
    for index, ids, rows in clip.blocks(clip.boxed_by_frame):
        columns = (
            format_numbers(np.arange(first_id, first_id := first_id + len(index))),
            format_numbers(np.searchsorted(clip.frames, rows["frame"]) + first_image),
            categories[index].tolist(),
            *map(format_numbers, rows["box"].T),
            format_numbers(rows["box"][:, 2] * rows["box"][:, 3]),
            attributes[index].tolist(),
            format_numbers(ids),
            np.where(rows["visibility"] == Visibility.OCCLUDED, "true", "false").tolist(),
        )
        yield [
            f'\n{{"id":{id},"image_id":{image},"category_id":{category},"bbox":[{x},{y},{w},{h}],"area":{area},'
            f'"segmentation":[],{rest}"track_id":{track},"keyframe":true,"occluded":{occluded}}}}}'
            for id, image, category, x, y, w, h, area, rest, track, occluded in zip(*columns, strict=True)
        ]


def _attributes(values: Mapping[str, Value]) -> str:
    """From `iscrowd` into `attributes`, which it leaves open."""
    crowd = values.get(CROWD) is True
    own = {escaped(name, _OWN_KEYS): value for name, value in values.items() if not (crowd and name == CROWD)}
    return f'"iscrowd":{crowd:d},"attributes":{to_json(own)[:-1]}{"," if own else ""}'


def layout(clips: list[Clip]) -> Layout:
    yield Text("images/.keep", [])  # Datumaro wants the folder even when there are no images.
    for subset in dict.fromkeys(clip.subset for clip in clips):
        chosen = [clip for clip in clips if clip.subset == subset]
        yield Text(f"annotations/instances_{subset}.json", _document(chosen))
        for clip in chosen:
            yield from pictures(clip, f"images/{subset}/")


COCO = Format(
    name="coco",
    title="COCO",
    suffix=".json",
    holds=~Holds.SOURCE,
    frames=Frames.NAMED,
    needs_size=True,
    read=read,
    fits=lambda files: bool(_candidates(files)),
    layout=layout,
    text=lambda clip: _document([clip]),
)
