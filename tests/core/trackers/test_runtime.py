import os
import subprocess
import sys

import pytest
import torch

from tracklens import TracklensError
from tracklens.trackers.runtime import resolve_device


def test_loading_the_runtime_leaves_no_telemetry_behind(tmp_path):
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_", "CI"))
    }
    command = [sys.executable, "-c", "import tracklens.trackers.runtime"]
    subprocess.run(command, env=inherited | {"HOME": str(tmp_path)}, check=True)
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(torch.backends.mps.is_available(), reason="this machine has an MPS device")
def test_a_missing_device_is_named():
    with pytest.raises(TracklensError, match="no mps device"):
        resolve_device("mps")
