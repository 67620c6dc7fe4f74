"""What all panels share: a pyqtgraph view, the reason when there is nothing to show, and export."""

from functools import partial
from typing import ClassVar

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QContextMenuEvent, QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QMenu

from tracklens.diagnostics import Record
from tracklens_gui.messages import choose_target, plain_tip
from tracklens_gui.panels.feed import Feed
from tracklens_gui.panels.ink import CENTRE, Sketch, small_font
from tracklens_gui.panels.page import Page
from tracklens_gui.panels.saving import ask_table, save_picture, suggested_path
from tracklens_gui.panels.snapshot import Snapshot
from tracklens_gui.theme import colours, theme

_PART_KEYS = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}


class Panel(Page):
    """Subclasses write `display`, and `annotate` for what is drawn in the panel's own pixels."""

    title: ClassVar[str]
    tip: ClassVar[str]
    records: ClassVar[tuple[Record, ...]] = ()
    """The records whose pictures it draws."""
    plots_curves: ClassVar[bool] = False
    focus: ClassVar[Qt.FocusPolicy] = Qt.FocusPolicy.TabFocus
    """By default a click leaves the keyboard to the canvas, so that Space and Tab go on working."""

    def __init__(self, feed: Feed) -> None:
        super().__init__(margin=1)
        self.feed = feed
        self.message = " "
        """Why there is nothing to show, or empty."""
        self.view = pg.GraphicsView(background=colours().base)
        self.view.setAntialiasing(True)
        self.view.setViewportUpdateMode(self.view.ViewportUpdateMode.FullViewportUpdate)
        self.view.scene().setItemIndexMethod(self.view.scene().ItemIndexMethod.NoIndex)
        self.view.setAccessibleName(self.title)
        self.view.setToolTip(plain_tip(f"{self.tip} Right-click to export."))
        self.view.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.view.setFocusPolicy(self.focus)
        self.view.setMinimumSize(200, 90)
        self.view.viewport().installEventFilter(self)
        self.view.installEventFilter(self)
        self.column.addWidget(self.view)
        self.plot = pg.ViewBox(enableMenu=False, defaultPadding=0, invertY=True)
        self.plot.disableAutoRange()
        self.view.addItem(self.plot)
        self._notes = Sketch(self._draw_notes)
        self._notes.setZValue(1)
        self.view.addItem(self._notes)
        feed.attach(self)
        feed.changed.connect(self.outdate)
        theme().changed.connect(self.apply_theme)

    @property
    def area(self) -> QRectF:
        return QRectF(self.view.viewport().rect())

    def display(self, snapshot: Snapshot) -> str:
        """Take what to draw from `snapshot`, or say why there is nothing."""
        raise NotImplementedError

    def annotate(self, painter: QPainter) -> None:
        raise NotImplementedError

    def pressed(self, point: QPointF, dragged: bool) -> None:
        """The left button is down on `point`, in the panel's pixels."""

    def refresh(self) -> None:
        if self not in self.feed.snapshot.request.viewers:
            self.feed.refresh()
            return
        self.message = self.display(self.feed.snapshot)
        self.view.setAccessibleDescription(self.message)
        self.plot.setVisible(not self.message)
        self._notes.update()  # Updating the viewport would paint it once more than the scene does.

    def apply_theme(self) -> None:
        self.view.setBackground(colours().base)
        self.outdate()

    def sizeHint(self) -> QSize:
        return QSize(340, 190)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if (
            isinstance(event, QMouseEvent)
            and event.buttons() & Qt.MouseButton.LeftButton
            and not self.message
        ):
            self.pressed(event.position(), event.type() == QEvent.Type.MouseMove)
        elif isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            if step := _PART_KEYS.get(Qt.Key(event.key())):
                self.feed.select_next_part(step)
                return True
        elif event.type() == QEvent.Type.Resize and watched is not self.view:
            self.outdate()
        return False

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for suffix in ("png", "svg"):
            menu.addAction(f"Export as {suffix.upper()}…", partial(self.ask_export, suffix))
        table = menu.addAction("Export diagnostics as CSV…", partial(ask_table, self.feed))
        table.setEnabled(self.feed.session.track is not None)
        menu.popup(event.globalPos())

    def ask_export(self, suffix: str) -> None:
        name = f"{self.title.lower().replace(' ', '-')}-{self.feed.session.frame}.{suffix}"
        choose_target(
            self,
            f"Export {self.title}",
            partial(save_picture, self.feed.session, self.view),
            suggested_path(self.feed.session, name),
            "Pictures (*.png *.svg)",
        )

    def _draw_notes(self, painter: QPainter) -> None:
        if self.message:
            painter.setPen(QColor(colours().muted))
            painter.drawText(
                self.area.adjusted(12, 0, -12, 0), CENTRE | Qt.TextFlag.TextWordWrap, self.message
            )
        else:
            painter.setFont(small_font())
            self.annotate(painter)
