"""Makes the pictures of docs/debugging.md from the sample clip, and prints the facts that its text gives.

Run it as `python docs/make_debugging_pictures.py`. It needs no screen, and leaves your own settings alone.
"""

import os
import shutil
import tempfile
from pathlib import Path

from make_pictures import Studio
from PySide6.QtWidgets import QApplication

from tracklens.geometry import iou
from tracklens.project import Annotations, make_rows
from tracklens.video.sample import sample_boxes, sample_video
from tracklens_gui.debugger.trials import Settings, Trials, settings_text

TRUTH = {frame: box for frame, box in enumerate(sample_boxes()) if box}
TOWARD_THE_PILLAR = range(50, 71)
BEHIND_THE_PILLAR = 76


class Walkthrough(Studio):
    def track(self, tracker: str, *trials: Settings) -> None:
        project = self.session.require_project()
        project.set_reference(Annotations.build(1, make_rows(list(TRUTH), list(TRUTH.values()))))
        self.session.select(project.add_track("cat", 0, TRUTH[0]))
        self.session.choose_tracker(tracker)
        self.window.tracking.follow()
        self.settle()
        self.session.seek(0)
        Trials(self.session).run({settings_text(*trial): trial for trial in trials})
        self.settle()

    def worst_frame(self, frames: range) -> int:
        rows = self.session.require_project().rows(self.session.require_track().id, frames)
        return frames[int(iou(rows["box"], [TRUTH[frame] for frame in frames]).argmin())]

    def picture(self, name: str, frame: int, *docks: str) -> None:
        """The window with `docks` in front, or that one dock alone."""
        for dock in docks:
            self.window.docks.show(dock)
        self.session.seek(frame)
        self.window.hints.clear_notice()
        self.save(f"debugging-{name}", self.window.docks.docks[docks[0]] if len(docks) == 1 else None)
        print(f"{name}: frame {frame}, {self.session.row}")


def explain_parts(studio: Walkthrough) -> None:
    studio.track("parts", ("parts", {"size_filter": False}), ("parts", {"outline": False}))
    worst = studio.worst_frame(TOWARD_THE_PILLAR)
    studio.picture("parts.jpg", worst, "events", "compare")
    studio.picture("parts-map.png", worst, "target_map")


def explain_siamfc(studio: Walkthrough) -> None:
    studio.track("siamfc", ("siamfc", {"window": 0.0}), ("parts", {"outline": False}))
    studio.window.table.trigger("overlay_response")
    studio.picture("siamfc.jpg", BEHIND_THE_PILLAR, "response", "compare")
    studio.picture("siamfc-apce.png", BEHIND_THE_PILLAR, "apce")


def main() -> None:
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    QApplication([])
    for explain in (explain_parts, explain_siamfc):
        with tempfile.TemporaryDirectory() as folder:
            os.environ["TRACKLENS_HOME"] = folder
            studio = Walkthrough(Path(shutil.copy(sample_video(), Path(folder, "sample.mp4"))))
            try:
                explain(studio)
            finally:
                studio.window.close()


if __name__ == "__main__":
    main()
