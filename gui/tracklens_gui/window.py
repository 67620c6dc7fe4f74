"""The main window. It only puts the parts together."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QMenu, QStackedWidget, QVBoxLayout, QWidget

from tracklens_gui import debugger, review, transfer
from tracklens_gui.actions import Action, ActionTable
from tracklens_gui.canvas.view import Canvas
from tracklens_gui.chrome.appearance import appearance_rows
from tracklens_gui.chrome.bars import MainBar, TransportBar
from tracklens_gui.chrome.help import help_rows
from tracklens_gui.chrome.hints import HintBar
from tracklens_gui.chrome.layout import Layout
from tracklens_gui.chrome.status import StatusBar
from tracklens_gui.chrome.welcome import Welcome
from tracklens_gui.contribution import Contribution, Dock, Place
from tracklens_gui.control.corrections import Corrections
from tracklens_gui.control.documents import Documents
from tracklens_gui.control.editing import Editing
from tracklens_gui.control.file_menu import FileMenu
from tracklens_gui.control.following import Follower
from tracklens_gui.control.objects import Objects
from tracklens_gui.control.playback import Playback
from tracklens_gui.control.sample import Sample
from tracklens_gui.control.trackers import Trackers
from tracklens_gui.control.tracking import Tracking
from tracklens_gui.objects.details import Details
from tracklens_gui.objects.listing import ObjectList
from tracklens_gui.overrides import guard_overrides
from tracklens_gui.session import Session
from tracklens_gui.timeline.view import Timeline


class Window(QMainWindow):
    def __init__(self) -> None:
        guard_overrides()
        super().__init__()
        self.session = session = Session(self)
        appearance = appearance_rows(session)
        self.canvas, self.timeline, self.objects = Canvas(session), Timeline(session), ObjectList(session)
        self.documents, self.playback, self.trackers = (
            Documents(session),
            Playback(session),
            Trackers(session),
        )
        self.tracking = Tracking(session, self.canvas.pointer)
        corrections = Corrections(session, self.tracking)
        self.editing = Editing(session, self.canvas.pointer, corrections)
        self._follower = Follower(session)
        objects = Objects(session)
        self.details = Details(session, objects.set_label, self.editing.adjust)

        lanes = QWidget()
        own = Contribution(
            docks=(
                Dock(
                    id="objects",
                    title="Objects",
                    tip="The objects, and the selected one's details",
                    widget=_stack(QWidget(), self.objects, self.details),
                    place=Place.LEFT_TOP,
                ),
                Dock(
                    id="timeline",
                    title="Timeline",
                    tip="A lane for each object",
                    widget=lanes,
                    place=Place.BOTTOM,
                    titled=False,
                ),
            ),
            key_widgets=(self.canvas, self.timeline, self.objects),
        )
        parts = [own, *(package.contribute(session) for package in (review, debugger, transfer))]
        self.canvas.overlays = [overlay for part in parts for overlay in part.overlays]
        self.docks = Layout(self, session, [dock for part in parts for dock in part.docks])
        controllers = (
            FileMenu(session, self.documents),
            Sample(session, self.documents, self.tracking),
            self.editing,
            objects,
            self.tracking,
            corrections,
            self.trackers,
            self.playback,
            self.canvas,
            self.timeline,
            self.docks,
        )
        self.table: ActionTable = ActionTable(
            self,
            [
                *(row for controller in controllers for row in controller.rows()),
                *(row for part in parts for row in part.actions),
                *appearance,
                *help_rows(self, lambda: self.table.rows),
                Action(
                    "quit",
                    "Quit",
                    "Close tracklens; everything is saved",
                    self.close,
                    keys=("Ctrl+Q",),
                    menu="File",
                    group=99,
                ),
            ],
        )
        for widget in (widget for part in parts for widget in part.key_widgets):
            self.table.give_keys_to(widget)
        menus, self._object_menu = self.table.fill_menus(self.menuBar()), QMenu(self, toolTipsVisible=True)
        self._object_menu.addActions(
            [self.table[id] for id in ("track", "track_back", "fill", "interpolate")]
        )
        self._object_menu.addSeparator()
        self._object_menu.addActions(menus["Object"].actions())

        self._toolbar = MainBar(session, self.table, self.trackers)
        self.addToolBar(self._toolbar)
        _stack(lanes, TransportBar(session, self.table, self.playback), self.timeline)
        self.status = StatusBar(session)
        self.setStatusBar(self.status)
        self.hints = HintBar(session, self.table, self.canvas.pointer)
        self._pages = QStackedWidget()
        self._pages.addWidget(Welcome(session, self.table, self.documents.open))
        self._pages.addWidget(_stack(QWidget(), self.hints, self.canvas))
        self.setCentralWidget(self._pages)
        self.setAcceptDrops(True)
        self._connect()
        self._show_document()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.docks.remember()
        self.documents.close()
        self.hide()  # Workers may take a moment to stop.
        self.documents.shut_down()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            _accept_as_copy(event)

    def dropEvent(self, event: QDropEvent) -> None:
        url = next(url for url in event.mimeData().urls() if url.isLocalFile())
        _accept_as_copy(event)
        path = Path(url.toLocalFile())
        if self.session.editable and transfer.is_label_file(path):
            transfer.import_file(self.session, path)
        else:
            self.documents.open(path)

    def _connect(self) -> None:
        session = self.session
        session.opened.connect(self._show_document)
        session.typing_done.connect(self.canvas.setFocus)
        for signal in (
            session.opened,
            session.selection_changed,
            session.labels_changed,
            session.setup_changed,
            session.actions_changed,
            session.jobs.changed,
            self.canvas.pointer.changed,
        ):
            signal.connect(self.table.refresh)
        session.frame_changed.connect(self.table.refresh_soon)
        for view in (self.canvas, self.timeline):
            view.menu_requested.connect(self._object_menu.popup)
        self.objects.customContextMenuRequested.connect(
            lambda point: self._object_menu.popup(self.objects.viewport().mapToGlobal(point))
        )

    def _show_document(self) -> None:
        project, video = self.session.project, self.session.video
        path = video.path if video else project.path if project else None
        name = path.name if path else ""
        # Qt takes "[*]" in a title for a mark of unsaved work, unless it is doubled.
        self.setWindowTitle(f"{name.replace('[*]', '[*][*]')} - tracklens" if name else "tracklens")
        self._pages.setCurrentIndex(int(project is not None))
        self._toolbar.setVisible(project is not None)
        self.table.refresh()
        if project:
            self.canvas.setFocus()


def _accept_as_copy(event: QDropEvent) -> None:
    """The proposed action may be a move, after which the source may delete the file."""
    event.setDropAction(Qt.DropAction.CopyAction)
    event.accept()


def _stack(column: QWidget, *widgets: QWidget) -> QWidget:
    """Fill `column` with the widgets, one under another."""
    layout = QVBoxLayout(column)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(0)
    for widget in widgets:
        layout.addWidget(widget)
    return column
