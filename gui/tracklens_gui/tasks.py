"""Work that runs on a worker thread, reports its progress, can be cancelled and answers on the GUI thread."""

import logging
import threading
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal, Slot
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QProgressBar, QVBoxLayout, QWidget

from tracklens.errors import TracklensError
from tracklens.progress import Cancelled, Progress
from tracklens_gui.messages import explain, plain_label

T = TypeVar("T")

_POLL_MS = 100
_QUIET_MS = 400
_BAR_STEPS = 1000


class Task:
    def __init__(self, title: str) -> None:
        self.status: tuple[str, int, int | None] = (title, 0, None)
        """The last report: what is being done, the units done and their total."""
        self._cancelled = threading.Event()

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    def cancel(self) -> None:
        """Stop at the next progress report. Neither `done` nor `failed` is called after this."""
        self._cancelled.set()

    def report(self, what: str, done: int, total: int | None) -> None:
        if self.cancelled:
            raise Cancelled
        self.status = (what, done, total)


class Tasks(QObject):
    """Starts tasks, and knows which are still running so that none outlives the window."""

    _ended = Signal(object, object)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._threads: dict[Task, threading.Thread] = {}
        self._dialogs: dict[Task, _TaskDialog] = {}
        self._ended.connect(self._finish, Qt.ConnectionType.QueuedConnection)

    @property
    def idle(self) -> bool:
        return not self._threads

    def run(
        self,
        work: Callable[[Progress], T],
        done: Callable[[T], object] | None = None,
        *,
        failed: Callable[[Exception], object] | None = None,
        cancelled: Callable[[T | None], object] | None = None,
        title: str = "",
    ) -> Task:
        """Call `work` on a new thread, where it must touch no widget, then `done` or `failed` on this one.

        With a `title`, work that is not over at once gets a modal dialog with a progress bar and Cancel.
        Failures go to `show_error` unless `failed` is given. Once cancelled work has stopped,
        `cancelled` gets its result, if it had come that far, to dispose of.
        """
        task = Task(title)

        def conclude(result: Any, error: Exception | None) -> None:
            if task.cancelled or isinstance(error, Cancelled):
                if error and not isinstance(error, Cancelled | TracklensError | OSError):
                    logging.getLogger(__name__).error("Unexpected error in cancelled work", exc_info=error)
                if cancelled:
                    cancelled(result)
            elif error:
                (failed or self.show_error)(error)
            elif done:
                done(result)

        def body() -> None:
            try:
                conclusion = partial(conclude, work(task.report), None)
            except Exception as error:
                conclusion = partial(conclude, None, error)
            except BaseException as error:  # Such as a plug-in's `sys.exit`, which must not end the window.
                stand_in = RuntimeError(repr(error)).with_traceback(error.__traceback__)
                conclusion = partial(conclude, None, stand_in)
            self._ended.emit(task, conclusion)

        thread = threading.Thread(target=body, name=f"tracklens task {title}".strip())
        thread.start()
        self._threads[task] = thread
        if title:
            self._dialogs[task] = _TaskDialog(self._window, task)
        return task

    def show_error(self, error: Exception) -> None:
        """Explain what the user can put right. Anything else is raised, for the unexpected-error dialog."""
        if not isinstance(error, TracklensError | OSError):
            raise error
        explain(self._window, error)

    def cancel_all(self) -> list[threading.Thread]:
        """Cancel every task. The threads that are returned may still be on their way out."""
        for task in self._threads:
            task.cancel()
        return list(self._threads.values())

    @Slot(object, object)
    def _finish(self, task: Task, conclude: Callable[[], None]) -> None:
        self._threads.pop(task).join()
        if dialog := self._dialogs.pop(task, None):
            dialog.dismiss()
        conclude()


class _TaskDialog(QDialog):
    """Not a QProgressDialog, whose `setValue` runs the event loop."""

    def __init__(self, window: QWidget, task: Task) -> None:
        super().__init__(window)
        self._task = task
        self.setWindowTitle(task.status[0])
        self.setMinimumWidth(420)
        self._label = plain_label(wrap=True)
        self._bar = QProgressBar()
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        buttons.rejected.connect(self.reject)
        self.rejected.connect(task.cancel)
        layout = QVBoxLayout(self)
        for widget in (self._label, self._bar, buttons):
            layout.addWidget(widget)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._refresh)
        self._timer.start(_QUIET_MS)

    def dismiss(self) -> None:
        self._timer.stop()
        self.accept()
        self.deleteLater()

    def _refresh(self) -> None:
        what, done, total = self._task.status
        self._label.setText(what)
        show_progress(self._bar, done, total)
        self._timer.setInterval(_POLL_MS)
        if not self.isVisible() and not self._task.cancelled:
            self.open()


def show_progress(bar: QProgressBar, done: int, total: int | None) -> None:
    """Show `done` of `total`, which may pass Qt's 32 bits, or a busy bar until there is a share to show."""
    bar.setMaximum(_BAR_STEPS if total and done else 0)
    bar.setValue(min(done * _BAR_STEPS // total, _BAR_STEPS) if total else 0)
