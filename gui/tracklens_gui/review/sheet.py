"""The contact sheet: an object's crops, hundreds at a time."""

from collections.abc import Sequence
from contextlib import closing

from PySide6.QtCore import QRect, QRectF, QSize, Qt, QTimer
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtWidgets import (
    QHBoxLayout,
    QListView,
    QSlider,
    QSpinBox,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QToolButton,
)

from tracklens.geometry import Box, crop
from tracklens.labelling.review import SURE
from tracklens.progress import Progress
from tracklens.project import Layer, Row, Source, Visibility
from tracklens_gui.icons import icon
from tracklens_gui.messages import plain_label, plain_tip
from tracklens_gui.panels.ink import (
    CENTRE,
    LEFT,
    RIGHT,
    as_image,
    pen,
    saved,
    small_font,
    square_round,
)
from tracklens_gui.panels.listing import Index, Items
from tracklens_gui.panels.page import Page
from tracklens_gui.panels.refresher import Refresher, Work
from tracklens_gui.session import Session, row_text, track_title
from tracklens_gui.theme import colours, confidence_colour, text_on

SHEET_FRAMES = 500
_CROP_SIDE = 112
_CONTEXT = 1.3
_PAINT_MS = 150
_REST_MS = 3000

Crops = dict[tuple[int, Box], QImage]


