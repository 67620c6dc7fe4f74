"""Small sets of labels, and plain views of them to compare."""

import numpy as np

from tracklens.project import Annotations, Footage, Series, Source, Track, Visibility, has_box, make_rows

FOOTAGE = Footage(name="clip.mp4", frames=12, width=160, height=96, fps=25.0)


def two_tracks(footage=FOOTAGE):
    """A person on all 12 frames, occluded on 3 and 4, and a car on 2 to 9 that is outside on 5 and 6."""
    person, car = np.arange(12), np.arange(2, 10)
    rows = [
        make_rows(
            person,
            np.c_[10.25 + 2 * person, 5.5 + person, np.full(12, 20), np.full(12, 30.75)],
            np.where(person % 11 == 0, Source.DRAWN, Source.TRACKED),
            np.isin(person, (3, 4)),
            np.where(person % 11 == 0, np.nan, 0.75),
        ),
        make_rows(
            car,
            np.c_[100 - 3 * car, 40 + car, 30 + car, np.full(8, 16)],
            Source.DRAWN,
            np.where(np.isin(car, (5, 6)), Visibility.OUTSIDE, Visibility.VISIBLE),
        ),
    ]
    tracks = [
        Track(1, "person", attributes={"age": 30}, series={"pose": Series((0, 6), ("sitting", "standing"))}),
        Track(2, "car", attributes={"parked": False}),
    ]
    return Annotations.build([1] * 12 + [2] * 8, np.concatenate(rows), tracks, footage=footage)


def boxes_of(annotations):
    """Each box to two decimals, by track and frame."""
    boxed = annotations.where(has_box(annotations.rows))
    keys = zip(boxed.track_ids.tolist(), boxed.rows["frame"].tolist(), strict=True)
    return dict(zip(keys, map(tuple, boxed.rows["box"].round(2).tolist()), strict=True))


def files_under(folder):
    """Every file's bytes, by its path, and every folder."""
    return {
        each.relative_to(folder).as_posix(): each.is_file() and each.read_bytes()
        for each in folder.rglob("*")
    }
