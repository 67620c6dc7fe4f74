"""Label Studio video JSON: a task with a `videorectangle` result for each track.

Frames count from 1, and boxes are percent of the frame. A key frame that is `enabled` moves on to the next
one, or holds to the video's end; one that is not is still visible, and the last of its run.
"""

import math
import re
from collections.abc import Iterator
from typing import Annotated, Any, cast
from urllib.parse import unquote

import msgspec
import numpy as np
from numpy.typing import NDArray

from tracklens.project import Annotations, Source, Visibility, make_rows

from .cells import format_numbers
from .clip import Clip
from .inputs import File, of_kind, read_bytes, some, the_one
from .json_files import JsonFile, to_json
from .keyframes import fill_between, upright_bounds
from .problems import FormatError, counted
from .reading import Found, Reading
from .sequences import OBJECTS
from .spec import Format, Holds, Layout, Text, pictures
from .xml_files import escape

_PERCENT_DECIMALS = 8


class _Key(msgspec.Struct, gc=False):
    frame: float
    x: float
    y: float
    width: float
    height: float
    enabled: bool = True
    rotation: float | None = None
    time: float | None = None
    score: float | None = None


class _Value(msgspec.Struct, rename="camel"):
    sequence: list[msgspec.Raw] = []
    labels: list[str] = []
    frames_count: Annotated[float, msgspec.Meta(le=2**31)] | None = None


class _Result(msgspec.Struct):
    id: str | int | None = None
    value: _Value = msgspec.field(default_factory=_Value)


class _Task(msgspec.Struct):
    """A task, or one of its annotations or predictions."""

    data: dict[str, Any] = {}
    annotations: list["_Task"] = []
    predictions: list["_Task | int"] = []
    result: list[_Result] = []
    was_cancelled: bool = False

    @property
    def video(self) -> str:
        address = self.data.get("video") or self.data.get("video_url") or ""
        return unquote(str(address)).rpartition("/")[2]

    def versions(self) -> list[list[_Result]]:
        """The rectangles of each annotation, and then of each prediction."""
        parts = [part for part in (self, *self.annotations, *self.predictions) if isinstance(part, _Task)]
        found = (
            [each for each in part.result if each.value.sequence] for part in parts if not part.was_cancelled
        )
        return list(filter(None, found))


def read(reading: Reading) -> Annotations:
    source = JsonFile(the_one(reading.files, _candidates(reading.files), "Label Studio JSON file"))
    results = _results(reading, source)
    width, height = reading.frame_size("Label Studio")
    raws = [raw for result in results for raw in result.value.sequence]
    numbers: list[float | None] = []
    for key in source.entries(raws, _Key, reading.progress):
        numbers += msgspec.structs.astuple(key) if key else (math.nan,) * 9
    table = np.array(numbers, np.float64).reshape(-1, 9)
    frames, enabled, rotation, times, scores = table[:, [0, 5, 6, 7, 8]].T
    boxes = table[:, 1:5] * (width, height, width, height) / 100
    if turned := upright_bounds(boxes, rotation, pivot=0):
        reading.notes.append(f"{counted(turned, 'rotated box')} came as upright bounds.")
    reading.learn(frames=max((result.value.frames_count or 0 for result in results), default=0))
    if len(timed := np.flatnonzero((times > 1e-9) & (frames > 0))):
        reading.learn(fps=round(float(frames[timed[-1]] / times[timed[-1]]), 3))

    owner = np.repeat(np.arange(len(results)), [len(result.value.sequence) for result in results])
    ids = _track_ids(reading, results)[owner]
    labels = np.array([next(iter(result.value.labels), "") for result in results], object)[owner]
    faults = {"it lacks a number for frame, x, y, width or height": np.isnan(frames)}
    found = Found(
        source.locator(raws, "key frame"), frames - 1, boxes, ids, labels, confidence=scores, faults=faults
    )
    keys = reading.assemble(found)
    disabled = np.isin(keys.track_ids + 1j * keys.rows["frame"], (ids + 1j * (frames - 1))[enabled == 0])
    return fill_between(_with_endings(keys, disabled))


def _results(reading: Reading, source: JsonFile) -> list[_Result]:
    document = source.decode(cast(type[list[_Task] | _Task], list[_Task] | _Task))
    every = document if isinstance(document, list) else [document]
    tasks = [task for task in every if task.versions()]
    if not tasks and not any(task.data or task.annotations or task.result for task in every):
        raise FormatError(f"{source.file} holds no Label Studio task. Export it as JSON, not as JSON-MIN.")
    if len(tasks) > 1:
        # Label Studio puts a random prefix before the name of an uploaded file.
        wanted = re.compile(rf"([0-9a-f]{{8}}-)?{re.escape(reading.footage.name)}")
        named = [task for task in tasks if reading.footage.name and wanted.fullmatch(task.video)]
        if len(named) != 1:
            videos = some([task.video for task in tasks])
            raise FormatError(
                f"{source.file} has {len(tasks):,} tasks, for {videos}. Name one's video (--video)."
            )
        tasks = named
    versions = tasks[0].versions() if tasks else [[]]
    if len(versions) > 1:
        reading.notes.append(f"The task has {len(versions)} annotations and predictions. The first is read.")
    reading.learn(name=tasks[0].video if tasks else "")
    return versions[0]


