"""CVAT for video 1.1: one XML file of tracks, with corners from pixel 0 and frames from 0.

CVAT keeps only key frames and fills in the rest, so every box is written as one, and every run of boxes
ends with an `outside` marker. The boxes of a "CVAT for images" file are read too.
"""

from collections.abc import Iterator, Mapping
from operator import itemgetter
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from tracklens.project import Annotations, AttributeKind, Label, Source, Value, Visibility

from .attributes import Column, SparseColumns, typed, value_text
from .cells import TEXT, format_numbers, parse_number, parse_numbers, whole
from .clip import Clip
from .cvat_meta import frame_step, meta_text, read_meta
from .inputs import File, check_rows, of_kind, read_bytes, the_one
from .keyframes import Exits, fill_between, upright_bounds
from .problems import FormatError, counted, on_lines
from .reading import Found, Reading, from_corners
from .spec import Format, Holds, Layout, Text, pictures
from .stills import NO_SUCH_IMAGE, frames_of
from .xml_files import MOST_ELEMENTS, Tree, escape, feed, has_root, new_parser

_DEFAULTS = {
    "frame": "",
    "xtl": "",
    "ytl": "",
    "xbr": "",
    "ybr": "",
    "outside": "0",
    "occluded": "0",
    "keyframe": "1",
}
_FIELDS = itemgetter(*_DEFAULTS)
_OTHER_SHAPES = frozenset({"polygon", "polyline", "points", "cuboid", "ellipse", "mask", "skeleton", "tag"})


class _Boxes:
    """Gathers a file's boxes as the parser meets them. No tree is built, but for `meta`."""

    def __init__(self, file: File, reading: Reading) -> None:
        self.file, self.reading = file, reading
        self.lines: list[int] = []
        self.meta: Tree | None = None
        self.starts, self.labels = [0], [""]
        """Each parent's first box and label. Parents are the file itself, then its tracks and images."""
        self.tracks: dict[int, str] = {}
        """The id of each parent that is a track."""
        self.images: dict[int, dict[str, str]] = {}
        self.extras = SparseColumns()
        """The `rotation` and `label` of the boxes that have them."""
        self.attributes = SparseColumns()
        self._cells: list[str] = []
        self._in_box = False
        self._strangers = 0
        self._name, self._text = "", list[str]()
        self._parser = new_parser()
        self._parser.StartElementHandler = self._start

        check_rows(file, read_bytes(file).count(b"<box"))
        blocks = []
        for done, total in feed(self._parser, file):
            reading.progress("Reading", done, total)
            blocks.append(parse_numbers(np.array(self._cells, TEXT)))
            self._cells.clear()
            check_rows(file, len(self.lines) + len(self.starts))
            if self._strangers > MOST_ELEMENTS:
                raise FormatError(
                    f"{file} has more than {MOST_ELEMENTS:,} elements that CVAT does not write."
                )
        self.numbers = np.concatenate(blocks).reshape(-1, len(_DEFAULTS))

    def _start(self, tag: str, fields: dict[str, str]) -> None:
        if tag == "box":
            try:
                self._cells += _FIELDS(fields)
            except KeyError:
                self._cells += _FIELDS(_DEFAULTS | fields)
            if "rotation" in fields or "label" in fields:
                self.extras.add(len(self.lines), "rotation", parse_number(fields.get("rotation", "")))
                self.extras.add(len(self.lines), "label", fields.get("label"))
            self.lines.append(self._parser.CurrentLineNumber)
            self._in_box = True
        elif tag == "attribute":
            if self._in_box:
                self._name, self._text = fields.get("name", ""), []
                self._parser.CharacterDataHandler = self._text.append
                self._parser.EndElementHandler = self._end_attribute
        else:
            self._in_box = False
            if tag in ("track", "image"):
                if tag == "track":
                    self.tracks[len(self.starts)] = fields.get("id", "")
                else:
                    self.images[len(self.starts)] = fields
                self.starts.append(len(self.lines))
                self.labels.append(fields.get("label", ""))
            elif tag == "meta":
                self.meta = Tree(self._parser, self.file)
                self.meta.start(tag, fields)
            elif tag in _OTHER_SHAPES:
                self.reading.problems.add(self.file, self._parser.CurrentLineNumber, f"<{tag}> is not a box")
            else:
                self._strangers += 1

    def _end_attribute(self, tag: str) -> None:
        self._parser.CharacterDataHandler = self._parser.EndElementHandler = None
        if self._name.strip():
            self.attributes.add(len(self.lines) - 1, self._name, "".join(self._text))


