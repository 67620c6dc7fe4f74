"""Pascal VOC: an XML file for each image in `Annotations/`, with each box's first and last pixel, from 1.

As CVAT does, each object carries its `track_id` among its `attributes`.
"""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from functools import lru_cache
from xml.etree.ElementTree import Element

import msgspec
import numpy as np

from tracklens.project import Annotations, Label, Value, Visibility
from tracklens.video import IMAGE_SUFFIXES

from .attributes import PREFIX, SparseColumns, escaped, typed, value_text
from .cells import TEXT, format_numbers, parse_numbers, whole
from .clip import Block, Clip, class_names, one_line, with_suffix
from .inputs import File, called, check_rows, of_kind, read_names
from .json_files import read_json, to_json
from .problems import FormatError, Place
from .reading import Found, Reading, from_corners
from .spec import Format, Frames, Holds, Layout, Text, pictures
from .stills import NO_SUCH_IMAGE, frames_of
from .xml_files import elements, escape, has_root, read_root, read_tree

DIFFICULT = "difficult"
"""The attribute that stands for VOC's field of that name."""
_OWN_KEYS = frozenset({"track_id", "keyframe", "rotation"})
_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_META = "dataset_meta.json"


class _Meta(msgspec.Struct):
    labels: list[str] = []


def read(reading: Reading) -> Annotations:
    files = of_kind(reading.files, ".xml")
    images, sizes, owners = [], [], []
    names: list[str] = []
    cells: list[str] = []
    columns = SparseColumns()
    for place, file in enumerate(files):
        reading.progress("Reading files", place, len(files))
        root = read_root(file)
        if root.tag != "annotation":
            raise FormatError(f"{file} is not a Pascal VOC file: its root element is not <annotation>.")
        # The file's own name is what ties it to its image; `filename` is often stale.
        suffix = (root.findtext("filename") or "").rpartition(".")[2].lower()
        images.append(f"{file.parent.name}/{file.stem}.{suffix if f'.{suffix}' in IMAGE_SUFFIXES else 'jpg'}")
        sizes.append((whole(root.findtext("size/width")), whole(root.findtext("size/height"))))
        for element in root.findall("object"):
            cells += _read_object(element, len(names), columns)
            names.append(element.findtext("name") or "")
            owners.append(place)
        check_rows(file.parent, len(names))
    if not files and not called(reading.files, _META):
        raise FormatError("Found no Pascal VOC XML files there.")

    numbers = parse_numbers(np.array(cells, TEXT)).reshape(-1, 6)
    frames = frames_of(reading, images, sizes)[owners]

    @lru_cache(1)
    def lines_in(place: int) -> list[int]:
        tree = read_tree(files[place])
        return [tree.lines[element] for element in tree.root.findall("object")]

    def locate(index: int) -> Place:
        place = owners[index]
        return Place(str(files[place]), lines_in(place)[index - bisect_left(owners, place)])

    found = Found(
        locate,
        frames,
        from_corners(numbers[:, :4] - (1, 1, 0, 0)),
        numbers[:, 5],
        names,
        numbers[:, 4] == 1,
        attributes={name: typed(texts) for name, texts in columns.dense(len(names)).items()},
        faults={NO_SUCH_IMAGE: np.isnan(frames)},
    )
    return reading.assemble(found, (Label(id, name) for id, name in enumerate(_class_names(reading.files))))


def _read_object(element: Element, row: int, columns: SparseColumns) -> list[str]:
    """Its corners, whether it is occluded, and its track. Its attributes go to `columns`."""
    track = ""
    for attribute in element.iter("attribute"):
        name, value = attribute.findtext("name") or "", attribute.findtext("value") or ""
        if name == "track_id":
            track = value
        elif name not in _OWN_KEYS and name.removeprefix(PREFIX).strip():
            columns.add(row, name.removeprefix(PREFIX), value)
    if (element.findtext(DIFFICULT) or "").strip() == "1":
        columns.add(row, DIFFICULT, "true")
    box = element.find("bndbox")
    corners = [""] * 4 if box is None else [box.findtext(corner) or "" for corner in _CORNERS]
    return [*corners, element.findtext("occluded") or "", track]


