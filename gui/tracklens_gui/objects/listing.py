"""The object list: select, rename, hide and lock."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QSize, Qt
from PySide6.QtGui import QColor, QFont, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QFrame, QHeaderView, QTableView

from tracklens.project import Change, Track
from tracklens_gui.captions import frames_text, track_colour, track_title
from tracklens_gui.icons import icon, swatch
from tracklens_gui.messages import explaining, plain_tip
from tracklens_gui.session import Session
from tracklens_gui.theme import colours
from tracklens_gui.widgets import ROOT, Index, paint_if_empty

Role = Qt.ItemDataRole

_TITLE, _HIDDEN, _LOCKED = range(3)
_TIPS = {_HIDDEN: "Click to hide or show (H)", _LOCKED: "Click to lock or unlock (L)"}


class _Model(QAbstractTableModel):
    def __init__(self, session: Session, parent: QTableView) -> None:
        super().__init__(parent)
        self._session = session
        self.tracks: list[Track] = []
        self._absent: set[int] = set()
        """Of the objects in view, those with no box on this frame."""

    def read(self) -> None:
        tracks = list(self._session.project.tracks.values()) if self._session.project else []
        if [track.id for track in tracks] == [track.id for track in self.tracks]:
            self.tracks = tracks
            self._announce()
        else:
            self.beginResetModel()
            self.tracks = tracks
            self.endResetModel()

    def follow_playhead(self, rows: range) -> None:
        project, frame = self._session.project, self._session.frame
        ids = (track.id for track in self.tracks[rows.start : rows.stop])
        absent = {id for id in ids if not (project and (row := project.row(id, frame)) and row.box)}
        if absent != self._absent:
            self._absent = absent
            self._announce()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.tracks)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else 3

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
        return (
            flags | Qt.ItemFlag.ItemIsEditable
            if index.column() == _TITLE and self._session.editable
            else flags
        )

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        track, column = self.tracks[index.row()], index.column()
        if role == Role.DecorationRole:
            if column == _TITLE:
                return swatch(track_colour(track).name())
            if column == _HIDDEN:
                return icon("hidden") if track.hidden else icon("shown", faint=True)
            return icon("locked") if track.locked else icon("unlocked", faint=True)
        if role == Role.ToolTipRole:
            return _TIPS.get(column) or plain_tip(self._describe(track))
        if role == Role.ForegroundRole and (track.hidden or track.id in self._absent):
            return QColor(colours().muted)
        if role == Role.FontRole and track.id in self._absent:
            font = QFont()
            font.setItalic(True)
            return font
        if column == _TITLE and role in (Role.DisplayRole, Role.EditRole):
            return track.name if role == Role.EditRole else track_title(track)
        return None

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        self.change(self.tracks[index.row()], name=str(value).strip())
        return True

    def change(self, track: Track, **fields: Any) -> None:
        explaining(self._session.window, self._session.require_project().update_track)(track.id, **fields)

    def _describe(self, track: Track) -> str:
        extent = self._session.require_project().layer().extent(track.id)
        here = " It has no box on this frame." if track.id in self._absent else ""
        where = frames_text(extent) if extent else "no frames"
        return f"{track_title(track)} ({track.label}), {where}.{here} Double-click to rename."

    def _announce(self) -> None:
        if self.tracks:
            self.dataChanged.emit(self.index(0, _TITLE), self.index(len(self.tracks) - 1, _LOCKED))


class ObjectList(QTableView):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._model = _Model(session, self)
        self.setModel(self._model)
        self.setAccessibleName("Objects")
        self.setToolTip("Click an object to select it; right-click for its commands")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setMinimumHeight(60)
        self.setIconSize(QSize(16, 16))
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setEditTriggers(QAbstractItemView.EditTrigger.DoubleClicked)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)
        header = self.horizontalHeader()
        header.hide()
        header.setMinimumSectionSize(24)
        header.setDefaultSectionSize(24)
        header.setSectionResizeMode(_TITLE, QHeaderView.ResizeMode.Stretch)
        self.clicked.connect(self._toggle)
        self.selectionModel().selectionChanged.connect(self._select)
        session.opened.connect(self._read)
        session.labels_changed.connect(self._on_change)
        session.selection_changed.connect(self._show_selection)
        for signal in (session.frame_changed, self.verticalScrollBar().valueChanged):
            signal.connect(self._follow_playhead)

    def sizeHint(self) -> QSize:
        return QSize(220, 60)  # It takes whatever the details under it leave.

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        paint_if_empty(self, "Each box that you draw starts an object here.")

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._follow_playhead()

    def _on_change(self, change: Change) -> None:
        self._read() if change.structure else self._follow_playhead()

    def _follow_playhead(self) -> None:
        top = max(self.rowAt(0), 0)
        self._model.follow_playhead(
            range(top, top + self.height() // self.verticalHeader().defaultSectionSize() + 1)
        )

    def _read(self) -> None:
        self._model.read()
        self._show_selection()
        self._follow_playhead()

    def _show_selection(self) -> None:
        ids = [track.id for track in self._model.tracks]
        if self._session.selected in ids:
            self.selectRow(ids.index(self._session.selected))
        else:
            self.clearSelection()

    def _select(self) -> None:
        if rows := self.selectionModel().selectedRows():
            self._session.select(self._model.tracks[rows[0].row()].id)

    def _toggle(self, index: QModelIndex) -> None:
        track = self._model.tracks[index.row()]
        if not self._session.editable:
            return
        if index.column() == _HIDDEN:
            self._model.change(track, hidden=not track.hidden)
        elif index.column() == _LOCKED:
            self._model.change(track, locked=not track.locked)
