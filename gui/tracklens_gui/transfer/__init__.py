"""Labels into and out of the window: import, export and ground truth."""

from functools import partial

from tracklens_gui.actions import Action
from tracklens_gui.contribution import Contribution
from tracklens_gui.session import Session
from tracklens_gui.transfer.exporting import export_labels
from tracklens_gui.transfer.importing import import_file, import_labels, is_label_file, load_reference
from tracklens_gui.transfer.reference import GroundTruth

__all__ = ["contribute", "import_file", "is_label_file", "load_reference"]


def contribute(session: Session) -> Contribution:
    truth = GroundTruth(session)
    row = partial(Action, menu="File", group=40, enabled=lambda: session.editable)
    rows = [
        row(
            "import",
            "Import…",
            "Bring in labels from another tool's file or zip",
            partial(import_labels, session),
            keys=("Ctrl+I",),
            icon="import",
        ),
        row(
            "import_folder",
            "Import a folder…",
            "Bring in labels that are kept as many files, such as MOT's or YOLO's",
            partial(import_labels, session, folder=True),
            keys=("Ctrl+Shift+I",),
        ),
        row(
            "export",
            "Export…",
            "Write the labels for another tool, as a data set, or drawn on the video",
            partial(export_labels, session),
            keys=("Ctrl+E",),
            icon="export",
            enabled=lambda: session.project is not None and session.indexing is None,
        ),
        row(
            "load_reference",
            "Load…",
            "Load true boxes to compare with. They are never exported",
            partial(load_reference, session),
            menu="File/Ground truth",
        ),
    ]
    return Contribution(actions=[*rows, *truth.rows()], overlays=[truth.paint])
