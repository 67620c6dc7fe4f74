"""Each tracker's speed on real footage, as a ratio to CSRT's in the same run."""

from peers import csrt
from timing import parser, report
from tracker_speed import through_python, usable

from tracklens import Box, tracker_names
from tracklens.formats import find_sequences

SEQUENCES = ("otb/Skater", "otb/Couple", "otb/Jogging", "wild/Gull1", "wild/bicycle", "wild/hand1")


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
            len(one.boxes) / through_python(name, one.source, Box(*one.boxes[0])) for one in sequences
        )
        report(name, frames / spent, "fps")
        if rival:
            report(f"{name} over CSRT", frames / spent / rival, "x")


if __name__ == "__main__":
    main()
