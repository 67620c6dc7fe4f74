import csv
import threading
import xml.etree.ElementTree as ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QColor, QImage, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from support.clips import frame_number
from support.records import BOX, OCCLUDED, REDETECTED
from support.window import LEFT, NO_KEYS, answer, on_canvas, pick_file, press, wait_until
from tracklens.labelling.job import Observer
from tracklens_gui.panels.curves import stretches
from tracklens_gui.panels.figures import CHOICE
from tracklens_gui.panels.ink import part_colour
from tracklens_gui.theme import Scheme, colours, theme

PANELS = [
    "parts",
    "mask",
    "particles",
    "feature",
    "target_map",
    "confidence",
    "response",
    "apce",
    "templates",
]


def readings(panel):
    return {reading.name: reading.value for reading in panel.readings}


def shows(widget, colour):
    image = widget.grab().toImage().convertToFormat(QImage.Format.Format_RGB32)
    return bool((np.frombuffer(image.constBits(), np.uint32) == QColor(colour).rgb()).any())


def click(panel, point):
    QTest.mouseClick(panel.view.viewport(), LEFT, NO_KEYS, point.toPoint())


def test_scrubbing_back_shows_that_frames_internals_over_that_frames_picture(tracked, dock):
    parts = dock("parts", OCCLUDED.start)
    assert readings(parts) == {
        "scripted · frame 10": "",
        "part 0": "0.70",
        "part 1 occluded": "0.25",
        "threshold": "0.30",
    }
    assert frame_number(parts.feed.snapshot.request.image) == OCCLUDED.start
    assert "part 1" in readings(dock("parts", 3))


@pytest.mark.parametrize("scheme", [Scheme.DARK, Scheme.LIGHT])
def test_every_panel_draws_in_both_themes_and_a_part_keeps_its_colour(tracked, dock, scheme):
    theme().apply(scheme)
    for name in PANELS:
        panel = dock(name, REDETECTED)
        assert panel.message == "", name
        assert shows(panel, colours().base), name
        if name in ("parts", "particles", "feature", "target_map", "confidence"):
            assert shows(panel, part_colour(0)), name


def test_a_panel_without_data_says_why_and_who_supplies_it(window, drawn, dock, settle):
    assert "key frame" in dock("parts").message
    assert "No tracker has run on frame 5" in dock("parts", 5).message
    drawn.seek(0)
    drawn.choose_tracker("matcher")
    press(window, "T")
    settle()
    reason, suppliers = dock("mask", 5).message.splitlines()
    assert reason == "matcher has no data for this panel."
    assert "scripted" in suppliers
    assert "matcher" not in suppliers
    assert [lane.name for lane in dock("confidence").lanes] == ["box"]


def test_a_record_that_skips_frames_stays_with_its_frame_number(tracked, dock):
    assert readings(dock("mask", 13)) | {"area": ""} == {
        "scripted · as of 10": "",
        "score": "0.93",
        "area": "",
    }


def test_a_hidden_panel_does_no_work_and_catches_up_when_raised(tracked, dock, monkeypatch):
    mask = dock("mask", 5)
    dock("parts")
    with monkeypatch.context() as patch:
        patch.setattr(mask, "display", lambda _: pytest.fail("It is behind another tab."))
        assert "mask" not in dock("parts", 20).feed.snapshot.seen
    assert "scripted · frame 20" in readings(dock("mask"))


def test_clicking_a_part_shows_its_numbers_and_highlights_its_curves(tracked, dock):
    parts, confidence = dock("parts", REDETECTED), dock("confidence")
    picture = parts.plot.geometry()
    click(parts, picture.center() + QPointF(0, picture.height() / 5))
    assert list(readings(parts).items())[1:] == [
        ("part 1", "occluded"),
        ("local confidence", "0.50"),
        ("target confidence", "0.20"),
        ("both", "0.25 ≤ 0.30"),
        ("weight", "0.50"),
        ("distance", "0.125"),
        ("conf. drop", "0.60 > 0.30"),
        ("dist. rise", "0.50 > 0.30"),
        ("updated", "no"),
    ]
    assert [line.stroke.width for line in confidence.lanes[1].lines] == [1, 2]
    QTest.keyClick(parts.view, Qt.Key.Key_Up)
    assert readings(parts)["updated"] == "yes"


def test_the_curves_hold_each_parts_numbers_and_a_click_goes_to_the_frame(tracked, dock, settle):
    panel = dock("confidence", 3)
    both = panel.lanes[0]
    assert [lane.lines[1].values[OCCLUDED.start - 1] for lane in panel.lanes] == pytest.approx(
        [0.25, 0.5, 0.2, 0.5]
    )
    assert both.lines[-1].values == pytest.approx(0.3)
    rows = panel.lives[1].rows
    assert stretches(rows["frame"], rows["occluded"]).tolist() == [[OCCLUDED.start, OCCLUDED.stop]]
    click(panel, QPointF(panel.x_of(21), 40))
    settle()
    assert tracked.image_frame == 21


