import os
import socket
import subprocess
import sys

import pytest

from support import tasks
from tracklens import TracklensError
from tracklens.cores import usable_cores
from tracklens.labelling.executor import DaskCluster, Failure, LocalPool


def test_errors_and_deaths_cost_only_their_own_task():
    results = dict(LocalPool(2).run(tasks.misbehave, ["a", "die", "refuse", "b", "crash", "c"]))
    assert "died" in results.pop("die").message
    assert results == {
        "a": "A",
        "b": "B",
        "c": "C",
        "refuse": Failure("Refused."),
        "crash": Failure("KeyError: 'crash'"),
    }


def test_a_task_whose_worker_was_killed_is_tried_again(tmp_path):
    assert [result for _, result in LocalPool().run(tasks.die_once, [tmp_path / "mark"])] == ["survived"]


def test_workers_share_the_cores(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    share = max(usable_cores() // 2, 1)
    assert [result for _, result in LocalPool(2).run(tasks.thread_limits, [0, 1])] == [(share, share)] * 2


@pytest.mark.skipif(sys.platform == "win32", reason="signal 0 is POSIX's")
def test_stopping_early_ends_the_workers():
    running = LocalPool(2).run(tasks.pid_after, [0, 600])
    _, pid = next(running)
    running.close()
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


def test_a_scheduler_that_does_not_answer_is_named():
    pytest.importorskip("distributed")
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(TracklensError, match=f"No Dask scheduler answers at {address}"):
            list(DaskCluster(address, patience=0.2).run(str, [1]))


@pytest.fixture
def cluster(tmp_path):
    distributed = pytest.importorskip("distributed")
    loopback = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=1, processes=False, local_directory=tmp_path, **loopback
    ) as running:
        yield running


def test_no_task_waits_on_a_worker_whose_death_would_count_against_it(cluster):
    results = DaskCluster(cluster.scheduler_address).run(tasks.tasks_queued_behind, range(3))
    assert [queued for _, queued in results] == [0, 0, 0]


def test_a_scheduler_that_goes_away_is_named(cluster):
    running = DaskCluster(cluster.scheduler_address, patience=2).run(str, [1, 2])
    assert next(running) == (1, "1")
    cluster.close()
    with pytest.raises(TracklensError, match="has gone"):
        next(running)


def test_a_starting_worker_has_not_loaded_numpy_which_would_fix_its_threads():
    check = "import sys, tracklens.cli.main, tracklens.labelling.executor; sys.exit('numpy' in sys.modules)"
    assert subprocess.call([sys.executable, "-c", check]) == 0
