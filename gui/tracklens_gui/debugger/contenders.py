"""The labels and the trials of one object, and how far each is from the ground truth."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QColor

from tracklens.evaluation.metrics import Errors
from tracklens.geometry import Box
from tracklens.project import LABELS, REFERENCE, Layer, Project, Rows, Run, Track
from tracklens_gui.captions import track_colour
from tracklens_gui.theme import series_colour

_KEYS_TRIED = 20
_LEAST_OVERLAP = 0.3
_LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ"


@dataclass(frozen=True, eq=False)
class Contender:
    layer: Layer
    track: int
    frames: int
    errors: Errors | None
    """On the frames that it and the ground truth both cover. A frame without a box has an IoU of 0."""
    last_run: Run | None
    colour: QColor

    @property
    def is_trial(self) -> bool:
        return self.layer.id != LABELS

    @property
    def tag(self) -> str:
        """A letter that stands for it wherever its colour does."""
        return _LETTERS[(self.layer.id - REFERENCE - 1) % len(_LETTERS)] if self.is_trial else "L"

    @property
    def title(self) -> str:
        return self.layer.name if self.is_trial else "labels"

    def box(self, frame: int) -> Box | None:
        row = self.layer.row(self.track, frame)
        return row.box if row else None


@dataclass(frozen=True)
class Contest:
    contenders: tuple[Contender, ...] = ()
    reference: Layer | None = None
    truth: int | None = None
    """The track of `reference` that shows the same object."""

    def true_box(self, frame: int) -> Box | None:
        row = self.reference.row(self.truth, frame) if self.reference and self.truth is not None else None
        return row.box if row else None


def hold_contest(project: Project, subject: Track) -> Contest:
    track, own = subject.id, track_colour(subject)
    layers = [project.layer(), *(trial for trial in project.trials if track in trial.tracks)]
    entries = [(layer, layer.rows(track)) for layer in layers]
    reference = project.layer(REFERENCE)
    truth = _same_object(reference, project.layer(), track)
    true_rows = None if truth is None else reference.rows(truth)
    contenders = [
        Contender(
            layer,
            track,
            len(rows),
            None if true_rows is None else _errors(true_rows, rows),
            project.runs.get(int(rows["run"].max(initial=0))),
            # The trials take the colours after the object's own.
            own if layer.id == LABELS else series_colour(track - 1 + layer.id - REFERENCE),
        )
        for layer, rows in entries
    ]
    return Contest(tuple(contenders), reference, truth)


def _same_object(reference: Layer, labels: Layer, track: int) -> int | None:
    """The true track that best overlaps the object's first key boxes, since ids differ from file to file."""
    if len(reference.tracks) == 1:
        return next(iter(reference.tracks))
    frame = -1
    for _ in range(_KEYS_TRIED):
        key = labels.next_key(track, frame)
        if key is None or (own := labels.row(track, frame := key)) is None or own.box is None:
            break
        overlaps = {other: row.box.iou(own.box) for other, row in reference.at(frame).items() if row.box}
        if overlaps and max(overlaps.values()) > _LEAST_OVERLAP:
            return max(overlaps, key=overlaps.__getitem__)
    return None


def _errors(truth: Rows, rows: Rows) -> Errors:
    frames, in_truth, in_rows = np.intersect1d(truth["frame"], rows["frame"], True, return_indices=True)
    boxes: NDArray[np.float64] = rows["box"][in_rows]
    errors = Errors.between(truth["box"][in_truth], boxes)
    boxless = np.isnan(boxes[errors.frames, 0])
    return Errors(frames[errors.frames], errors.overlap, np.where(boxless, np.nan, errors.centre_error))
