import csv
import shutil
import threading
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest

from support.records import MASK_EVERY, OCCLUDED, REDETECTED, rich_step
from tracklens import Box, Step
from tracklens.diagnostics import EventKind, Record
from tracklens.recordings import RecordingCache
from tracklens.recordings.table import write_table


@pytest.fixture
def cache(tmp_path):
    cache = RecordingCache(tmp_path / "steps.sqlite", capacity=8 * 1024**2)
    yield cache
    cache.close()


def fill(cache, frames, run="run", backward=False):
    for frame in frames:
        cache.record(run, frame, rich_step(frame), backward)


def test_a_step_comes_back_whole_after_reopening(cache, tmp_path):
    fill(cache, range(20))
    cache.close()
    reopened = RecordingCache(tmp_path / "steps.sqlite")
    found, given = reopened.latest("run", 10, Record.PARTS).step, rich_step(10)
    reopened.close()
    assert (found.box, found.confidence, found.state) == (given.box, given.confidence, given.state)
    found, given = found.diagnostics, given.diagnostics
    assert found.events == given.events
    assert found.response.peaks == given.response.peaks
    assert found.parts.parts[1].occluded is True
    for pick in (
        lambda seen: seen.parts.feature,
        lambda seen: seen.parts.parts[1].particles,
        lambda seen: seen.response.response,
        lambda seen: seen.templates.thumbnails[1],
        lambda seen: seen.mask.mask,
    ):
        np.testing.assert_array_equal(pick(found), pick(given), strict=True)


def test_the_latest_record_is_the_last_in_the_direction_of_its_pass(cache):
    fill(cache, range(1, 20))
    fill(cache, range(19, 0, -1), backward=True)
    assert cache.latest("run", 7, Record.MASK).frame == MASK_EVERY
    assert cache.latest("run", 7, Record.MASK, backward=True).frame == 2 * MASK_EVERY
    assert cache.latest("run", 3, Record.MASK) is None
    assert cache.latest("another run", 7, Record.MASK) is None


def test_events_are_found_by_kind_from_either_end(cache):
    fill(cache, range(30))
    assert [r.frame for r in cache.with_events("run", range(30), [EventKind.REDETECTED], 9)] == [REDETECTED]
    assert [r.frame for r in cache.with_events("run", range(30), EventKind, 1)] == [OCCLUDED.start]
    assert [r.frame for r in cache.with_events("run", range(30), EventKind, 1, last=True)] == [OCCLUDED.stop]


def test_a_long_run_stays_within_the_cap_and_loses_old_pictures_before_old_numbers(cache, tmp_path):
    step = rich_step(0)
    tracemalloc.start()
    for frame in range(1000):  # 30 MB
        cache.record("run", frame, step)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * 1024**2
    assert cache.latest("run", 999, Record.PARTS).frame == 999
    assert cache.latest("run", 600, Record.PARTS) is None
    assert len(cache.outlines("run", range(600, 1000))) == 400
    cache.close()
    assert sum(file.stat().st_size for file in tmp_path.iterdir()) < 8.5 * 1024**2


def test_a_damaged_file_is_started_afresh(cache, tmp_path):
    (tmp_path / "steps.sqlite").write_bytes(b"not a database" * 1000)
    assert cache.outlines("run", range(5)) == []
    fill(cache, range(5))
    assert len(cache.outlines("run", range(5))) == 5
    assert not cache.problem


def test_damage_anywhere_costs_only_steps(cache, tmp_path):
    fill(cache, range(8, 14))
    cache.close()
    path, rng = tmp_path / "steps.sqlite", np.random.default_rng(0)
    whole = np.fromfile(path, np.uint8)
    used = np.flatnonzero(whole[: 5 * 16384])  # The schema, the outlines and the index.
    for _ in range(60):
        damaged = whole.copy()
        damaged[rng.choice(used, 3)] = rng.integers(0, 256, 3)
        damaged.tofile(path)
        assert len(cache.outlines("run", range(99))) <= 6
        cache.latest("run", 12, Record.PARTS)
        fill(cache, [20])
        cache.close()


def test_a_nearly_full_disk_is_left_to_the_labels(cache, tmp_path, monkeypatch):
    fill(cache, range(70))
    cache.close()
    size = (tmp_path / "steps.sqlite").stat().st_size
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**8))
    fill(cache, range(70, 300))
    assert cache.latest("run", 299, Record.PARTS).frame == 299
    cache.close()
    assert (tmp_path / "steps.sqlite").stat().st_size < 1.2 * size


def test_a_file_that_cannot_be_written_stops_no_run(tmp_path):
    cache = RecordingCache(tmp_path / "gone" / "steps.sqlite")
    fill(cache, range(70))
    assert cache.outlines("run", range(70)) == []
    assert "unable to open" in cache.problem


def test_two_windows_share_the_file(cache, tmp_path):
    fill(cache, [0], "first")
    cache.close()
    other = RecordingCache(tmp_path / "steps.sqlite")
    writer = threading.Thread(target=fill, args=(other, range(100), "second"))
    writer.start()
    fill(cache, range(1, 100), "first")
    writer.join()
    other.close()
    assert [len(cache.outlines(run, range(100))) for run in ("first", "second")] == [100, 100]


def test_the_table_has_a_row_for_each_part_and_one_for_a_frame_without(cache, tmp_path):
    fill(cache, [OCCLUDED.start])
    cache.record("run", 11, Step(Box(1, 2, 3, 4), 0.5))
    write_table(cache.outlines("run", range(99)), tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="") as file:
        clear, hidden, plain = csv.DictReader(file)
    assert (clear["frame"], clear["part_id"], clear["part_occluded"]) == ("10", "0", "0")
    assert (hidden["part_occluded"], hidden["part_distance_rise"]) == ("1", "0.5")
    assert (hidden["events"], hidden["apce"], hidden["mask_score"]) == ("part 1 occluded", "30.0", "0.93")
    assert (plain["frame"], plain["h"], plain["apce"], plain["part_id"]) == ("11", "4.0", "", "")
