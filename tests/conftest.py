"""Keeps the tests off the screen, and away from the user's own cache and settings."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest


def pytest_configure(config):
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    if hasattr(config, "workerinput"):
        os.environ.setdefault("OMP_NUM_THREADS", "1")
        return  # Parallel workers inherit one folder, and so share compiled code and exported networks.
    home = Path(tempfile.mkdtemp(prefix="tracklens-tests-"))
    config.add_cleanup(lambda: shutil.rmtree(home, ignore_errors=True))
    # The Hugging Face cache stays the user's, or every run would download the models again.
    os.environ["TRACKLENS_CACHE"] = os.environ.get("TRACKLENS_TEST_CACHE") or str(home / "cache")
    os.environ["TRACKLENS_HOME"] = str(home / "home")
    os.environ["XDG_CONFIG_HOME"] = str(home / "config")  # Qt's file dialog keeps its history there.


@pytest.fixture(scope="session")
def shared(pytestconfig):
    """The folder of research data beside the repository."""
    folder = pytestconfig.rootpath.parent / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the research data in ../shared")
    return folder
