"""Tab belongs to the review queue, so F6 is the keyboard's way from the canvas through the panels."""

from collections.abc import Iterable

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QAbstractScrollArea, QApplication, QRubberBand, QWidget

_FLASH_MS = 500


def focus_next(areas: Iterable[QWidget]) -> None:
    groups = [group for area in areas for group in _groups(area)]
    if not groups:
        return
    focus = QApplication.focusWidget()
    here = next((index for index, group in enumerate(groups) if focus in group), -1)
    field = groups[(here + 1) % len(groups)][0]
    field.activateWindow()
    field.setFocus(Qt.FocusReason.TabFocusReason)
    # Pictures and plots have no look of their own for the focus.
    flash = QRubberBand(QRubberBand.Shape.Rectangle, field)
    flash.setGeometry(field.rect())
    flash.show()
    QTimer.singleShot(_FLASH_MS, flash, flash.deleteLater)


def _groups(area: QWidget) -> list[list[QWidget]]:
    """Each list or view, which may keep Tab for itself, and each run of fields that Tab leads through."""
    groups: list[list[QWidget]] = []
    for widget in _in_tab_order(area):
        if not groups or any(isinstance(each, QAbstractScrollArea) for each in (widget, groups[-1][-1])):
            groups.append([])
        groups[-1].append(widget)
    return groups


def _in_tab_order(area: QWidget) -> list[QWidget]:
    chain = [area]
    while (following := chain[-1].nextInFocusChain()) and following is not area:
        chain.append(following)
    return [
        each
        for each in chain
        if area.isAncestorOf(each) or each is area
        if each.isVisible() and each.isEnabled() and not each.focusProxy()
        if each.focusPolicy() & Qt.FocusPolicy.TabFocus
    ]
