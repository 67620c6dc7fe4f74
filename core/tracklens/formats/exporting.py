"""An export: planned first, so that the user can be told what it cannot hold, and then written."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tracklens.files import check_replaceable, replacing
from tracklens.progress import Progress, silent
from tracklens.project import Annotations

from .clip import Clip
from .images import write_images
from .importing import Imported, describe_video
from .inputs import MOST_VALUES
from .mp4 import write_drawn_video
from .options import ExportOptions
from .problems import FormatError, counted
from .registry import MP4, format_for_target, format_spec
from .selecting import gather, losses, narrow, split_by_track
from .spec import Format, Frames, Picture
from .staging import Record, staging
from .stills import Stills

_FILE_SUFFIXES = frozenset({".csv", ".tsv", ".txt", ".xml", ".json"})


class Export:
    """The labels of one or more videos, ready to be written to a file, a folder or a zip.

    Making it checks everything that can be checked and writes nothing. Show `notes`, then call `run`.
    """

    def __init__(
        self,
        sources: Sequence[Imported],
        target: Path | str,
        format: str | None = None,
        options: ExportOptions | None = None,
    ) -> None:
        self.target, self.options = Path(target), options or ExportOptions()
        as_folder = self.target.is_dir() or str(target).endswith(("/", os.sep))
        name = format_for_target(self.target, format)
        self._spec = None if name == MP4 else format_spec(name)
        self.notes: list[str] = []
        """What will be left out or changed."""
        self._one_file = self._spec is None or _is_one_file(
            self._spec, self.target, self.options, len(sources), as_folder=as_folder
        )
        self._check_sources(sources)
        self._check_target()

        clips = gather(sources, self.options, self.notes)
        numbering = self._spec.frames if self._spec else Frames.NUMBERED
        renumber = numbering is Frames.CONSECUTIVE and self.options.images
        if renumber and self._spec and self._spec.sequence_each:
            clips = split_by_track(clips) or clips
        as_data_set = renumber or numbering is Frames.NAMED
        clips = narrow(clips, self.notes, checked_only=self.options.checked_only, as_data_set=as_data_set)
        self._clips = [replace(clip, with_images=self.options.images, renumbered=renumber) for clip in clips]
        if renumber and any(len(clip.frames) <= clip.frames.max(initial=-1) for clip in clips):
            self.notes.append("The images form a sequence without gaps, so the frames are numbered afresh.")
        if self._spec:
            self._check_format(self._spec)

    @property
    def boxes(self) -> int:
        return sum(len(clip.boxed) for clip in self._clips)

    def run(self, progress: Progress = silent) -> None:
        """Write it. If it fails or is cancelled, what was there before stays."""
        for clip in self._clips:
            clip.progress = progress
        try:
            self.target.parent.mkdir(parents=True, exist_ok=True)
            if self._spec is None:
                write_drawn_video(self._clips[0], self.target)
            elif self._one_file and self._spec.text:
                with replacing(self.target) as draft, draft.open("wb") as file:
                    file.writelines(map(str.encode, self._spec.text(self._clips[0])))
            else:
                self._write_folder(self._spec, progress)
        except OSError as error:
            raise self._cannot_write(error) from error

    def _write_folder(self, spec: Format, progress: Progress) -> None:
        record = Record(spec.name, sorted({clip.name for clip in self._clips if clip.footage.name}))
        wanted: dict[Clip, list[Picture]] = {clip: [] for clip in self._clips}
        with staging(self.target, record, progress) as stage:
            for entry in spec.layout(self._clips):
                if isinstance(entry, Picture):
                    wanted[entry.clip].append(entry)
                else:
                    stage.add(entry.path, map(str.encode, entry.chunks))
            for clip, pictures in wanted.items():
                if pictures or self.options.crops:
                    write_images(stage, clip, pictures, crops=self.options.crops)

    def _check_sources(self, sources: Sequence[Imported]) -> None:
        spec, options = self._spec, self.options
        if not sources:
            raise FormatError("There is nothing to export.")
        if self._one_file and (len(sources) > 1 or options.images or options.crops):
            what = "several videos" if len(sources) > 1 else "images"
            advice = "Export to a folder or a zip." if spec else "Export each by itself."
            raise FormatError(f"The one file {self.target.name} cannot hold {what}. {advice}")
        for source in sources:
            footage = source.annotations.footage
            which = f" for {footage.name}" if footage.name and len(sources) > 1 else ""
            if source.video and self._one_file and source.video.resolve() == self.target.resolve():
                raise FormatError(f"{self.target} is the video itself. Choose another name.")
            if source.video is None and (spec is None or options.images or options.crops):
                raise FormatError(
                    f"The frames are needed{which}, and the video is not found. Name it (--video)."
                )
            if spec and spec.needs_size and not (footage.width or isinstance(footage, Stills)):
                raise FormatError(f"{spec.title} needs the frame size{which}. Name the video (--video).")
            if spec and spec.needs_rate and not footage.fps:
                raise FormatError(f"{spec.title} needs the frame rate{which}. Name the video (--video).")

    def _check_target(self) -> None:
        target = self.target
        if self._one_file or target.suffix.lower() == ".zip":
            if target.is_dir():
                raise FormatError(f"{target} is a folder, and this export is one file.")
            try:
                check_replaceable(target)
            except OSError as error:
                raise self._cannot_write(error) from None
        elif target.exists() and not target.is_dir():
            raise FormatError(f"This export is a folder, and {target} is a file. Choose another name.")
        folder = target if target.is_dir() else next(filter(Path.exists, target.absolute().parents))
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise FormatError(f"{target} cannot be written: {folder} is read-only, or is no folder.")

    def _cannot_write(self, error: OSError) -> FormatError:
        return FormatError(f"Cannot write {self.target}: {error.strerror or error}.")

    def _check_format(self, spec: Format) -> None:
        tracks = self._clips[0].annotations.tracks
        if self._one_file and spec.text is None:
            raise FormatError(
                f"{spec.title} is many files. Export to a folder or a zip, not to {self.target.name}."
            )
        if self._one_file and spec.one_object and len(tracks) > 1:
            raise FormatError(
                f"One {spec.title} file holds one object, and there are {counted(len(tracks), 'track')}. "
                "Choose one (--track), or export to a folder."
            )
        if spec.one_object:
            lines = sum(len(clip.annotations.tracks) * len(clip.sequence) for clip in self._clips)
            if lines > MOST_VALUES:
                raise FormatError(
                    f"{spec.title} has a line for each object on each frame, which makes {lines:,}; the "
                    f"limit is {MOST_VALUES:,}. Choose fewer tracks (--track), or a format such as mot."
                )
        if self._one_file and spec.beside:
            self.notes += losses(self._clips, f"A single {spec.title} file", spec.holds & ~spec.beside)
        else:
            self.notes += losses(self._clips, spec.title, spec.holds)
        self.notes += spec.remarks(self._clips)


def _is_one_file(spec: Format, target: Path, options: ExportOptions, videos: int, *, as_folder: bool) -> bool:
    """Whether an export to `target` is a single file, rather than a folder or a zip."""
    suffix = target.suffix.lower()
    if suffix == ".zip" or (as_folder and suffix not in _FILE_SUFFIXES):
        return False
    several = videos > 1 or options.images or options.crops
    return suffix in _FILE_SUFFIXES or (spec.suffix != "" and not spec.one_object and not several)


def write_annotations(
    annotations: Annotations,
    target: Path | str,
    format: str | None = None,
    video: Path | str | None = None,
    options: ExportOptions | None = None,
    progress: Progress = silent,
) -> list[str]:
    """Export one video's labels, and return what the format could not hold.

    `video` is needed for images, and where the format needs a size or rate that `annotations` lack.
    """
    if video is not None and not (annotations.footage.width and annotations.footage.fps):
        annotations = replace(annotations, footage=describe_video(video, progress)[0])
    export = Export([Imported(annotations, None if video is None else Path(video))], target, format, options)
    export.run(progress)
    return export.notes
