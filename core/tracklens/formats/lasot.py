"""LaSOT: `<class>/<class>-<n>/` for each object, with `groundtruth.txt`, two flag files and `img/`."""

import re
from collections import Counter

import numpy as np

from tracklens.project import Annotations, has_box

from .clip import Clip, one_line, safe_name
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
    timeline,
    truth_files,
)
from .spec import Format, Frames, Holds, Layout, Text, numbered_pictures

ORIGIN = 1
FLAG_FILES = ("full_occlusion.txt", "out_of_view.txt")


def read_file(file: File) -> Lines:
    lines = read_lines(file, ORIGIN)
    for name in FLAG_FILES:
        lines.outside |= read_flags(file, name, len(lines.lines)) == 1
    if (folder := re.fullmatch(r"([^-]+)-\d+", file.parent.name)) and inside(
        file.parent, FLAG_FILES[0]
    ).is_file():
        lines.label = folder[1]
    return lines


def read(reading: Reading) -> Annotations:
    return read_objects(reading, truth_files(reading), read_file)


def fits(files: list[File]) -> bool:
    truths = called(files, "groundtruth.txt")
    return bool(truths) and (bool(called(files, *FLAG_FILES)) or inside(truths[0].parent, "img").is_dir())


def layout(clips: list[Clip]) -> Layout:
    lists: dict[str, list[str]] = {"train": [], "val": []}
    seen: Counter[str] = Counter()
    for clip in clips:
        for track in clip.annotations.tracks.values():
            kind = safe_name(track.label.lower().replace("-", "_"))
            seen[kind] += 1
            name = f"{kind}-{track.id if clip.alone else seen[kind]}"
            lists[clip.subset].append(f"{name}\n")
            folder, absent = f"{kind}/{name}/", ~has_box(timeline(clip, track.id))
            yield Text(f"{folder}groundtruth.txt", box_lines(clip, track.id, ORIGIN))
            yield flags_file(folder + FLAG_FILES[0], np.zeros_like(absent), ",")
            yield flags_file(folder + FLAG_FILES[1], absent, ",")
            yield Text(f"{folder}nlp.txt", [one_line(track.label), "\n"])
            yield objects_file(clip, folder, {"groundtruth.txt": track})
            yield from numbered_pictures(clip, f"{folder}img/", 8)
    yield Text("training_set.txt", lists["train"])
    yield Text("testing_set.txt", lists["val"])


LASOT = Format(
    name="lasot",
    title="LaSOT",
    holds=Holds.LABELS,
    beside=Holds.LABELS,
    sequence_each=True,
    frames=Frames.CONSECUTIVE,
    one_object=True,
    read=read,
    fits=fits,
    layout=layout,
    text=lambda clip: box_lines(clip, only_track(clip), ORIGIN),
)
