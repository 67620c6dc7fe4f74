"""What a format module offers to the registry."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, Flag, auto
from typing import NamedTuple, TypeAlias

from tracklens.project import Annotations

from .clip import Clip
from .inputs import File
from .reading import Reading


class Holds(Flag):
    """What a format can carry besides boxes."""

    NOTHING = 0
    IDS = auto()
    LABELS = auto()
    ATTRIBUTES = auto()
    OCCLUSION = auto()
    SOURCE = auto()
    """Who made a box, its confidence, and where the object was lost."""


class Frames(Enum):
    """How a format tells which frame a box is on."""

    NUMBERED = auto()
    """By the video's own frame numbers."""
    CONSECUTIVE = auto()
    """By place in a run of frames with no gaps. Written with its images, a selection is numbered afresh."""
    NAMED = auto()
    """By image name. Every image is a training example, whose unboxed parts are background."""


class Text(NamedTuple):
    path: str
    chunks: Iterable[str]


class Picture(NamedTuple):
    """A frame's image."""

    path: str
    clip: Clip
    frame: int


Layout: TypeAlias = Iterator[Text | Picture]
"""The files of a folder, with paths relative to it."""


@dataclass(frozen=True, kw_only=True)
class Format:
    name: str
    title: str
    suffix: str = ""
    """Of the one file that it usually is; empty if it is usually a folder."""
    holds: Holds
    beside: Holds = Holds.NOTHING
    """What is held in other files than the boxes, and so is lost in an export to a single file."""
    frames: Frames = Frames.NUMBERED
    needs_size: bool = False
    needs_rate: bool = False
    relative: bool = False
    """Whether boxes are fractions of the frame, so that reading needs the frame's size too."""
    one_object: bool = False
    """Whether a file has a line for each frame, and so one object."""
    sequence_each: bool = False
    """Whether each object is a sequence of its own."""

    read: Callable[[Reading], Annotations]
    fits: Callable[[list[File]], bool]
    """A quick check of names and first bytes: could these files be in this format?"""
    layout: Callable[[list[Clip]], Layout]
    text: Callable[[Clip], Iterable[str]] | None = None
    """One video's boxes as a single file, where the format has such a form."""
    remarks: Callable[[list[Clip]], Iterable[str]] = lambda clips: ()
    """What else the user should know before an export."""

    def suffix_for(self, objects: int) -> str:
        """`suffix`, or nothing where so many objects need a folder."""
        return "" if self.one_object and objects > 1 else self.suffix


def pictures(clip: Clip, folder: str) -> Layout:
    """The exported frames under their own names, if images are wanted."""
    frames = clip.frames.tolist() if clip.with_images else []
    return (Picture(folder + clip.image_name(frame), clip, frame) for frame in frames)


def numbered_pictures(clip: Clip, folder: str, digits: int) -> Layout:
    """The exported frames as JPEG files that count from 1, if images are wanted."""
    frames = enumerate(clip.frames.tolist() if clip.with_images else [], 1)
    return (Picture(f"{folder}{number:0{digits}}.jpg", clip, frame) for number, frame in frames)
