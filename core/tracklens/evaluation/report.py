"""A benchmark's tables and plots as one self-contained HTML page, and its main table as text."""

from collections.abc import Collection, Iterator, Sequence
from importlib.metadata import version
from typing import NamedTuple

import numpy as np

from tracklens.evaluation.charts import Axis, Series, chart, templates
from tracklens.evaluation.metrics import ERROR_THRESHOLDS, OVERLAP_THRESHOLDS, PRECISION_PIXELS
from tracklens.evaluation.summary import Entry, Figures


class Column(NamedTuple):
    key: str
    heading: str
    decimals: int
    higher_is_better: bool

    def text(self, figures: Figures) -> str:
        return "-" if (value := figures[self.key]) is None else f"{value:.{self.decimals}f}"


COLUMNS = (
    Column("auc", "AUC", 3, True),
    Column("precision", "Precision", 3, True),
    Column("ta", "TA", 3, True),
    Column("cle", "CLE", 1, False),
    Column("below_0.7", "IoU < 0.7", 3, False),
    Column("below_0.5", "IoU < 0.5", 3, False),
    Column("drawn_per_1000", "Drawn / 1,000", 1, False),
    Column("confidence_auroc", "AUROC", 3, True),
    Column("absent_with_box", "Absent, boxed", 3, False),
    Column("fps", "fps", 1, True),
)
_BY_SEQUENCE = ("auc", "ta", "cle", "fps")
_SHARES = [0, 0.2, 0.4, 0.6, 0.8, 1]


class _Cell(NamedTuple):
    text: str
    best: bool


class _Figure(NamedTuple):
    title: str
    svg: str
    legend: Sequence[Series]


def render_report(data: str, task: str, entries: Sequence[Entry], failures: Sequence[str]) -> str:
    """The entries hold the same sequences, in the same order."""
    sequences = [one.sequence for one in entries[0].scored]
    known = _known_columns(entries)
    detailed = [column for column in known if column.key in _BY_SEQUENCE]
    by_attribute = []
    for attribute in sorted({attribute for sequence in sequences for attribute in sequence.attributes}):
        names = {sequence.name for sequence in sequences if attribute in sequence.attributes}
        by_attribute += _curves(entries, names, f": {attribute} ({len(names)})")
    template = templates().get_template("report.html")
    return template.render(
        data=data,
        task=task,
        version=version("tracklens"),
        frames=entries[0].overall["frames"],
        entries=entries,
        failures=failures,
        summary={column.heading: _cells(column, [entry.overall for entry in entries]) for column in known},
        headings=[column.heading for column in detailed],
        sequences={
            name: [
                cell
                for column in detailed
                for cell in _cells(column, [entry.by_sequence[name] for entry in entries])
            ]
            for name in entries[0].by_sequence
        },
        overall=_curves(entries, entries[0].by_sequence, ""),
        by_attribute=by_attribute,
        by_frame=[_centre_errors(entries, index) for index in range(len(sequences))],
    )


def text_table(entries: Sequence[Entry]) -> Iterator[str]:
    """A row for each tracker; for a single one, a row for each sequence above it."""
    rows = [*entries[0].by_sequence.items()] if len(entries) == 1 else []
    rows += [(entry.name, entry.overall) for entry in entries]
    columns, width = _known_columns(entries), max(len(name) for name, _ in rows)
    yield " " * width + "".join(f"  {column.heading:>7}" for column in columns)
    for name, figures in rows:
        cells = (f"  {column.text(figures):>{max(len(column.heading), 7)}}" for column in columns)
        yield name.ljust(width) + "".join(cells)


def _known_columns(entries: Sequence[Entry]) -> list[Column]:
    return [column for column in COLUMNS if any(entry.overall[column.key] is not None for entry in entries)]


def _cells(column: Column, rivals: list[Figures]) -> list[_Cell]:
    values = [value for figures in rivals if (value := figures[column.key]) is not None]
    best = (max if column.higher_is_better else min)(values) if len(set(values)) > 1 else np.nan
    return [_Cell(column.text(figures), figures[column.key] == best) for figures in rivals]


def _curves(entries: Sequence[Entry], names: Collection[str], subtitle: str) -> list[_Figure]:
    """The success and precision plots of the named sequences. Each legend is ranked by its score."""
    successes, precisions = [], []
    for style, entry in enumerate(entries):
        errors = [one.errors for one in entry.scored if one.sequence.name in names]
        success = np.mean([error.success for error in errors], 0)
        precision = np.mean([error.precision for error in errors], 0)
        successes.append((success.mean(), Series(entry.name, style, OVERLAP_THRESHOLDS, success)))
        precisions.append(
            (precision[PRECISION_PIXELS], Series(entry.name, style, ERROR_THRESHOLDS, precision))
        )

    def figure(title: str, x: Axis, scored: list[tuple[float, Series]]) -> _Figure:
        ranked = sorted(scored, key=lambda pair: -pair[0])
        series = [line._replace(name=f"{line.name} [{score:.3f}]") for score, line in ranked]
        return _Figure(title, chart(title, x, Axis("Share of frames", _SHARES), series), series)

    return [
        figure(f"Success{subtitle}", Axis("IoU threshold", _SHARES), successes),
        figure(f"Precision{subtitle}", Axis.up_to("Centre error threshold, pixels", 50), precisions),
    ]


def _centre_errors(entries: Sequence[Entry], index: int) -> _Figure:
    sequence = entries[0].scored[index].sequence
    frames = np.arange(len(sequence.boxes))
    errors = np.full((len(entries), len(frames)), np.nan)
    for row, entry in zip(errors, entries, strict=True):
        row[entry.scored[index].errors.frames] = entry.scored[index].errors.centre_error
    series = [Series(entry.name, style, frames, errors[style]) for style, entry in enumerate(entries)]
    x, y = Axis.up_to("Frame", len(frames)), Axis.up_to("Pixels", float(np.nanmax(errors)))
    return _Figure(sequence.name, chart(sequence.name, x, y, series, (380, 200)), series)
