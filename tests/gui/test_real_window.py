"""The installed command on a real X server, worked with real mouse and key events from open to export."""

import csv
import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack

import numpy as np
import pytest
from PIL import ImageGrab

from support.clips import moving_frames
from tracklens import Box
from tracklens.project import open_project
from tracklens.video.writer import write_mp4

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or not (shutil.which("Xvfb") and shutil.which("xdotool")),
    reason="needs Xvfb and xdotool",
)

SIZE, FRAMES = (240, 180), 30
MAGENTA = (255, 0, 255)


def eventually(look, what):
    deadline = time.monotonic() + 240
    while not (found := look()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        time.sleep(0.2)
    return found


class Screen:
    def __init__(self, display):
        self.display = display

    def do(self, *command):
        environment = os.environ | {"DISPLAY": self.display}
        return subprocess.run(
            ["xdotool", *map(str, command)], env=environment, capture_output=True, text=True
        ).stdout

    def find(self, title):
        return self.do("search", "--onlyvisible", "--name", title).split()

    def focus(self, title):
        """There is no window manager to do it."""
        self.do("windowfocus", "--sync", eventually(lambda: self.find(title), title)[-1])
        time.sleep(0.5)

    def bounds_of(self, colour):
        pixels = np.asarray(ImageGrab.grab(xdisplay=self.display).convert("RGB"), int)
        rows, columns = np.nonzero(np.abs(pixels - colour).max(axis=2) < 60)
        return len(rows) and Box.from_corners(columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)


def run(cleanup, command, **options):
    process = cleanup.enter_context(subprocess.Popen(command, **options))
    cleanup.callback(process.terminate)
    return process


@pytest.mark.parametrize("scale", [1, 2])
def test_open_draw_track_and_export(tmp_path, scale):
    frames, truth = moving_frames(FRAMES, SIZE)
    for frame in frames:  # A border by which the test finds the picture on the screen.
        frame[:6] = frame[-6:] = frame[:, :6] = frame[:, -6:] = MAGENTA
    write_mp4(clip := tmp_path / "clip.mp4", frames, 25)
    (home := tmp_path / "home").mkdir()
    (home / "preferences.ini").write_text('[General]\ntracker="\\"parts\\""\n')

    def stored_rows():
        with open_project(clip, read_only=True) as project:
            return len(project.rows(1))

    with ExitStack() as cleanup:
        size = f"{1366 * scale}x{768 * scale}x24"
        server = run(
            cleanup, ["Xvfb", "-displayfd", "1", "-screen", "0", size], stdout=subprocess.PIPE, text=True
        )
        screen = Screen(f":{server.stdout.readline().strip()}")
        settings = {
            "DISPLAY": screen.display,
            "QT_QPA_PLATFORM": "xcb",
            "QT_SCALE_FACTOR": str(scale),
            "TRACKLENS_HOME": str(home),
        }
        app = run(cleanup, [sys.executable, "-m", "tracklens"], env=os.environ | settings)

        screen.focus("^tracklens$")
        screen.do("key", "ctrl+o")
        screen.focus("^Open$")
        screen.do("type", "--delay", 2, clip)
        screen.do("key", "Return")
        screen.focus("^clip.mp4")
        eventually(lambda: screen.bounds_of(MAGENTA), "the first frame")
        time.sleep(1)

        picture = screen.bounds_of(MAGENTA)
        left, top, right, bottom = (
            (np.reshape(truth[0].corners, (2, 2)) * picture[2:] / SIZE + picture[:2]).round().astype(int).flat
        )
        screen.do(
            "mousemove", left, top, "mousedown", 1, "mousemove", right, bottom, "sleep", 0.1, "mouseup", 1
        )
        eventually(lambda: stored_rows() == 1, "the box")
        screen.do("key", "t")
        eventually(lambda: stored_rows() == FRAMES, "the run")

        screen.do("key", "ctrl+e")
        screen.focus("^Export labels$")
        exported = tmp_path / "clip.csv"
        eventually(lambda: exported.exists() or screen.do("key", "Return"), "the export")
        screen.focus("^clip.mp4")
        screen.do("key", "ctrl+q")
        assert app.wait(60) == 0

    with exported.open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    boxes = [Box(*(float(row[side]) for side in "xywh")) for row in rows]
    assert [row["source"] for row in rows] == ["drawn"] + ["tracked"] * (FRAMES - 1)
    assert boxes[0] == pytest.approx(truth[0], abs=0.7)
    assert min(box.iou(true) for box, true in zip(boxes, truth, strict=True)) > 0.6
    assert not (home / "tracklens.log").read_text()
