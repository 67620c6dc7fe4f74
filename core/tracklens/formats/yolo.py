"""Ultralytics YOLO: `data.yaml`, and for each image in `images/` a text file in `labels/`.

A row is the class from 0, then the box's centre and size as fractions of the image.
"""

from collections.abc import Iterator
from operator import add

import numpy as np
import yaml
from numpy.typing import NDArray
from PIL import ExifTags, Image

from tracklens.project import Annotations, Rows
from tracklens.video import IMAGE_SUFFIXES

from .cells import TEXT, parse_numbers, whole
from .clip import Block, Clip, class_names, with_suffix
from .grid import number_rows, parse_rows, split_row
from .inputs import ZIP_ERRORS, File, called, check_rows, of_kind, read_names, read_text, size_of
from .problems import FormatError, Place, counted
from .reading import Found, Reading, class_labels, polygon_bounds
from .spec import Format, Frames, Holds, Layout, Text, pictures
from .stills import NO_SUCH_IMAGE, Stills, are_one_video, frames_of

MOST_YAML_BYTES = 4 * 2**20
_NAME_LISTS = ("obj.names", "classes.txt", "labels.txt")
_NOT_LABELS = frozenset({*_NAME_LISTS, "train.txt", "val.txt", "valid.txt", "test.txt", "default.txt"})
_DECIMALS = 7


def read(reading: Reading) -> Annotations:
    files = _label_files(reading.files)
    if not files and not fits(reading.files):
        raise FormatError("Found no YOLO label files there.")
    images = {} if reading.footage.width else _images(reading.files)
    paired = [images.get(_key(file)) for file in files]
    names = [
        f"{file.parent.name}/{image.name if image else file.stem + '.jpg'}"
        for file, image in zip(files, paired, strict=True)
    ]
    measured = [next(filter(None, paired), None)] if are_one_video(file.stem for file in files) else paired
    frames = frames_of(reading, names, [_image_size(image) for image in measured])
    sizes = (
        reading.footage.sizes
        if isinstance(reading.footage, Stills)
        else [reading.frame_size("YOLO")] * len(files)
    )

    rows: list[str] = []
    lines, owners = [np.zeros(0, np.int64)], []
    for place, file in enumerate(files):
        reading.progress("Reading files", place, len(files))
        own, numbers, _ = number_rows(file, ())
        rows += own
        lines.append(numbers)
        owners.append(len(own))
        check_rows(file.parent, len(rows))
    line, owner = np.concatenate(lines), np.repeat(np.arange(len(files)), owners)
    values, widths = parse_rows(rows, 6, reading.progress)
    classes, sixth = values[:, 0], np.where(widths == 6, values[:, 5], np.nan)
    boxes = np.hstack([values[:, 1:3] - values[:, 3:5] / 2, values[:, 3:5]])
    for index in np.flatnonzero((widths > 6) & (widths % 2 == 1)):
        boxes[index] = polygon_bounds(parse_numbers(np.array(split_row(rows[index])[1:], TEXT)))
    pixels = boxes * np.tile(np.reshape(sizes, (-1, 2)), 2)[owner]

    # CVAT puts the track id in a sixth column, where a detector puts its confidence.
    tracked = bool((sixth == np.floor(sixth))[widths == 6].all())
    labels, definitions = class_labels(classes, _class_names(reading.files))
    faults = {
        NO_SUCH_IMAGE: np.isnan(frames[owner]),
        "it is neither a box nor a polygon": (widths < 5) | ((widths > 6) & (widths % 2 == 0)),
        "its class is not a whole number from 0": ~(
            np.isfinite(classes) & (classes == np.floor(np.abs(classes)))
        ),
        "its numbers are not fractions of the image": (np.isfinite(boxes) & (np.abs(boxes) > 2)).any(axis=1),
    }
    found = Found(
        lambda index: Place(str(files[owner[index]]), int(line[index])),
        frames[owner],
        pixels,
        sixth if tracked else np.nan,
        labels,
        confidence=np.nan if tracked else sixth,
        faults=faults,
    )
    return reading.assemble(found, definitions)


def _label_files(files: list[File]) -> list[File]:
    texts = of_kind(files, ".txt")
    in_labels = [file for file in texts if "/labels/" in f"/{file}".replace("\\", "/").lower()]
    return [
        file
        for file in in_labels or texts
        if (name := file.name.lower()) not in _NOT_LABELS and not name.startswith("readme")
    ]


def _key(file: File) -> str:
    """What an image's path and its label file's have in common."""
    return str(file).lower().replace("\\", "/").replace("/labels/", "/images/").rpartition(".")[0]


def _images(files: list[File]) -> dict[str, File]:
    return {_key(file): file for file in of_kind(files, *IMAGE_SUFFIXES)}


