"""The system libraries that OpenCV and Qt need on Linux and do not bring with them."""

import ctypes
import os
import shutil
import sys
from typing import NamedTuple

from tracklens.errors import TracklensError


class Library(NamedTuple):
    """A shared library, and the package that holds it under each package manager."""

    file: str
    apt: str
    dnf: str
    pacman: str


OPENCV = (
    Library("libGL.so.1", "libgl1", "mesa-libGL", "libglvnd"),
    Library("libglib-2.0.so.0", "libglib2.0-0", "glib2", "glib2"),
    Library("libxcb.so.1", "libxcb1", "libxcb", "libxcb"),
)
QT = (
    Library("libEGL.so.1", "libegl1", "mesa-libEGL", "libglvnd"),
    Library("libdbus-1.so.3", "libdbus-1-3", "dbus-libs", "dbus"),
    Library("libfontconfig.so.1", "libfontconfig1", "fontconfig", "fontconfig"),
    Library("libxkbcommon.so.0", "libxkbcommon0", "libxkbcommon", "libxkbcommon"),
)
QT_ON_X11 = (
    Library("libX11-xcb.so.1", "libx11-xcb1", "libX11-xcb", "libx11"),
    Library("libxcb-cursor.so.0", "libxcb-cursor0", "xcb-util-cursor", "xcb-util-cursor"),
    Library("libxcb-icccm.so.4", "libxcb-icccm4", "xcb-util-wm", "xcb-util-wm"),
    Library("libxcb-image.so.0", "libxcb-image0", "xcb-util-image", "xcb-util-image"),
    Library("libxcb-keysyms.so.1", "libxcb-keysyms1", "xcb-util-keysyms", "xcb-util-keysyms"),
    Library("libxcb-randr.so.0", "libxcb-randr0", "libxcb", "libxcb"),
    Library("libxcb-render-util.so.0", "libxcb-render-util0", "xcb-util-renderutil", "xcb-util-renderutil"),
    Library("libxcb-shape.so.0", "libxcb-shape0", "libxcb", "libxcb"),
    Library("libxcb-sync.so.1", "libxcb-sync1", "libxcb", "libxcb"),
    Library("libxcb-xfixes.so.0", "libxcb-xfixes0", "libxcb", "libxcb"),
    Library("libxcb-xkb.so.1", "libxcb-xkb1", "libxcb", "libxcb"),
    Library("libxkbcommon-x11.so.0", "libxkbcommon-x11-0", "libxkbcommon-x11", "libxkbcommon-x11"),
)
_INSTALL = {"apt": "sudo apt install", "dnf": "sudo dnf install", "pacman": "sudo pacman -S"}


def require(libraries: tuple[Library, ...]) -> None:
    """Raise an error that says how to install those of `libraries` that cannot be loaded."""
    if missing := [library for library in libraries if sys.platform == "linux" and not _loads(library.file)]:
        manager = next(filter(shutil.which, _INSTALL), "apt")
        packages = dict.fromkeys(getattr(library, manager) for library in missing)
        raise TracklensError(
            f"These system libraries are missing: {', '.join(library.file for library in missing)}.\n"
            f"Install them with: {_INSTALL[manager]} {' '.join(packages)}"
        )


def require_for_window() -> None:
    """Raise now what would otherwise be an import error, or Qt aborting the process."""
    # On Wayland, Qt falls back to X11 where it must.
    on_x11 = sys.platform == "linux" and os.environ.get("QT_QPA_PLATFORM", "") in ("", "xcb")
    require(OPENCV + QT + (QT_ON_X11 if on_x11 else ()))
    if on_x11 and not has_screen():
        raise TracklensError(
            "There is no screen to open the window on: DISPLAY is not set. "
            "The commands that `tracklens --help` lists need none."
        )


def has_screen() -> bool:
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def _loads(file: str) -> bool:
    try:
        ctypes.CDLL(file)
    except OSError:
        return False
    return True
