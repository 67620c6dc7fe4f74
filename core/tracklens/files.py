"""Where tracklens keeps its own files, and how it writes a file whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs


def cache_folder(name: str) -> Path:
    """A folder for things that can be made again, under `TRACKLENS_CACHE` or the user's cache folder."""
    folder = Path(os.environ.get("TRACKLENS_CACHE") or platformdirs.user_cache_path("tracklens")) / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A path to write to, with `target`'s suffix. It takes `target`'s place only if the block succeeds."""
    draft = target.with_name(f".{uuid.uuid4().hex}{target.suffix}")
    try:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
