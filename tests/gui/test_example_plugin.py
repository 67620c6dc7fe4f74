"""The example package of docs/plugins.md in the window. Its installation is tested with the commands."""

import pkgutil
import tomllib

from PySide6.QtWidgets import QComboBox

from support.clips import moving_clip
from support.window import press, wait_until, wait_until_idle
from tracklens.trackers.registry import ENTRY_POINT_GROUP, tracker_specs
from tracklens_gui.debugger.parameters import ParameterEditor
from tracklens_gui.panels.response import ResponsePanel


def test_it_is_offered_tracks_and_fills_the_response_panel_and_the_parameters(
    make_window, pytestconfig, monkeypatch, tmp_path
):
    example = pytestconfig.rootpath / "examples/tracklens-template"
    monkeypatch.syspath_prepend(example)
    project = tomllib.loads((example / "pyproject.toml").read_text())["project"]
    for name, target in project["entry-points"][ENTRY_POINT_GROUP].items():
        monkeypatch.setitem(tracker_specs(), name, pkgutil.resolve_name(target))
    truth = moving_clip(tmp_path / "clip.mp4", 20)
    window = make_window()
    session = window.session
    window.documents.open(tmp_path / "clip.mp4")
    wait_until_idle(window)

    window.table.trigger("tracker_template")
    assert "template" in [box.currentText() for box in window.findChildren(QComboBox)]
    window.table.trigger("edit_parameters")
    editor = window.findChild(ParameterEditor)
    wait_until(lambda: "search" in editor.fields)
    editor.fields["search"].widget.setValue(3)
    window.editing.place(None, 0, truth[0])
    press(window, "T")
    wait_until_idle(window)

    [run] = session.project.runs.values()
    assert (run.tracker, run.parameters["search"]) == ("template", 3)
    assert min(session.project.row(1, frame).box.iou(box) for frame, box in enumerate(truth)) > 0.8
    session.dock_wanted.emit("response")
    panel = window.findChild(ResponsePanel)
    wait_until(lambda: panel.readings)
    assert "template" in panel.readings[0].name
