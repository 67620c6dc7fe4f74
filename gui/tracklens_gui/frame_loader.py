"""Decodes the frame at the playhead on a worker. The latest request wins."""

from concurrent.futures import ThreadPoolExecutor

from PySide6.QtCore import QObject, Qt, Signal, Slot

from tracklens.errors import TracklensError
from tracklens.video import Video


class FrameLoader(QObject):
    loaded = Signal(int, object)
    failed = Signal(int, str)
    _decoded = Signal(object, int, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._worker = ThreadPoolExecutor(1, "tracklens frames")
        self._wanted: tuple[Video, int] | None = None
        self.busy = False
        self._decoded.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def request(self, video: Video, index: int) -> None:
        self._wanted = (video, index)
        if not self.busy:
            self.busy = True
            self._worker.submit(self._decode, video, index)

    def forget(self) -> None:
        """Drop whatever is on its way."""
        self._wanted = None

    def shut_down(self) -> None:
        self.forget()
        self._worker.shutdown()

    def _decode(self, video: Video, index: int) -> None:
        try:
            self._decoded.emit(video, index, video[index])
        except Exception as error:
            self._decoded.emit(video, index, error)

    @Slot(object, int, object)
    def _deliver(self, video: Video, index: int, outcome: object) -> None:
        self.busy = False
        if self._wanted is None:
            return
        wanted_video, wanted_index = self._wanted
        if wanted_video is not video or wanted_index != index:
            self.request(wanted_video, wanted_index)
        if wanted_video is not video:
            return
        # A frame that was overtaken is still shown: that is what makes scrubbing feel live.
        if isinstance(outcome, TracklensError | OSError):
            self.failed.emit(index, str(outcome))
        elif isinstance(outcome, Exception):
            raise outcome
        else:
            self.loaded.emit(index, outcome)
