"""Lays out line and scatter charts, which `templates/chart.svg` draws."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Self

import jinja2
import numpy as np
from numpy.typing import ArrayLike

from tracklens.evaluation.metrics import Floats

MOST_POINTS = 400
"""A longer line is thinned to its peaks, since the chart has fewer pixels than that."""


class Series(NamedTuple):
    name: str
    style: int
    """Picks the colour and the dashes, so that a tracker looks the same in every chart."""
    x: ArrayLike
    y: ArrayLike
    """NaN breaks the line. A single point is drawn as a named dot."""


@dataclass(frozen=True)
class Axis:
    title: str
    ticks: Sequence[float]
    """The first and the last are the ends of the axis."""
    logarithmic: bool = False

    @classmethod
    def up_to(cls, title: str, most: float) -> Self:
        """From 0 to a round number that holds `most`, in at most five steps."""
        most = max(most, 1)
        power = 10 ** math.floor(math.log10(most / 5))
        step = next(size * power for size in (1, 2, 5, 10) if 5 * size * power >= most)
        return cls(title, [step * count for count in range(math.ceil(most / step) + 1)])

    @classmethod
    def doubling(cls, title: str, values: Sequence[float]) -> Self:
        low, high = math.floor(math.log2(min(values)) - 0.1), math.ceil(math.log2(max(values)) + 0.1)
        return cls(title, [2.0**power for power in range(low, high + 1)], logarithmic=True)

    def place(self, values: ArrayLike, start: float, end: float) -> Floats:
        """Where the values lie, on an axis that is drawn from `start` to `end`."""
        points, ends = np.asarray(values, np.float64), np.array([self.ticks[0], self.ticks[-1]])
        if self.logarithmic:
            points, ends = np.log(points), np.log(ends)
        return np.interp(points, ends, [start, end])


@cache
def templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("tracklens.evaluation"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def chart(title: str, x: Axis, y: Axis, series: Sequence[Series], size: tuple[int, int] = (460, 320)) -> str:
    """An SVG picture that stands alone or within a page."""
    width, height = size
    left, right, top, bottom = 52, width - 18, 12, height - 42
    lines, dots = [], []
    for name, style, xs, ys in series:
        points = np.stack([x.place(xs, left, right), y.place(ys, bottom, top)], 1)
        if len(points) == 1:
            dots.append((name, style, *points[0].round(1)))
        else:
            lines.append((name, style, _path(points)))
    template = templates().get_template("chart.svg")
    return template.render(
        title=title,
        size=size,
        plot=(left, right, top, bottom),
        x=x,
        y=y,
        x_ticks=zip(x.ticks, x.place(x.ticks, left, right).round(1), strict=True),
        y_ticks=zip(y.ticks, y.place(y.ticks, bottom, top).round(1), strict=True),
        lines=lines,
        dots=dots,
    )


def _path(points: Floats) -> str:
    if len(points) > MOST_POINTS:
        starts = np.linspace(0, len(points), MOST_POINTS, endpoint=False).astype(int)
        points = np.stack([points[starts, 0], np.fmin.reduceat(points[:, 1], starts)], 1)
    known = np.isfinite(points[:, 1])
    commands = np.where(np.r_[False, known[:-1]], "L", "M")
    return "".join(f"{c}{x:.1f} {y:.1f}" for c, (x, y) in zip(commands[known], points[known], strict=True))
