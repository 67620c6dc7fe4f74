"""What each step of a SAM 2 call costs, beside CSRT and beside the same networks in floating point."""

from itertools import islice

from peers import csrt
from timing import parser, report, seconds

import tracklens
from tracklens.geometry import Frame
from tracklens.trackers.sam2.segmenter import Segmenter, region_around
from tracklens.trackers.sam2.spec import SegmenterParameters

SEQUENCE, TARGET = "otb/Basketball", tracklens.Box(197, 213, 34, 81)


def step_seconds(frames: list[Frame], int8: bool, repeats: int) -> dict[str, float]:
    segmenter, region = Segmenter(SegmenterParameters(device="cpu", int8=int8)), region_around(TARGET)
    segmenter.start(frames[0], TARGET)
    for frame in frames[1:]:
        segmenter.remember(sighting := segmenter.look(frame, region))
    return {
        "encode a crop": seconds(lambda: segmenter.view(frames[-1], region), repeats),
        "read it with the memory": seconds(lambda: segmenter.read(sighting.view), repeats),
        "remember the mask": seconds(lambda: segmenter.remember(sighting), repeats),
    }


def main() -> None:
    options = parser(__doc__).parse_args()
    source, repeats = options.data / SEQUENCE / "video.mp4", 3 if options.quick else 30
    with tracklens.open_video(source) as video:
        frames = list(islice(video, 4))
    steps = step_seconds(frames, True, repeats)
    for name, spent in steps.items():
        report(f"SAM 2: {name}", 1000 * spent, "ms")
    call = sum(steps.values())
    report("SAM 2: a whole call", 1000 * call, "ms")
    if not options.quick:
        report(
            "SAM 2: speed over floating point", sum(step_seconds(frames, False, repeats).values()) / call, "x"
        )
    if options.csrt:
        report("SAM 2: speed over CSRT", 1 / call / csrt(options.csrt, source, TARGET, 10 * repeats).fps, "x")


if __name__ == "__main__":
    main()
