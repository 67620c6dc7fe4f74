import json
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner

from support.clips import numbered_clip
from support.readers import run_reader
from support.tasks import InProcess, slider
from tracklens import TracklensError
from tracklens.cli.main import main
from tracklens.evaluation.bench import Bench
from tracklens.evaluation.metrics import auroc
from tracklens.formats import ExportOptions, write_annotations
from tracklens.project import Annotations, make_rows

FILES = {"otb": "groundtruth_rect.txt", "vot": "groundtruth.txt"}


def add_sequence(folder, lefts, layout="otb", frames=None):
    """A 30 x 30 box at each of `lefts`, in the layout's own pixels; NaN where it is absent."""
    folder.mkdir(parents=True)
    numbered_clip(folder / "video.mp4", frames or len(lefts))
    truth = np.array([(0, 0, 0, 0) if np.isnan(left) else (left, 21, 30, 30) for left in lefts], float)
    np.savetxt(folder / FILES[layout], truth, fmt="%g", delimiter=",")
    return truth


def bench(root, task="once", executor=None, setups=None, **options):
    run = Bench(root / "data", root / "out", setups or {"slider": slider()}, task, **options)
    run.run(executor or InProcess())
    return json.loads((root / "out/summary.json").read_text())


def saved(root, name):
    return np.loadtxt(root / f"out/{name}.txt", delimiter=",")


@pytest.mark.parametrize("layout", FILES)
def test_once_writes_the_truths_convention_and_scores_it(tmp_path, layout):
    truth = add_sequence(tmp_path / "data/a", [11, 11, 26, np.nan, 61], layout)
    summary = bench(tmp_path)
    assert np.array_equal(saved(tmp_path, "a"), np.tile(truth[0], (5, 1)))
    expected = {"frames": 5, "drawn": 1, "drawn_per_1000": 200, "ta": 0.5, "precision": 0.75, "cle": 65 / 4}
    assert {name: summary[name] for name in expected} == expected
    assert summary["auc"] == pytest.approx((20 + 20 + 7) / 21 / 4)
    assert summary["absent_with_box"] == 1


def test_redraw_draws_wherever_the_overlap_first_falls_below_a_half(tmp_path):
    lefts = np.arange(1.0, 101, 4)
    lefts[9] = np.nan
    add_sequence(tmp_path / "data/a", lefts)
    summary = bench(tmp_path, "redraw")
    drawn = [0, 3, 6, 10, 13, 16, 19, 22]
    assert summary["drawn"] == len(drawn)
    assert np.array_equal(saved(tmp_path, "a")[:, 0], np.repeat(lefts[drawn], np.diff([*drawn, 25])))


def test_fill_draws_every_30th_box_and_the_last_where_there_is_one(tmp_path):
    lefts = np.linspace(1, 20, 70)
    lefts[30] = np.nan
    truth = add_sequence(tmp_path / "data/a", lefts)
    assert bench(tmp_path, "fill")["drawn"] == 3
    assert np.allclose(saved(tmp_path, "a")[[0, 60, 69]], truth[[0, 60, 69]], atol=1e-4)


def test_review_spends_as_many_boxes_as_fill_where_they_are_needed(tmp_path):
    add_sequence(tmp_path / "data/a", np.interp(range(121), [0, 60, 120], [1, 1, 40]))
    summary = bench(tmp_path, "review")
    assert (summary["drawn"], summary["below_0.5"]) == (5, 0)


def test_an_interrupted_run_resumes_and_other_settings_start_afresh(tmp_path):
    for name in "abc":
        add_sequence(tmp_path / "data" / name, [11] * 4)
    weights = tmp_path / "weights"
    weights.write_text("first")

    def tracked(task="once", **settings):
        bench(tmp_path, task, executor := InProcess(), {"slider": slider(weights=str(weights), **settings)})
        return len(executor.tasks)

    with pytest.raises(KeyboardInterrupt):
        bench(tmp_path, "once", InProcess(most=1), {"slider": slider(weights=str(weights))})
    assert [tracked(), tracked(), tracked(speed=1.0), tracked("fill"), tracked()] == [2, 0, 3, 3, 0]
    assert saved(tmp_path, "c")[-1, 0] == 11
    (tmp_path / "data/a/groundtruth_rect.txt").write_text("12,21,30,30\n" * 4)
    assert tracked() == 1
    weights.write_text("retrained")
    assert tracked() == 3

    bench(tmp_path, only=["B"], setups={"slider": slider(speed=2.0)})
    assert [file.name for file in (tmp_path / "out").glob("*.txt")] == ["b.txt"]


