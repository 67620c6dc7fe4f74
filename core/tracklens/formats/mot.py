"""MOTChallenge and CVAT's variant of it: `gt/gt.txt`, `gt/labels.txt`, `seqinfo.ini` and frames in `img1/`.

A row is frame, id, x, y, w, h, not ignored, class, visibility. Frames, ids and classes count from 1. So do
pixels, except in CVAT's variant.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tracklens.project import Annotations, Visibility

from .attributes import Column
from .cells import format_numbers, join_rows, parse_number
from .clip import Clip, class_names, one_line
from .grid import read_grid
from .inputs import called, inside, of_kind, read_names, the_one
from .problems import on_lines
from .reading import Found, Reading, class_labels
from .sequences import read_properties, whole_rate
from .spec import Format, Frames, Holds, Layout, Text, numbered_pictures

IGNORED = "ignored"
"""The attribute that stands for a 0 in the seventh column."""
_COLUMNS = ("frame", "track", "x", "y", "w", "h", "conf", "class", "visibility")
_STANDARD_CLASSES = (
    "pedestrian, person on vehicle, car, bicycle, motorbike, non motorized vehicle, static person, "
    "distractor, occluder, occluder on the ground, occluder full, reflection"
)


@dataclass(frozen=True)
class Variant:
    origin: int
    occluded: float
    """The visibility that an occluded box is written with. A box that has no more is read as occluded."""

    def read(self, reading: Reading) -> Annotations:
        truths = called(reading.files, "gt.txt")
        file = the_one(reading.files, truths or of_kind(reading.files, ".txt"), "gt.txt")
        if file.parent.name.lower() == "gt":
            info = read_properties(inside(file.parent.parent, "seqinfo.ini"))
            keys = {"fps": "framerate", "frames": "seqlength", "width": "imwidth", "height": "imheight"}
            reading.learn(**{fact: parse_number(info[key]) for fact, key in keys.items() if key in info})
        listed = inside(file.parent, "labels.txt")
        names = read_names(listed) if listed.is_file() else _STANDARD_CLASSES.split(", ")

        grid = read_grid(file, _COLUMNS, reading.progress)
        filled = ~np.isnan(grid.values).all(axis=1)
        values, widths = grid.values[filled], grid.widths[filled]
        frames, ids, seventh = values[:, 0], values[:, 1], values[:, 6]
        # With ten columns, the last three are a position in the world.
        classes, visibility = np.where((widths < 10)[:, None], values[:, 7:], np.nan).T
        labels, definitions = class_labels(classes - 1, dict(enumerate(names)))
        if not listed.is_file():
            definitions = [label for label in definitions if label.id + 1 in classes]
        is_truth = bool(np.isin(seventh[np.isfinite(seventh)], (0, 1)).all())
        ignored: dict[str, Column] = {}
        if is_truth and (seventh == 0).any():
            ignored[IGNORED] = (seventh == 0).astype(object)
        zero_is_loose = len(np.unique(frames[ids == 0])) < np.count_nonzero(ids == 0)
        found = Found(
            on_lines(file, grid.lines[filled]),
            frames - 1,
            values[:, 2:6] - (self.origin, self.origin, 0, 0),
            np.where((ids < 0) | ((ids == 0) & zero_is_loose), np.nan, ids),
            labels,
            (visibility >= 0) & (visibility <= self.occluded),
            confidence=np.nan if is_truth else seventh,
            attributes=ignored,
            faults={
                "it has not 6 to 10 numbers": (widths < 6) | (widths > 10),
                "it has no id": np.isnan(ids),
            },
        )
        return reading.assemble(found, definitions)

    def text(self, clip: Clip) -> Iterator[str]:
        counts = clip.by_attributes(lambda values: "0" if values.get(IGNORED) is True else "1")
        classes = clip.by_track(lambda track: str(clip.class_ids[track.label] + 1))
        visibility = np.array(["1", f"{self.occluded:g}"], object)
        for_zero = _id_for_zero(clip)
        for index, ids, rows in clip.blocks(clip.boxed_by_frame):
            yield join_rows(
                [
                    format_numbers(np.searchsorted(clip.sequence, rows["frame"]) + 1),
                    format_numbers(np.where(ids == 0, for_zero, ids)),
                    *map(format_numbers, (rows["box"] + (self.origin, self.origin, 0, 0)).T),
                    counts[index].tolist(),
                    classes[index].tolist(),
                    visibility[(rows["visibility"] == Visibility.OCCLUDED).astype(int)].tolist(),
                ]
            )

    def layout(self, clips: list[Clip]) -> Layout:
        for clip in clips:
            names = class_names(clip.annotations.labels)
            yield Text(f"{clip.folder}gt/gt.txt", self.text(clip))
            yield Text(f"{clip.folder}gt/labels.txt", [f"{one_line(name)}\n" for name in names])
            if clip.footage.width:
                info = {
                    "name": clip.name,
                    "imDir": "img1",
                    "frameRate": whole_rate(clip),
                    "seqLength": len(clip.sequence),
                    "imWidth": clip.footage.width,
                    "imHeight": clip.footage.height,
                    "imExt": ".jpg",
                }
                lines = (f"{name}={value}\n" for name, value in info.items())
                yield Text(f"{clip.folder}seqinfo.ini", ["[Sequence]\n", *lines])
            yield from numbered_pictures(clip, f"{clip.folder}img1/", 6)

    def format(self, name: str, title: str) -> Format:
        return Format(
            name=name,
            title=title,
            holds=Holds.IDS | Holds.LABELS | Holds.OCCLUSION,
            beside=Holds.LABELS,
            frames=Frames.CONSECUTIVE,
            read=self.read,
            fits=lambda files: bool(called(files, "gt.txt")),
            layout=self.layout,
            text=self.text,
            remarks=_remarks,
        )


def _id_for_zero(clip: Clip) -> int:
    return max(clip.annotations.tracks, default=0) + 1


def _remarks(clips: list[Clip]) -> Iterator[str]:
    for clip in clips:
        if 0 in clip.annotations.tracks:
            yield f"MOT ids start at 1, so track 0 of {clip.name} is written as {_id_for_zero(clip)}."
    for name in clips[0].class_ids:
        if name != (listed := one_line(name).strip()):
            yield f"MOT lists a label on each line, so {name!r} becomes {listed!r}."


MOT = Variant(origin=1, occluded=0.5).format("mot", "MOTChallenge")
MOT_CVAT = Variant(origin=0, occluded=0).format("mot-cvat", "CVAT's MOT")
