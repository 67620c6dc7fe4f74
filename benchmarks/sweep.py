"""The speed sweep: runs every benchmark script in turn, each in a process of its own."""

import platform
import subprocess
import sys
import time
from pathlib import Path

from timing import parser

from tracklens.labelling.executor import usable_cores

NOT_BENCHMARKS = {"accuracy_speed", "peers", "sweep"}


def scripts() -> dict[str, Path]:
    files = sorted(Path(__file__).parent.glob("*.py"))
    runnable = (file for file in files if '__name__ == "__main__"' in file.read_text(encoding="utf-8"))
    return {file.stem: file for file in runnable if file.stem not in NOT_BENCHMARKS}


def main() -> None:
    known, options = scripts(), parser(__doc__)
    options.add_argument("--only", nargs="+", choices=known, default=list(known))
    args = options.parse_args()
    shared = ["--data", args.data, *(["--quick"] * args.quick), *(["--csrt", args.csrt] if args.csrt else [])]
    print(f"{platform.platform()}, {usable_cores()} cores, Python {platform.python_version()}")
    if not args.csrt:
        print("Without --csrt, the comparisons with CSRT are left out.")
    failed = []
    for name in args.only:
        print(f"\n## {name}", flush=True)
        start = time.perf_counter()
        if subprocess.run([sys.executable, known[name], *shared], check=False).returncode:
            failed.append(name)
        print(f"({time.perf_counter() - start:.0f} s)")
    if failed:
        raise SystemExit(f"\nThese did not finish: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
