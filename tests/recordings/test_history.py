import numpy as np
import pytest

from support.records import REDETECTED, rich_step
from tracklens.diagnostics import EventKind
from tracklens.project import Run, Source, make_rows
from tracklens.recordings import RecordingCache
from tracklens.recordings.history import CurveReader, events_near, spans

RUNS = {
    n: Run(id=n, key=f"run {n}", track=1, tracker="t", parameters={}, version="", started="") for n in (1, 2)
}


@pytest.fixture
def cache(tmp_path):
    """Run 1 covered frames 1 to 19, and run 2 went backward over frames 14 to 11."""
    cache = RecordingCache(tmp_path / "steps.sqlite")
    for frame in range(1, 20):
        cache.record("run 1", frame, rich_step(frame))
    for frame in range(14, 10, -1):
        cache.record("run 2", frame, rich_step(frame + 100), backward=True)
    yield cache
    cache.close()


def owned_by(*runs):
    return spans(make_rows(np.arange(len(runs)), (0, 0, 1, 1), Source.TRACKED, run=runs), RUNS)


def test_each_frames_numbers_come_from_the_run_that_owns_its_row(cache):
    reader = CurveReader(cache)
    assert reader.read(owned_by(0, *[1] * 19)).steps["apce"].tolist() == list(range(21, 40))
    curves = reader.read(owned_by(0, *[1] * 10, 2, 2, 2, 2, 1, 1))
    assert curves.steps["apce"].tolist() == [*range(21, 31), *range(131, 135), 35, 36]
    assert np.flatnonzero(np.diff(curves.steps["span"])).tolist() == [9, 13]
    assert curves.parts["frame"].tolist() == np.repeat(np.arange(1, 17), 2).tolist()


def test_events_are_those_nearest_the_frame_and_none_of_a_replaced_run(cache):
    whole, replaced = owned_by(0, *[1] * 19), owned_by(0, *[1] * 10, 2, 2, 2, 2, 1, 1)
    assert [logged.frame for logged in events_near(cache, whole, 13, EventKind, 1)] == [REDETECTED, 15]
    assert [logged.frame for logged in events_near(cache, replaced, 13, EventKind, 9)] == [10, 15]
