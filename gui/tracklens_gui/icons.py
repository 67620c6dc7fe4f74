"""Line icons on a 24-unit grid, drawn in the theme's colours at whatever scale the screen has."""

from functools import cache
from importlib.resources import files

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QIconEngine, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from tracklens_gui.theme import blend, colours

_EYE = "M2 12Q12 0 22 12Q12 24 2 12ZM15 12a3 3 0 1 1-6 0a3 3 0 1 1 6 0"
_LOCK = "M5 11H19V21H5Z"

# An outline, and a filled shape.
_SHAPES = {
    "open": ("M3 19V5H9L11 8H19V11M3 19L6 11H22L19 19Z", ""),
    "folder": ("M3 19V5H9L11 8H21V19Z", ""),
    "sample": ("M3 5H21V19H3Z", "M10 9L16 12L10 15Z"),
    "export": ("M12 15V3M7 8L12 3L17 8M4 14V20H20V14", ""),
    "import": ("M12 3V15M7 10L12 15L17 10M4 14V20H20V14", ""),
    "undo": ("M8 5L3 10L8 15M3 10H15a5 5 0 0 1 0 10H11", ""),
    "redo": ("M16 5L21 10L16 15M21 10H9a5 5 0 0 0 0 10H13", ""),
    "new": ("M3 4H21V20H3ZM12 8V16M8 12H16", ""),
    "delete": ("M4 7H20M9 7V4H15V7M6 7L7 21H17L18 7M10 11V17M14 11V17", ""),
    "track-forward": ("M2 7H10V17H2ZM13 12H22M18 8L22 12L18 16", ""),
    "track-backward": ("M22 7H14V17H22ZM11 12H2M6 8L2 12L6 16", ""),
    "track-all": ("M2 3H9V10H2ZM2 14H9V21H2ZM13 12H22M18 8L22 12L18 16", ""),
    "fill": ("M9.5 12H14.5", "M4 8L7 12L4 16L1 12ZM20 8L23 12L20 16L17 12Z"),
    "stop": ("", "M6 6H18V18H6Z"),
    "play": ("", "M7 4L20 12L7 20Z"),
    "pause": ("", "M6 5H9V19H6ZM15 5H18V19H15Z"),
    "previous": ("M15 5L8 12L15 19", ""),
    "next": ("M9 5L16 12L9 19", ""),
    "previous-key": ("M8 6L2 12L8 18", "M16 7L21 12L16 17L11 12Z"),
    "next-key": ("M16 6L22 12L16 18", "M8 7L13 12L8 17L3 12Z"),
    "key": ("", "M12 5L19 12L12 19L5 12Z"),
    "occluded": ("M11 16H3V4H16V9", "M12 11H21V20H12Z"),
    "outside": ("M13 8V4H3V20H13V16M9 12H22M18 8L22 12L18 16", ""),
    "fit": ("M3 9V4H8M16 4H21V9M21 15V20H16M8 20H3V15", ""),
    "follow": ("M19 12a7 7 0 1 1-14 0a7 7 0 1 1 14 0M12 2V8M12 16V22M2 12H8M16 12H22", ""),
    "shown": (_EYE, ""),
    "hidden": (_EYE + "M4 21L20 3", ""),
    "locked": ("M8 11V7a4 4 0 0 1 8 0V11", _LOCK),
    "unlocked": (_LOCK + "M8 11V7a4 4 0 0 1 8-1", ""),
    "label": ("M3 3H12L21 12L12 21L3 12ZM8 8H8.1", ""),
    "settings": ("M3 7H21M3 17H21", "M7 4H10V10H7ZM14 14H17V20H14Z"),
    "close": ("M5 5L19 19M19 5L5 19", ""),
    "float": ("M4 9H15V20H4ZM9 4H20V15", ""),
    "accept": ("M4 13L9 18L20 6", ""),
    "sheet": ("M3 4H10V10H3ZM14 4H21V10H14ZM3 14H10V20H3ZM14 14H21V20H14Z", ""),
    "panels": ("M3 4H21V20H3ZM14 4V20M14 12H21", ""),
    "up": ("M5 15L12 8L19 15", ""),
    "review": ("M5 21V4H19L16 8.5L19 13H5", ""),
}


class _Engine(QIconEngine):
    def __init__(self, name: str, faint: bool) -> None:
        super().__init__()
        self._name, self._faint = name, faint

    def clone(self) -> QIconEngine:
        return _Engine(self._name, self._faint)

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        fade = 0.65 if mode == QIcon.Mode.Disabled else 0.55 if self._faint else 0
        ink = blend(colours().text, colours().window, fade).name()
        return _picture(self._name, ink, min(size.width(), size.height()))

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        painter.drawPixmap(rect, self.pixmap(rect.size() * painter.device().devicePixelRatio(), mode, state))


@cache
def icon(name: str, *, faint: bool = False) -> QIcon:
    return QIcon(_Engine(name, faint))


@cache
def _picture(name: str, ink: str, pixels: int) -> QPixmap:
    shapes = zip(_SHAPES[name], ("none", ink), strict=True)
    paths = "".join(f'<path fill="{fill}" d="{shape}"/>' for shape, fill in shapes if shape)
    line = f'stroke="{ink}" stroke-width="1.8" stroke-linecap="round" stroke-linejoin="round"'
    svg = f'<svg viewBox="0 0 24 24"><g {line}>{paths}</g></svg>'
    pixmap = QPixmap(pixels, pixels)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(svg.encode()).render(painter)
    return pixmap


@cache
def swatch(colour: str) -> QIcon:
    pixmap = QPixmap(48, 48)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colour))
        painter.drawRoundedRect(8, 8, 32, 32, 7, 7)
    chip = QIcon(pixmap)
    chip.addPixmap(pixmap, QIcon.Mode.Selected)  # Qt would tint it.
    return chip


def app_icon() -> QIcon:
    return QIcon(str(files("tracklens_assets") / "tracklens.svg"))