def read(reading: Reading) -> Annotations:
    file = the_one(reading.files, _candidates(reading.files), "CVAT XML file")
    boxes = _Boxes(file, reading)
    if not has_root(file, "annotations"):
        raise FormatError(f"{file} is not a CVAT file: its root element is not <annotations>.")
    count = len(boxes.lines)
    meta = boxes.meta.root if boxes.meta else Element("meta")
    labels = read_meta(meta, reading)
    parent = np.searchsorted(boxes.starts, np.arange(count), "right") - 1
    frames, outside, occluded, key = boxes.numbers[:, [0, 5, 6, 7]].T
    in_image = np.isin(parent, list(boxes.images))
    if in_image.any():
        frames = np.where(in_image, _image_frames(reading, boxes)[parent], frames)

    extras = boxes.extras.dense(count)
    names = np.array(boxes.labels, object)[parent]
    rectangles = from_corners(boxes.numbers[:, 1:5])
    if extras:
        names = np.where(extras["label"].astype(bool), extras["label"], names)
        if turned := upright_bounds(rectangles, extras["rotation"].astype(np.float64), pivot=0.5):
            reading.notes.append(f"{counted(turned, 'rotated box')} came as upright bounds.")
    ids = _track_ids(reading, boxes)[parent]
    found = Found(
        on_lines(file, boxes.lines),
        frames,
        rectangles,
        ids,
        names,
        np.where(outside == 1, Visibility.OUTSIDE, occluded == 1),
        np.where((key == 0) & (outside != 1), Source.INTERPOLATED, Source.IMPORTED),
        attributes=_typed_by_label(boxes.attributes.dense(count), names, labels),
        faults={NO_SUCH_IMAGE: in_image & np.isnan(frames)},
    )
    exits = Exits(ids[outside == 1], frames[outside == 1], rectangles[outside == 1])
    return fill_between(reading.assemble(found, labels), exits, frame_step(meta))


def _track_ids(reading: Reading, boxes: _Boxes) -> NDArray[np.float64]:
    """For each parent; NaN for those that are no track."""
    ids = np.full(len(boxes.starts), np.nan)
    stated = parse_numbers(np.array(list(boxes.tracks.values()), TEXT))
    ids[list(boxes.tracks)] = reading.distinct_ids(stated)
    return ids


def _image_frames(reading: Reading, boxes: _Boxes) -> NDArray[np.float64]:
    frames, images = np.full(len(boxes.starts), np.nan), boxes.images.values()
    sizes = [(whole(image.get("width")), whole(image.get("height"))) for image in images]
    frames[list(boxes.images)] = frames_of(reading, [image.get("name", "") for image in images], sizes)
    return frames


def _typed_by_label(columns: dict[str, Column], names: Column, labels: list[Label]) -> dict[str, Column]:
    for label in labels:
        for each in label.attributes:
            if each.name in columns and each.kind in (AttributeKind.NUMBER, AttributeKind.CHECKBOX):
                own = names == label.name
                columns[each.name][own] = typed(columns[each.name][own], each.kind)
    return columns


def _candidates(files: list[File]) -> list[File]:
    return [file for file in of_kind(files, ".xml")[:20] if has_root(file, "annotations")]


def text(clip: Clip) -> Iterator[str]:
    # A box on every n-th frame makes a task with that step; CVAT then interpolates nothing between them.
    frames = range(clip.frames[0] % clip.step if len(clip.frames) else 0, len(clip.sequence), clip.step)
    yield '<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n  <version>1.1</version>\n'
    yield from meta_text(clip, frames)

    opens, closes, breaks = clip.runs(clip.step)
    leaves = breaks & (clip.annotations.rows["frame"][clip.boxed] < frames.stop - clip.step)
    names = {name: escape(name) for name in clip.class_ids}
    heads = clip.by_track(
        lambda track: f'  <track id="{track.id}" label="{names[track.label]}" source="manual">\n'
    )
    tails = clip.by_attributes(_box_end)
    done = 0
    for index, _, rows in clip.blocks(clip.boxed):
        span = slice(done, done := done + len(index))
        corners = np.hstack([rows["box"][:, :2], rows["box"][:, :2] + rows["box"][:, 2:]])
        occluded = np.where(rows["visibility"] == Visibility.OCCLUDED, "1", "0").tolist()
        columns = (
            format_numbers(rows["frame"]),
            occluded,
            *map(format_numbers, corners.T),
            tails[index].tolist(),
        )
        lines = [
            f'    <box frame="{frame}" outside="0" keyframe="1" occluded="{hidden}" '
            f'xtl="{left}" ytl="{top}" xbr="{right}" ybr="{bottom}" z_order="0"{tail}'
            for frame, hidden, left, top, right, bottom, tail in zip(*columns, strict=True)
        ]
        for place in np.flatnonzero(leaves[span]).tolist():
            rest = lines[place].partition('outside="0"')[2]
            lines[place] += f'    <box frame="{int(columns[0][place]) + clip.step}" outside="1"{rest}'
        for place in np.flatnonzero(opens[span]).tolist():
            lines[place] = heads[index[place]] + lines[place]
        for place in np.flatnonzero(closes[span]).tolist():
            lines[place] += "  </track>\n"
        yield "".join(lines)
    yield "</annotations>\n"


def _box_end(values: Mapping[str, Value]) -> str:
    inside = "".join(
        f'      <attribute name="{escape(name)}">{escape(value_text(value))}</attribute>\n'
        for name, value in values.items()
    )
    return f">\n{inside}    </box>\n" if inside else "/>\n"


def layout(clips: list[Clip]) -> Layout:
    for clip in clips:
        yield Text(f"{clip.folder}annotations.xml", text(clip))
        yield from pictures(clip, f"{clip.folder}images/")


def remarks(clips: list[Clip]) -> Iterator[str]:
    if any(clip.footage.frames is None for clip in clips):
        yield (
            "The video's length is not known, so CVAT holds the boxes of the last labelled frame to the end. "
            "Name the video (--video) to end them there."
        )


CVAT = Format(
    name="cvat",
    title="CVAT for video",
    suffix=".xml",
    holds=~Holds.SOURCE,
    read=read,
    fits=lambda files: bool(_candidates(files)),
    layout=layout,
    text=text,
    remarks=remarks,
)
