"""Which boxes and frames of which videos go into an export, and what the user should know about that."""

import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from pathlib import PurePath

import numpy as np

from tracklens.project import DEFAULT_LABEL, Annotations, Visibility, has_box, is_users
from tracklens.project.label_set import united

from .clip import Clip, safe_name
from .importing import Imported
from .options import ExportOptions
from .problems import FormatError, counted
from .spec import Holds
from .stills import Stills


def gather(sources: Sequence[Imported], options: ExportOptions, notes: list[str]) -> list[Clip]:
    """A clip for each source, with every frame that the options allow and one set of class ids."""
    labels = reduce(united, (source.annotations.labels for source in sources))
    ids = {label.name: label.id for label in labels}
    moved = {
        label.name for source in sources for label in source.annotations.labels if ids[label.name] != label.id
    }
    if moved:
        listed = ", ".join(f"{name} is {ids[name]}" for name in sorted(moved))
        notes.append(f"The projects number their labels differently. In this export {listed}.")
    if unknown := set(options.tracks or ()).difference(*(source.annotations.tracks for source in sources)):
        raise FormatError(f"There is no track {min(unknown)}.")

    names = _names(sources)
    validation = _validation(sources, names, options.validation)
    clips = []
    for source, name in zip(sources, names, strict=True):
        annotations, at = replace(source.annotations, labels=labels), source.annotations.rows["frame"]
        span = options.frames or range(2**31)
        length = max(annotations.footage.frames or 0, int(at.max(initial=-1)) + 1)
        frames = np.arange(span.start, min(span.stop, length), span.step * options.every)
        keep = np.isin(at, frames)
        if options.tracks is not None:
            keep &= np.isin(annotations.track_ids, list(options.tracks))
        subset, step = "val" if name in validation else "train", span.step * options.every
        clips.append(
            Clip(name, annotations.where(keep), frames, step, source.video, subset, len(sources) == 1)
        )
    return clips


def split_by_track(clips: list[Clip]) -> list[Clip]:
    return [
        replace(
            clip,
            annotations=Annotations.build(track.id, rows, [track], clip.annotations.labels, clip.footage),
        )
        for clip in clips
        for track, rows in clip.annotations
    ]


def narrow(clips: list[Clip], notes: list[str], *, checked_only: bool, as_data_set: bool) -> list[Clip]:
    """Without unchecked boxes if so asked. A data set also loses every frame that would mislead a trainer."""
    narrowed = []
    lost = unlabelled = partial = 0
    for clip in clips:
        rows, frames = clip.annotations.rows, clip.frames
        keep = is_users(rows) | (not checked_only)
        if as_data_set:
            lost_frames = np.unique(rows["frame"][rows["visibility"] == Visibility.LOST])
            keep &= ~np.isin(rows["frame"], lost_frames)
            frames = np.unique(rows["frame"][keep]).astype(np.int64)
            lost += len(lost_frames)
            unlabelled += len(clip.frames) - len(frames) - len(lost_frames)
            partial += len(np.intersect1d(frames, rows["frame"][has_box(rows) & ~keep]))
        narrowed.append(replace(clip, annotations=clip.annotations.where(keep), frames=frames))
    if lost:
        notes.append(
            f"Left out: {counted(lost, 'frame')} on which an object is lost, since that is not background."
        )
    if unlabelled:
        notes.append(f"Left out: {counted(unlabelled, 'frame')} with no label to export.")
    if partial:
        notes.append(
            f"On {counted(partial, 'frame')} another object has only an unchecked box. "
            "It is left out, so a trainer will take that object for background."
        )
    notes += filter(None, map(_beyond_the_frame, narrowed))
    return narrowed


def _beyond_the_frame(clip: Clip) -> str | None:
    """Such boxes are a sign of the wrong video."""
    width, height = clip.footage.width, clip.footage.height
    if not (width and height) or isinstance(clip.footage, Stills):
        return None
    x, y, w, h = clip.annotations.rows["box"].T
    if count := int(np.count_nonzero((x >= width) | (y >= height) | (x + w <= 0) | (y + h <= 0))):
        return (
            f"Wholly beyond the {width} x {height} frame of {clip.footage.name or 'the video'}: "
            f"{counted(count, 'box')}. Check that the labels belong to this video."
        )
    return None


def losses(clips: list[Clip], title: str, holds: Holds) -> Iterator[str]:
    """What the clips have that a format cannot carry."""
    tracks = [track for clip in clips for track in clip.annotations.tracks.values()]
    rows = np.concatenate([clip.annotations.rows[["source", "visibility"]] for clip in clips])
    has = {
        Holds.IDS: ("track ids", any(track.id != 1 for track in tracks)),
        Holds.LABELS: ("label names", any(track.label != DEFAULT_LABEL for track in tracks)),
        Holds.ATTRIBUTES: ("attributes", any(track.attributes or track.series for track in tracks)),
        Holds.OCCLUSION: ("occlusion", (rows["visibility"] == Visibility.OCCLUDED).any()),
        Holds.SOURCE: ("who made a box, or its confidence", not is_users(rows).all()),
    }
    if dropped := [what for kind, (what, present) in has.items() if present and kind not in holds]:
        yield f"{title} does not hold: {'; '.join(dropped)}."
    if Holds.SOURCE not in holds and (lost := int((rows["visibility"] == Visibility.LOST).sum())):
        yield f"{title} cannot mark an object as lost, so it will seem absent on {counted(lost, 'frame')}."


def _names(sources: Sequence[Imported]) -> list[str]:
    """Videos with the same name are told apart by their folder, and then by a number."""
    stems = [safe_name(PurePath(source.annotations.footage.name or "video").stem) for source in sources]
    times = Counter(stem.casefold() for stem in stems)
    names: dict[str, str] = {}
    for source, stem in zip(sources, stems, strict=True):
        if times[stem.casefold()] > 1 and source.video:
            stem = safe_name(f"{source.video.parent.name}_{stem}")
        name, number = stem, 1
        while name.casefold() in names:
            name = f"{stem}_{(number := number + 1)}"
        names[name.casefold()] = name
    return list(names.values())


def _validation(sources: Sequence[Imported], names: list[str], share: float) -> set[str]:
    """The clips to set aside. Projects on one video stay together, and the order given does not matter."""
    videos: dict[object, list[str]] = {}
    for source, name in zip(sources, names, strict=True):
        videos.setdefault(source.video or name, []).append(name)
    shuffled = sorted(videos.values(), key=lambda group: zlib.crc32(min(group).encode()))
    count = min(max(round(share * len(videos)), share > 0), len(videos) - 1)
    return {name for group in shuffled[:count] for name in group}
