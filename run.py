#!/usr/bin/env python3
"""Run tracklens from this checkout: `python3 run.py ARGS` is `tracklens ARGS`.

`python3 run.py test [PYTEST ARGS]` runs the tests, and `python3 run.py bundle` builds the desktop bundle.
The first use makes `.venv` and installs into it, and a later one brings it up to date if the dependencies
have changed. This file uses the standard library only.
"""

import hashlib
import json
import os
import platform
import shutil
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
CONSTRAINTS = ROOT / "packaging" / "constraints.txt"
STAMP = VENV / "tracklens-installed.txt"
OLDEST_PYTHON = (3, 11)
CPU_TORCH_INDEX = "https://download.pytorch.org/whl/cpu"


def wanted_stamp() -> str:
    """A digest of all that decides what is installed, and of where the editable install points."""
    import tomllib

    settings = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    decisive = [
        settings["project"],
        settings["tool"]["hatch"],
        CONSTRAINTS.read_text(encoding="utf-8"),
        str(ROOT),
    ]
    return hashlib.sha256(json.dumps(decisive).encode()).hexdigest()


def succeeds(*command: object, quiet: bool = False) -> bool:
    """Run a set-up step. Its output goes to stderr, so that stdout holds only what tracklens prints."""
    output = subprocess.DEVNULL if quiet else sys.stderr
    return subprocess.call([str(word) for word in command], stdout=output, stderr=output, cwd=ROOT) == 0


def make_venv() -> None:
    if PYTHON.exists() and succeeds(PYTHON, "-m", "pip", "--version", quiet=True):
        return
    if not succeeds(sys.executable, "-m", "venv", "--clear", VENV):
        sys.exit(f"Could not make {VENV}. On Debian and Ubuntu, first run: sudo apt install python3-venv")


def pip_settings() -> str:
    return subprocess.run([PYTHON, "-m", "pip", "config", "list"], capture_output=True, text=True).stdout


def wants_cpu_torch() -> bool:
    """On Linux, PyPI's torch brings several GB of CUDA. A user's own package source is never bypassed."""
    if sys.platform != "linux" or shutil.which("nvidia-smi"):
        return False
    settings = pip_settings()
    return "index" not in settings and "find-links" not in settings


def install(*needed_extras: str) -> None:
    """Make sure that `.venv` holds tracklens, with these extras and any that it had before."""
    installed = STAMP.read_text().split() if STAMP.exists() and PYTHON.exists() else []
    extras = sorted({*installed[1:], *needed_extras})
    wanted = [wanted_stamp(), *extras]
    if installed == wanted:
        return
    print(f"Installing tracklens into {VENV}. The first time, this takes a few minutes.", file=sys.stderr)
    make_venv()
    target = f".[{','.join(extras)}]" if extras else "."
    pip_install = (PYTHON, "-m", "pip", "install", "-c", CONSTRAINTS.relative_to(ROOT))
    if wants_cpu_torch():  # If this fails, the next step takes PyPI's.
        succeeds(*pip_install, "--no-deps", "--index-url", CPU_TORCH_INDEX, "torch")
    if not succeeds(*pip_install, "-e", target):
        sys.exit(
            f"The install failed on Python {platform.python_version()}; pip's message is above. "
            "Run this again once it is put right. docs/install.md lists what tracklens needs."
        )
    STAMP.write_text(" ".join(wanted))


def run_module(*arguments: str) -> None:
    """Hand over to `.venv`'s Python, so that its exit status and signals are the caller's."""
    # -P keeps files in the working folder from standing in for libraries.
    command = [str(PYTHON), "-P", "-m", *arguments]
    if os.name != "nt":
        os.execv(command[0], command)
    child = subprocess.Popen(command)  # Windows has no exec. Ctrl+C reaches the child through the console.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.exit(child.wait())


def main(*arguments: str) -> None:
    command, rest = arguments[:1], arguments[1:]
    if command == ("test",):
        install("dev")
        os.chdir(ROOT)
        run_module("pytest", "--numprocesses=auto", "--maxprocesses=4", *rest)
    elif command == ("bundle",):
        install("bundle")
        os.chdir(ROOT)
        run_module("PyInstaller", "--noconfirm", *rest, "packaging/tracklens.spec")
    else:
        install()
        run_module("tracklens", *arguments)


if __name__ == "__main__":
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(f"tracklens needs Python 3.11 or newer, and this is {platform.python_version()}.")
    try:
        main(*sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