def test_the_wheel_zooms_the_time_axis_round_the_playhead(tracked, dock, settle):
    panel, at = dock("apce", 25), QPointF(100, 40)
    wheel = QWheelEvent(
        at,
        at,
        QPoint(),
        QPoint(0, 600),
        Qt.MouseButton.NoButton,
        NO_KEYS,
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(panel.view.viewport(), wheel)
    settle()
    apce, gate = panel.lanes[0].lines
    assert apce.values.tolist() == [20 + frame for frame in range(10, 30)]
    assert set(gate.values) == {15}


def test_a_redetection_shows_in_the_panel_and_on_the_canvas_on_its_own_frame_only(window, tracked, dock):
    panel = dock("response", REDETECTED)
    assert (readings(panel)["peak 2 rival"], readings(panel)["re-detection"]) == ("0.80", "2 boxes")
    assert shows(panel, CHOICE)
    assert shows(window.canvas, CHOICE)
    assert "re-detection" not in readings(dock("response", REDETECTED + 1))
    assert not shows(window.canvas, CHOICE)


def test_parts_on_the_canvas_can_be_switched_on_and_clicked(window, tracked, dock, settle):
    parts = dock("parts", 5)
    assert not shows(window.canvas, part_colour(0))
    for name in ("parts", "response", "mask", "particles"):
        window.table.trigger(f"overlay_{name}")
    settle()
    assert shows(window.canvas, part_colour(0))
    QTest.mouseClick(window.canvas, LEFT, NO_KEYS, on_canvas(window, BOX.x + 10, BOX.y + 22).toPoint())
    assert parts.feed.selected_part == 1


def test_the_internals_are_still_there_after_reopening(window, tracked, dock, settle):
    path = tracked.video.path
    window.documents.close()
    window.documents.open(path)
    settle()
    tracked.select(1)
    assert [weight for _, weight in dock("templates", 7).components] == [0.75, 0.25]


def test_undoing_a_run_takes_its_internals_out_of_the_panels(tracked, dock):
    tracked.project.undo()
    assert "No tracker has run" in dock("confidence", 7).message


def test_a_fill_shows_either_pass(window, drawn, dock, settle):
    drawn.project.set_box(drawn.selected, 20, BOX)
    window.table.trigger("fill")
    settle()
    assert "scripted · frame 8" in readings(dock("parts", 8))
    window.table.trigger("backward_pass")
    assert "scripted · as of 10 · backward" in readings(dock("mask"))


def test_the_curves_of_a_refill_end_up_as_those_of_the_chosen_pass(window, tracked, dock, settle):
    class BetweenPasses(Observer):
        def stepped(self, run, frame, step, backward):
            if not backward and frame == 1:
                seen.wait(30)

    def backward_frames():
        steps = panel.feed.snapshot.curves.steps
        return steps["frame"][steps["span"] % 2 == 1].tolist()

    seen, panel = threading.Event(), dock("confidence", 20)
    tracked.jobs.watchers.insert(0, BetweenPasses())
    window.editing.adjust(BOX.moved(3, 0))
    wait_until(lambda: backward_frames() == list(range(1, 20)))
    seen.set()
    settle()
    assert backward_frames() == []


def test_a_panel_exports_as_png_and_as_svg_with_real_text(window, tracked, dock, settle, tmp_path):
    panel = dock("parts", REDETECTED)
    for name in ("parts.png", "parts.svg"):
        window.table.trigger("export_panel_parts")
        pick_file(window, tmp_path / name)
        settle()
    assert QImage(str(tmp_path / "parts.png")).width() == 2 * panel.area.width()
    assert "part 1 occluded" in "".join(ElementTree.parse(tmp_path / "parts.svg").getroot().itertext())
    window.table.trigger("export_panel_parts")
    pick_file(window, tmp_path / "parts.gif")
    assert ".png or .svg" in answer(window)


def test_diagnostics_export_as_csv(window, tracked, settle, tmp_path):
    window.table.trigger("export_diagnostics")
    pick_file(window, tmp_path / "out.csv")
    settle()
    with (tmp_path / "out.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 29 * 2
    assert [int(row["frame"]) for row in rows if row["part_occluded"] == "1"] == list(OCCLUDED)


def test_exporting_the_diagnostics_of_an_untracked_object_writes_no_file(window, drawn, tmp_path):
    window.table.trigger("export_diagnostics")
    pick_file(window, tmp_path / "out.csv")
    assert "Track it" in answer(window)
    assert not (tmp_path / "out.csv").exists()