def _class_names(files: list[File]) -> list[str]:
    named = {file.name.lower(): file for file in files}
    if _META in named:
        return read_json(named[_META], _Meta).labels
    lines = read_names(named["labelmap.txt"]) if "labelmap.txt" in named else []
    return [name for line in lines if (name := line.partition(":")[0]) != "background" and line[0] != "#"]


def fits(files: list[File]) -> bool:
    return any(has_root(file, "annotation") for file in of_kind(files, ".xml")[:20])


def layout(clips: list[Clip]) -> Layout:
    names = class_names(clips[0].annotations.labels)
    # labelmap.txt cannot hold a colon in a name. Its readers prefer the JSON file, which can.
    yield Text("labelmap.txt", [f"{one_line(name).replace(':', ' ')}:::\n" for name in names])
    yield Text(_META, [to_json({"labels": names}), "\n"])
    lists: dict[str, list[str]] = {}
    for clip in clips:
        for frame, text in _documents(clip):
            stem = with_suffix(clip.image_name(frame), "")
            lists.setdefault(clip.subset, []).append(f"{stem}\n")
            yield Text(f"Annotations/{stem}.xml", [text])
        yield from pictures(clip, "JPEGImages/")
    yield from (Text(f"ImageSets/Main/{subset}.txt", stems) for subset, stems in lists.items())


def _documents(clip: Clip) -> Iterator[tuple[int, str]]:
    names, attributes = clip.by_track(lambda track: escape(track.label)), clip.by_attributes(_attributes)

    def objects(block: Block) -> list[str]:
        index, ids, rows = block
        low, high = rows["box"][:, :2], rows["box"][:, :2] + rows["box"][:, 2:]
        cut = ((low < 0) | (high > clip.sizes(rows["frame"]))).any(axis=1)
        flags = (
            format_numbers(flag.astype(int)) for flag in (cut, rows["visibility"] == Visibility.OCCLUDED)
        )
        corners = map(format_numbers, np.hstack([low + 1, high]).T)
        columns = (names[index].tolist(), *flags, *corners, attributes[index].tolist(), format_numbers(ids))
        return [
            f"  <object>\n    <name>{name}</name><pose>Unspecified</pose><truncated>{truncated}</truncated>"
            f"<occluded>{occluded}</occluded>\n    <bndbox><xmin>{left}</xmin><ymin>{top}</ymin>"
            f"<xmax>{right}</xmax><ymax>{bottom}</ymax></bndbox>\n    {rest}"
            f"<attribute><name>track_id</name><value>{track}</value></attribute>"
            "<attribute><name>keyframe</name><value>True</value></attribute></attributes>\n  </object>\n"
            for name, truncated, occluded, left, top, right, bottom, rest, track in zip(*columns, strict=True)
        ]

    for (frame, text), (width, height) in zip(
        clip.per_frame(objects), clip.sizes(clip.frames).tolist(), strict=True
    ):
        size = f"<width>{width}</width><height>{height}</height><depth>3</depth>"
        head = (
            f"<folder>JPEGImages</folder>{elements(filename=clip.image_name(frame))}\n  <size>{size}</size>"
        )
        yield frame, f"<annotation>\n  {head}<segmented>0</segmented>\n{text}</annotation>\n"


def _attributes(values: Mapping[str, Value]) -> str:
    """From `difficult` into `attributes`, which it leaves open."""
    difficult = values.get(DIFFICULT) is True
    own = (
        f"<attribute>{elements(name=escaped(name, _OWN_KEYS), value=value_text(value))}</attribute>"
        for name, value in values.items()
        if not (difficult and name == DIFFICULT)
    )
    return f"<difficult>{difficult:d}</difficult>\n    <attributes>{''.join(own)}"


VOC = Format(
    name="voc",
    title="Pascal VOC",
    holds=~Holds.SOURCE,
    frames=Frames.NAMED,
    needs_size=True,
    read=read,
    fits=fits,
    layout=layout,
)
