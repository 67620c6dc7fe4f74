"""Makes the README's screenshot and animation, and the pictures of docs/labelling.md, from the sample clip.

Run it as `python docs/make_pictures.py [TRACKER]`. The animation is filmed live, so use an idle machine.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from PIL import Image, ImageQt
from PySide6.QtCore import QEventLoop, QPointF, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QWidget

from tracklens import Box
from tracklens.labelling.job import Pace
from tracklens.project import Attribute, AttributeKind, Label, Visibility
from tracklens.video.sample import sample_boxes, sample_video
from tracklens_gui.panels.feed import Feed
from tracklens_gui.window import Window

IMAGES = Path(__file__).parent / "images"
SIZE, ANIMATION_WIDTH = (1366, 768), 1000
STRIDE, ANIMATED_FRAMES, STILL_FRAME = 3, 180, 66
LABELS = (
    Label(0, "cat", (Attribute("looks", AttributeKind.CHOICE, True, ("ahead", "left", "right"), "ahead"),)),
    Label(1, "rocket", (Attribute("fuelled", AttributeKind.CHECKBOX), Attribute("name"))),
)
LOOK_ALIKE, ROCKET = Box(532, 42, 56, 56), Box(317, 42, 32, 305)


def spin(milliseconds: int) -> None:
    """Run the event loop for a while."""
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


class Studio:
    def __init__(self, clip: Path) -> None:
        self.window = Window()
        self.session = self.window.session
        self.window.table.trigger("theme_dark")
        self.window.showNormal()
        self.window.resize(*SIZE)
        self.window.documents.open(clip)
        self.settle()

    def settle(self, milliseconds: int = 50) -> None:
        spin(milliseconds)
        while not self.session.tasks.idle or self.session.loader.busy:
            spin(10)

    def grab(self, widget: QWidget | None = None) -> Image.Image:
        return ImageQt.fromqpixmap((widget or self.window).grab()).convert("RGB")

    def save(self, name: str, widget: QWidget | None = None) -> None:
        self.settle(700)
        self.grab(widget).save(IMAGES / name, optimize=True, quality=88)

    def draw(self, box: Box) -> list[Image.Image]:
        """Drag a box with the mouse, and give pictures of the drag."""
        canvas, button, pictures = self.window.canvas, Qt.MouseButton.LeftButton, []
        start, end = (canvas.viewport.transform.map(QPointF(*box.corners[i : i + 2])) for i in (0, 2))
        QTest.mousePress(canvas, button, pos=start.toPoint())
        for step in range(1, 9):
            QTest.mouseMove(canvas, (start + (end - start) * step / 8).toPoint())
            pictures.append(self.grab())
        self.save("labelling-draw.jpg", self.window.centralWidget())
        QTest.mouseRelease(canvas, button, pos=end.toPoint())
        return pictures

    def track_for_the_readme(self, box: Box) -> None:
        film = [self.grab()] * 5 + self.draw(box)
        self.settle()
        film += [self.grab()] * 5
        self.window.trackers.set_pace(Pace.VIDEO_SPEED)
        self.window.tracking.follow()
        [feed] = self.session.findChildren(Feed)
        for frame in range(STRIDE, ANIMATED_FRAMES, STRIDE):
            while feed.snapshot.request.frame < frame and self.session.jobs.running:
                spin(5)
            if feed.snapshot.request.frame < frame + STRIDE:
                film.append(self.grab())
        self.settle()
        film = [
            each.resize((ANIMATION_WIDTH, ANIMATION_WIDTH * SIZE[1] // SIZE[0]), Image.Resampling.LANCZOS)
            for each in film
        ]
        film[0].save(
            IMAGES / "demo.webp", save_all=True, append_images=film[1:], duration=100, loop=0, quality=65
        )
        self.window.trackers.set_pace(Pace.FLAT_OUT)
        self.session.seek(STILL_FRAME)
        self.window.hints.clear_notice()
        self.save("window.png")

    def show_the_timeline(self, truth: list[Box | None]) -> None:
        project = self.session.require_project()
        absent = [frame for frame, box in enumerate(truth) if box is None]
        project.mark(1, range(absent[0], absent[-1] + 1), Visibility.OUTSIDE)
        self.session.select(project.add_track("cat", 0, LOOK_ALIKE))
        self.session.seek(0)
        self.window.tracking.follow()
        self.settle()
        rocket = project.add_track("rocket", 0, ROCKET)
        project.set_box(rocket, 120, ROCKET.moved(5, 13))
        project.interpolate(rocket)
        self.session.select(1)
        self.session.seek(150)
        self.session.select_span(range(125, 160))
        self.save("labelling-timeline.png", self.window.docks.docks["timeline"])

    def show_the_labels(self) -> None:
        self.window.table.trigger("labels")
        [editor] = (dialog for dialog in self.window.findChildren(QDialog) if dialog.isVisible())
        editor.resize(920, 240)
        self.save("labelling-labels.png", editor)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(QT_QPA_PLATFORM="offscreen", TRACKLENS_HOME=folder)
        QApplication([])
        studio, truth = Studio(Path(shutil.copy(sample_video(), Path(folder, "sample.mp4")))), sample_boxes()
        assert truth[0] is not None
        try:
            if sys.argv[1:]:
                studio.session.choose_tracker(sys.argv[1])
            studio.session.require_project().set_labels(LABELS)
            studio.session.label = "cat"
            studio.track_for_the_readme(truth[0])
            studio.show_the_timeline(truth)
            studio.show_the_labels()
        finally:
            studio.window.close()


if __name__ == "__main__":
    main()
