"""The widget style, and the choice between the system's colour scheme, light and dark."""

from functools import cache, partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon, QPainter
from PySide6.QtWidgets import QApplication, QProxyStyle, QStyle, QStyleOption, QWidget

from tracklens_gui.actions import Action
from tracklens_gui.icons import icon
from tracklens_gui.session import Session
from tracklens_gui.theme import DARK, Scheme, blend, colours, theme

_CHECK_BOXES = (
    QStyle.PrimitiveElement.PE_IndicatorCheckBox,
    QStyle.PrimitiveElement.PE_IndicatorItemViewItemCheck,
)
_ICONS = {
    QStyle.StandardPixmap.SP_TitleBarCloseButton: "close",
    QStyle.StandardPixmap.SP_TitleBarNormalButton: "float",
    QStyle.StandardPixmap.SP_ArrowBack: "previous",
    QStyle.StandardPixmap.SP_ArrowForward: "next",
    QStyle.StandardPixmap.SP_FileDialogToParent: "up",
}


class _Style(QProxyStyle):
    """Fusion, with check boxes and small buttons that show on a dark window, and plain dialog buttons."""

    def drawPrimitive(
        self,
        element: QStyle.PrimitiveElement,
        option: QStyleOption,
        painter: QPainter,
        widget: QWidget | None = None,
    ) -> None:
        super().drawPrimitive(element, option, painter, widget)
        if element in _CHECK_BOXES and colours() is DARK:
            painter.save()
            painter.setPen(blend(DARK.muted, DARK.window, 0.25))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(option.rect.adjusted(0, 0, -1, -1))
            painter.restore()

    def standardIcon(
        self, which: QStyle.StandardPixmap, option: QStyleOption | None = None, widget: QWidget | None = None
    ) -> QIcon:
        if which in _ICONS:
            return icon(_ICONS[which])
        return QIcon() if which.name.startswith("SP_Dialog") else super().standardIcon(which, option, widget)


@cache
def _install_style() -> QStyle:
    QApplication.setStyle(style := _Style("Fusion"))
    return style


def appearance_rows(session: Session) -> list[Action]:
    """Apply the remembered scheme, and give the rows that change it."""
    _install_style()
    theme().apply(session.preferences.get("scheme", Scheme, Scheme.SYSTEM))

    def choose(scheme: Scheme) -> None:
        session.preferences.set("scheme", scheme)
        theme().apply(scheme)

    def is_chosen(scheme: Scheme) -> bool:
        return theme().scheme is scheme

    row = partial(Action, menu="View/Theme", group=90, exclusive=True)
    return [
        row(
            f"theme_{scheme.lower()}",
            scheme,
            f"Use the {scheme.lower()} colours",
            partial(choose, scheme),
            checked=partial(is_chosen, scheme),
        )
        for scheme in Scheme
    ]
