import errno
import importlib.metadata
import os
import subprocess
import sys
from types import SimpleNamespace

import click
import pytest
from click.testing import CliRunner

from tracklens import system
from tracklens.cli import doctor as doctor_module
from tracklens.cli.main import COMMANDS, main
from tracklens.cli.options import choose_tracker, tracker_options
from tracklens.errors import InputError
from tracklens.trackers.sam2.weights import unavailable

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux needs system libraries")


def run(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)


@pytest.fixture
def opened(monkeypatch):
    """The paths that the window is asked to open."""
    paths = []
    entry = SimpleNamespace(load=lambda: lambda path: paths.append(path) or 7)
    monkeypatch.setattr(importlib.metadata, "entry_points", lambda group: {"main": entry})
    return paths


def help_and_imports(*command):
    words = [sys.executable, "-X", "importtime", "-m", "tracklens", *command, "--help"]
    result = subprocess.run(words, capture_output=True, text=True, check=True)
    return result.stdout, {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}


def test_help_imports_nothing_heavy():
    text, imported = help_and_imports()
    assert all(f"  {name} " in text for name in COMMANDS)
    assert not imported & {"numpy", "cv2", "av", "torch", "numba", "PySide6"}


def test_a_name_that_the_console_cannot_show_fails_nothing(tmp_path):
    (tmp_path / "a.csv").write_text("frame,x,y,w,h\n0,1,2,3,4\n")
    command = [sys.executable, "-m", "tracklens", "convert", "a.csv", "猫.csv"]
    printed = subprocess.check_output(command, cwd=tmp_path, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert printed.strip() == rb"Wrote 1 box to \u732b.csv."


def test_version():
    assert run("--version").output == f"tracklens {importlib.metadata.version('tracklens')}\n"


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help_without_loading_its_work(name):
    text, imported = help_and_imports(name)
    assert f"tracklens {name} [OPTIONS]" in text
    assert not imported & {"av", "PIL", "sqlite3", "torch", "numba", "onnxruntime", "PySide6"}


def test_no_command_opens_the_window(opened, tmp_path):
    assert [run().exit_code, run(tmp_path).exit_code] == [7, 7]
    assert opened == [None, tmp_path]


def test_a_mistyped_command_lists_the_commands(opened):
    result = run("trak", "--box", "1,2,3,4")
    assert result.exit_code == 2
    assert "trak is neither a file or folder nor a command (track, " in result.stderr


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (InputError("The box is empty."), 1, "Error: The box is empty.\n"),
        (
            OSError(errno.ENOSPC, "No space left on device", "out.csv"),
            1,
            "No space left on device: out.csv\n",
        ),
        (unavailable("no network."), 1, "--tracker siamfc-redetect\n"),
        (RuntimeError("can't start new thread"), 1, "not enough memory for this.\n"),
        (KeyboardInterrupt(), 130, "Interrupted.\n"),
    ],
)
def test_failures_end_in_a_plain_message(monkeypatch, error, status, message):
    @click.command()
    def failing():
        raise error

    monkeypatch.setattr(doctor_module, "doctor", failing)
    result = run("doctor")
    assert (result.exit_code, result.stdout) == (status, "")
    assert result.stderr.endswith(message)


@linux_only
def test_missing_system_libraries_are_named_with_their_packages(opened, monkeypatch):
    monkeypatch.setattr(system.shutil, "which", lambda name: name == "apt")
    monkeypatch.setattr(system, "_loads", lambda file: file not in ("libGL.so.1", "libxcb-cursor.so.0"))
    assert run("track", "--help").stderr.endswith("sudo apt install libgl1\n")
    assert run().stderr.endswith("sudo apt install libgl1\n")
    monkeypatch.delenv("QT_QPA_PLATFORM")
    assert run().stderr.endswith("sudo apt install libgl1 libxcb-cursor0\n")
    assert opened == []


@linux_only
def test_no_screen_is_named(opened, monkeypatch):
    monkeypatch.setattr(system, "_loads", lambda file: True)
    for name in ("QT_QPA_PLATFORM", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    assert "no screen" in run().stderr
    assert opened == []


def test_doctor_reports_and_goes_on_after_a_problem(monkeypatch, tmp_path):
    healthy = run("doctor")
    assert healthy.exit_code == 0, healthy.output
    assert f"torch {importlib.metadata.version('torch')}" in healthy.output
    monkeypatch.setenv("TRACKLENS_SAM2_FOLDER", str(tmp_path))
    ailing = run("doctor")
    assert ailing.exit_code == 1
    assert ailing.output.index("PROBLEM: SAM 2 is not available") < ailing.output.index("Cache")


def test_tracker_options():
    @click.command()
    @tracker_options
    def command(tracker, preset, settings):
        setup = choose_tracker(tracker, preset, settings)
        click.echo(f"{setup.spec.name} {setup.parameters.window}")

    def outcome(*arguments):
        result = CliRunner().invoke(command, ["--tracker", "siamfc", *arguments])
        return f"{result.output}{result.exception or ''}"

    assert outcome("--set", "window=0.25") == "siamfc 0.25\n"
    assert "NAME=VALUE" in outcome("--set", "window")
    assert "Unknown parameter 'widow'" in outcome("--set", "widow=1")
    assert "Unknown preset 'odd'" in outcome("--preset", "odd")
