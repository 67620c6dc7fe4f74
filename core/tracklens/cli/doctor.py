"""`tracklens doctor`: what is installed, and what is wrong with it."""

import os
import platform
import sys
from collections.abc import Callable
from importlib.metadata import version

import click

from tracklens import system
from tracklens.errors import TracklensError
from tracklens.files import cache_folder

_LIBRARIES = """av numpy opencv-python scikit-image numba torch onnxruntime transformers PySide6-Essentials
pyqtgraph"""


@click.command()
def doctor() -> None:
    """Show versions, device, models and missing system libraries.

    It downloads nothing. The exit status is 1 if something that tracklens needs is missing or broken.
    """
    checks: dict[str, Callable[[], str]] = {
        "tracklens": lambda: version("tracklens"),
        "Python": lambda: f"{platform.python_version()} ({sys.executable})",
        "System": lambda: f"{platform.platform()}, {os.cpu_count()} cores",
        "Libraries": lambda: "\n".join(f"{name} {version(name)}" for name in _LIBRARIES.split()),
        "FFmpeg": _ffmpeg,
        "System libraries": _system_libraries,
        "Device": _device,
        "Trackers": _trackers,
        "Siamese weights": _siamese_weights,
        "SAM 2 model": _sam2_model,
        "Cache": _cache,
    }
    healthy = True
    for name, check in checks.items():
        try:
            finding = check()
        except Exception as error:  # Whatever is broken is what the user wants to see.
            healthy, finding = False, f"PROBLEM: {error}"
        click.echo(f"{name:<18}" + finding.replace("\n", "\n" + " " * 18))
    sys.exit(0 if healthy else 1)


def _ffmpeg() -> str:
    import av

    return str(av.ffmpeg_version_info)


def _system_libraries() -> str:
    system.require(system.OPENCV)
    try:
        system.require(system.QT + system.QT_ON_X11)
    except TracklensError as error:
        if system.has_screen():
            raise
        return f"{error}\nOnly the window needs them, and this machine has no screen."
    return "none missing"


def _device() -> str:
    import torch

    from tracklens.trackers.runtime import resolve_device

    device = resolve_device("auto")
    if device == "cuda":
        return f"cuda ({torch.cuda.get_device_name()})"
    return f"cpu ({torch.backends.cpu.get_cpu_capability()})" if device == "cpu" else device


def _trackers() -> str:
    from tracklens.trackers.registry import DEFAULT_TRACKER, tracker_names

    return ", ".join(f"{name} (default)" if name == DEFAULT_TRACKER else name for name in tracker_names())


def _siamese_weights() -> str:
    from tracklens.trackers.siamese.spec import NetworkParameters

    path = NetworkParameters().weights_file()
    return f"{path} ({path.stat().st_size / 1e6:.1f} MB)"


def _sam2_model() -> str:
    from tracklens.trackers.sam2.weights import REPOSITORY, local_model

    return str(local_model("") or f"not here yet; {REPOSITORY} is downloaded on first use")


def _cache() -> str:
    folder = cache_folder("")
    if not os.access(folder, os.W_OK):
        raise TracklensError(f"{folder} cannot be written to. Set TRACKLENS_CACHE to a folder that can.")
    size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    return f"{folder} ({size / 1e6:,.0f} MB)"
