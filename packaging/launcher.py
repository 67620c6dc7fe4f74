"""The bundle's entry point. With no Python beside it, the bundle is also its own child processes."""

import multiprocessing
import runpy
import sys

if __name__ == "__main__":
    multiprocessing.freeze_support()
    module = "tracklens"
    if sys.argv[1:3] == ["-P", "-m"]:  # As `trackers.apart` starts `sys.executable`.
        module, sys.argv[1:] = sys.argv[3], sys.argv[4:]
    runpy.run_module(module, run_name="__main__")
