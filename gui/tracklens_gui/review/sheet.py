"""The contact sheet: an object's crops, hundreds at a time."""

from contextlib import closing

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import (
    QHBoxLayout,
    QListView,
    QSlider,
    QSpinBox,
    QToolButton,
)

from tracklens.progress import Progress
from tracklens.project import Layer
from tracklens_gui.actions import Action
from tracklens_gui.captions import row_text, track_title
from tracklens_gui.icons import icon
from tracklens_gui.messages import plain_label, plain_tip, tipped
from tracklens_gui.panels.listing import Items
from tracklens_gui.panels.page import Page
from tracklens_gui.panels.refresher import Refresher, Work
from tracklens_gui.review.tiles import LARGEST_SIDE, Tiles, cut, shape_for
from tracklens_gui.session import Session
from tracklens_gui.timeline.view import span_between
from tracklens_gui.widgets import Index, leaving_focus

SHEET_FRAMES = 500
_FIRST_SIDE = 40
_PAINT_MS = 150
_REST_MS = 3000
_TIP = "Click a crop to go there. Shift+click selects the frames up to it, and Enter accepts them."


class ContactSheet(Page):
    """Shows the sheet that the playhead is on. A crop is decoded again only when its box changes."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.frames = range(0)
        self._subject: object = None
        self._layer: Layer | None = None
        self.refresher = Refresher(session, self._plan, lambda _: self._repaint(), _REST_MS)
        self.items = Items(["Crop"], lambda row: [f"Frame {row.frame}: {row_text(row)}.\n{_TIP}"])
        self.grid = QListView(flow=QListView.Flow.LeftToRight, isWrapping=True, uniformItemSizes=True)
        self.grid.setResizeMode(QListView.ResizeMode.Adjust)
        self.grid.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.grid.setAccessibleName("Contact sheet")
        self.grid.setToolTip(plain_tip(_TIP))
        self.grid.setModel(self.items)
        self.tiles = Tiles(self.items, session.preferences.get("crop_side", int, _FIRST_SIDE), self)
        self.grid.setItemDelegate(self.tiles)
        self.grid.setSelectionMode(QListView.SelectionMode.NoSelection)
        self._timer = QTimer(self, interval=_PAINT_MS)
        self._timer.timeout.connect(self._repaint)
        self._title = plain_label(muted=True)
        self._title.setMinimumWidth(1)
        self.stride = QSpinBox(prefix="1 frame in ", minimum=1, maximum=1000)
        self.stride.setSpecialValueText("every frame")
        self.stride.setKeyboardTracking(False)
        self.stride.setToolTip("Show only every n-th frame, to see more of the video on one sheet")
        size = leaving_focus(tipped(QSlider(Qt.Orientation.Horizontal), "The size of the crops", "Size"))
        size.setRange(24, LARGEST_SIDE)
        size.setValue(self.tiles.side)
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

    def rows(self) -> list[Action]:
        def toggle() -> None:
            dock = self.parentWidget()
            dock.close() if dock and self.on_screen else self._session.dock_wanted.emit("contact_sheet")

        return [
            Action(
                "contact_sheet",
                "Contact sheet",
                "Check hundreds of the selected object's frames at a glance, or go back to the timeline",
                toggle,
                menu="Go",
                group=60,
                keys=("B",),
                icon="sheet",
                enabled=lambda: self._session.project is not None,
            )
        ]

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
        if (shape := shape_for(list(boxes.values()))) != self.tiles.shape:
            self.tiles.shape, self.tiles.crops = shape, {}
            self.grid.doItemsLayout()
        crops = self.tiles.crops = {
            key: self.tiles.crops[key] for key in boxes.items() if key in self.tiles.crops
        }
        missing = [frame for frame, box in boxes.items() if (frame, box) not in crops]
        if video is None or not session.ready or not missing:
            return None

        def decode(progress: Progress) -> None:
            with closing(video.frames(missing)) as pictures:
                for done, (frame, picture) in enumerate(pictures):
                    progress("Making the contact sheet", done, len(missing))
                    crops[frame, boxes[frame]] = cut(picture, boxes[frame], shape)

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
        session = self._session
        self.tiles.playhead, self.tiles.span = session.frame, session.span or range(0)
        if (
            index := next((i for i, row in enumerate(self.items.items) if row.frame == session.frame), None)
        ) is not None:
            self.grid.setCurrentIndex(self.items.index(index, 0))
        self.grid.viewport().update()

    def _go_to(self, index: Index) -> None:
        session = self._session
        if not index.isValid() or (frame := self.items.items[index.row()].frame) == session.frame:
            return
        if QGuiApplication.keyboardModifiers() & Qt.KeyboardModifier.ShiftModifier:
            span = session.span or range(session.frame, session.frame + 1)
            anchor = span[-1] if session.frame == span[0] else span[0]
            session.select_span(span_between(anchor, frame))
        elif session.span and frame not in session.span:
            session.select_span(None)
        session.seek(frame)

    def _turner(self, direction: int, name: str) -> QToolButton:
        button = QToolButton(autoRaise=True)
        button.setIcon(icon(name))
        button.setToolTip(plain_tip(f"Go to the {name} sheet"))
        button.setAccessibleName(f"{name} sheet")
        button.clicked.connect(
            lambda: self._session.seek(self.frames.start + direction * SHEET_FRAMES * self.stride.value())
        )
        return button

    def _resize_tiles(self, side: int) -> None:
        self.tiles.side = side
        self._session.preferences.set("crop_side", side)
        self.grid.doItemsLayout()

    def _reset(self) -> None:
        self._timer.stop()
        self.tiles.crops, self.frames, self._subject = {}, range(0), None
        self.items.replace([])
