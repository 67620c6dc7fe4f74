"""Identity switches in a crowd, each person tracked from their first box to their last frame, beside CSRT.

Switches are counted as in CLEAR MOT (Bernardin and Stiefelhagen, 2008). A tracker that loses everyone has
none, so the share of true boxes that their own track covers is given too.
"""

import numpy as np
from peers import csrt
from scipy.optimize import linear_sum_assignment
from timing import parser, report

from tracklens import open_video
from tracklens.evaluation.metrics import RIGHT_IOU, Floats
from tracklens.formats import read_annotations
from tracklens.geometry import iou
from tracklens.labelling.job import Setup
from tracklens.labelling.track import track_keys
from tracklens.project import Annotations, Source, Visibility, make_rows

SEQUENCE = "crowd/ADL-Rundle-6"


def table(labels: Annotations, people: list[int], frames: int) -> Floats:
    """Frames x people x 4, with NaN for no box."""
    boxes = np.full((frames, len(people), 4), np.nan)
    for column, person in enumerate(people):
        boxes[labels.of(person)["frame"], column] = labels.of(person)["box"]
    return boxes


def switches(truth: Floats, tracked: Floats) -> int:
    """How often a person is matched to another track than the last time. A match lasts while it overlaps."""
    last: dict[int, int] = {}
    count = 0
    for true_boxes, boxes in zip(truth, tracked, strict=True):
        overlap = iou(true_boxes[:, None], boxes)
        worth = overlap * (overlap >= RIGHT_IOU)
        for person, track in last.items():
            worth[person, track] *= 1000
        for person, track in zip(*linear_sum_assignment(worth, maximize=True), strict=True):
            if worth[person, track]:
                count += last.get(person, track) != track
                last[person] = track
    return int(count)


def show(name: str, truth: Floats, tracked: Floats) -> None:
    covered = iou(truth, tracked)[np.isfinite(truth[..., 0])] >= RIGHT_IOU
    report(
        f"{name}: identity switches",
        switches(truth, tracked),
        target="" if name == "CSRT" else "half of CSRT's",
    )
    report(f"{name}: true boxes covered by their own track", float(covered.mean()))


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--tracker", help="the default tracker if left out")
    args = options.parse_args()
    setup, frames = Setup.named(args.tracker), range(5 if args.quick else 300)
    labels = read_annotations(args.data / SEQUENCE / "gt/gt.txt", "mot").annotations
    labels = labels.where(labels.rows["frame"] < len(frames))
    people = list(labels.tracks)
    truth, lives = table(labels, people, len(frames)), [rows["frame"][[0, -1]].tolist() for _, rows in labels]

    # Outside marks before the first box and after the last frame keep each run within its person's life.
    marks = [
        (person, make_rows(frame, truth[first, column], Source.DRAWN, visibility))
        for column, (person, (first, last)) in enumerate(zip(people, lives, strict=True))
        for frame, visibility in (
            (first - 1, Visibility.OUTSIDE),
            (first, Visibility.VISIBLE),
            (last + 1, Visibility.OUTSIDE),
        )
        if frame in frames
    ]
    keys = Annotations.build([person for person, _ in marks], np.concatenate([row for _, row in marks]))
    with open_video(args.data / SEQUENCE / "video.mp4") as video:
        show(setup.spec.name, truth, table(track_keys(video, keys, setup, frames), people, len(frames)))

    if args.csrt:
        theirs = np.full_like(truth, np.nan)
        for column, (first, last) in enumerate(lives):
            run = csrt(args.csrt, args.data / SEQUENCE, truth[first, column], last + 1 - first, first)
            theirs[first : last + 1, column] = run.boxes
        show("CSRT", truth, theirs)


if __name__ == "__main__":
    main()
