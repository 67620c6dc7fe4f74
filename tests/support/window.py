"""Works a window as a user does, and gives it a quick tracker that a test can hold back."""

import threading
import time

import cv2
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QLineEdit, QMessageBox

from tracklens import State, Step, Tracker, TrackerSpec
from tracklens.trackers.apart import before_slow_work

LEFT, NO_KEYS = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


class Matcher(Tracker):
    """Finds the first box's pixels again."""

    allowance: threading.Semaphore | None = None
    """If set, each step takes one from it."""

    def begin(self, frame, box):
        left, top = max(round(box.x), 0), max(round(box.y), 0)
        left, top = min(left, frame.shape[1] - 1), min(top, frame.shape[0] - 1)
        self._patch = frame[top : top + max(round(box.h), 1), left : left + max(round(box.w), 1)].copy()
        self._box = box.moved(-left, -top)

    def follow(self, frame):
        if self.allowance:
            self.allowance.acquire(timeout=30)
        _, score, _, corner = cv2.minMaxLoc(cv2.matchTemplate(frame, self._patch, cv2.TM_CCOEFF_NORMED))
        score = min(max(score, 0), 1)
        return Step(self._box.moved(*corner), score, State.TRACKING if score > 0.7 else State.LOST)


MATCHER = TrackerSpec(name="matcher", summary="Template matching.", tracker=f"{__name__}:Matcher")


def prepare_for_ever(parameters, progress):
    before_slow_work()
    while True:
        progress("Preparing for ever", 0, None)
        time.sleep(0.05)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "The window did not get there."
        QApplication.processEvents()
        time.sleep(0.002)


def wait_until_idle(window):
    session = window.session
    for _ in range(2):  # What ends in the first round may queue more.
        QApplication.processEvents()
        wait_until(lambda: session.tasks.idle and not session.loader.busy and not session.jobs.running)


def press(window, *keys):
    """Press each of `keys`, such as "Shift+T", on the canvas."""
    for key in keys:
        window.activateWindow()
        window.canvas.setFocus()
        wait_until(window.canvas.hasFocus)
        combination = QKeySequence(key)[0]
        QTest.keyClick(window.canvas, combination.key(), combination.keyboardModifiers())


def drag(widget, start, end, button=LEFT, keys=NO_KEYS):
    QTest.mousePress(widget, button, keys, start.toPoint())
    QTest.mouseMove(widget, ((start + end) / 2).toPoint())
    QTest.mouseMove(widget, end.toPoint())
    QTest.mouseRelease(widget, button, keys, end.toPoint())


def on_canvas(window, x, y):
    return window.canvas.viewport.transform.map(QPointF(x, y))


def draw(window, box, keys=NO_KEYS):
    left, top, right, bottom = box.corners
    drag(window.canvas, on_canvas(window, left, top), on_canvas(window, right, bottom), keys=keys)


def dialogs(window, kind=QDialog):
    return [dialog for dialog in window.findChildren(kind) if dialog.isVisible()]


def dialog(window, kind=QDialog):
    wait_until(lambda: dialogs(window, kind), seconds=30)
    found = dialogs(window, kind)[-1]
    found.activateWindow()
    wait_until(found.isActiveWindow, seconds=30)
    return found


def answer(window, button="OK"):
    """Click a button of the message box, and give its text."""
    box = dialog(window, QMessageBox)
    text = box.text()
    [match] = [each for each in box.buttons() if each.text().startswith(button)]
    match.click()
    return text


def pick_file(window, path):
    chooser = dialog(window, QFileDialog)
    chooser.findChild(QLineEdit, "fileNameEdit").setText(str(path))
    chooser.accept()