def _image_size(file: File | None) -> tuple[int, int]:
    if file is None:
        return 0, 0
    try:
        with file.open("rb") as stream, Image.open(stream) as image:
            on_its_side = image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
            return (image.height, image.width) if on_its_side else image.size
    except (OSError, ValueError, Image.DecompressionBombError, *ZIP_ERRORS) as error:
        raise FormatError(f"Cannot read the size of {file}: {error}") from None


def _class_names(files: list[File]) -> dict[int, str]:
    for file in sorted(files, key=lambda file: file.name.lower() != "data.yaml"):
        if file.suffix.lower() in (".yaml", ".yml") and (names := _names_in_yaml(file)):
            return names
    listed = next((file for name in _NAME_LISTS for file in called(files, name)), None)
    return dict(enumerate(read_names(listed))) if listed else {}


def _names_in_yaml(file: File) -> dict[int, str]:
    if size_of(file) > MOST_YAML_BYTES:
        raise FormatError(f"{file} is larger than {MOST_YAML_BYTES >> 20} MiB, the limit for a YAML file.")
    try:
        # This loader builds only text, lists and mappings, so the classes "no" and "007" keep their names.
        document = yaml.load(read_text(file), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise FormatError(f"{file} is not valid YAML: {error}") from None
    names = document.get("names") if isinstance(document, dict) else None
    pairs = names.items() if isinstance(names, dict) else enumerate(names) if isinstance(names, list) else ()
    return {whole(str(id)): name for id, name in pairs if isinstance(name, str)}


def fits(files: list[File]) -> bool:
    return bool(called(files, "data.yaml", "obj.names")) or any(
        "labels" in (file.parent.name.lower(), file.parent.parent.name.lower())
        for file in of_kind(files[1:], ".txt")
    )


def layout(clips: list[Clip]) -> Layout:
    validation = "val" if any(clip.subset == "val" for clip in clips) else "train"
    names = dict(enumerate(class_names(clips[0].annotations.labels)))
    described = {"train": "images/train", "val": f"images/{validation}", "names": names}
    yield Text("data.yaml", [yaml.safe_dump(described, allow_unicode=True, sort_keys=False)])
    for clip in clips:
        yield from _labels(clip)
        yield from pictures(clip, f"images/{clip.subset}/")


def _labels(clip: Clip) -> Layout:
    classes = clip.by_track(lambda track: str(clip.class_ids[track.label]))

    def lines(block: Block) -> list[str]:
        low, high = _clipped(clip, block.rows)
        numbers = _fractions(np.hstack([(low + high) / 2, high - low]))
        texts = list(map(add, classes[block.picks].tolist(), numbers))
        for index in np.flatnonzero((high - low < 10**-_DECIMALS).any(axis=1)):
            texts[index] = ""
        return texts

    for frame, text in clip.per_frame(lines):
        yield Text(f"labels/{clip.subset}/{with_suffix(clip.image_name(frame), '.txt')}", [text])


def _fractions(values: NDArray[np.float64]) -> list[str]:
    """Rows of four numbers from 0 to 1, as lines of one width. Printing each takes several times as long."""
    rest = np.rint(values * 10**_DECIMALS).astype(np.uint32)
    zeros = f" {0:.{_DECIMALS}f}"
    text = np.tile(np.frombuffer(f"{zeros * 4}\n".encode(), np.uint8), (len(values), 1))
    for place in (*range(len(zeros) - 1, 2, -1), 1):
        rest, digits = np.divmod(rest, 10)
        text[:, place : -1 : len(zeros)] += digits.astype(np.uint8)
    return text.tobytes().decode().splitlines(keepends=True)


def _clipped(clip: Clip, rows: Rows) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The corners as fractions, inside the image. Ultralytics skips an image that has a value beyond it."""
    size, boxes = clip.sizes(rows["frame"]), rows["box"]
    return np.clip(boxes[:, :2] / size, 0, 1), np.clip((boxes[:, :2] + boxes[:, 2:]) / size, 0, 1)


def remarks(clips: list[Clip]) -> Iterator[str]:
    cut = 0
    for clip in clips:
        rows = clip.annotations.rows
        corner, size = rows["box"][:, :2], rows["box"][:, 2:]
        beyond = (corner < -0.01) | (corner + size > clip.sizes(rows["frame"]) + 0.01)
        cut += int(np.count_nonzero((beyond[:, 0] | beyond[:, 1])[clip.boxed]))
    if cut:
        yield f"YOLO holds nothing beyond the frame's edge, so {counted(cut, 'box')} will be cut there."
    if all(clip.subset == "train" for clip in clips):
        yield "No video is set aside for validation, so data.yaml names the training images for both."


YOLO = Format(
    name="yolo",
    title="Ultralytics YOLO",
    holds=Holds.LABELS,
    frames=Frames.NAMED,
    needs_size=True,
    relative=True,
    read=read,
    fits=fits,
    layout=layout,
    remarks=remarks,
)