class ContactSheet(Page):
    """Shows the sheet that the playhead is on. A crop is decoded again only when its box changes."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.crops: Crops = {}
        self.frames = range(0)
        self._subject: object = None
        self._layer: Layer | None = None
        self.refresher = Refresher(session, self._plan, lambda _: self._repaint(), _REST_MS)
        self.items = Items(["Crop"], lambda row: [f"frame {row.frame}, {row_text(row)}"])
        self.grid = QListView(flow=QListView.Flow.LeftToRight, isWrapping=True, uniformItemSizes=True)
        self.grid.setResizeMode(QListView.ResizeMode.Adjust)
        self.grid.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.grid.setAccessibleName("Contact sheet")
        self.grid.setToolTip("The selected object on each frame. Click a crop to go there")
        self.grid.setModel(self.items)
        self._tiles = _Tiles(self)
        self.grid.setItemDelegate(self._tiles)
        self._timer = QTimer(self, interval=_PAINT_MS)
        self._timer.timeout.connect(self._repaint)
        self._title = plain_label(muted=True)
        self._title.setMinimumWidth(1)
        self.stride = QSpinBox(prefix="1 frame in ", minimum=1, maximum=1000)
        self.stride.setSpecialValueText("every frame")
        self.stride.setKeyboardTracking(False)
        self.stride.setToolTip("Show only every n-th frame, to see more of the video on one sheet")
        size = QSlider(Qt.Orientation.Horizontal)
        size.setRange(24, _CROP_SIDE)
        size.setValue(self._tiles.side)
        size.setToolTip("The size of the crops")
        size.setMaximumWidth(100)
        bar = QHBoxLayout()
        bar.addWidget(self._title, stretch=1)
        self._turners = {-1: self._turner(-1, "previous"), 1: self._turner(1, "next")}
        for widget in (*self._turners.values(), self.stride, plain_label("Size"), size):
            bar.addWidget(widget)
        self.column.addLayout(bar)
        self.column.addWidget(self.grid)
        size.valueChanged.connect(self._resize_tiles)
        self.grid.clicked.connect(self._go_to)
        self.grid.selectionModel().currentChanged.connect(self._go_to)
        session.closing.connect(self._reset)
        for signal in (
            session.opened,
            session.labels_changed,
            session.selection_changed,
            session.frame_changed,
            self.stride.valueChanged,
        ):
            signal.connect(self.outdate)

    def refresh(self) -> None:
        session, stride = self._session, self.stride.value()
        layer = session.project.layer() if session.project else None
        extent = layer.extent(session.track.id) if layer and session.track else range(0)
        every = extent[::stride]
        sheet = (
            (min(max(session.frame, extent.start), extent.stop - 1) - extent.start) // stride // SHEET_FRAMES
        )
        frames = every[sheet * SHEET_FRAMES :][:SHEET_FRAMES]
        subject = (session.selected, frames.start, stride, session.ready)
        self._turners[-1].setEnabled(sheet > 0)
        self._turners[1].setEnabled((sheet + 1) * SHEET_FRAMES < len(every))
        if subject != self._subject:
            self.refresher.cancel()
        if (subject, frames, layer) != (self._subject, self.frames, self._layer):
            self._subject, self.frames, self._layer = subject, frames, layer
            self.refresher.request()
        self._mark_playhead()

    def _plan(self) -> Work | None:
        session, rows = self._session, []
        video, track = session.video, session.track
        if session.project and track and self.frames:
            layer = session.project.layer()
            rows = [row for frame in self.frames if (row := layer.row(track.id, frame))]
            self._title.setText(f"{track_title(track)}, frames {self.frames[0]} to {self.frames[-1]}")
        else:
            self._title.setText("Select an object that has boxes.")
        self.items.replace(rows)
        self._mark_playhead()
        boxes = {row.frame: row.box for row in rows if row.box}
        crops = self.crops = {key: self.crops[key] for key in boxes.items() if key in self.crops}
        missing = [frame for frame, box in boxes.items() if (frame, box) not in crops]
        if video is None or not session.ready or not missing:
            return None

        def decode(progress: Progress) -> None:
            with closing(video.frames(missing)) as pictures:
                for done, (frame, picture) in enumerate(pictures):
                    progress("Making the contact sheet", done, len(missing))
                    region = square_round(boxes[frame], _CONTEXT)
                    crops[frame, boxes[frame]] = as_image(
                        crop(picture, region, _CROP_SIDE, _CROP_SIDE, fill=40)
                    )

        self._timer.start()
        return decode

    def _repaint(self) -> None:
        self.grid.viewport().update()
        if not self.on_screen and not self.refresher.idle:
            self.refresher.cancel()
            self._subject = None
            self.outdate()
        if self.refresher.idle:
            self._timer.stop()

    def _mark_playhead(self) -> None:
        rows: Sequence[Row] = self.items.items
        index = next((i for i, row in enumerate(rows) if row.frame == self._session.frame), None)
        if index is None:
            self.grid.clearSelection()
        else:
            self.grid.setCurrentIndex(self.items.index(index, 0))

    def _go_to(self, index: Index) -> None:
        if index.isValid() and (frame := self.items.items[index.row()].frame) != self._session.frame:
            self._session.seek(frame)

    def _turner(self, direction: int, name: str) -> QToolButton:
        button = QToolButton()
        button.setIcon(icon(name))
        button.setToolTip(plain_tip(f"Go to the {name} sheet"))
        button.setAccessibleName(f"{name} sheet")
        button.clicked.connect(
            lambda: self._session.seek(self.frames.start + direction * SHEET_FRAMES * self.stride.value())
        )
        return button

    def _resize_tiles(self, side: int) -> None:
        self._tiles.side = side
        self.grid.doItemsLayout()

    def _reset(self) -> None:
        self._timer.stop()
        self.crops, self.frames, self._subject = {}, range(0), None
        self.items.replace([])


class _Tiles(QStyledItemDelegate):
    """A crop with its box, over its frame number and a sign: ◆ drawn, ✓ accepted, ? unsure, ◐ occluded."""

    def __init__(self, sheet: ContactSheet) -> None:
        super().__init__(sheet)
        self._sheet = sheet
        self.side = 38

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(self.side + 2, self.side + option.fontMetrics.ascent() + 2)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row: Row = self._sheet.items.items[index.row()]
        tile = QRect(option.rect.left() + 1, option.rect.top() + 1, self.side, self.side)
        foot = option.rect.adjusted(1, self.side + 1, -1, -1)
        unsure = not row.source.is_users and (
            row.visibility is Visibility.LOST or (row.confidence or 1) < SURE
        )
        with saved(painter):
            painter.setFont(small_font())
            painter.setPen(QColor(colours().text))
            if row.box and (image := self._sheet.crops.get((row.frame, row.box))):
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                painter.drawImage(tile, image)
                scale = self.side / square_round(row.box, _CONTEXT).w
                box = Box.around(*QRectF(tile).center().toTuple(), row.box.w * scale, row.box.h * scale)
                painter.setPen(pen("white"))
                painter.drawRect(QRectF(*box))
                painter.setPen(QColor(colours().text))
            else:
                painter.fillRect(tile, QColor(colours().window))
                painter.drawText(tile, CENTRE, "" if row.box else row.visibility.name.lower())
            if unsure:
                painter.fillRect(foot, shade := confidence_colour(min(row.confidence or 0, 0.5)))
                painter.setPen(text_on(shade))
            sign = "◆" if row.is_key else "✓" if row.source is Source.ACCEPTED else "?" if unsure else ""
            sign = "◐" * (row.visibility is Visibility.OCCLUDED) + sign
            painter.drawText(foot, RIGHT, sign)
            if painter.fontMetrics().horizontalAdvance(f"{row.frame}{sign}") <= foot.width():
                painter.drawText(foot, LEFT, str(row.frame))
            if option.state & QStyle.StateFlag.State_Selected:
                painter.setPen(pen(colours().accent, 3))
                painter.drawRect(option.rect.adjusted(1, 1, -2, -2))
