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


_QT_SCHEMES = {
    Scheme.SYSTEM: Qt.ColorScheme.Unknown,
    Scheme.LIGHT: Qt.ColorScheme.Light,
    Scheme.DARK: Qt.ColorScheme.Dark,
}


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
    success: str
    warning: str
    danger: str

    @property
    def selection(self) -> QColor:
        """Behind a selected row. It is soft, so that text, icons and swatches keep their colours."""
        return blend(self.base, self.accent, 0.26)


LIGHT = Colours(
    window="#f2f3f5",
    base="#ffffff",
    backdrop="#d9dce1",
    button="#fbfbfc",
    line="#cfd3da",
    text="#1c2026",
    muted="#5c6470",
    accent="#1769c4",
    success="#1e7f45",
    warning="#a85d00",
    danger="#c02b1d",
)
DARK = Colours(
    window="#26292e",
    base="#1b1d21",
    backdrop="#111214",
    button="#34383f",
    line="#41464e",
    text="#e6e8eb",
    muted="#9aa2ad",
    accent="#4a9af0",
    success="#56c288",
    warning="#f0a23c",
    danger="#ff7b6b",
)


class Theme(QObject):
    """Follows the system's colour scheme unless the user has chosen one."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.scheme = Scheme.SYSTEM
        self.colours = LIGHT
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._recolour)

    def apply(self, scheme: Scheme) -> None:
        self.scheme = scheme
        # For what the system draws itself, such as title bars. Not every platform heeds it.
        QGuiApplication.styleHints().setColorScheme(_QT_SCHEMES[scheme])
        self._recolour()

    def _recolour(self) -> None:
        system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        dark = self.scheme is Scheme.DARK or (self.scheme is Scheme.SYSTEM and system_is_dark)
        c = self.colours = DARK if dark else LIGHT
        QApplication.setPalette(palette := _palette(c))
        palette.setColor(QPalette.ColorRole.Highlight, c.selection)
        palette.setColor(QPalette.ColorRole.HighlightedText, QColor(c.text))
        QApplication.setPalette(palette, "QAbstractItemView")  # type: ignore[arg-type]  # The stubs want bytes.
        palette.setColor(QPalette.ColorRole.Base, QColor(c.button))  # Lifts a menu off a dark window.
        palette.setColor(QPalette.ColorRole.Highlight, blend(c.button, c.accent, 0.3))
        QApplication.setPalette(palette, "QMenu")  # type: ignore[arg-type]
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
    return QColor("black" if luma > 115 else "white")


def _palette(c: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(c.button), QColor(c.window))
    inks = (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)
    for roles, colour in (
        (inks, c.text),
        ((role.Base, role.ToolTipBase), c.base),
        ((role.AlternateBase,), blend(c.base, c.window, 0.6)),
        ((role.Highlight, role.Accent, role.Link), c.accent),
        ((role.HighlightedText,), text_on(QColor(c.accent))),
        ((role.PlaceholderText,), c.muted),
        ((role.Mid,), c.line),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in inks:
        palette.setColor(QPalette.ColorGroup.Disabled, each, blend(c.text, c.window, 0.58))
    palette.setColor(QPalette.ColorGroup.Disabled, role.Base, QColor(c.window))
    return palette
