"""The speed sweep: every feature through Python, the command line and the window, beside its floor.

It prints Markdown. From a base of 320 x 240, 100 frames and one object, one thing changes at a time.
"""

import os
import platform
import sys
import time
import traceback

import still
from sweep_parts import PARTS, Plan
from timing import parser

from tracklens.cores import usable_cores


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--only", nargs="+", choices=PARTS, help="these parts; by default all but stress")
    options.add_argument(
        "--tracker", help="this one alone, also in the cases that are left out since they take many minutes"
    )
    options.add_argument("--cpu", action="store_true", help="count CPU time, on a busy machine")
    args = options.parse_args()
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    clock = "CPU time" if args.cpu else "wall-clock time"
    print(f"{platform.platform()}, {usable_cores()} cores, Python {platform.python_version()}; {clock}.")
    if args.quick:
        print("One tiny clip stands in for all, so these figures only show that the sweep runs.")
    tracker = args.tracker or (still.STILL.name if args.quick else None)
    plan = Plan(quick=args.quick, cpu=args.cpu, csrt=args.csrt, tracker=tracker)
    parts = args.only or [name for name in PARTS if name != "stress" or args.quick]
    with still.registered():
        if failed := [name for name in parts if not run(name, plan)]:
            raise SystemExit(f"These parts did not finish: {', '.join(failed)}.")


def run(part: str, plan: Plan) -> bool:
    start = time.perf_counter()
    try:
        PARTS[part](plan)
    except Exception:
        traceback.print_exc()
        return False
    print(f"[{part}: {time.perf_counter() - start:.0f} s]", file=sys.stderr)
    return True


if __name__ == "__main__":
    main()
