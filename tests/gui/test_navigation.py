import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor

from support.clips import frame_number, numbered_clip
from support.window import answer, dialog, drag, press, wait_until
from tracklens import Box, open_video
from tracklens.project import Mark
from tracklens_gui.theme import confidence_colour
from tracklens_gui.timeline.clock import clock_text, parse_position
from tracklens_gui.timeline.lanes import LANE, paint_lane
from tracklens_gui.timeline.painting import NAMES, RULER
from tracklens_gui.timeline.scale import Scale


def on_timeline(window, frame, lane=-0.9):
    return QPointF(NAMES + window.timeline.scale.x_of(frame + 0.5), RULER + (lane + 0.5) * LANE)


def test_keys_move_the_playhead_and_the_picture_is_that_frame(window, session, settle):
    session.select(session.project.add_track(None, 4, Box(1, 1, 9, 9)))
    session.project.set_box(1, 17, Box(1, 1, 9, 9))
    for keys, frame in (("F F F D", 2), ("V V C", 12), ("R", 17), ("R E", 4), ("End F", 29), ("Home C", 0)):
        press(window, *keys.split())
        settle()
        assert (session.frame, session.image_frame, frame_number(session.image)) == (frame,) * 3
    assert window.status.position.text().startswith("frame 0 of 30")


def test_go_to_a_frame_or_a_time(window, session):
    for text, frame in ((" 7 ", 7), ("0:00.48", 12), ("1s", 25), ("0,2", 5), ("999", 29), ("soon", 29)):
        press(window, "Ctrl+G")
        asking = dialog(window)
        asking.setTextValue(text)
        asking.accept()
        assert session.frame == frame
    assert "neither a frame" in answer(window)


def test_every_time_that_is_shown_leads_back_to_its_frame(tmp_path):
    with open_video(numbered_clip(tmp_path / "clip.mp4", 100, fps=60)) as video:
        assert [parse_position(clock_text(time), video) for time in video.times] == list(range(100))
    assert [clock_text(time) for time in (7.13, 59.999, 3727.5)] == ["0:07.13", "1:00.00", "1:02:07.50"]


def test_playback_runs_forward_to_the_end_and_a_seek_stops_it(window, session):
    seen = []
    session.loader.loaded.connect(lambda index, image: seen.append((index, frame_number(image))))
    window.table.trigger("speed_4.0")
    press(window, "Space")
    wait_until(lambda: not window.playback.playing and session.image_frame == 29)
    assert seen == sorted(seen)
    assert all(index == number for index, number in seen)
    press(window, "Space", "D")
    assert not window.playback.playing


def test_playback_within_selected_frames_loops_them(window, session):
    session.select_span(range(26, 30))
    session.seek(28)
    seen = []
    session.frame_changed.connect(lambda: seen.append(session.frame))
    press(window, "Space")
    wait_until(lambda: seen.count(26) == 2)
    assert set(seen) <= {26, 27, 28, 29}
    session.select_span(None)
    wait_until(lambda: not window.playback.playing)
    assert session.frame == 29


def test_the_ruler_scrubs_and_a_lane_selects(window, session):
    for _ in range(2):
        session.project.add_track(None, 0, Box(1, 1, 9, 9))
    drag(window.timeline.viewport(), on_timeline(window, 3), on_timeline(window, 21))
    assert (session.frame, session.span, session.selected) == (21, None, None)
    drag(window.timeline.viewport(), on_timeline(window, 14, 1), on_timeline(window, 6, 1))
    assert (session.frame, session.span, session.selected) == (6, range(6, 15), 2)
    drag(window.timeline.viewport(), on_timeline(window, 9, 0), on_timeline(window, 9, 0))
    assert (session.frame, session.span, session.selected) == (9, None, 1)


@pytest.mark.parametrize("length", [1, 30, 100_000])
@pytest.mark.parametrize("zoom", [1, 7.3, 1e6])
def test_the_lanes_bins_cover_every_frame_in_view(length, zoom):
    scale = Scale()
    scale.width = 700
    scale.reset(length)
    scale.zoom_by(zoom, 450)
    edges, bins = scale.bins(700)
    assert edges[0] == scale.frame_at(0)
    assert scale.frame_at(699.99) < edges[-1] <= length
    assert edges[bins].tolist() == [scale.frame_at(x) for x in range(700)]


def test_no_two_states_of_a_lane_differ_in_colour_alone(qapp):
    def painted(marks, confidence=np.nan):
        pixels = np.zeros((LANE, 20), np.uint32)
        paint_lane(
            pixels, np.full(20, marks, np.uint8), np.full(20, confidence, np.float32), np.empty(0, int)
        )
        return pixels

    states = [
        (Mark.BOX, 1),
        (Mark.BOX, 0.2),
        (Mark.BOX | Mark.OCCLUDED, 1),
        (Mark.OUTSIDE,),
        (Mark.LOST,),
        (Mark.BOX | Mark.INTERPOLATED,),
    ]
    shapes = {np.unique(painted(*state), return_inverse=True)[1].tobytes() for state in states}
    assert len(shapes) == len(states)
    assert QColor(int(painted(Mark.BOX, 1)[9, 9])) == confidence_colour(1)


def test_the_keyboard_selects_frames(window, session):
    press(window, "V", "[", "F", "F", "]")
    assert session.span == range(10, 13)
    press(window, "C", "[")
    assert session.span == range(2, 13)


def test_the_list_sets_apart_the_objects_that_have_no_box_on_this_frame(window, session):
    for frame in (0, 5):
        session.project.add_track(frame=frame, box=Box(10, 10, 20, 20))
    model = window.objects.model()
    for frame, expected in ((0, [False, True]), (5, [True, False])):
        session.seek(frame)
        fonts = [model.index(row, 0).data(Qt.ItemDataRole.FontRole) for row in range(2)]
        assert [font is not None and font.italic() for font in fonts] == expected


def test_crowded_key_frames_leave_the_lane_visible(qapp):
    def painted(keys):
        pixels = np.zeros((LANE, 200), np.uint32)
        paint_lane(pixels, np.full(200, Mark.BOX, np.uint8), np.full(200, np.nan, np.float32), keys)
        return pixels

    changed = painted(np.arange(20, 180, 3)) != painted(np.empty(0, np.intp))
    assert changed[:, 40:160].sum(0).tolist() == [2] * 120
    assert changed[:, 20].sum() > 8
