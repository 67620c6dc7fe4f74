"""The example package of docs/plugins.md, installed into a folder of its own."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

from support.clips import moving_clip

EXAMPLE = "examples/tracklens-template"


@pytest.fixture(scope="module")
def run(tmp_path_factory, pytestconfig):
    site = tmp_path_factory.mktemp("site")
    install = ["install", "--quiet", "--no-index", "--no-deps", "--no-build-isolation", "--target", site]
    subprocess.run([sys.executable, "-m", "pip", *install, pytestconfig.rootpath / EXAMPLE], check=True)

    def python(code, *arguments):
        command = [sys.executable, "-c", code, *arguments]
        return subprocess.check_output(command, env={**os.environ, "PYTHONPATH": str(site)}, text=True)

    python.site = site
    return python


def tracklens(run, *arguments):
    return run("from tracklens.cli.main import main; main()", *arguments)


def test_bench_and_track_find_it_and_notice_when_its_code_changes(run, tmp_path):
    (folder := tmp_path / "data/a").mkdir(parents=True)
    truth = np.array(moving_clip(folder / "video.mp4", 20)) + np.array([1, 1, 0, 0])
    np.savetxt(folder / "groundtruth_rect.txt", truth, fmt="%g")

    def bench():
        tracklens(
            run, "bench", folder.parent, "--tracker", "template", "--set", "search=3", "--out", tmp_path
        )
        return json.loads((tmp_path / "summary.json").read_text())

    assert bench()["cle"] < 1
    box = ",".join(map(str, truth[0] - (1, 1, 0, 0)))
    options = [
        "--tracker",
        "template",
        "--set",
        "search=3",
        "--format",
        "otb",
        "--out",
        tmp_path / "track.txt",
    ]
    tracklens(run, "track", folder, "--box", box, *options)
    benched, tracked = (np.loadtxt(tmp_path / name, delimiter=",") for name in ("a.txt", "track.txt"))
    assert np.allclose(benched, tracked, atol=1e-3)

    code = run.site / "tracklens_template/tracker.py"
    code.write_text(code.read_text().replace("if found:", "if False:"))
    assert bench()["cle"] > 5


def test_it_supplies_the_response_panel(run):
    seen = run(
        "import numpy, tracklens\n"
        "frame = numpy.random.default_rng(0).integers(0, 255, (99, 99, 3), 'uint8')\n"
        "tracker = tracklens.create_tracker('template', diagnostics=True)\n"
        "tracker.start(frame, (30, 30, 32, 32))\n"
        "peak = tracker.update(frame).diagnostics.response.peaks[0]\n"
        "print(peak.x, peak.y)"
    )
    assert seen.split() == ["46.0", "46.0"]


def test_the_docs_show_it_whole(pytestconfig):
    page = (pytestconfig.rootpath / "docs/plugins.md").read_text(encoding="utf-8")
    example = pytestconfig.rootpath / EXAMPLE
    for file in (example / "pyproject.toml", *example.glob("tracklens_template/*.py")):
        assert file.read_text() in page
