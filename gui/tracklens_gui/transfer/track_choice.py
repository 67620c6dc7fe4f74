"""The objects of a project as a list to tick."""

from collections.abc import Iterable

from PySide6.QtCore import QAbstractListModel, QObject, Qt

from tracklens.project import Track
from tracklens_gui.captions import track_colour, track_title
from tracklens_gui.icons import swatch
from tracklens_gui.widgets import ROOT, Index


class TrackChoice(QAbstractListModel):
    """A model rather than items, so that a hundred thousand objects cost no more than ten."""

    def __init__(self, tracks: Iterable[Track], parent: QObject) -> None:
        super().__init__(parent)
        self._tracks = list(tracks)
        self.ticked = {track.id for track in self._tracks}

    @property
    def chosen(self) -> frozenset[int] | None:
        """None for all."""
        return None if len(self.ticked) == len(self._tracks) else frozenset(self.ticked)

    def tick_only(self, ids: Iterable[int]) -> None:
        self.ticked = set(ids)
        if self._tracks:
            self.dataChanged.emit(self.index(0), self.index(len(self._tracks) - 1))

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self._tracks)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsUserCheckable

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        track = self._tracks[index.row()]
        match role:
            case Qt.ItemDataRole.DisplayRole:
                return track_title(track)
            case Qt.ItemDataRole.DecorationRole:
                return swatch(track_colour(track).name())
            case Qt.ItemDataRole.CheckStateRole:
                return Qt.CheckState.Checked if track.id in self.ticked else Qt.CheckState.Unchecked
        return None

    def setData(self, index: Index, value: object, role: int = Qt.ItemDataRole.EditRole) -> bool:
        if role != Qt.ItemDataRole.CheckStateRole:
            return False
        id = self._tracks[index.row()].id
        self.tick_only(
            self.ticked | {id} if Qt.CheckState(value) is Qt.CheckState.Checked else self.ticked - {id}
        )
        return True
