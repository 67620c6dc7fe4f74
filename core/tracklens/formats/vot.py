"""VOT: `groundtruth.txt` with a rectangle, polygon, mask or code a line, `sequence`, and `color/`."""

import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from tracklens.project import Annotations, Visibility

from . import got10k, lasot
from .cells import TEXT, parse_number, parse_numbers
from .clip import Clip
from .grid import number_rows, parse_rows, split_row
from .inputs import File, inside
from .reading import Reading, from_corners, polygon_bounds
from .sequences import (
    Lines,
    box_lines,
    flags_file,
    is_ground_truth,
    marks_absence,
    objects_file,
    only_track,
    read_flags,
    read_objects,
    read_properties,
    timeline,
    truth_files,
    whole_rate,
)
from .spec import Format, Frames, Holds, Layout, Text, numbered_pictures

ORIGIN = 0
_NOT_VISIBLE, _FAILURE = 1, 2


def read_file(file: File) -> Lines:
    rows, lines, order = number_rows(file, ("x", "y", "w", "h"))
    values, widths = parse_rows(rows, max(8, *order) + 1)
    boxes = np.where((widths == 4)[:, None], values[:, order], np.inf)
    corners = values[widths == 8, :8].reshape(-1, 4, 2)
    boxes[widths == 8] = from_corners(np.hstack([corners.min(axis=1), corners.max(axis=1)]))
    for index in np.flatnonzero((widths > 4) & ((widths != 8) | np.isinf(values[:, 0]))):
        boxes[index] = _bounds(rows[index].strip())

    codes = np.where(widths == 1, values[:, 0], np.inf)
    # In a tracker's results the same code 1 means that it was started on that frame.
    results = (codes == _FAILURE).any() or (codes[:1] == _NOT_VISIBLE).any()
    outside = marks_absence(boxes) | np.isnan(codes) | ((codes == _NOT_VISIBLE) & ~results)
    named = re.fullmatch(r"groundtruth_(\d{1,9})", file.stem.lower())
    occluded = np.fmax(*(read_flags(file, f"occlusion.{kind}", len(rows)) for kind in ("tag", "label"))) == 1
    unknown = np.isin(codes, (0, _NOT_VISIBLE, _FAILURE)) & ~outside
    return Lines(boxes, lines, outside, occluded, unknown, id=int(named[1]) if named else np.nan)


def _bounds(row: str) -> NDArray[np.float64]:
    """Of a polygon, or of a mask: its region's x, y, w, h, then the lengths of runs of 0 and 1 in turn."""
    numbers = parse_numbers(np.array(split_row(row.removeprefix("m")), TEXT))
    if not row.startswith("m"):
        return np.full(4, np.inf) if len(numbers) % 2 else polygon_bounds(numbers)
    if not (np.abs(numbers) < 2**40).all():
        return np.full(4, np.inf)
    (x, y, width), runs = numbers[:3], numbers[4:]
    ends, filled = np.cumsum(runs)[1::2], runs[1::2] > 0
    if width < 1 or not filled.any():
        return np.full(4, np.nan)
    (top, left), (bottom, right) = (
        np.divmod((ends - runs[1::2])[filled], width),
        np.divmod(ends[filled] - 1, width),
    )
    wraps = (bottom > top).any()
    first, last = (0, width - 1) if wraps else (left.min(), right.max())
    return np.array([x + first, y + top[0], last - first + 1, bottom[-1] - top[0] + 1])


def read(reading: Reading) -> Annotations:
    files = truth_files(reading)
    properties = read_properties(inside(files[0].parent, "sequence"))
    reading.learn(
        **{name: parse_number(properties[name]) for name in ("fps", "width", "height") if name in properties}
    )
    return read_objects(reading, files, read_file)


def fits(files: list[File]) -> bool:
    has_truth = any(is_ground_truth(file) and "_rect" not in file.name.lower() for file in files)
    return has_truth and not got10k.fits(files) and not lasot.fits(files)


def _lines(clip: Clip, track: int) -> Iterator[str]:
    return box_lines(clip, track, ORIGIN, outside="nan,nan,nan,nan", unknown="0")


def layout(clips: list[Clip]) -> Layout:
    for clip in clips:
        tracks, footage = clip.annotations.tracks, clip.footage
        files = {f"groundtruth{f'_{id}' if len(tracks) > 1 else ''}.txt": tracks[id] for id in tracks}
        yield from (Text(clip.folder + name, _lines(clip, track.id)) for name, track in files.items())
        properties = {
            "name": clip.name,
            "fps": whole_rate(clip),
            "format": "default",
            "channels.color": "color/%08d.jpg",
            "length": len(clip.sequence),
            "width": footage.width,
            "height": footage.height,
        }
        yield Text(
            f"{clip.folder}sequence", [f"{name}={value}\n" for name, value in properties.items() if value]
        )
        if len(tracks) == 1:
            occluded = timeline(clip, only_track(clip))["visibility"] == Visibility.OCCLUDED
            yield flags_file(f"{clip.folder}occlusion.tag", occluded)
        yield objects_file(clip, clip.folder, files)
        yield from numbered_pictures(clip, f"{clip.folder}color/", 8)
    for subset in {clip.subset for clip in clips if not clip.alone}:
        yield Text(f"{subset}/list.txt", [f"{clip.name}\n" for clip in clips if clip.subset == subset])


def remarks(clips: list[Clip]) -> Iterator[str]:
    several = (clip.annotations for clip in clips if len(clip.annotations.tracks) > 1)
    if any((each.rows["visibility"] == Visibility.OCCLUDED).any() for each in several):
        yield "VOT marks occlusion only in a sequence with one object."


VOT = Format(
    name="vot",
    title="VOT",
    holds=Holds.OCCLUSION,
    beside=Holds.OCCLUSION,
    frames=Frames.CONSECUTIVE,
    one_object=True,
    read=read,
    fits=fits,
    layout=layout,
    text=lambda clip: _lines(clip, only_track(clip)),
    remarks=remarks,
)
