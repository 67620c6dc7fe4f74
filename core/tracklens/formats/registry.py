"""The formats by name, and which of them a path is in."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from .problems import FormatError

if TYPE_CHECKING:
    from .inputs import File
    from .spec import Format

MP4 = "mp4"
"""The name of the export that draws the boxes on the video. It cannot be read."""

# A module is imported when its format is asked for, so that listing the names costs nothing.
_FORMATS = {
    "csv": "native.CSV",
    "otb": "otb.OTB",
    "vot": "vot.VOT",
    "got10k": "got10k.GOT10K",
    "lasot": "lasot.LASOT",
    "mot": "mot.MOT",
    "mot-cvat": "mot.MOT_CVAT",
    "cvat": "cvat.CVAT",
    "coco": "coco.COCO",
    "yolo": "yolo.YOLO",
    "voc": "voc.VOC",
    "label-studio": "label_studio.LABEL_STUDIO",
}
_TEXT_FORMATS = ["otb", "vot", "got10k", "lasot", "mot", "mot-cvat"]
_BY_SUFFIX = {
    ".csv": ["csv"],
    ".xml": ["cvat"],
    ".mp4": [MP4],
    ".json": ["coco", "label-studio"],
    ".txt": _TEXT_FORMATS,
}


class AmbiguousFormatError(FormatError):
    """A path that does not tell its format."""

    def __init__(self, message: str, choices: list[str]) -> None:
        super().__init__(f"{message}: {', '.join(choices)}.")
        self.choices = choices


def format_names() -> list[str]:
    return list(_FORMATS)


def format_titles() -> dict[str, str]:
    """Each format's name with what people call it."""
    return {name: format_spec(name).title for name in _FORMATS}


def format_spec(name: str) -> "Format":
    if name.lower() not in _FORMATS:
        raise FormatError(f"Unknown format {name!r}. The formats are: {', '.join(_FORMATS)}.")
    module, _, constant = _FORMATS[name.lower()].partition(".")
    spec: Format = getattr(import_module(f".{module}", __package__), constant)
    return spec


def format_for_target(target: Path, name: str | None = None) -> str:
    """The name of the format to write: `name`, checked, or else the one that the suffix stands for."""
    if target.suffix.lower() == ".tracklens":
        raise FormatError(f"{target.name} is the name of a project. Give the export another suffix.")
    if name is not None:
        return MP4 if name.lower() == MP4 else format_spec(name).name
    choices = _BY_SUFFIX.get(target.suffix.lower(), format_names())
    if len(choices) > 1:
        raise AmbiguousFormatError(
            f"{target.name} could be in several formats. Name one with --format", choices
        )
    return choices[0]


def recognise(path: Path, files: list["File"]) -> str:
    """The name of the one format that the files of `path` fit."""
    if path.suffix.lower() == ".txt" and path.is_file() and not format_spec("csv").fits(files):
        choices = _by_width(files[0])
    else:
        choices = [name for name in _FORMATS if format_spec(name).fits(files)]
    if len(choices) > 1:
        raise AmbiguousFormatError(f"{path} fits several formats. Name one with --from", choices)
    if not choices:
        raise AmbiguousFormatError(f"The format of {path} is not clear. Name it with --from", format_names())
    return choices[0]


def _by_width(file: "File") -> list[str]:
    """The formats whose rows have as many numbers as this file's. None of them names itself."""
    from .grid import usual_width

    width = usual_width(file)
    if width == 4:
        return ["otb", "vot", "got10k", "lasot"]
    if 6 <= width <= 10:  # Polygons: VOT's have an even count, and YOLO's a class before that.
        return ["mot", "mot-cvat", *(["yolo"] if width % 2 else ["vot"] if width > 6 else ["vot", "yolo"])]
    return [*_TEXT_FORMATS, "yolo", "csv"]
