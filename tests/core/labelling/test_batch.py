import csv
import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from click.testing import CliRunner

from support.clips import moving_clip, numbered_clip
from support.tasks import InProcess, slider, wait_for
from tracklens.cli.main import main
from tracklens.labelling.batch import run_batch
from tracklens.labelling.executor import DaskCluster, LocalPool

HEADER = "video,frame,x,y,w,h"


def clips(root, *names):
    for name in names:
        (root / name).parent.mkdir(exist_ok=True)
        numbered_clip(root / name, 4)


def batch(root, *lines, executor=None, setup=None, format="csv", out="out"):
    (root / "manifest.csv").write_text("\n".join(lines), encoding="utf-8")
    return run_batch(root / "manifest.csv", root / out, setup or slider(), format, executor or InProcess())


def rows(file):
    return list(csv.DictReader(file.read_text(encoding="utf-8").splitlines()))


def test_results_equal_single_runs_and_a_bad_video_fails_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    boxes = {name: moving_clip(f"{name}.mp4", 8, seed=seed)[2] for seed, name in enumerate("ab")}
    typed = {name: ",".join(map(str, box)) for name, box in boxes.items()}
    (tmp_path / "bad.mp4").write_text("no video")
    (tmp_path / "m.csv").write_text(
        f"{HEADER}\na.mp4,2,{typed['a']}\nbad.mp4,0,1,1,9,9\nb.mp4,2,{typed['b']}"
    )
    done = CliRunner().invoke(main, "batch m.csv --out out --tracker parts --workers 2")
    assert done.exit_code == 1
    assert "1 video failed" in done.stderr
    assert "bad.mp4" in done.stderr
    for name, box in typed.items():
        CliRunner().invoke(main, f"track {name}.mp4 --box {box} --frame 2 --tracker parts --out {name}.csv")
        assert rows(tmp_path / f"out/{name}.csv") == rows(tmp_path / f"{name}.csv")


def test_rows_are_objects_unless_a_track_joins_them(tmp_path):
    clips(tmp_path, "a.mp4", "sub/b.mp4")
    batch(
        tmp_path,
        "\ufeffMy clips",
        "Label;Video;Track;Frame;X;Y;W;H",
        ";a.mp4;;0;1,5;1;9;9",
        "",
        "dog;a.mp4;;0;20;1;9;9",
        "cat;sub\\b.mp4;7;0;1;1;9;9",
        ";./sub/b.mp4;7;3;2;1;9;9",
    )
    first = [(row["track"], row["label"], row["x"]) for row in rows(tmp_path / "out/a.csv")[:2]]
    assert first == [("1", "object", "1.5"), ("2", "dog", "20")]
    second = [(row["track"], row["label"], row["source"]) for row in rows(tmp_path / "out/b.csv")]
    assert second == [("7", "cat", source) for source in ("drawn", "tracked", "tracked", "drawn")]


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("b.mp4,0.5,1,1,9,9,", "line 3: the frame is not a whole number"),
        ("b.mp4,0,1,1,9,9,dog", "line 3: the track is not a whole number"),
        ("b.mp4,0,1,1,wide,9,", "line 3: a box needs four numbers"),
        ("b.mp4,0,1,1,9,9,1\nb.mp4,0,2,2,9,9,1", "line 4: track 1 already has another box"),
        ("b.mp4,99,1,1,9,9,", "frames 0 to 3"),
        ("gone.mp4,0,1,1,9,9,", "gone.mp4"),
        pytest.param("x" * 300 + ".mp4,0,1,1,9,9,", "x" * 300, id="a name that is too long"),
    ],
)
def test_a_bad_row_costs_only_its_video(tmp_path, row, reason):
    clips(tmp_path, "a.mp4", "b.mp4")
    result = batch(tmp_path, f"{HEADER},track", "a.mp4,0,1,1,9,9,", row)
    assert [video.name for video in result.written] == ["a.mp4"]
    assert reason in "".join(result.failures.values())


def test_videos_of_one_name_never_overwrite_each_other_even_across_runs(tmp_path):
    names = ["a/clip.mp4", "b/clip.mp4", "b/clip.mkv", "c/CLIP.mp4"]
    clips(tmp_path, *names)
    lines = [f"{name},0,{x},1,9,9" for x, name in enumerate(names)]
    assert [*batch(tmp_path, HEADER, lines[0]).written.values()] == [tmp_path / "out/clip.csv"]
    batch(tmp_path, HEADER, *lines[1:])
    exports = batch(tmp_path, HEADER, *lines).kept.values()
    assert [rows(file)[0]["x"] for file in exports] == ["0", "1", "2", "3"]
    assert len({file.name.casefold() for file in exports}) == 4


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege there")
def test_a_linked_video_is_exported_under_the_links_name(tmp_path):
    clips(tmp_path, "store/4f2a.mp4")
    (tmp_path / "clip.mp4").symlink_to("store/4f2a.mp4")
    assert [*batch(tmp_path, HEADER, "clip.mp4,0,1,1,9,9").written.values()] == [tmp_path / "out/clip.csv"]


