"""A user who works the window at random, by its keys, its mouse, its fields and its dialogs."""

import random
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from PySide6.QtCore import QCoreApplication, QEvent, QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QDrag, QKeySequence, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QColorDialog,
    QComboBox,
    QDialog,
    QFileDialog,
    QLineEdit,
    QMessageBox,
    QPushButton,
    QTabBar,
    QWidget,
)

from tracklens.trackers.registry import tracker_names
from tracklens_gui.actions import Action
from tracklens_gui.window import Window

LEFT_OUT = ("quit", "log", "open_sample", "show_me")
"""These end the window, start another program, or would edit the user's own copy of the sample."""
_FAVOURITES = (
    "track",
    "track_back",
    "track_all",
    "fill",
    "undo",
    "undo",
    "redo",
    "stop",
    "on_10",
    "next_object",
)
_TEXTS = ("", "0", "3", "17", "-4", "99999", "0.5", "1,5", "0:01", "cat", "<b>&x", "=1+1", " ")
_CONTROLS = (
    QAbstractButton,
    QAbstractScrollArea,
    QAbstractSlider,
    QAbstractSpinBox,
    QComboBox,
    QLineEdit,
    QTabBar,
)
Button, Key, Modifier = Qt.MouseButton, Qt.Key, Qt.KeyboardModifier


def pause(seconds: float = 0) -> None:
    end = time.monotonic() + seconds
    while True:
        QApplication.processEvents()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        if time.monotonic() >= end:
            return
        time.sleep(0.003)


