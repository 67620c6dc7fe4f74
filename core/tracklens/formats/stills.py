"""Which frame an image's name stands for, in the formats that know images and no video."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
from msgspec.structs import asdict
from numpy.typing import NDArray

from tracklens.project import Footage
from tracklens.video.base import MAX_FRAMES

from .inputs import some
from .problems import FormatError
from .reading import Reading

NO_SUCH_IMAGE = "its image is not among the frames"
_NUMBERED = re.compile(r"(|.*\D)(\d{1,9})", re.ASCII | re.DOTALL)
_SAYS_FRAME = re.compile(r"(?:(.*)[_-])?frame[_-]?", re.IGNORECASE)


class Stills(Footage, frozen=True, kw_only=True):
    """Images that are not all of one size."""

    sizes: tuple[tuple[int, int], ...] = ()


def frames_of(
    reading: Reading,
    names: Sequence[str],
    sizes: Sequence[tuple[int, int]],
    stated: Sequence[int] | None = None,
) -> NDArray[np.float64]:
    """Each image's frame, or NaN. A size is (0, 0) where it is not known.

    An image folder is matched by name. Otherwise the frames are those `stated`, or the numbers in the names,
    or else the images' places. Without a video, the names are kept for an export.
    """
    files = [name.replace("\\", "/").rpartition("/")[2] for name in names]
    stems = [_stem(file) for file in files]
    one_size = len({size for size in sizes if all(size)}) <= 1
    if one_size and (size := next(filter(all, sizes), None)):
        reading.learn(width=size[0], height=size[1])

    known = {_stem(name): frame for frame, name in enumerate(reading.footage.images)}
    if any(stem in known for stem in stems):
        own = _in_own_folder(reading, names) if len(set(stems)) < len(stems) else [True] * len(stems)
        return np.where(own, [known.get(stem, np.nan) for stem in stems], np.nan)
    frames = np.array(stated, np.float64) if stated and one_size else _numbers(reading, stems, one_size)
    if frames is None:
        if known:
            raise FormatError(f"None of the images in the labels, such as {some(files)}, is in the folder.")
        if reading.video_frames:
            reading.notes.append("The images' names give no frame numbers, so they are taken in their order.")
        frames = np.arange(len(files), dtype=np.float64)
        reading.learn(frames=len(files))
        if not (one_size or reading.video_frames) and all(map(all, sizes)):
            reading.footage = Stills(**asdict(reading.footage), sizes=tuple(sizes))
    if not reading.video_frames:
        named = {int(frame): file for frame, file in zip(frames, files, strict=True) if frame < MAX_FRAMES}
        reading.learn(images=tuple(named.get(frame, "") for frame in range(max(named, default=-1) + 1)))
    return frames


def are_one_video(stems: Iterable[str]) -> bool:
    """Whether the names say that their images are frames of one video, and so of one size."""
    prefixes = {stem.rstrip("0123456789") for stem in stems}
    return len(prefixes) == 1 and _SAYS_FRAME.fullmatch(prefixes.pop()) is not None


def _stem(file: str) -> str:
    stem, _, suffix = file.rpartition(".")
    return stem if stem and not suffix.isdigit() else file


def _in_own_folder(reading: Reading, names: Sequence[str]) -> list[bool]:
    """Of several folders' images with the same names, those of the video's folder."""
    own = [
        _squeezed(name.rpartition("/")[0].rpartition("/")[2]) == _squeezed(reading.footage.name)
        for name in names
    ]
    if not any(own):
        raise FormatError("The labels are for several folders, and none has the name of this one.")
    return own


def _numbers(reading: Reading, stems: list[str], one_size: bool) -> NDArray[np.float64] | None:
    matches = [match for stem in stems if (match := _NUMBERED.fullmatch(stem))]
    if not stems or len(matches) < len(stems):
        return None
    numbers = np.array([int(match[2]) for match in matches], np.float64)
    prefixes = {match[1]: _SAYS_FRAME.fullmatch(match[1]) for match in matches}
    says_frame = all(prefixes.values())
    if len(prefixes) > 1:
        if not says_frame:
            return None
        videos = {said[1] or "": prefix for prefix, said in prefixes.items() if said}
        wanted = _squeezed(_stem(reading.footage.name))
        own = next((prefix for video, prefix in videos.items() if _squeezed(video) == wanted), None)
        if own is None:
            raise FormatError(f"The labels are for several videos: {some(list(videos))}. Name one (--video).")
        return np.where([match[1] == own for match in matches], numbers, np.nan)
    if not (says_frame or (one_size and numbers.max() < MAX_FRAMES)) or len(set(stems)) < len(stems):
        return None
    fills_from_one = not says_frame and len(numbers) > 1 and numbers.max() == len(numbers)
    if numbers.min() >= 1 and (fills_from_one or numbers.max() == reading.footage.frames):
        reading.notes.append("The images are numbered from 1, so image 1 is taken as frame 0.")
        return numbers - 1
    return numbers


def _squeezed(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()
