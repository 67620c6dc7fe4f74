"""How a package adds docks, actions and canvas overlays to the window.

A package offers `contribute(session: Session) -> Contribution`, which the window calls once.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import TypeAlias

from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QWidget

from tracklens_gui.actions import Action

Overlay: TypeAlias = Callable[[QPainter], None]
"""Paints over the video and under the boxes, in frame pixels; a cosmetic pen keeps its width at any zoom."""


class Place(Enum):
    """Docks in one place share it as tabs, the first in front."""

    LEFT_TOP = auto()
    LEFT_BOTTOM = auto()
    RIGHT_TOP = auto()
    RIGHT_MIDDLE = auto()
    RIGHT_BOTTOM = auto()
    BOTTOM = auto()


@dataclass(frozen=True, kw_only=True)
class Dock:
    """The window gives it a row in View > Panels, and remembers where the user puts it."""

    id: str
    title: str
    tip: str
    widget: QWidget
    place: Place
    shown: bool = True
    """Whether it is open in the default layout."""
    height: int = 0
    """What its place grows to while it is open, if it needs more than its neighbours."""
    titled: bool = True
    """A dock without a title bar stays where it is."""


@dataclass(frozen=True, kw_only=True)
class Contribution:
    docks: Sequence[Dock] = ()
    actions: Sequence[Action] = ()
    overlays: Sequence[Overlay] = ()
    key_widgets: Sequence[QWidget] = ()
    """Widgets in which Tab, Enter, Space and Delete act as they do on the canvas."""