class Monkey:
    """It opens and writes files only within `folder`."""

    window: Window

    def __init__(self, pick: random.Random, folder: Path) -> None:
        self._pick, self._folder, self._names = pick, folder, count()
        self.history: deque[str] = deque(maxlen=40)
        self.commands: Counter[str] = Counter()

    def act(self) -> None:
        moves: dict[Callable[[], None], int] = {
            self._command: 35,
            self._favourite: 20,
            lambda: self._use_mouse(self.window.canvas): 10,
            self._drag_a_box: 10,
            lambda: self._use_mouse(self.window.timeline.viewport()): 8,
            lambda: self._poke(self.window): 14,
            self._back_to_parts: 3,
        }
        if popup := QApplication.activePopupWidget():
            popup.close()
        elif isinstance(dialog := QApplication.activeModalWidget(), QDialog):
            self._answer(dialog)
        else:
            self._pick.choices(list(moves), list(moves.values()))[0]()

    def run(self, action: str) -> None:
        self.history.append(action)
        self.window.table[action].trigger()

    def drag(self, widget: QWidget, start: QPoint, end: QPoint, *, plain: bool = False) -> None:
        pick, button, keys = self._pick, Button.LeftButton, Modifier.NoModifier
        if not plain:
            button = pick.choices([button, Button.RightButton, Button.MiddleButton], (18, 1, 1))[0]
            keys = pick.choices([keys, Modifier.ShiftModifier, Modifier.ControlModifier], (16, 3, 1))[0]
        self.history.append(f"drag {type(widget).__name__} {start.toTuple()} {end.toTuple()} {button} {keys}")
        QTest.mousePress(widget, button, keys, start)
        with _answering_qt():
            QTest.mouseMove(widget, end)
        if not plain and widget is self.window.canvas and pick.random() < 0.1:
            self._favourite()
        QTest.mouseRelease(widget, button, keys, end)

    def _command(self) -> None:
        """The rarely possible ones get their turn too: of three, it takes the one that has run least."""
        rows = [row for row in self.window.table.rows if row.enabled() and row.id not in LEFT_OUT]
        row = min(self._pick.choices(rows, k=3), key=lambda row: self.commands[row.id])
        self._press(row) if row.keys and self._pick.random() < 0.5 else self.run(row.id)

    def _press(self, row: Action) -> None:
        self.history.append(f"key {row.keys[0]}")
        self.window.activateWindow()
        self.window.canvas.setFocus()
        combination = QKeySequence(row.keys[0])[0]  # type: ignore[index]
        QTest.keyClick(self.window.canvas, combination.key(), combination.keyboardModifiers())

    def _favourite(self) -> None:
        self.run(self._pick.choice(_FAVOURITES))

    def _back_to_parts(self) -> None:
        """Or the slow trackers, and settings that cannot work, would take most of the time."""
        for name in tracker_names():
            self.window.session.set_overrides(name, {})
        self.run("tracker_parts")

    def _drag_a_box(self) -> None:
        """By its middle, an edge or a corner."""
        canvas, pick = self.window.canvas, self._pick
        if boxes := [row.box for _, row in canvas.pointer.shown() if row.box]:
            rect = canvas.viewport.to_widget(pick.choice(boxes))
            across, down = pick.choices((0, 0.5, 1), k=2)
            start = (rect.topLeft() + QPointF(across * rect.width(), down * rect.height())).toPoint()
            if canvas.isVisible() and canvas.rect().contains(start):
                self.drag(canvas, start, start + QPoint(pick.randint(-25, 25), pick.randint(-25, 25)))

    def _use_mouse(self, widget: QWidget) -> None:
        if not widget.isVisible() or widget.rect().isEmpty():
            return
        pick, chance = self._pick, self._pick.random()
        at = QPoint(pick.randrange(widget.width()), pick.randrange(widget.height()))
        if chance < 0.1:
            turn, phase = QPoint(0, pick.choice((-360, -120, 120, 360))), Qt.ScrollPhase.NoScrollPhase
            self.history.append(f"wheel {type(widget).__name__} {turn.y()}")
            where = QPointF(at), QPointF(widget.mapToGlobal(at))
            wheel = QWheelEvent(*where, QPoint(), turn, Button.NoButton, Modifier.NoModifier, phase, False)
            QApplication.sendEvent(widget, wheel)
        elif chance < 0.2:
            self.history.append(f"double click {type(widget).__name__}")
            for click in (QTest.mouseClick, QTest.mouseDClick, QTest.mouseRelease):
                click(widget, Button.LeftButton, Modifier.NoModifier, at)
        else:
            self.drag(
                widget, at, at + QPoint(pick.randint(-120, 120), pick.randint(-120, 120)) * (chance < 0.7)
            )

    def _poke(self, parent: QWidget) -> None:
        """Work any control that the user could reach."""
        controls = [
            each
            for each in parent.findChildren(QWidget)
            if isinstance(each, _CONTROLS) and each.isEnabled() and not each.visibleRegion().isEmpty()
        ]
        if not controls:
            return
        pick, control = self._pick, self._pick.choice(controls)
        name = control.objectName() or control.accessibleName() or control.toolTip()[:40]
        self.history.append(f"poke {type(control).__name__} {name}")
        if isinstance(control, QAbstractButton):
            has_menu = isinstance(control, QPushButton) and control.menu()  # It would wait for an answer.
            if not has_menu and not name.startswith((*LEFT_OUT, "qt_toolbar_ext")):
                control.click()
        elif isinstance(control, QLineEdit):
            control.setFocus()
            control.selectAll()
            QTest.keyClicks(control, pick.choice(_TEXTS))
            if pick.random() < 0.7:
                QTest.keyClick(control, Key.Key_Return)
        elif isinstance(control, QAbstractScrollArea | QTabBar):
            self._use_mouse(control if isinstance(control, QTabBar) else control.viewport())
        else:
            QTest.keyClick(control, pick.choice((Key.Key_Up, Key.Key_Down)))

    def _answer(self, dialog: QDialog) -> None:
        pick, chance = self._pick, self._pick.random()
        self.history.append(f"answer {type(dialog).__name__} {dialog.windowTitle()!r}")
        if isinstance(dialog, QMessageBox):
            pick.choice(dialog.buttons()).click()
        elif chance < 0.1:
            dialog.reject()
        elif isinstance(dialog, QFileDialog):
            self._choose_file(dialog)
        elif isinstance(dialog, QColorDialog):
            dialog.accept()
        elif chance < 0.4:
            pause(0.3)  # Its button may wait for a worker.
            if dialog is QApplication.activeModalWidget():
                QTest.keyClick(dialog, Key.Key_Return)
        else:
            self._poke(dialog)

    def _choose_file(self, dialog: QFileDialog) -> None:
        """A new name to write; to read, mostly a file of the kind asked for, and sometimes any."""
        if dialog.acceptMode() is QFileDialog.AcceptMode.AcceptSave:
            paths = [self._folder / f"written-{next(self._names)}"]
        else:
            wants_folder = dialog.fileMode() is QFileDialog.FileMode.Directory
            paths = sorted(path for path in self._folder.glob("[!.]*") if path.is_dir() == wants_folder)
            paths = [path for path in paths if not path.name.endswith(("-wal", "-shm", "-journal", "lock"))]
            if self._pick.random() < 0.8:
                paths = [path for path in paths if f"*{path.suffix}" in dialog.selectedNameFilter()] or paths
        field = dialog.findChild(QLineEdit, "fileNameEdit")
        assert field is not None
        field.setText(str(path := self._pick.choice(paths)))
        self.history.append(path.name)
        with _answering_qt():
            dialog.accept()


@contextmanager
def _answering_qt() -> Iterator[None]:
    """Qt itself waits, in a nested loop, for the release of dragged text and on a file dialog's questions."""

    def answer() -> None:
        QDrag.cancel()
        box = QApplication.activeModalWidget()
        if isinstance(box, QMessageBox) and isinstance(box.parent(), QFileDialog):
            print("Qt's file dialog said:", box.text(), flush=True)
            box.buttons()[0].click()

    timer = QTimer(interval=200)
    timer.timeout.connect(answer)
    timer.start()
    try:
        yield
    finally:
        timer.stop()
