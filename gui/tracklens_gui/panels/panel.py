"""What all panels share: a pyqtgraph view, the reason when there is nothing to show, and export."""

from functools import partial
from pathlib import Path
from typing import ClassVar

import pyqtgraph as pg
from PySide6.QtCore import QBuffer, QEvent, QObject, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QContextMenuEvent, QImage, QKeyEvent, QMouseEvent, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QMenu

from tracklens.diagnostics import Record
from tracklens.errors import InputError
from tracklens.files import replacing
from tracklens_gui.messages import choose_target, plain_tip
from tracklens_gui.panels.feed import Feed
from tracklens_gui.panels.ink import CENTRE, Sketch, small_font
from tracklens_gui.panels.page import Page
from tracklens_gui.panels.snapshot import Snapshot
from tracklens_gui.theme import colours, theme

_EXPORT_SCALE = 2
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
        table = menu.addAction("Export diagnostics as CSV…", self.feed.ask_table)
        table.setEnabled(self.feed.session.track is not None)
        menu.popup(event.globalPos())

    def ask_export(self, suffix: str) -> None:
        name = f"{self.title.lower().replace(' ', '-')}-{self.feed.session.frame}.{suffix}"
        choose_target(
            self,
            f"Export {self.title}",
            self.export,
            self.feed.suggested_path(name),
            "Pictures (*.png *.svg)",
        )

    def export(self, path: Path) -> None:
        """Write the panel as it looks now, as PNG or SVG by `path`'s suffix."""
        tasks = self.feed.session.tasks
        if path.suffix.lower() not in (".png", ".svg"):
            tasks.show_error(InputError(f"A panel is exported as .png or .svg, not as {path.name}."))
            return
        contents = self._svg() if path.suffix.lower() == ".svg" else self._png()

        def write(_: object) -> None:
            with replacing(path) as draft:
                draft.write_bytes(contents)

        tasks.run(write)

    def _png(self) -> bytes:
        image = QImage(self.area.size().toSize() * _EXPORT_SCALE, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(_EXPORT_SCALE)
        self._render(QPainter(image))
        buffer = QBuffer()
        image.save(buffer, "PNG")  # type: ignore[call-overload]  # The stubs want bytes, which Qt refuses.
        return bytes(buffer.data().data())

    def _svg(self) -> bytes:
        buffer, generator = QBuffer(), QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
        generator.setOutputDevice(buffer)
        generator.setTitle(self.title)
        generator.setResolution(self.logicalDpiY())
        generator.setViewBox(self.area)
        self._render(QPainter(generator))
        return bytes(buffer.data().data())

    def _render(self, painter: QPainter) -> None:
        with painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(self.area, QColor(colours().base))
            self.view.scene().render(painter, self.area, self.area)

    def _draw_notes(self, painter: QPainter) -> None:
        if self.message:
            painter.setPen(QColor(colours().muted))
            painter.drawText(
                self.area.adjusted(12, 0, -12, 0), CENTRE | Qt.TextFlag.TextWordWrap, self.message
            )
        else:
            painter.setFont(small_font())
            self.annotate(painter)
