"""For tests that need a downloaded model."""

import os

import pytest

from tracklens.errors import ModelUnavailableError
from tracklens.trackers.registry import tracker_spec


def require_tracker(name):
    """Skip the test if the tracker's model cannot be had. In CI that is a failure."""
    spec = tracker_spec(name)
    try:
        spec.prepare(spec.parameters())
    except ModelUnavailableError as error:
        if os.environ.get("CI") == "true":
            raise
        pytest.skip(str(error))
