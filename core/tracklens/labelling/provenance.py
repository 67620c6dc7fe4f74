"""Tells whether a saved result is what a new run would give."""

import hashlib
import os
from collections.abc import Iterator
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from tracklens.labelling.job import Setup

_OWN_PACKAGES = ("tracklens", "tracklens_assets")
_LIBRARIES = ("av", "numba", "numpy", "onnxruntime", "scipy", "torch")


def digest(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:20]


def settings_digest(setup: Setup) -> str:
    """Changes with the tracker, its parameters, and any file that a parameter names, such as weights."""
    parameters = setup.parameters.as_dict()
    named = [os.path.expanduser(value) for value in parameters.values() if isinstance(value, str)]  # noqa: PTH111
    files = [stamps(Path(name)) for name in named if os.path.exists(name)]  # noqa: PTH110  Any text is safe.
    return digest(setup.spec.name, parameters, files)


def code_digest(setup: Setup) -> str:
    """Changes with tracklens's code and bundled weights, the tracker's package, and the main libraries."""
    packages = sorted({*_OWN_PACKAGES, setup.spec.tracker.partition(":")[0].partition(".")[0]})
    files = [stamps(place) for package in packages for place in _places(package)]
    return digest(files, [version(library) for library in _LIBRARIES])


def stamps(place: Path) -> list[tuple[str, int, int]]:
    """The name, size and time of a file, or of each file under a folder."""
    files = sorted(place.rglob("*")) if place.is_dir() else [place]
    return [
        (file.name, (facts := file.stat()).st_size, facts.st_mtime_ns)
        for file in files
        if "__pycache__" not in file.parts and file.is_file()
    ]


def _places(package: str) -> Iterator[Path]:
    if (found := find_spec(package)) is not None:
        yield from map(Path, found.submodule_search_locations or [found.origin or ""])
