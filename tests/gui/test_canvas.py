import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from support.clips import frame_number, write_images
from support.window import LEFT, NO_KEYS, drag, draw, on_canvas, press
from tracklens import Box
from tracklens.project import Source

BOX = Box(40, 20, 50, 40)


def boxes(session):
    return {track: row.box for track, row in session.project.at(session.frame).items()}


def near(box):
    """A mouse position is a whole pixel of the widget, which here is a fifth of the frame's."""
    return pytest.approx(box, abs=0.25)


@pytest.mark.parametrize("zoom", [0.6, 1, 1.7])
def test_a_box_is_drawn_where_the_mouse_is_at_any_zoom(window, session, zoom):
    window.canvas.viewport.zoom_by(zoom, QPointF(300, 200))
    start, end = QPointF(420, 280), QPointF(330, 190)
    drag(window.canvas, start, end)
    shown = window.canvas.viewport.to_widget(session.row.box)
    assert (shown.left(), shown.top(), shown.right(), shown.bottom()) == pytest.approx((330, 190, 420, 280))
    assert session.row.source is Source.DRAWN


@pytest.mark.parametrize("zoom", [0.5, 1, 30])
def test_a_pixel_is_painted_where_boxes_put_it(window, settle, tmp_path, zoom):
    frame = np.zeros((600, 900, 3), np.uint8)
    frame[290:300, 440:452] = (255, 0, 0)
    window.documents.open(write_images(tmp_path / "images", [frame]))
    settle()
    window.canvas.viewport.zoom_by(zoom, on_canvas(window, 446, 295))
    image = window.canvas.grab().toImage()
    pixels = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), image.width(), 4)
    rows, columns = np.nonzero((pixels[..., 2] > 127) & (pixels[..., 1] < 50))
    expected = window.canvas.viewport.to_widget(Box(440, 290, 12, 10)).getCoords()
    assert (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1) == pytest.approx(expected, abs=1)


def test_zooming_keeps_the_pixel_under_the_mouse(window, session):
    viewport, mouse = window.canvas.viewport, QPointF(250, 150)
    before = viewport.to_frame(mouse)
    viewport.zoom_by(3, mouse)
    assert viewport.to_frame(mouse).toTuple() == pytest.approx(before.toTuple())
    drag(window.canvas, mouse, mouse + QPointF(60, 30), Qt.MouseButton.MiddleButton)
    assert viewport.to_frame(mouse + QPointF(60, 30)).toTuple() == pytest.approx(before.toTuple())
    assert not session.project.tracks


def test_a_box_moves_and_resizes_by_its_handles(window, session):
    draw(window, BOX)
    drag(window.canvas, on_canvas(window, 60, 40), on_canvas(window, 70, 45))
    assert session.row.box == near(Box(50, 25, 50, 40))
    drag(window.canvas, on_canvas(window, 100, 45), on_canvas(window, 120, 80))
    assert session.row.box == pytest.approx(Box(50, 25, 70, 40), abs=0.5)
    drag(window.canvas, on_canvas(window, 50, 25), on_canvas(window, 130, 15))
    assert session.row.box == pytest.approx(Box(120, 15, 10, 50), abs=0.6)


def test_a_drawn_box_stops_at_the_edge_and_a_slip_draws_nothing(window, session):
    drag(window.canvas, on_canvas(window, 20, 20), on_canvas(window, 20.2, 60))
    assert not session.project.tracks
    draw(window, Box(120, 60, 100, 100))
    assert session.row.box == near(Box(120, 60, 40, 36))


def test_whose_box_a_drag_draws(window, session, settle):
    draw(window, BOX)
    draw(window, Box(110, 10, 20, 20))
    assert list(boxes(session)) == [1, 2]
    press(window, "N")
    draw(window, Box(50, 30, 10, 10))
    assert boxes(session)[1] == near(BOX)
    assert session.selected == 3
    draw(window, Box(115, 15, 30, 30), Qt.KeyboardModifier.ShiftModifier)
    assert boxes(session)[3] == near(Box(115, 15, 30, 30))
    press(window, "F")
    settle()
    draw(window, BOX)
    assert list(boxes(session)) == [3]


def test_two_clicks_draw_and_escape_cancels(window, session):
    press(window, "N")
    QTest.mouseClick(window.canvas, LEFT, NO_KEYS, on_canvas(window, 10, 10).toPoint())
    press(window, "Esc")
    QTest.mouseClick(window.canvas, LEFT, NO_KEYS, on_canvas(window, 30, 30).toPoint())
    assert not session.project.tracks
    press(window, "N")
    for corner in ((40, 20), (90, 60)):
        QTest.mouseClick(window.canvas, LEFT, NO_KEYS, on_canvas(window, *corner).toPoint())
    assert session.row.box == near(BOX)


def test_locked_and_hidden_boxes_are_safe_from_the_mouse(window, session):
    draw(window, BOX)
    press(window, "L")
    drag(window.canvas, on_canvas(window, 60, 40), on_canvas(window, 70, 45))
    press(window, "Right", "Del", "L", "H")
    drag(window.canvas, on_canvas(window, 60, 40), on_canvas(window, 70, 45))
    assert boxes(session)[1] == near(BOX)


def test_the_view_follows_the_selected_object(window, session, settle):
    session.select(session.project.add_track(None, 0, Box(10, 10, 8, 8)))
    session.project.set_box(1, 1, Box(100, 60, 8, 8))
    press(window, "Z", "F")
    settle()
    assert frame_number(session.image) == 1
    assert on_canvas(window, 104, 64).toTuple() == pytest.approx(
        (window.canvas.size().toSizeF() / 2).toTuple()
    )


def test_selecting_an_object_that_is_out_of_view_brings_it_in(window, session):
    session.project.add_track(None, 0, Box(140, 80, 8, 8))
    window.canvas.viewport.zoom_by(8, on_canvas(window, 10, 10))
    press(window, "S")
    assert window.canvas.rect().contains(on_canvas(window, 144, 84).toPoint())


def test_clicking_again_reaches_a_box_within_the_selected_one(window, session):
    inner = session.project.add_track(frame=0, box=Box(55, 30, 20, 20))
    session.select(outer := session.project.add_track(frame=0, box=BOX))
    for expected in (inner, outer):
        QTest.mouseClick(window.canvas, LEFT, NO_KEYS, on_canvas(window, 65, 40).toPoint())
        assert session.selected == expected


def test_f9_gives_the_video_the_panels_room_and_puts_them_back_as_they_were(window, session, settle):
    def in_view():
        return {
            name: dock.height()
            for name, dock in window.docks.docks.items()
            if not dock.visibleRegion().isEmpty()
        }

    window.docks.show("apce")
    settle()
    before, width = in_view(), window.canvas.width()
    press(window, "F9")
    settle()
    assert window.canvas.width() > width + 300
    press(window, "F9")
    settle()
    assert in_view() == pytest.approx(before, abs=3)
