"""Tracks the objects of a manifest in many videos, and exports each video's labels into one folder."""

import hashlib
import json
import logging
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import NamedTuple

import msgspec

from tracklens.errors import InputError, TracklensError
from tracklens.files import replacing
from tracklens.formats import format_spec, write_annotations
from tracklens.formats.clip import safe_name
from tracklens.formats.registry import MP4
from tracklens.labelling.executor import Executor, Failure
from tracklens.labelling.job import Setup
from tracklens.labelling.manifest import read_manifest
from tracklens.labelling.provenance import digest, settings_digest, stamps
from tracklens.labelling.track import track_keys
from tracklens.progress import Progress, silent
from tracklens.project import Annotations
from tracklens.video import VIDEO_SUFFIXES, open_video
from tracklens.video.folder import files_in, find_images

RECORDS = ".batch"


class _Export(msgspec.Struct):
    made_from: str = ""
    """A digest of the video, its key boxes and the settings. Empty until the export is whole."""
    checksum: str | None = None


class _Record(msgspec.Struct):
    """Which video a name in the output folder belongs to, and what was written under it."""

    video: str
    exports: dict[str, _Export] = {}
    """By suffix."""


class _Work(NamedTuple):
    video: Path
    keys: Annotations
    setup: Setup
    name: str
    suffix: str
    made_from: str


@dataclass
class BatchResult:
    written: dict[Path, Path] = field(default_factory=dict)
    """Each video's export."""
    kept: dict[Path, Path] = field(default_factory=dict)
    """The exports that an earlier run had already made."""
    failures: dict[Path, str] = field(default_factory=dict)


def run_batch(
    manifest: Path, out: Path, setup: Setup, format: str, executor: Executor, progress: Progress = silent
) -> BatchResult:
    """Workers only read the videos. All files are written by this process."""
    listed, folder, settings = read_manifest(manifest), _Folder(out), settings_digest(setup)
    result, pending = BatchResult(failures=listed.faults), []
    for video, name in folder.names([*listed.keys, *listed.faults]).items():
        if (keys := listed.keys.get(video)) is None:
            continue
        suffix = _suffix(format, keys)
        try:
            made_from = digest(
                settings,
                format,
                _footage_stamps(video),
                keys.tracks,
                keys.track_ids.tolist(),
                keys.rows.tobytes(),
            )
            work = _Work(video, keys, setup, name, suffix, made_from)
            if folder.has(work):
                result.kept[video] = folder.target(work)
            else:
                folder.check_free(work)
                pending.append(work)
        except (TracklensError, OSError) as error:
            result.failures[video] = str(error)

    if pending:
        (out / RECORDS).mkdir(parents=True, exist_ok=True)
        executor.prepare(setup.spec, setup.parameters, progress)
    progress("Videos", 0, len(pending))
    for done, (work, labels) in enumerate(executor.run(_track, pending), 1):
        try:
            if isinstance(labels, Failure):
                raise TracklensError(labels.message)
            result.written[work.video] = folder.export(work, labels, format)
        except (TracklensError, OSError) as error:
            result.failures[work.video] = str(error)
        progress("Videos", done, len(pending))
    return result


def _track(work: _Work) -> Annotations:
    with open_video(work.video) as video:
        return track_keys(video, work.keys, work.setup)


def _footage_stamps(video: Path) -> object:
    """Of a folder, only what `open_video` reads: it may hold much else, such as the output."""
    files = [*find_images(video), *files_in(video, VIDEO_SUFFIXES)] if video.is_dir() else [video]
    return [stamps(file) for file in files]


def _suffix(format: str, keys: Annotations) -> str:
    """Empty where the export is a folder."""
    return ".mp4" if format.lower() == MP4 else format_spec(format).suffix_for(len(keys.tracks))


class _Folder:
    """The output folder. A video keeps its name there for good, whatever later manifests list."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._records: dict[str, _Record] = {}
        for file in (path / RECORDS).glob("[!.]*.json"):
            with suppress(ValueError, RecursionError, OSError):
                self._records[file.stem] = msgspec.convert(json.loads(file.read_bytes()), _Record)

    def names(self, videos: list[Path]) -> dict[Path, str]:
        given = {Path(record.video): name for name, record in self._records.items()}
        taken = {name.casefold() for name in self._records}
        new = [video for video in videos if video not in given]
        wanted = Counter(name.casefold() for video in new for name in _plain_names(video))
        for video in new:
            unique = (name for name in _plain_names(video) if wanted[name.casefold()] == 1)
            numbered = (f"{safe_name(video.stem)}-{number}" for number in count(len(taken) + 1))
            given[video] = next(
                name for names in (unique, numbered) for name in names if name.casefold() not in taken
            )
            taken.add(given[video].casefold())
        return {video: given[video] for video in videos}

    def target(self, work: _Work) -> Path:
        return self._path / (work.name + work.suffix)

    def has(self, work: _Work) -> bool:
        earlier, target = self._earlier(work), self.target(work)
        whole = target.is_dir() or (target.is_file() and target.stat().st_size > 0)
        return earlier is not None and earlier.made_from == work.made_from and whole

    def check_free(self, work: _Work) -> None:
        """Refuse to replace a file that is not as a batch left it. Folder exports check for themselves."""
        earlier, target = self._earlier(work), self.target(work)
        if (
            target.is_file()
            and target.stat().st_size
            and not (earlier and earlier.checksum in (None, _checksum(target)))
        ):
            why = "has been edited since a batch wrote it" if earlier else "was not written by a batch"
            raise InputError(f"{target} {why}. Move it away, or choose another folder.")

    def export(self, work: _Work, labels: Annotations, format: str) -> Path:
        self.check_free(work)
        target = self.target(work)
        self._note(work, _Export("", _checksum(target)))
        for note in write_annotations(labels, target, format, work.video):
            logging.getLogger(__name__).warning("%s: %s", target.name, note)
        self._note(work, _Export(work.made_from, _checksum(target)))
        return target

    def _earlier(self, work: _Work) -> _Export | None:
        return self._records[work.name].exports.get(work.suffix) if work.name in self._records else None

    def _note(self, work: _Work, export: _Export) -> None:
        record = self._records.setdefault(work.name, _Record(str(work.video)))
        record.exports[work.suffix] = export
        with replacing(self._path / RECORDS / f"{work.name}.json") as draft:
            draft.write_text(json.dumps(msgspec.to_builtins(record)))  # Also a path that is not Unicode.


def _plain_names(video: Path) -> Iterator[str]:
    """The names that a video could go by, best first."""
    stem = (video.name if os.path.isdir(video) else video.stem).lstrip(".")  # noqa: PTH112  Any text is safe.
    yield stem
    yield f"{safe_name(video.parent.name)}-{stem}"
    yield f"{stem}-{video.suffix[1:]}"


def _checksum(file: Path) -> str | None:
    if not file.is_file():
        return None
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
