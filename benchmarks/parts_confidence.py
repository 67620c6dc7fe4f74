"""Fits the `parts` tracker's confidence on the training sequences, for trackers/parts/confidence.py."""

from itertools import islice
from unittest.mock import patch

import numpy as np
from scipy.optimize import minimize
from timing import parser, report

from tracklens import create_tracker, open_video
from tracklens.evaluation.metrics import RIGHT_IOU, auroc
from tracklens.formats import find_sequences
from tracklens.geometry import iou
from tracklens.trackers.parts import confidence, tracker

EVERY = 2
"""Skipping frames saves time, and gives more failures to learn from."""
SIGNS = confidence.Cues(peak=1, doubt=-1, contrast=1, mismatch=-1, missing=-1)
"""Bad news never raises the confidence, whatever a small training set suggests."""


def main() -> None:
    options = parser(__doc__).parse_args()
    follower, overlaps = create_tracker("parts"), []
    with patch.object(tracker, "chance", wraps=confidence.chance) as asked:
        for sequence in find_sequences(options.data / "train/video")[: 4 if options.quick else None]:
            with open_video(sequence.source) as video:
                pairs = islice(zip(video, sequence.boxes, strict=False), 0, None, EVERY)
                follower.start(*next(pairs))
                overlaps += [iou(follower.update(frame).box, truth) for frame, truth in pairs]
    cues = np.array([[*call.args[0], 1] for call in asked.call_args_list])
    right = np.array(overlaps) >= RIGHT_IOU
    side = np.where(right, 1, -1)
    bounds = [(0, None) if sign > 0 else (None, 0) for sign in SIGNS] + [(None, None)]
    fit = minimize(
        lambda w: np.logaddexp(0, -side * (cues @ w)).sum() + w[:-1] @ w[:-1] / 4, 0 * cues[0], bounds=bounds
    )
    print(confidence.Cues(*fit.x[:-1].round(2).tolist()), f"bias {fit.x[-1]:.2f}")
    report("parts: AUROC of the fit, on the training frames", auroc(cues @ fit.x, right) or np.nan)


if __name__ == "__main__":
    main()
