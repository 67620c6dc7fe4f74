"""From any format or project to any other."""

import logging
import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from tracklens.progress import Progress, silent
from tracklens.project import Footage, OnConflict, Project, is_project_path, open_project
from tracklens.video import VIDEO_SUFFIXES, open_video

from .exporting import Export
from .importing import Imported, holds_frames, read_annotations
from .options import ExportOptions
from .problems import FormatError, FrameSizeError
from .registry import MP4, format_for_target, format_spec
from .selecting import gather, narrow

_log = logging.getLogger(__name__)
_ANY_SIZE = Footage(width=10_000, height=10_000)


def convert(
    inputs: Path | str | Sequence[Path | str],
    output: Path | str,
    *,
    video: Path | str | None = None,
    source_format: str | None = None,
    format: str | None = None,
    options: ExportOptions | None = None,
    on_conflict: OnConflict = OnConflict.REFUSE,
    progress: Progress = silent,
    tell: Callable[[str], object] = _log.warning,
) -> int:
    """Read each input, write them all as `output`, and return the number of boxes written.

    Several inputs make one data set. An `output` that is a project is created, or imported into.
    Before anything is written, `tell` hears of unusable rows and of what the format cannot hold.
    """
    paths = [Path(inputs)] if isinstance(inputs, str | os.PathLike) else list(map(Path, inputs))
    target, output, options = output, Path(output), options or ExportOptions()
    if video is not None and len(paths) > 1:
        raise FormatError("One video cannot serve several inputs. Make a project of each, and export those.")
    if output.exists() and any(path.exists() and path.samefile(output) for path in paths):
        raise FormatError(f"{output} is also the input. Choose another name.")
    if is_project_path(output) and format is None:
        if len(paths) != 1 or options.images or options.crops:
            raise FormatError("A project holds the labels of one video, and no images.")
        return _into_project(paths[0], output, video, source_format, options, on_conflict, progress, tell)

    name = format_for_target(output, format)
    sources = []
    for path in paths:
        try:
            source = read_annotations(path, source_format, video, progress)
        except FrameSizeError:
            if name == MP4 or not format_spec(name).relative:
                raise
            # From fractions to fractions, the size cancels out.
            source = read_annotations(path, source_format, _ANY_SIZE, progress)
        for message in source.messages():
            tell(message)
        sources.append(_named(source, path) if len(paths) > 1 else source)
    export = Export(sources, target, name, options)
    for note in export.notes:
        tell(note)
    export.run(progress)
    return export.boxes


def _named(source: Imported, path: Path) -> Imported:
    """Labels that do not name their video go by their own name."""
    footage = structs.replace(source.annotations.footage, name=source.annotations.footage.name or path.name)
    return replace(source, annotations=replace(source.annotations, footage=footage))


def _into_project(
    path: Path,
    output: Path,
    video: Path | str | None,
    source_format: str | None,
    options: ExportOptions,
    on_conflict: OnConflict,
    progress: Progress,
    tell: Callable[[str], object],
) -> int:
    with ExitStack() as stack:
        project = stack.enter_context(open_project(output) if output.exists() else Project(output.absolute()))
        if video is None and not project.exists:
            video = next((own for own in (output.with_suffix(""), path) if _is_footage(own)), None)
        if video is not None:
            opened = stack.enter_context(open_video(video))
            opened.build_index(progress)
            project.attach(opened)
        source = read_annotations(
            path, source_format, project.footage if project.footage.width else None, progress
        )
        notes = source.messages()
        clip = narrow(
            gather([source], options, notes), notes, checked_only=options.checked_only, as_data_set=False
        )[0]
        for note in notes:
            tell(note)
        output.parent.mkdir(parents=True, exist_ok=True)
        project.assume(source.annotations.footage)
        project.import_annotations(clip.annotations, on_conflict)
        return len(clip.boxed)


def _is_footage(path: Path) -> bool:
    return holds_frames(path) or (path.is_file() and path.suffix.lower() in VIDEO_SUFFIXES)
