"""The sample clip, and a first run on it for someone who would rather watch."""

from tracklens.geometry import Box
from tracklens.labelling.job import Pace
from tracklens.video.sample import sample_boxes, sample_video
from tracklens_gui.actions import Action
from tracklens_gui.control.documents import Documents
from tracklens_gui.control.tracking import Tracking
from tracklens_gui.session import Session, is_the_samples


class Sample:
    def __init__(self, session: Session, documents: Documents, tracking: Tracking) -> None:
        self._session, self._documents, self._tracking = session, documents, tracking

    def rows(self) -> list[Action]:
        return [
            Action(
                "open_sample",
                "Open sample",
                "Try tracklens on a short clip with an occluder and a look-alike",
                self._open,
                menu="File",
                group=10,
                icon="sample",
            ),
            Action(
                "show_me",
                "Show me on the sample",
                "Draw a box round the sample's cat, and track it",
                self._show,
                menu="Help",
                enabled=self._is_open,
            ),
        ]

    def _is_open(self) -> bool:
        session = self._session
        return session.editable and session.video is not None and is_the_samples(session.video.path)

    def _open(self) -> None:
        self._session.tasks.run(sample_video, self._documents.open, title="Making the sample")

    def _show(self) -> None:
        session = self._session

        def track(box: Box | None) -> None:
            if self._is_open():
                session.seek(0)
                session.select(session.require_project().add_track("cat", 0, box))
                self._tracking.follow(pace=Pace.VIDEO_SPEED)

        session.tasks.run(lambda _: sample_boxes()[0], track)
