"""The light and dark colours. No meaning rests on telling red from green."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cache

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from tracklens.palette import series_hex

_CONFIDENCE = ("#c8321e", "#e06c1e", "#dba010", "#6fa8cf", "#3b82c4")


class Scheme(StrEnum):
    SYSTEM = "System"
    LIGHT = "Light"
    DARK = "Dark"


@dataclass(frozen=True)
class Colours:
    """Colours as "#rrggbb", which Qt and pyqtgraph both take."""

    window: str
    base: str
    """Behind lists, plots and the timeline."""
    backdrop: str
    """Round the video."""
    button: str
    line: str
    text: str
    muted: str
    accent: str
    warning: str
    danger: str


LIGHT = Colours(
    "#f2f3f5",
    "#ffffff",
    "#d9dce1",
    "#fbfbfc",
    "#cfd3da",
    "#1c2026",
    "#5c6470",
    "#1769c4",
    "#a85d00",
    "#c02b1d",
)
DARK = Colours(
    "#26292e",
    "#1b1d21",
    "#111214",
    "#34383f",
    "#41464e",
    "#e6e8eb",
    "#9aa2ad",
    "#3d8fe6",
    "#f0a23c",
    "#ff7b6b",
)


class Theme(QObject):
    """Follows the system's colour scheme unless the user has chosen one."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.scheme = Scheme.SYSTEM
        self.colours = LIGHT
        QGuiApplication.styleHints().colorSchemeChanged.connect(lambda _: self.apply(self.scheme))

    def apply(self, scheme: Scheme) -> None:
        system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        dark = scheme is Scheme.DARK or (scheme is Scheme.SYSTEM and system_is_dark)
        self.scheme, self.colours = scheme, DARK if dark else LIGHT
        QApplication.setPalette(_palette(self.colours))
        self.changed.emit()


@cache
def theme() -> Theme:
    return Theme()


def colours() -> Colours:
    """Today's colours. Read them again on `theme().changed`."""
    return theme().colours


def series_colour(index: int) -> QColor:
    """The colour of a part, a trial or any other numbered thing. It shows on both themes and on video."""
    return QColor(series_hex(index))


def confidence_colour(confidence: float) -> QColor:
    """Red at 0, through amber, to blue at 1. Every shade shows on light and dark."""
    position = min(max(confidence, 0.0), 1.0) * (len(_CONFIDENCE) - 1)
    index = min(int(position), len(_CONFIDENCE) - 2)
    return blend(_CONFIDENCE[index], _CONFIDENCE[index + 1], position - index)


def blend(colour: QColor | str, other: QColor | str, share: float) -> QColor:
    a, b = QColor(colour), QColor(other)
    pairs = ((a.red(), b.red()), (a.green(), b.green()), (a.blue(), b.blue()))
    red, green, blue = (round(x + (y - x) * share) for x, y in pairs)
    return QColor(red, green, blue)


def translucent(colour: QColor | str, opacity: float) -> QColor:
    faded = QColor(colour)
    faded.setAlphaF(opacity)
    return faded


def text_on(background: QColor) -> QColor:
    """Black or white, whichever reads better on `background`."""
    luma = 0.299 * background.red() + 0.587 * background.green() + 0.114 * background.blue()
    return QColor("black" if luma > 130 else "white")


def _palette(c: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(c.button), QColor(c.window))
    inks = (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)
    for roles, colour in (
        (inks, c.text),
        ((role.Base, role.ToolTipBase), c.base),
        ((role.AlternateBase,), blend(c.base, c.window, 0.6)),
        ((role.Highlight, role.Accent, role.Link), c.accent),
        ((role.HighlightedText,), "white"),
        ((role.PlaceholderText,), c.muted),
        ((role.Mid,), c.line),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in inks:
        palette.setColor(QPalette.ColorGroup.Disabled, each, blend(c.text, c.window, 0.58))
    return palette
