"""Has another process export a tracker's networks, for a caller that must stay responsive.

An export holds the GIL for up to half a second at a time, cannot be interrupted, and leaves most of a
gigabyte behind.
"""

import json
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from contextvars import ContextVar
from pkgutil import resolve_name
from typing import Any

from tracklens.progress import Progress
from tracklens.trackers.parameters import Parameters
from tracklens.trackers.spec import TrackerSpec

_POLL_SECONDS = 0.1
_BEGUN = ("Preparing the tracker for this computer (first use only)", 0, None)
_exporting = threading.Lock()
_may_export = ContextVar("may_export", default=True)


class _ExportNeeded(Exception):
    pass


def before_export() -> None:
    """Call it when a network is not in the cache."""
    if not _may_export.get():
        raise _ExportNeeded


def prepare_apart(spec: TrackerSpec, parameters: Parameters, progress: Progress) -> None:
    """As `spec.prepare`. What the other process fails to do is done here, where its error can be raised."""
    if _prepare_from_cache(spec, parameters, progress):
        return
    while not _exporting.acquire(timeout=_POLL_SECONDS):
        progress(*_BEGUN)
    try:
        _run_child(spec, parameters, progress)
    finally:
        _exporting.release()
    spec.prepare(parameters, progress)


def _prepare_from_cache(spec: TrackerSpec, parameters: Parameters, progress: Progress) -> bool:
    token = _may_export.set(hasattr(sys, "frozen"))  # A bundle has no interpreter to start.
    try:
        spec.prepare(parameters, progress)
    except _ExportNeeded:
        return False
    finally:
        _may_export.reset(token)
    return True


def _run_child(spec: TrackerSpec, parameters: Parameters, progress: Progress) -> None:
    kind = f"{spec.parameters.__module__}:{spec.parameters.__qualname__}"
    command = [sys.executable, "-P", "-m", __name__, json.dumps([spec.preparer, kind, parameters.as_dict()])]
    status: list[Any] = list(_BEGUN)

    def listen() -> None:
        for line in child.stdout or ():
            with suppress(ValueError):  # Libraries print too.
                status[:] = json.loads(line)

    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        listener = threading.Thread(target=listen, name="tracklens export")
        listener.start()
        try:
            while listener.is_alive():
                progress(*status)
                listener.join(_POLL_SECONDS)
        finally:
            child.terminate()
            listener.join()


def _serve() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that a half-written file is removed.
    preparer, kind, values = json.loads(sys.argv[1])
    resolve_name(preparer)(
        resolve_name(kind).parse(values), lambda *report: print(json.dumps(report), flush=True)
    )


if __name__ == "__main__":
    _serve()
