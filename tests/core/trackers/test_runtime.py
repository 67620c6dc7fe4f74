import os
import subprocess
import sys
from functools import partial
from unittest.mock import Mock

import numpy as np
import pytest
import torch

from tracklens import TracklensError
from tracklens.trackers.runtime import KEPT_EXPORTS, export_onnx, onnx_network, resolve_device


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


class Doubling(torch.nn.Module):
    def forward(self, values):
        return (2 * values,)


@pytest.fixture
def doubling(tmp_path, monkeypatch):
    """Loads a network whose source has the given text, and says whether it had to be exported."""
    monkeypatch.setenv("TRACKLENS_CACHE", str(tmp_path))

    def load(text="first"):
        (source := tmp_path / "source.py").write_text(text)
        write = Mock(side_effect=partial(export_onnx, Doubling(), [torch.zeros(2)], [0]))
        assert onnx_network("doubling", [source], write)(np.ones(3, np.float32))[0].tolist() == [2, 2, 2]
        return write.called

    return load


def test_a_network_is_exported_again_only_when_its_source_changes(doubling):
    assert [doubling(), doubling(), doubling("second")] == [True, False, True]


def test_a_damaged_export_is_made_again(doubling, tmp_path):
    doubling()
    next(tmp_path.glob("networks/*")).write_bytes(b"damaged")
    assert doubling()


def test_old_exports_do_not_pile_up(doubling, tmp_path):
    for release in range(KEPT_EXPORTS + 2):
        doubling(str(release))
    assert len(list(tmp_path.glob("networks/*"))) == KEPT_EXPORTS


@pytest.mark.parametrize("threads", ["", "2,1"])
def test_any_openmp_thread_setting_is_taken(doubling, monkeypatch, threads):
    monkeypatch.setenv("OMP_NUM_THREADS", threads)
    assert doubling()
