"""A folder of results: `<sequence>.txt` for any scorer to read, and the records that let a run resume."""

import io
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from tracklens.errors import InputError
from tracklens.evaluation.metrics import Floats
from tracklens.evaluation.tasks import Result
from tracklens.files import replacing
from tracklens.formats import Sequence, read_boxes

RECORDS = ".records"
SUMMARY = "summary.json"


def as_saved(boxes: Floats, origin: int) -> Floats:
    """The boxes in the convention of their sequence's ground truth, with zeros where there is none."""
    return np.asarray(np.nan_to_num(boxes + np.array([origin, origin, 0, 0])).round(6), np.float64)


@dataclass(frozen=True)
class ResultFolder:
    """Records are filed under a digest of all that made them, so those of other settings are never used."""

    path: Path

    def recall(self, sequence: Sequence, digest: str) -> Result | None:
        with (
            suppress(OSError, ValueError, EOFError, BadZipFile),
            np.load(self._record(sequence, digest)) as saved,
        ):
            drawn, seconds = int(saved["drawn"]), float(saved["seconds"])
            return Result(saved["boxes"], saved["confidence"], saved["boxed"], drawn, seconds)
        return None

    def keep(self, sequence: Sequence, digest: str, result: Result) -> None:
        record = self._record(sequence, digest)
        record.parent.mkdir(parents=True, exist_ok=True)
        with replacing(record) as draft:
            np.savez(draft, **asdict(result))

    def publish(self, sequence: Sequence, result: Result) -> None:
        text, file = io.BytesIO(), self._text(sequence)
        np.savetxt(text, as_saved(result.boxes, sequence.origin), fmt="%.12g", delimiter=",")
        if not file.is_file() or file.read_bytes() != text.getvalue():
            with replacing(file) as draft:
                draft.write_bytes(text.getvalue())

    def withdraw(self, sequence: Sequence) -> None:
        """Remove the files that other settings left, lest they pass for new results. The record stays."""
        if (self.path / RECORDS / sequence.name).is_dir():
            self._text(sequence).unlink(missing_ok=True)
            (self.path / SUMMARY).unlink(missing_ok=True)

    def read(self, sequence: Sequence) -> Result:
        """What any tool saved for the sequence."""
        # The GOT-10k and VOT toolkits keep a folder for each sequence, and number their repetitions.
        nested = self.path / sequence.name / f"{sequence.name}_001.txt"
        file = nested if nested.is_file() else self._text(sequence)
        if not file.is_file():
            raise InputError(f"There is no {file}.")
        boxes = read_boxes(file, sequence.origin)
        if len(boxes) != len(sequence.boxes):
            raise InputError(f"{file} has {len(boxes)} rows for {len(sequence.boxes)} frames.")
        if np.isnan(boxes[0]).all():  # VOT writes a code in place of the box that the tracker was given.
            boxes[0] = sequence.boxes[0]
        return Result(boxes, np.full(len(boxes), np.nan), np.isfinite(boxes[:, 0]))

    def _text(self, sequence: Sequence) -> Path:
        return self.path / f"{sequence.name}.txt"

    def _record(self, sequence: Sequence, digest: str) -> Path:
        return self.path / RECORDS / sequence.name / f"{digest}.npz"
