"""Plots accuracy against speed, as SVG, from folders of one-pass results.

Each folder holds `<sequence>.txt` files and, as `tracklens bench` leaves it, a `summary.json` with `fps`.
"""

import argparse
import json
from pathlib import Path

from tracklens.evaluation.charts import Axis, Series, chart
from tracklens.evaluation.results import SUMMARY, ResultFolder
from tracklens.evaluation.summary import Scored, figures
from tracklens.formats import find_sequences


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("data", type=Path, help="the sequences")
    options.add_argument(
        "results", nargs="+", metavar="[NAME=]FOLDER[@FPS]", help="@FPS replaces summary.json"
    )
    options.add_argument("--out", type=Path, required=True)
    args = options.parse_args()
    sequences, points, speeds, scores = find_sequences(args.data), [], [], []
    for style, given in enumerate(args.results):
        name, _, place = given.rpartition("=")
        path, _, fps = place.partition("@")
        folder = ResultFolder(Path(path))
        speeds.append(float(fps or json.loads((folder.path / SUMMARY).read_text())["fps"]))
        scores.append(
            figures([Scored(sequence, folder.read(sequence)) for sequence in sequences])["auc"] or 0
        )
        points.append(Series(name or folder.path.name, style, speeds[-1:], scores[-1:]))
    tenths = range(int(10 * min(scores) - 0.1), int(10 * max(scores) + 0.2) + 2)
    x, y = (
        Axis.doubling("Frames a second", speeds),
        Axis(f"AUC on {args.data.name}", [n / 10 for n in tenths]),
    )
    args.out.write_text(chart("Accuracy against speed", x, y, points, (640, 400)), encoding="utf-8")


if __name__ == "__main__":
    main()
