import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tracklens.geometry import iou
from tracklens.labelling.meetings import MEETING_IOU, meetings
from tracklens.labelling.review import Reason, review_queue
from tracklens.project import Annotations, Source, Visibility, is_users, make_rows

SYMBOLS = {
    "K": (Source.DRAWN, Visibility.VISIBLE, np.nan),
    "O": (Source.ACCEPTED, Visibility.OUTSIDE, np.nan),
    "i": (Source.INTERPOLATED, Visibility.VISIBLE, np.nan),
    ".": (Source.TRACKED, Visibility.VISIBLE, 0.98),
    "?": (Source.TRACKED, Visibility.VISIBLE, 0.6),
    "!": (Source.TRACKED, Visibility.VISIBLE, 0.1),
    "_": (Source.TRACKED, Visibility.LOST, 0.0),
}


def labels(*lanes, lefts=None):
    """A track for each lane, with a symbol a frame and a space for no row. Tracks keep apart by default."""
    rows = []
    for track, lane in enumerate(lanes):
        frames = [frame for frame, symbol in enumerate(lane) if symbol != " "]
        boxes = np.tile([100.0 * track, 0, 20, 40], (len(frames), 1))
        if lefts:
            boxes[:, 0] = np.broadcast_to(lefts[track], len(lane))[frames]
        rows.append(make_rows(frames, boxes, *zip(*(SYMBOLS[lane[frame]] for frame in frames), strict=True)))
    return Annotations.build(np.repeat(range(len(rows)), [len(r) for r in rows]), np.concatenate(rows))


def spans(annotations):
    return [(doubt.track, doubt.frames, doubt.reason) for doubt in review_queue(annotations).doubts]


def accept(annotations, doubt):
    rows = annotations.rows
    span = (annotations.track_ids == doubt.track) & np.isin(rows["frame"], doubt.frames)
    rows["source"][span] = Source.ACCEPTED
    rows["visibility"][span & (rows["visibility"] == Visibility.LOST)] = Visibility.OUTSIDE


def test_sure_and_interpolated_boxes_need_no_review():
    assert spans(labels("K.........K", "KiiiiiiiiK")) == []
    assert review_queue(Annotations()).doubts == []


def test_the_span_with_most_expected_errors_is_first_whatever_its_track():
    assert spans(labels("K..???......!..K", "K..!!!..K")) == [
        (1, range(3, 6), Reason.LOW_CONFIDENCE),
        (0, range(3, 6), Reason.LOW_CONFIDENCE),
        (0, range(12, 13), Reason.LOW_CONFIDENCE),
    ]


def test_close_doubts_are_one_span_unless_a_key_or_a_hole_parts_them():
    assert [frames for _, frames, _ in spans(labels("K!..!K"))] == [range(1, 5)]
    assert len(spans(labels("K!.K.!K"))) == len(spans(labels("K!. .!K"))) == 2


def test_the_worst_frame_halves_the_risk():
    assert review_queue(labels("K????!!!!!!!K")).doubts[0].worst == 7


def test_a_loss_and_its_pick_up_are_listed_however_sure_the_tracker_is():
    forward = labels("K......____........")
    assert spans(forward) == [(0, range(7, 11), Reason.LOST), (0, range(11, 16), Reason.PICKED_UP)]
    accept(forward, review_queue(forward).doubts[0])
    assert spans(forward) == [(0, range(11, 16), Reason.PICKED_UP)]
    assert spans(labels("........____......K"))[1:] == [(0, range(3, 8), Reason.PICKED_UP)]


def test_a_box_that_the_user_drew_after_a_gap_is_no_pick_up():
    assert spans(labels("K...OOOOK.......", "K...OOOO.......K")) == []


def test_both_tracks_of_a_meeting_are_listed_and_shown_where_they_part():
    crossing = labels("K" + "." * 40, "K" + "." * 40, lefts=[2 * np.arange(41), 80 - 2 * np.arange(41)])
    doubts = review_queue(crossing).doubts
    assert {(d.track, d.other_track, d.frames, d.worst, d.reason) for d in doubts} == {
        (0, 1, range(17, 24), 23, Reason.MEETING),
        (1, 0, range(17, 24), 23, Reason.MEETING),
    }


def test_a_long_sure_stretch_gets_a_short_spot_check_in_its_middle():
    (doubt,) = review_queue(labels("K" + "." * 501)).doubts
    assert (doubt.reason, doubt.worst, doubt.frames) == (Reason.SPOT_CHECK, 251, range(246, 257))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.text("KOi....?!_ ", max_size=40), min_size=1, max_size=3), st.booleans())
def test_accepting_the_first_span_again_and_again_empties_the_queue(lanes, together):
    annotations = labels(*(lane + "." for lane in lanes), lefts=[0] * len(lanes) if together else None)
    while (queue := review_queue(annotations)).doubts:
        listed = [(doubt.track, frame) for doubt in queue.doubts for frame in doubt.frames]
        rows = zip(annotations.track_ids, annotations.rows, is_users(annotations.rows), strict=True)
        unchecked = {(track, row["frame"]): row for track, row, users in rows if not users}
        assert len(set(listed)) == len(listed) == queue.doubtful
        assert {key for key, row in unchecked.items() if row["confidence"] < 0.7} <= {*listed} <= {*unchecked}
        assert all(doubt.worst in doubt.frames for doubt in queue.doubts)
        assert queue.total - queue.checked == len(unchecked)
        accept(annotations, queue.doubts[0])


def test_meetings_equal_a_comparison_of_every_pair():
    random = np.random.default_rng(0)
    frames = random.integers(0, 20, 400)
    boxes = np.hstack([random.uniform(-50, 150, (400, 2)), random.uniform(5, 90, (400, 2))])
    boxes[::17] = np.nan
    pairs = iou(boxes[:, None], boxes) * (frames[:, None] == frames) * ~np.eye(400, dtype=bool)
    pairs[pairs < MEETING_IOU] = 0
    overlap, partner = meetings(frames, boxes)
    assert np.allclose(overlap, pairs.max(1))
    assert np.array_equal(partner, np.where(pairs.any(1), pairs.argmax(1), -1))
