"""run.py, with pip and the hand-over replaced so that nothing is installed."""

import importlib.util
import shutil
import sys
import tomllib
from types import SimpleNamespace

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name


@pytest.fixture
def run(tmp_path, pytestconfig, monkeypatch):
    (tmp_path / "packaging").mkdir()
    for name in ("run.py", "pyproject.toml", "packaging/constraints.txt"):
        shutil.copy(pytestconfig.rootpath / name, tmp_path / name)
    spec = importlib.util.spec_from_file_location("run", tmp_path / "run.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.installs, module.started, module.pip_works = [], [], True

    def succeeds(*command, quiet=False):
        if "venv" in command:
            module.PYTHON.parent.mkdir(parents=True)
            module.PYTHON.touch()
        if "install" in command:
            module.installs.append(command[-1])
            return module.pip_works
        return True

    module.succeeds = succeeds
    module.pip_settings = lambda: "global.index-url='https://mirror.example/simple'"
    module.run_module = lambda *arguments: module.started.append(arguments)
    monkeypatch.chdir(tmp_path)
    return module


def test_it_installs_once_and_again_when_the_dependencies_change(run):
    run.main("track", "a b.mp4")
    run.main()
    assert run.installs == ["."]
    assert run.started == [("tracklens", "track", "a b.mp4"), ("tracklens",)]
    run.main("test", "-k", "video")
    run.main()
    assert run.installs == [".", ".[dev]"]
    run.CONSTRAINTS.write_text("numpy==2.4.0")
    run.main()
    assert run.installs == [".", ".[dev]", ".[dev]"]


def test_a_failed_install_starts_nothing_and_is_tried_again(run):
    run.pip_works = False
    with pytest.raises(SystemExit, match="The install failed"):
        run.main()
    assert run.started == []
    run.pip_works = True
    run.main()
    assert run.installs == [".", "."]


@pytest.mark.parametrize(
    ("system", "gpu", "first"), [("linux", None, ["torch"]), ("linux", "nvidia-smi", []), ("win32", None, [])]
)
def test_linux_without_a_gpu_gets_the_small_torch(run, monkeypatch, system, gpu, first):
    run.pip_settings = str
    monkeypatch.setattr(run, "sys", SimpleNamespace(platform=system, stderr=sys.stderr, executable="python"))
    monkeypatch.setattr(shutil, "which", lambda name: gpu)
    run.main()
    assert run.installs == [*first, "."]


def test_every_dependency_is_pinned_within_its_range(pytestconfig):
    project = tomllib.loads((pytestconfig.rootpath / "pyproject.toml").read_text())["project"]
    lines = (pytestconfig.rootpath / "packaging/constraints.txt").read_text().splitlines()
    pins = dict(line.split("==") for line in lines if not line.startswith("#"))
    for group in (project["dependencies"], *project["optional-dependencies"].values()):
        for requirement in map(Requirement, group):
            assert pins[canonicalize_name(requirement.name)] in requirement.specifier
