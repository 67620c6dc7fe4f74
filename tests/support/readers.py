"""Runs a script in the environment that holds other people's readers and scorers."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PYTHON = ROOT / ".venv-readers" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def run_reader(script, *arguments):
    """The JSON on the last line that the script prints."""
    if not PYTHON.exists():
        reason = "needs tests/readers/requirements.txt installed in .venv-readers, as .ci/run does"
        pytest.skip(reason)
    done = subprocess.run([PYTHON, script, *map(str, arguments)], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])
