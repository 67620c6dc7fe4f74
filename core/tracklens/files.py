"""Where tracklens keeps its own files, and how it writes a file whole or not at all."""

import errno
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs
import psutil

# How the names of shared file systems begin. FUSE's local one is "fuseblk".
_REMOTE = (
    "afp",
    "afs",
    "beegfs",
    "ceph",
    "cifs",
    "fuse.",
    "gpfs",
    "lustre",
    "macfuse",
    "nfs",
    "smb",
    "vboxsf",
    "webdav",
)


def cache_folder(name: str) -> Path:
    """A folder for things that can be made again, under `TRACKLENS_CACHE` or the user's cache folder."""
    folder = Path(os.environ.get("TRACKLENS_CACHE") or platformdirs.user_cache_path("tracklens")) / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def data_folder() -> Path:
    """For what tracklens keeps for the user: `TRACKLENS_HOME`, or the system's place. It may not exist."""
    return Path(os.environ.get("TRACKLENS_HOME") or platformdirs.user_data_path("tracklens"))


def absolute(path: str | os.PathLike[str]) -> Path:
    """Unlike `Path.resolve`, this keeps a link's own folder and name."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def is_remote(path: Path) -> bool:
    """Whether `path` is on a network share, where SQLite's write-ahead log does not work."""
    place = path.resolve()
    if place.drive:  # Windows resolves a mapped drive to its share.
        return place.drive.startswith("\\")
    kinds = {}
    with suppress(OSError):  # A sandbox may hide the mounts.
        kinds = {Path(mount.mountpoint): mount.fstype for mount in psutil.disk_partitions(all=True)}
    return next((kinds[folder] for folder in place.parents if folder in kinds), "").startswith(_REMOTE)


def check_replaceable(target: Path) -> None:
    """Renaming onto a device or a pipe would remove it, and renaming ignores write protection."""
    if target.exists() and not target.is_file():
        raise OSError(errno.EINVAL, "It is not an ordinary file", str(target))
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, "It is read-only", str(target))


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A path to write to, with `target`'s suffix. It takes `target`'s place only if the block succeeds.

    As with a plain write, a link is followed and the file keeps its permissions.
    """
    check_replaceable(target)
    place = Path(os.path.realpath(target)) if target.is_symlink() else target
    draft = place.with_name(f".{uuid.uuid4().hex}{target.suffix}")
    try:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        with suppress(OSError):  # There may be no file yet, and some disks have no permissions.
            shutil.copymode(place, draft)
        draft.replace(place)
    finally:
        draft.unlink(missing_ok=True)
