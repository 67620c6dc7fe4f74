"""The parts of the speed sweep. Each prints a table or two."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from clips import GOP, KEY_EVERY, Clip
from interfaces import Feature, Way, apart
from peers import csrt
from still import STILL
from timing import Cost, rounded, table
from tracker_speed import frame_cost, usable

from tracklens import tracker_names
from tracklens.trackers.registry import DEFAULT_TRACKER

INTERFACES = {"python": "Python", "command_line": "command line", "window": "window"}
SIZES = {"320 x 240": (320, 240), "480p": (854, 480), "1080p": (1920, 1080), "4K": (3840, 2160)}
FAST = "parts"
"""Overheads show most beside the fastest tracker."""
Rows = Iterator[list[str]]
_csrt = cache(csrt)


@dataclass
class Plan:
    quick: bool
    cpu: bool
    csrt: Path | None
    tracker: str | None

    def clip(self, size: str = "320 x 240", frames: int = 100, objects: int = 1) -> Clip:
        return Clip(frames=10, objects=3) if self.quick else Clip(*SIZES[size], frames, objects)

    def sizes(self, *names: str, frames: int = 100) -> dict[str, Clip]:
        return {name: self.clip(name, frames) for name in names}

    @cached_property
    def trackers(self) -> list[str]:
        names = [self.tracker] if self.tracker else [name for name in tracker_names() if name != STILL.name]
        return list(filter(usable, names))

    @property
    def main_trackers(self) -> list[str]:
        return [name for name in self.trackers if name in (self.tracker, FAST, DEFAULT_TRACKER)]

    def seconds(self, cost: Cost) -> float:
        return cost.cpu if self.cpu else cost.wall

    def ratio(self, cost: Cost, other: Cost) -> str:
        return rounded(self.seconds(cost) / self.seconds(other), 3)

    def cell(self, cost: Cost | None, floor: Cost | None = None) -> str:
        if cost is None:
            return ""
        times = f" ({rounded(self.seconds(cost) / self.seconds(floor), 2)})" if floor else ""
        return duration(self.seconds(cost)) + times

    def stall(self, *costs: Cost) -> str:
        return duration(max(cost.busy if self.cpu else cost.stall for cost in costs))

    def tracking_floor(self, interface: str, clip: Clip) -> Cost | None:
        """For each frame: plain decoding, and then CSRT for each object."""
        if not self.csrt:
            return None
        rival = _csrt(self.csrt, clip.video, clip.box())
        return decoding(interface, clip).plus(Cost(clip.objects / rival.fps, clip.objects * rival.cpu))


def duration(seconds: float) -> str:
    return f"{rounded(seconds, 2)} s" if seconds >= 1 else f"{rounded(1000 * seconds, 2)} ms"


def browsed(interface: str, clip: Clip) -> dict[Feature, Cost]:
    return apart(f"{interface}:browse", clip)


def tracked(interface: str, clip: Clip, tracker: str = STILL.name, way: Way = Way.FORWARD) -> Cost:
    return apart(f"{interface}:track", clip, tracker, way)


def launching(interface: str) -> Cost:
    """What a floor pays to start, where the figure that it is compared with does."""
    return apart("floor:start_up", "python") if interface == "command_line" else Cost(0, 0)


def decoding(interface: str, clip: Clip) -> Cost:
    return tracked("floor", clip).plus(launching(interface).per(clip.frames))


def start_up(plan: Plan) -> None:
    titles = {
        "command_line": ("`tracklens --help`", "a bare interpreter"),
        "python": ("Importing the Python API", "importing PyAV and numpy"),
        "window": ("Opening the window and closing it", "an empty Qt window"),
    }

    def best(*call: str) -> Cost:
        return min(apart.__wrapped__(*call) for _ in range(1 if plan.quick else 3))

    rows = (
        [title, plan.cell(best(f"{name}:start_up"), best("floor:start_up", name)), floor]
        for name, (title, floor) in titles.items()
    )
    table("Start-up, the best of three, with its ratio to a floor in brackets.", ["", "Time", "Floor"], rows)


def features(plan: Plan) -> None:
    clips = plan.sizes("320 x 240", "1080p", "4K")
    clips |= {"50 objects": plan.clip(objects=50), "100,000 frames": plan.clip(frames=100_000)}

    def costs(interface: str, clip: Clip) -> dict[Feature, Cost]:
        return browsed(interface, clip) | {Feature.TRACK: tracked(interface, clip)}

    def floors(interface: str, clip: Clip) -> dict[Feature, Cost]:
        plain = {feature: cost.plus(launching(interface)) for feature, cost in browsed("floor", clip).items()}
        return plain | {Feature.TRACK: decoding(interface, clip)}

    def rows() -> Rows:
        for feature in (feature for feature in Feature if feature is not Feature.PLAY):
            for interface, name in INTERFACES.items():
                pairs = ((costs(interface, clip), floors(interface, clip)) for clip in clips.values())
                cells = [plan.cell(ours.get(feature), floor.get(feature)) for ours, floor in pairs]
                if any(cells):
                    yield [feature.value, name, *cells]

    table(
        "Each feature, with its ratio to plain PyAV, or to Python's `csv` and `sqlite3`, in brackets.\n"
        "`still` is a tracker that does nothing. The command line's figures and floors include starting\n"
        "Python, and the window's imports and exports include their dialog.",
        ["", "Through", *clips],
        rows(),
    )
    window = [costs("window", clip) for clip in clips.values()]
    summary = [
        [
            "Frames shown a second, playing at 30",
            *(rounded(1 / each[Feature.PLAY].wall, 2) for each in window),
        ],
        ["Longest stall of the GUI thread", *(plan.stall(*each.values()) for each in window)],
        ["Peak MB", *(rounded(max(cost.peak for cost in each.values())) for each in window)],
    ]
    table("The window, over all of those features.", ["", *clips], summary)


def trackers(plan: Plan) -> None:
    clips = plan.sizes("320 x 240", "1080p", "4K")
    runs = [(name, Way.FORWARD) for name in plan.trackers] + [(plan.tracker or FAST, Way.FILL)]

    def rows() -> Rows:
        for tracker, way in runs:
            for interface, name in INTERFACES.items():
                every_size = interface == "python" or tracker in plan.main_trackers
                chosen = list(clips.values())[: None if every_size else 1]
                costs = [tracked(interface, clip, tracker, way) for clip in chosen]
                cells = [*map(plan.cell, costs, (plan.tracking_floor(interface, clip) for clip in chosen))]
                cells += [rounded(costs[-1].peak)] if every_size else [""] * len(clips)
                stall = plan.stall(*costs) if interface == "window" else ""
                yield [f"{way.value}, `{tracker}`", name, *cells, stall]

    table(
        "Time for each frame, with its ratio to plain decoding and CSRT in brackets. Fill has a key frame\n"
        f"every {KEY_EVERY}. The command line's figures include its start-up, spread over 100 frames.",
        ["", "Through", *clips, "Peak MB at 4K", "Longest stall"],
        rows(),
    )


def size(plan: Plan) -> None:
    def row(tracker: str) -> list[str]:
        clips = plan.sizes("480p", "4K").values()
        small, large = (frame_cost(tracker, clip.video, clip.box(), 60) for clip in clips)
        return [f"`{tracker}`", plan.cell(small), plan.cell(large), plan.ratio(large, small)]

    header = ["", "480p", "4K", "4K over 480p"]
    table("Each tracker's time for a frame, decoding aside.", header, map(row, plan.trackers))


def objects(plan: Plan) -> None:
    one, many = plan.clip(frames=50), plan.clip(frames=50, objects=50)

    def rows() -> Rows:
        for tracker in plan.main_trackers:
            for interface in INTERFACES if plan.tracker else ["window"]:
                alone, cost = (tracked(interface, clip, tracker) for clip in (one, many))
                times = plan.cell(cost, plan.tracking_floor(interface, many)), plan.ratio(cost, alone)
                stall = plan.stall(cost) if interface == "window" else ""
                yield [f"`{tracker}`", INTERFACES[interface], *times, rounded(cost.peak), stall]

    table(
        "Tracking 50 objects at once for 50 frames, with the ratio to decoding and 50 CSRTs in brackets.",
        ["", "Through", "A frame", "Over one object", "Peak MB", "Longest stall"],
        rows(),
    )


def length(plan: Plan) -> None:
    runs = [(plan.tracker or STILL.name, Way.FORWARD, interface, 100_000) for interface in INTERFACES]
    runs += [(plan.tracker or STILL.name, Way.FILL, "python", 100_000)]
    runs += [] if plan.tracker else [(FAST, Way.FORWARD, "window", 10_000)]

    def rows() -> Rows:
        for tracker, way, interface, frames in runs:
            clips = plan.clip(frames=frames // 10), plan.clip(frames=frames)
            short, long = (tracked(interface, clip, tracker, way) for clip in clips)
            times = plan.cell(long), plan.ratio(long, short.per(10))
            peaks = f"{rounded(short.peak)} and {rounded(long.peak)}"
            yield [f"{way.value}, `{tracker}`", INTERFACES[interface], f"{frames:,}", *times, peaks]

    header = [
        "",
        "Through",
        "Frames",
        "A frame",
        "Whole time over that of a tenth",
        "Peak MB, for a tenth and for all",
    ]
    table("Ten times the frames.", header, rows())


def backward(plan: Plan) -> None:
    clips, tracker = plan.sizes("1080p", "4K", frames=2 * GOP), plan.tracker or FAST

    def column(clip: Clip) -> list[str]:
        keys = apart("window:hold_keys", clip)
        on, back = (tracked("window", clip, tracker, way) for way in (Way.FORWARD, Way.BACKWARD))
        held = " and ".join(rounded(1 / plan.seconds(cost), 2) for cost in keys)
        costs = (*keys, on, back)
        return [held, plan.ratio(on, back), rounded(max(cost.peak for cost in costs)), plan.stall(*costs)]

    titles = [
        "Frames a second, holding the next-frame and the previous-frame key",
        f"Backward over forward speed, `{tracker}`",
        "Peak MB",
        "Longest stall",
    ]
    rows = zip(titles, *map(column, clips.values()), strict=True)
    table(f"The window on video with {GOP}-frame GOPs.", ["", *clips], rows)


def panels(plan: Plan) -> None:
    clip = plan.clip("480p", 2 * GOP)

    def row(tracker: str) -> list[str]:
        bare, window = (tracked(interface, clip, tracker) for interface in ("python", "window"))
        return [f"`{tracker}`", plan.ratio(bare, window), plan.stall(window)]

    table(
        "Tracking at 480p with the panels open, beside the same job without a window.",
        ["", "Share of its speed", "Longest stall"],
        map(row, plan.main_trackers),
    )


def project(plan: Plan) -> None:
    clip = plan.clip(frames=100_000, objects=10)
    costs: dict[str, Cost] = apart("window:large_project", clip, STILL.name)
    table(
        "The window on 100,000 frames and 1,000,000 boxes, painting included. An edit's figure is the\n"
        "slowest of doing, undoing and redoing it while another object is tracked.",
        ["", "Time", "Longest stall"],
        ([name, plan.cell(cost), plan.stall(cost)] for name, cost in costs.items()),
    )


def stress(plan: Plan) -> None:
    clips = plan.sizes("1080p", "4K", frames=2 * GOP)
    costs = (apart("window:all_at_once", clip, plan.tracker or FAST) for clip in clips.values())
    table(
        "The window with five jobs, backward stepping and the contact sheet at once.",
        ["", *clips],
        [["Peak MB", *(rounded(cost.peak) for cost in costs)]],
    )


PARTS = {
    part.__name__.replace("_", "-"): part
    for part in (start_up, features, trackers, size, objects, length, backward, panels, project, stress)
}
