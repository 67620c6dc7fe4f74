"""The features through the `tracklens` command. Every figure includes its start-up."""

from pathlib import Path

from clips import Clip
from timing import Cost, run_tracklens

from interfaces import Feature, Way


def start_up() -> Cost:
    return run_tracklens("--help")


def browse(clip: Clip) -> dict[Feature, Cost]:
    labels = clip.write_labels(Path("in.csv"))
    return {
        Feature.IMPORT: run_tracklens("convert", labels, "clip.tracklens", "--video", clip.video),
        Feature.EXPORT: run_tracklens("convert", "clip.tracklens", "out.csv"),
    }


def track(clip: Clip, tracker: str, way: Way) -> Cost:
    keys = clip.write_labels(Path("keys.csv"), way.keys(clip))
    cost = run_tracklens("track", clip.video, "--keys", keys, "--tracker", tracker, "--out", "out.csv")
    return cost.per(clip.frames)
