"""What OTB, VOT, GOT-10k and LaSOT share: a folder for a sequence, and a file with a line for each frame.

None of them has a place for every track id and label, so a folder that tracklens writes also gets
`objects.json`, which their own tools ignore.
"""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import msgspec
import numpy as np
from numpy.typing import NDArray

from tracklens.project import DEFAULT_LABEL, Annotations, Rows, Track, Visibility, has_box, make_rows
from tracklens.video.base import DEFAULT_FPS

from .cells import format_numbers, format_rows, parse_number
from .clip import Clip
from .grid import read_grid
from .inputs import ROWS_AT_ONCE, File, inside, read_text, some
from .json_files import read_json
from .problems import FormatError, Place, counted
from .reading import Found, Reading
from .spec import Text

OBJECTS = "objects.json"


@dataclass
class Lines:
    """One object's file."""

    boxes: NDArray[np.float64]
    """From pixel 0."""
    lines: NDArray[np.int64]
    outside: NDArray[np.bool_]
    occluded: NDArray[np.bool_] | bool = False
    unknown: NDArray[np.bool_] | bool = False
    """Frames of which the file says nothing."""
    first: int = 0
    """The frame of the first line."""
    id: float = np.nan
    label: str = DEFAULT_LABEL


class _Object(msgspec.Struct):
    id: int
    label: str


class _Objects(msgspec.Struct):
    video: str = ""
    objects: dict[str, _Object] = {}


def read_lines(file: File, origin: int) -> Lines:
    """Rows of x, y, w, h. One of NaN, or with no area, says that the object is not there."""
    grid = read_grid(file, ("x", "y", "w", "h"))
    boxes = np.where((grid.widths == 4)[:, None], grid.values, np.inf)
    return Lines(boxes - (origin, origin, 0, 0), grid.lines, marks_absence(boxes))


def marks_absence(boxes: NDArray[np.float64]) -> NDArray[np.bool_]:
    no_area = (boxes[:, 2:] == 0).any(axis=1) | (boxes == -1).all(axis=1)
    return np.asarray(np.isnan(boxes).all(axis=1) | no_area)


def read_flags(truth: File, name: str, count: int) -> NDArray[np.float64]:
    """A number for each frame from the file `name` beside a ground-truth file; NaN where there is none."""
    values = np.full(count, np.nan)
    if is_ground_truth(truth) and (file := inside(truth.parent, name)).is_file():
        words = read_text(file).replace(",", " ").replace(";", " ").split()
        numbers = {word: parse_number(word) for word in set(words)}
        flags = [number for word in words if not np.isinf(number := numbers[word])][:count]
        values[: len(flags)] = flags
    return values


def read_properties(file: File, mark: str = "=") -> dict[str, str]:
    """The `name=value` lines of a file that may not exist, by lower-case name."""
    pairs = (line.partition(mark) for line in (read_text(file) if file.is_file() else "").splitlines())
    return {name.strip().lower(): value.strip().strip('"') for name, _, value in pairs}


def is_ground_truth(file: File) -> bool:
    return file.name.lower().startswith("groundtruth") and file.suffix.lower() == ".txt"


def truth_files(reading: Reading) -> list[File]:
    """The files of one video's objects."""
    files = reading.files if len(reading.files) == 1 else list(filter(is_ground_truth, reading.files))
    if not files:
        raise FormatError("Found no groundtruth file there.")
    folders = {str(file.parent): _objects(file).video or str(file.parent) for file in files}
    if len(set(folders.values())) > 1:
        raise FormatError(f"Found {len(folders):,} sequences: {some(list(folders))}. Name one.")
    return files


def read_objects(reading: Reading, files: list[File], read: Callable[[File], Lines]) -> Annotations:
    objects = [read(file) for file in files]
    for file, each in zip(files, objects, strict=True):
        if is_ground_truth(file) and (known := _objects(file).objects.get(file.name.lower())):
            each.id, each.label = known.id, known.label
    length, video_length = max(each.first + len(each.lines) for each in objects), reading.footage.frames
    if video_length and 1 < length < video_length:
        reading.notes.append(
            f"The file has {counted(length, 'row')} for the video's {video_length:,} frames. "
            "Its first row is taken as the first frame."
        )
    reading.learn(frames=length)

    ids = reading.distinct_ids([each.id for each in objects])
    kept = [np.flatnonzero(~np.broadcast_to(each.unknown, each.lines.shape)) for each in objects]
    owner = np.repeat(np.arange(len(objects)), [len(rows) for rows in kept])

    def joined(column: Callable[[Lines], NDArray[np.generic]]) -> NDArray[np.float64]:
        return np.concatenate(
            [column(each)[rows] for each, rows in zip(objects, kept, strict=True)], dtype=float
        )

    lines = joined(lambda each: each.lines)
    return reading.assemble(
        Found(
            lambda index: Place(str(files[owner[index]]), int(lines[index])),
            joined(lambda each: each.first + np.arange(len(each.lines))),
            joined(lambda each: each.boxes),
            ids[owner],
            np.array([each.label for each in objects], object)[owner],
            joined(lambda each: np.where(each.outside, Visibility.OUTSIDE, each.occluded)),
        )
    )


def _objects(truth: File) -> _Objects:
    file = truth.parent / OBJECTS
    return read_json(file, _Objects) if file.is_file() else _Objects()


def objects_file(clip: Clip, folder: str, tracks: dict[str, Track]) -> Text:
    """Says which track each ground-truth file of a folder is."""
    # Sequences that were cut differently from one video do not share their frame numbers.
    video = f"{clip.name} {zlib.crc32(clip.frames.tobytes()):08x}" if clip.renumbered else clip.name
    objects = _Objects(video, {name: _Object(track.id, track.label) for name, track in tracks.items()})
    return Text(folder + OBJECTS, [msgspec.json.format(msgspec.json.encode(objects).decode()), "\n"])


def timeline(clip: Clip, track: int) -> Rows:
    """A row for each line. Frames on which the track has nothing come as lost."""
    rows, own = make_rows(clip.sequence, visibility=Visibility.LOST), clip.annotations.of(track)
    rows[np.searchsorted(clip.sequence, own["frame"])] = own
    return rows


def box_lines(
    clip: Clip, track: int, origin: int, outside: str = "0,0,0,0", unknown: str = "0,0,0,0"
) -> Iterator[str]:
    rows = timeline(clip, track)
    for start in range(0, len(rows), ROWS_AT_ONCE):
        clip.progress("Writing boxes", start, len(rows))
        block = rows[start : start + ROWS_AT_ONCE]
        lines = format_rows(block["box"] + (origin, origin, 0, 0))
        for index in np.flatnonzero(~has_box(block)).tolist():
            lines[index] = f"{outside if block['visibility'][index] == Visibility.OUTSIDE else unknown}\n"
        yield "".join(lines)


def only_track(clip: Clip) -> int:
    """The track of an export to a single file."""
    return next(iter(clip.annotations.tracks), 0)


def flags_file(path: str, flags: NDArray[np.generic], separator: str = "\n") -> Text:
    return Text(path, [separator.join(format_numbers(flags.astype(np.int64))), "\n"])


def whole_rate(clip: Clip) -> int:
    """The frame rate for readers that take only whole numbers."""
    return max(1, round(clip.footage.fps or DEFAULT_FPS))