def test_a_bad_sequence_is_named_and_the_rest_are_scored(tmp_path):
    add_sequence(tmp_path / "data/good", [11] * 4)
    add_sequence(tmp_path / "data/short", [11] * 4, frames=3)
    add_sequence(tmp_path / "data/empty", [np.nan] * 4)
    add_sequence(tmp_path / "data/torn", [11] * 4)
    (torn := tmp_path / "data/torn/groundtruth_rect.txt").write_text("1,2,3,4\n1,2,3")
    assert bench(tmp_path, only=["good"])["failures"] == []
    summary = bench(tmp_path)
    assert list(summary["sequences"]) == ["good"]
    assert summary["failures"] == [
        f"torn: {torn}, line 2: this is not a box.",
        "empty: Its ground truth has no box.",
        "short (slider): There are 4 true boxes but only 3 frames.",
    ]
    with pytest.raises(TracklensError, match="no sequence called missing"):
        bench(tmp_path, only=["missing"])


def test_the_report_compares_trackers_and_stands_alone(tmp_path):
    add_sequence(tmp_path / "data/a&b", np.arange(11, 21))
    (tmp_path / "data/a&b/attrs.txt").write_text("OCC, <script>")
    summary = bench(tmp_path, setups={"still": slider(), "moving": slider(speed=1.0)})
    assert summary["moving"]["cle"] == 0 < summary["still"]["cle"]
    assert saved(tmp_path, "moving/a&b")[-1, 0] == 20
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert f"moving [{20 / 21:.3f}]" in page
    assert all(text in page for text in ("Success: OCC (1)", "Precision: &lt;script&gt; (1)", "a&amp;b"))
    assert not any(text in page for text in ("<script", "src=", "href=", "url(", "nan"))


def test_saved_results_are_never_overwritten(tmp_path):
    add_sequence(tmp_path / "data/a", [11] * 4)
    with pytest.raises(TracklensError, match="would overwrite the saved results"):
        bench(tmp_path, saved={"old": tmp_path / "out"})


def test_auroc_counts_ties_as_half():
    assert auroc(np.array([0.9, 0.5, 0.5, 0.1]), np.array([True, True, False, False])) == 3.5 / 4
    assert auroc(np.array([0.9]), np.array([True])) is None


def test_the_command_agrees_with_the_independent_scorer(tmp_path, shared):
    data, results = shared / "data/wild", shared / "baselines/wild/csrt"
    done = CliRunner().invoke(main, ["bench", str(data), "--results", str(results), "--out", str(tmp_path)])
    assert done.exit_code == 0, done.output
    ours = json.loads((tmp_path / "summary.json").read_text())["csrt"]
    theirs = subprocess.check_output(
        [sys.executable, "-B", shared / "tools/score.py", data, results], text=True
    )
    (_, *columns), *rows = map(str.split, theirs.splitlines())
    for name, *values in rows:
        figures = ours if name == "mean" else ours["sequences"][name]
        assert [f"{figures[column]:.3f}" for column in columns] == values


def test_scores_and_curves_equal_got10ks(tmp_path, pytestconfig):
    random = np.random.default_rng(0)
    (results := tmp_path / "other").mkdir()
    for name, frames in (("a", 30), ("b", 55)):
        truth = add_sequence(tmp_path / "data" / name, random.integers(1, 99, frames))
        boxes = np.vstack([truth[0], abs(truth[1:] + random.normal(0, 9, (frames - 1, 4)))])
        np.savetxt(results / f"{name}.txt", boxes, fmt="%.3f", delimiter=",")
    (entry,) = Bench(tmp_path / "data", tmp_path / "out", {}, saved={"other": results}).run(InProcess())

    script = pytestconfig.rootpath / "tests/readers/got10k_scores.py"
    theirs = run_reader(script, tmp_path / "data", results, tmp_path / "scratch")
    for one in entry.scored:
        assert one.errors.success == pytest.approx(theirs["seq_wise"][one.sequence.name]["success_curve"])
        assert one.errors.precision == pytest.approx(theirs["seq_wise"][one.sequence.name]["precision_curve"])
    for our_name, their_name in (
        ("auc", "success_score"),
        ("precision", "precision_score"),
        ("ta", "success_rate"),
    ):
        assert entry.overall[our_name] == pytest.approx(theirs["overall"][their_name])


@pytest.mark.parametrize("layout", ["otb", "vot", "got10k", "lasot"])
def test_every_layout_with_images_gives_the_same_scores(tmp_path, layout):
    video = numbered_clip(tmp_path / "clip.mp4", 4)
    truth = Annotations.build(1, make_rows(range(4), [(left, 20, 30, 30) for left in (10, 10, 25, 60)]))
    (tmp_path / "data/cat").mkdir(parents=True)
    write_annotations(truth, tmp_path / "data/cat/cat-1", layout, video, ExportOptions(images=True))
    assert bench(tmp_path)["cle"] == 65 / 4
