"""GOT-10k: `train/list.txt` and a folder for each object, with `groundtruth.txt`, flag files and frames."""

import re

import numpy as np

from tracklens.project import DEFAULT_LABEL, Annotations, Track, Visibility, has_box

from .clip import Clip, one_line
from .inputs import File, called, inside
from .reading import Reading
from .sequences import (
    Lines,
    box_lines,
    flags_file,
    objects_file,
    only_track,
    read_flags,
    read_lines,
    read_objects,
    read_properties,
    timeline,
    truth_files,
    whole_rate,
)
from .spec import Format, Frames, Holds, Layout, Text, numbered_pictures

ORIGIN = 0
_ALL_VISIBLE, _HALF_VISIBLE = 8, 4


def read_file(file: File) -> Lines:
    lines = read_lines(file, ORIGIN)
    lines.outside |= read_flags(file, "absence.label", len(lines.lines)) == 1
    lines.occluded = read_flags(file, "cover.label", len(lines.lines)) < _ALL_VISIBLE
    lines.label = _meta(file).get("object_class", DEFAULT_LABEL)
    return lines


def read(reading: Reading) -> Annotations:
    files = truth_files(reading)
    meta = _meta(files[0])
    if size := re.fullmatch(r"\((\d{1,6}), *(\d{1,6})\)", meta.get("resolution", "")):
        reading.learn(width=int(size[1]), height=int(size[2]))
    if rate := re.match(r"\d{1,6}", meta.get("anno_fps", "")):
        reading.learn(fps=float(rate[0]))
    return read_objects(reading, files, read_file)


def _meta(truth: File) -> dict[str, str]:
    return read_properties(inside(truth.parent, "meta_info.ini"), ":")


def fits(files: list[File]) -> bool:
    return bool(called(files, "absence.label", "meta_info.ini"))


def layout(clips: list[Clip]) -> Layout:
    lists: dict[str, list[str]] = {}
    for clip in clips:
        for track in clip.annotations.tracks.values():
            name = f"{clip.name}-{track.id}"
            lists.setdefault(clip.subset, []).append(f"{name}\n")
            yield from _sequence(clip, track, f"{clip.subset}/{name}/")
    yield from (Text(f"{subset}/list.txt", names) for subset, names in lists.items())


def _sequence(clip: Clip, track: Track, folder: str) -> Layout:
    rows, footage = timeline(clip, track.id), clip.footage
    occluded = rows["visibility"] == Visibility.OCCLUDED
    low, high = rows["box"][:, :2], rows["box"][:, :2] + rows["box"][:, 2:]
    cut = (low < 0) | (high > (footage.width or np.inf, footage.height or np.inf))
    yield Text(f"{folder}groundtruth.txt", box_lines(clip, track.id, ORIGIN))
    yield flags_file(f"{folder}absence.label", ~has_box(rows))
    yield flags_file(f"{folder}cover.label", np.where(occluded, _HALF_VISIBLE, _ALL_VISIBLE) * has_box(rows))
    yield flags_file(f"{folder}cut_by_image.label", cut.any(axis=1))
    # Readers take these by their place, and split each line at ": ".
    label = one_line(track.label).replace(": ", ":")
    meta = {
        "url": clip.name,
        "begin": "00:00:00",
        "end": "{:02}:{:02}:{:02}".format(*_clock(len(rows) // whole_rate(clip))),
        "anno_fps": f"{whole_rate(clip)}Hz ",
        "object_class": label,
        "motion_class": "unknown",
        "major_class": label,
        "root_class": label,
        "motion_adverb": "unknown",
        "resolution": f"({footage.width or 0}, {footage.height or 0})",
    }
    yield Text(
        f"{folder}meta_info.ini", ["[METAINFO]\n", *(f"{name}: {value}\n" for name, value in meta.items())]
    )
    yield objects_file(clip, folder, {"groundtruth.txt": track})
    yield from numbered_pictures(clip, folder, 8)


def _clock(seconds: int) -> tuple[int, int, int]:
    return seconds // 3600, seconds // 60 % 60, seconds % 60


GOT10K = Format(
    name="got10k",
    title="GOT-10k",
    holds=Holds.LABELS | Holds.OCCLUSION,
    beside=Holds.LABELS | Holds.OCCLUSION,
    sequence_each=True,
    frames=Frames.CONSECUTIVE,
    one_object=True,
    read=read,
    fits=fits,
    layout=layout,
    text=lambda clip: box_lines(clip, only_track(clip), ORIGIN),
)
