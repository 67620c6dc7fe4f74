"""Has another process do a tracker's first-use work, for a caller that must stay responsive.

Exporting a network or compiling a kernel holds the GIL for up to half a second at a time, cannot be
interrupted, and leaves most of a gigabyte behind.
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
_preparing = threading.Lock()
_may_be_slow = ContextVar("may_be_slow", default=True)


class _SlowWorkNeeded(Exception):
    pass


def before_slow_work() -> None:
    """Call it when a network or a kernel is not in the cache."""
    if not _may_be_slow.get():
        raise _SlowWorkNeeded


def prepare_apart(spec: TrackerSpec, parameters: Parameters, progress: Progress) -> None:
    """As `spec.prepare`. What the other process fails to do is done here, where its error can be raised."""
    if _prepare_from_cache(spec, parameters, progress):
        return
    while not _preparing.acquire(timeout=_POLL_SECONDS):
        progress(*_BEGUN)
    try:
        _run_child(spec, parameters, progress)
    finally:
        _preparing.release()
    spec.prepare(parameters, progress)


def _prepare_from_cache(spec: TrackerSpec, parameters: Parameters, progress: Progress) -> bool:
    token = _may_be_slow.set(False)
    try:
        spec.prepare(parameters, progress)
    except _SlowWorkNeeded:
        return False
    finally:
        _may_be_slow.reset(token)
    return True


def _run_child(spec: TrackerSpec, parameters: Parameters, progress: Progress) -> None:
    kind = f"{spec.parameters.__module__}:{spec.parameters.__qualname__}"
    # A bundle has no interpreter, but its launcher takes the same arguments.
    command = [sys.executable, "-P", "-m", __name__, json.dumps([spec.preparer, kind, parameters.as_dict()])]
    status: list[Any] = list(_BEGUN)

    def listen() -> None:
        for line in child.stdout or ():
            with suppress(ValueError):  # Libraries print too.
                status[:] = json.loads(line)

    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        listener = threading.Thread(target=listen, name="tracklens preparing")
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
    preparer, kind, values = json.loads(sys.argv[-1])
    resolve_name(preparer)(
        resolve_name(kind).parse(values), lambda *report: print(json.dumps(report), flush=True)
    )


if __name__ == "__main__":
    _serve()
