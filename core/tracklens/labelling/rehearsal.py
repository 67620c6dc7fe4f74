"""Starts a tracker on a hidden object without teaching it the occluder.

A box that is marked occluded says where the object is, but shows something else. So the tracker starts on
the nearest box of the user's that is in plain view, with that picture moved and scaled to this place.
"""

import math

import numpy as np

from tracklens.geometry import Box, Frame, crop, frame_box, iou
from tracklens.labelling.sweep import Leg
from tracklens.project import Layer, Visibility, is_users
from tracklens.video import Video

MOST_STRETCH = 1.6
"""Beyond this change of aspect, the object no longer looks as it did."""
ROUNDS = 8
"""To and fro between two pictures, which shows a tracker how well the object matches when in plain view."""


def starting_pictures(leg: Leg, image: Frame, layer: Layer, video: Video) -> list[Frame]:
    """The picture that has the leg's box, then any that its tracker is to follow before the run begins."""
    row = layer.row(leg.track, leg.start)
    if not row or row.visibility is not Visibility.OCCLUDED:
        return [image]
    rows, whole = layer.rows(leg.track, range(len(video))), frame_box(image)
    rows = rows[is_users(rows) & (rows["visibility"] == Visibility.VISIBLE) & (iou(rows["box"], whole) > 0)]
    if not len(rows):
        return [image]
    nearest = rows[np.abs(rows["frame"] - leg.start).argmin()]
    at, clear = int(nearest["frame"]), Box(*nearest["box"].tolist())
    if abs(math.log(leg.box.w / leg.box.h * clear.h / clear.w)) > math.log(MOST_STRETCH):
        return [image]
    beside = at + (1 if at > leg.start else -1)  # Away from the occluder, if the video goes on there.
    beside = beside if beside in range(len(video)) else 2 * at - beside
    region = whole.relative_to(leg.box).placed_in(clear)
    first, second = (crop(video[each], region, *image.shape[1::-1]) for each in (at, beside))
    return [first, *[second, first] * ROUNDS]