def test_a_workers_warning_reaches_the_user(tmp_path, caplog):
    clip = numbered_clip(tmp_path / "cut.ts", 30)
    os.truncate(clip, clip.stat().st_size // 2 // 204 * 204)  # Whole packets, but of another size.
    assert batch(tmp_path, HEADER, "cut.ts,0,1,1,9,9", executor=LocalPool()).written
    assert "cut.ts is truncated" in caplog.text


def test_a_rerun_does_only_what_is_missing_or_changed(tmp_path):
    clips(tmp_path, "a.mp4", "b.mp4")

    def written(x=1, **options):
        result = batch(tmp_path, HEADER, f"a.mp4,0,{x},1,9,9", "b.mp4,0,1,1,9,9", **options)
        assert not result.failures
        return [target.name for target in result.written.values()]

    assert [written(), written()] == [["a.csv", "b.csv"], []]
    (tmp_path / "out/b.csv").unlink()
    assert [written(), written(x=2)] == [["b.csv"], ["a.csv"]]
    assert written(x=2, setup=slider(speed=1.0)) == ["a.csv", "b.csv"]
    assert [written(format="yolo"), written(format="yolo")] == [["a", "b"], []]


def test_output_inside_an_image_folder_does_not_count_as_changed_footage(tmp_path):
    folder = numbered_clip(tmp_path / "stills", 4)
    assert [len(batch(folder, HEADER, ".,0,1,1,9,9").written) for _ in range(2)] == [1, 0]


def test_the_users_files_and_edits_are_not_replaced(tmp_path):
    clips(tmp_path, "a.mp4", "manifest.mp4")
    lines = HEADER, "a.mp4,0,1,1,9,9", "manifest.mp4,0,1,1,9,9"
    assert (
        "was not written by a batch" in batch(tmp_path, *lines, out=".").failures[tmp_path / "manifest.mp4"]
    )
    (tmp_path / "a.csv").write_text("edited")
    assert (
        "has been edited"
        in batch(tmp_path, *lines, out=".", setup=slider(speed=1.0)).failures[tmp_path / "a.mp4"]
    )
    assert (tmp_path / "a.csv").read_text() == "edited"


def test_a_cluster_finishes_though_a_worker_is_killed_midway(tmp_path, pytestconfig):
    distributed = pytest.importorskip("distributed")
    names = [f"{name}.mp4" for name in "abcd"]
    clips(tmp_path, *names)
    lines = HEADER, *(f"{name},0,{x},1,9,9" for x, name in enumerate(names))
    gate, contact = tmp_path / "gate", tmp_path / "scheduler.json"
    gate.mkdir()
    environment = {
        **os.environ,
        "PYTHONPATH": str(pytestconfig.rootpath / "tests"),
        "DASK_TEMPORARY_DIRECTORY": str(tmp_path),
    }
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]

    with ExitStack() as stack:

        def dask(*arguments):
            process = subprocess.Popen([sys.executable, "-m", "dask", *arguments, *loopback], env=environment)
            stack.enter_context(process)
            stack.callback(process.kill)

        thread = stack.enter_context(ThreadPoolExecutor(1))
        dask("scheduler", "--port", "0", "--scheduler-file", contact)
        wait_for(lambda: contact.exists() and contact.read_text().rstrip().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        for _ in range(2):
            dask("worker", address, "--nthreads", "1", "--no-nanny")
        stack.enter_context(distributed.Client(address)).wait_for_workers(2)

        setup = slider(speed=1.0, gate=str(gate))
        running = thread.submit(batch, tmp_path, *lines, executor=DaskCluster(address), setup=setup)
        busy = wait_for(lambda: list(gate.glob("*.pid")))
        os.kill(int(busy[0].stem), getattr(signal, "SIGKILL", signal.SIGTERM))
        (gate / "open").touch()
        result = running.result()

    assert not result.failures
    for video, target in batch(tmp_path, *lines, setup=slider(speed=1.0), out="local").written.items():
        assert result.written.pop(video).read_text() == target.read_text()
    assert not result.written
