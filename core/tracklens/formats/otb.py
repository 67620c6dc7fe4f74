"""OTB: `groundtruth_rect.txt` with x, y, w, h from pixel 1, and the frames in `img/`."""

import re
from collections.abc import Iterator

from tracklens.project import Annotations

from .clip import Clip
from .inputs import File
from .reading import Reading
from .sequences import Lines, box_lines, objects_file, only_track, read_lines, read_objects, truth_files
from .spec import Format, Frames, Holds, Layout, Text, numbered_pictures

ORIGIN = 1
_TRUTH = re.compile(r"groundtruth_rect(?:\.(\d{1,9}))?\.txt", re.IGNORECASE)


def read_file(file: File) -> Lines:
    lines = read_lines(file, ORIGIN)
    if (name := _TRUTH.fullmatch(file.name)) and name[1]:
        lines.id = int(name[1])
    # The one sequence of OTB whose ground truth does not start on its first image.
    if len(lines.lines) == 471 and file.parent.name.lower() == "david":
        lines.first = 299 if all((file.parent / f"img/{n:04}.jpg").is_file() for n in (1, 770)) else 0
    return lines


def read(reading: Reading) -> Annotations:
    return read_objects(reading, truth_files(reading), read_file)


def fits(files: list[File]) -> bool:
    return any(_TRUTH.fullmatch(file.name) for file in files)


def text(clip: Clip) -> Iterator[str]:
    return box_lines(clip, only_track(clip), ORIGIN)


def layout(clips: list[Clip]) -> Layout:
    for clip in clips:
        tracks = clip.annotations.tracks
        files = {f"groundtruth_rect{f'.{id}' if len(tracks) > 1 else ''}.txt": tracks[id] for id in tracks}
        yield from (
            Text(clip.folder + name, box_lines(clip, track.id, ORIGIN)) for name, track in files.items()
        )
        yield objects_file(clip, clip.folder, files)
        yield from numbered_pictures(clip, f"{clip.folder}img/", max(4, len(str(len(clip.frames)))))


OTB = Format(
    name="otb",
    title="OTB",
    suffix=".txt",
    holds=Holds.NOTHING,
    frames=Frames.CONSECUTIVE,
    one_object=True,
    read=read,
    fits=fits,
    layout=layout,
    text=text,
)
