"""Fits a tracker's confidence on the training sequences, and prints the weights for its confidence.py."""

from importlib import import_module
from itertools import islice
from unittest.mock import patch

import numpy as np
from scipy.optimize import minimize
from timing import parser, report

from tracklens import create_tracker, open_video
from tracklens.evaluation.metrics import RIGHT_IOU, auroc
from tracklens.formats import find_sequences
from tracklens.geometry import iou

PACKAGES = {"fusion": "fusion", "parts": "parts", "sam2": "sam2", "siamfc-redetect": "siamese"}


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--tracker", choices=PACKAGES, default="parts")
    arguments.add_argument(
        "--every",
        type=int,
        default=4,
        help="skipping frames saves time, and gives more failures to learn from",
    )
    options = arguments.parse_args()
    confidence = import_module(f"tracklens.trackers.{PACKAGES[options.tracker]}.confidence")
    tracker, rows, overlaps = create_tracker(options.tracker), [], []
    with patch.object(confidence, "logistic", wraps=confidence.logistic) as asked:
        for sequence in find_sequences(options.data / "train/video")[: 4 if options.quick else None]:
            with open_video(sequence.source) as video:
                pairs = islice(zip(video, sequence.boxes, strict=False), 0, None, options.every)
                tracker.start(*next(pairs))
                for frame, truth in pairs:
                    asked.reset_mock()
                    box = tracker.update(frame).box
                    if asked.called:
                        rows.append([*asked.call_args.args[-1], 1])
                        overlaps.append(iou(box, truth))
    cues, right = np.array(rows, float), np.array(overlaps) >= RIGHT_IOU
    side = np.where(right, 1, -1)
    # Bad news never raises the confidence, whatever a small training set suggests.
    bounds = [(0.1, None) if weight > 0 else (None, -0.1) for weight in confidence.WEIGHTS] + [(None, None)]
    fit = minimize(
        lambda w: np.logaddexp(0, -side * (cues @ w)).sum() + w[:-1] @ w[:-1] / 4, 0 * cues[0], bounds=bounds
    )
    print(f"WEIGHTS = {confidence.Cues(*fit.x[:-1].round(2).tolist())}\nBIAS = {fit.x[-1]:.2f}")
    report(
        f"{options.tracker}: AUROC of the fit, on the training frames", auroc(cues @ fit.x, right) or np.nan
    )


if __name__ == "__main__":
    main()
