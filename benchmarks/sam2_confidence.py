"""Fits the `sam2` tracker's confidence on the training sequences, for trackers/sam2/confidence.py."""

from unittest.mock import patch

import numpy as np
from scipy.optimize import minimize
from timing import parser, report

from tracklens import State, create_tracker, open_video
from tracklens.evaluation.metrics import RIGHT_IOU, auroc
from tracklens.formats import find_sequences
from tracklens.geometry import iou
from tracklens.trackers.sam2 import confidence, tracker

EVERY = 4
"""Skipping frames saves time, and gives more failures to learn from."""


def main() -> None:
    options = parser(__doc__).parse_args()
    follower, overlaps = create_tracker("sam2"), []
    with patch.object(tracker, "chance", wraps=confidence.chance) as asked:
        for sequence in find_sequences(options.data / "train/video")[: 2 if options.quick else None]:
            with open_video(sequence.source) as video:
                follower.start(video[0], sequence.boxes[0])
                for index in range(EVERY, len(sequence.boxes), EVERY):
                    if (step := follower.update(video[index])).state is not State.LOST:
                        overlaps.append(iou(step.box, sequence.boxes[index]))
    cues = np.array([[*call.args[0], 1] for call in asked.call_args_list])
    right = np.array(overlaps) >= RIGHT_IOU
    side = np.where(right, 1, -1)
    fit = minimize(lambda w: np.logaddexp(0, -side * (cues @ w)).sum() + w[:-1] @ w[:-1] / 4, 0 * cues[0])
    print(confidence.Cues(*fit.x[:-1].round(2).tolist()), f"bias {fit.x[-1]:.2f}")
    report("sam2: AUROC of the fit, on training frames with a mask", auroc(cues @ fit.x, right) or np.nan)


if __name__ == "__main__":
    main()
