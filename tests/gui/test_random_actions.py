"""A short spell of benchmarks/random_actions.py, and the faults that it must notice."""

import subprocess
import sys

import pytest

FAULTS = {
    "ZeroDivisionError": "Canvas.leaveEvent = Canvas.mouseReleaseEvent = lambda *_: 1 / 0",
    "Timeout": "Canvas.mousePressEvent = lambda *_: time.sleep(600); sys.argv += ['--patience', '15']",
    "Threads outlived": "FrameLoader.shut_down = lambda self: (kept.append(self), self._worker.submit(int))",
    "lost an edit": "Store.write = lambda *_: None",
}
_SCRIPT = """
import runpy, sys, time
from tracklens.project.store import Store
from tracklens_gui.canvas.view import Canvas
from tracklens_gui.frame_loader import FrameLoader
kept = []
{}
runpy.run_module("random_actions", run_name="__main__")
"""


@pytest.fixture
def spell(pytestconfig):
    def run(fault=""):
        command = [sys.executable, "-c", _SCRIPT.format(fault), "--quick", "--actions", "300"]
        return subprocess.run(
            command, cwd=pytestconfig.rootpath / "benchmarks", capture_output=True, text=True
        )

    return run


def test_a_short_spell_finds_no_fault(spell):
    done = spell()
    assert done.returncode == 0, done.stderr
    assert "300" in done.stdout


@pytest.mark.parametrize("sign", FAULTS)
def test_it_notices_a_planted_fault(spell, sign):
    done = spell(FAULTS[sign])
    assert done.returncode != 0
    assert sign in done.stderr
