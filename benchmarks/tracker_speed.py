"""Each tracker's speed on real footage, decoding aside, as a ratio to CSRT's in the same run."""

from itertools import islice
from pathlib import Path

from clips import Clip
from peers import csrt
from timing import Cost, measure, parser, report

from tracklens import Box, TracklensError, create_tracker, open_video, tracker_names
from tracklens.formats import find_sequences

SEQUENCES = ("otb/Skater", "otb/Couple", "otb/Jogging", "wild/Gull1", "wild/bicycle", "wild/hand1")


def frame_cost(name: str, path: Path, box: Box, frames: int | None = None) -> Cost:
    """Of the tracker alone. The frames are decoded first, or the decoder would share its cores."""
    with open_video(path) as video:
        first, *rest = islice(video, frames)
    tracker = create_tracker(name)
    tracker.start(first, box)
    return measure(lambda: [tracker.update(frame) for frame in rest]).per(len(rest))


def usable(name: str) -> bool:
    """Also does the first-use work, which is not to be timed."""
    try:
        frame_cost(name, (clip := Clip(frames=5)).video, clip.box())
    except TracklensError as error:
        print(f"Skipped {name}: {error}")
        return False
    return True


def main() -> None:
    options = parser(__doc__).parse_args()
    sequences = [find_sequences(options.data / name)[0] for name in SEQUENCES[: 1 if options.quick else None]]
    frames = sum(len(one.boxes) for one in sequences)
    rival = None
    if options.csrt:
        rival = frames / sum(
            len(one.boxes) / csrt(options.csrt, one.source, one.boxes[0]).fps for one in sequences
        )
        report("CSRT", rival, "fps")
    for name in filter(usable, tracker_names()):
        spent = sum(
            len(one.boxes) * frame_cost(name, one.source, Box(*one.boxes[0])).wall for one in sequences
        )
        report(name, frames / spent, "fps")
        if rival:
            report(f"{name} over CSRT", frames / spent / rival, "x")


if __name__ == "__main__":
    main()