def _track_ids(reading: Reading, results: list[_Result]) -> NDArray[np.float64]:
    """Label Studio's own ids are random text, so those tracks are numbered in turn."""
    stated = (re.fullmatch(r"track-(\d{1,10})", str(result.id)) for result in results)
    return reading.distinct_ids([int(match[1]) if match else math.nan for match in stated])


def _with_endings(keys: Annotations, disabled: NDArray[np.bool_]) -> Annotations:
    """An outside row after a disabled key frame, and the last frame's box after a last enabled one."""
    ids, rows, length = keys.track_ids, keys.rows, keys.footage.frames or 0
    last = np.diff(ids, append=-1) != 0
    hides, holds = disabled & ~last, ~disabled & last & (rows["frame"] < length - 1)
    held = make_rows(np.full(holds.sum(), length - 1), rows["box"][holds], Source.INTERPOLATED)
    hidden = make_rows(rows["frame"][hides] + 1, visibility=Visibility.OUTSIDE)
    return Annotations.build(
        np.concatenate([ids, ids[holds], ids[hides]]),
        np.concatenate([rows, held, hidden]),
        keys.tracks.values(),
        keys.labels,
        keys.footage,
    )


def _candidates(files: list[File]) -> list[File]:
    keys = (b'"videorectangle"', b'"sequence"', b'"from_name"', b'"video"')
    return [
        file
        for file in of_kind(files, ".json")[:50]
        if file.name != OBJECTS and any(map(read_bytes(file, 2**16).__contains__, keys))
    ]


def _tasks(clips: list[Clip]) -> Iterator[str]:
    for place, clip in enumerate(clips):
        data = {"video": clip.video_name or clip.name, "fps": clip.footage.fps}
        yield f'{"," if place else "["}\n{{"data":{to_json(data)},"annotations":[{{"result":['
        yield from _rectangles(clip)
        yield "\n]}]}"
    yield "\n]\n"


def _rectangles(clip: Clip) -> Iterator[str]:
    fps, length = clip.footage.fps or math.nan, len(clip.sequence)
    head = '"type":"videorectangle","from_name":"box","to_name":"video","origin":"manual",'
    head += f'"value":{{"framesCount":{length},"duration":{length / fps:.6f}'
    heads = clip.by_track(
        lambda track: f'\n{{"id":"track-{track.id}",{head},"labels":[{to_json(track.label)}],"sequence":['
    )
    opens, closes, breaks = clip.runs(1)
    done = 0
    for index, _, rows in clip.blocks(clip.boxed):
        span = slice(done, done := done + len(index))
        percent = 100 * rows["box"] / np.tile(clip.sizes(rows["frame"]), 2)
        columns = (
            format_numbers(rows["frame"] + 1),
            np.where(breaks[span], "false", "true").tolist(),
            *(format_numbers(side, _PERCENT_DECIMALS) for side in percent.T),
            format_numbers((rows["frame"] + 1) / fps, 6),
        )
        lines = [
            f'\n{{"frame":{frame},"enabled":{enabled},"x":{x},"y":{y},"width":{w},"height":{h},"rotation":0,"time":{time}}},'
            for frame, enabled, x, y, w, h, time in zip(*columns, strict=True)
        ]
        for place in np.flatnonzero(closes[span]).tolist():
            lines[place] = lines[place][:-1] + ("]}}," if span.start + place < len(closes) - 1 else "]}}")
        for place in np.flatnonzero(opens[span]).tolist():
            lines[place] = heads[index[place]] + lines[place]
        yield "".join(lines)


def _config(clips: list[Clip]) -> Iterator[str]:
    """The labelling interface that the tasks need."""
    yield '<View>\n  <Labels name="videoLabels" toName="video" allowEmpty="true">\n'
    yield from (f'    <Label value="{escape(label.name)}"/>\n' for label in clips[0].annotations.labels)
    yield '  </Labels>\n  <Video name="video" value="$video" framerate="$fps"/>\n'
    yield '  <VideoRectangle name="box" toName="video"/>\n</View>\n'


def layout(clips: list[Clip]) -> Layout:
    yield Text("tasks.json", _tasks(clips))
    yield Text("config.xml", _config(clips))
    for clip in clips:
        yield from pictures(clip, "images/")


def remarks(clips: list[Clip]) -> Iterator[str]:
    for clip in clips:
        times = np.array(clip.footage.times)
        if (np.abs(times * (clip.footage.fps or 0) - np.arange(len(times))) > 0.5).any():
            yield f"Label Studio finds frames by a constant rate, which {clip.name} lacks. Boxes may slip."


LABEL_STUDIO = Format(
    name="label-studio",
    title="Label Studio",
    suffix=".json",
    holds=Holds.IDS | Holds.LABELS,
    needs_size=True,
    needs_rate=True,
    relative=True,
    read=read,
    fits=lambda files: bool(_candidates(files)),
    layout=layout,
    text=lambda clip: _tasks([clip]),
    remarks=remarks,
)
