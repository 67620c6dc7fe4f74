"""Whatever a format can hold comes back from it unchanged."""

import csv
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from support.annotations import FOOTAGE, boxes_of, files_under
from tracklens import ExportOptions, Source, Visibility, format_names, read_annotations, write_annotations
from tracklens.formats import format_spec
from tracklens.formats.spec import Holds
from tracklens.project import Annotations, Series, Track, has_box, make_rows

AWKWARD = [
    "=1+1",
    "a,b;c",
    'say "hi"',
    "<b>&amp;",
    "../../up",
    "a/b\\c",
    "人 🚗",
    "no",
    "007",
    "'=x",
    "x: y",
    "-",
    "CON",
    "a-b",
]
printable = st.text(st.characters(categories=["L", "N", "P", "S", "Zs"]), min_size=1, max_size=6)
names = st.sampled_from(AWKWARD) | printable.map(str.strip).filter(bool)
attribute_names = names | st.sampled_from(
    ["x", "Label", "id", "width", "occluded", "track_id", "attribute:x"]
)
kinds_of_value = st.sampled_from(
    [
        st.booleans(),
        st.integers(-999, 999),
        st.sampled_from([0.5, -1.25]),
        st.sampled_from([*AWKWARD, " a\nb\t "]),
    ]
)
hundredths = st.integers(1, 4000).map(lambda number: number / 100)
rows = st.tuples(
    st.tuples(hundredths, hundredths, hundredths, hundredths),
    st.sampled_from(Source),
    st.sampled_from([Visibility.VISIBLE, Visibility.VISIBLE, Visibility.OCCLUDED, Visibility.OUTSIDE]),
    st.sampled_from([np.nan, 0, 0.25, 1]),
)


@st.composite
def labellings(draw):
    attributes = draw(st.dictionaries(attribute_names, kinds_of_value, max_size=2))
    tracks, ids, every_row = [], [], []
    for id in draw(st.sets(st.integers(1, 2**31 - 1), min_size=1, max_size=3)):
        by_frame = draw(st.dictionaries(st.integers(0, FOOTAGE.frames - 1), rows, max_size=5))
        by_frame[draw(st.sampled_from([0, 5, FOOTAGE.frames - 1]))] = (
            (0, 0, 160, 96),
            Source.DRAWN,
            0,
            np.nan,
        )
        frames = sorted(by_frame)
        series = {
            name: Series.of((frame, draw(st.none() | values)) for frame in frames)
            for name, values in attributes.items()
        }
        tracks.append(
            Track(id, draw(names), series={name: each for name, each in series.items() if each.frames})
        )
        ids += [id] * len(frames)
        every_row += [make_rows(frame, *by_frame[frame]) for frame in frames]
    return Annotations.build(ids, np.concatenate(every_row), tracks, footage=FOOTAGE)


def held(annotations, holds):
    """For each box, what the format is to keep of it."""
    boxed, boxes = annotations.where(has_box(annotations.rows)), boxes_of(annotations)
    facts = []
    for (id, frame), row in zip(boxes, boxed.rows, strict=True):
        track = annotations.tracks[id]
        kept = {
            Holds.IDS: id,
            Holds.LABELS: track.label,
            Holds.OCCLUSION: int(row["visibility"]),
            Holds.ATTRIBUTES: sorted(track.attributes_at(frame).items()),
            Holds.SOURCE: (int(row["source"]), str(row["confidence"])),
        }
        facts.append(
            repr([frame, tuple(side + 0.0 for side in boxes[id, frame]), *(kept[kind] for kind in holds)])
        )
    return sorted(facts)


@pytest.mark.parametrize("format", format_names())
@settings(derandomize=True, max_examples=30, deadline=None, suppress_health_check=list(HealthCheck))
@given(labels=labellings(), target=st.sampled_from(["out", "out.zip"]))
def test_a_round_trip(format, labels, target):
    spec = format_spec(format)
    holds = spec.holds | (Holds.IDS | Holds.LABELS if spec.one_object else Holds.NOTHING)
    if format == "vot" and len(labels.tracks) > 1:
        holds &= ~Holds.OCCLUSION
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "deep", "down", target)
        write_annotations(labels, path, format)
        back = read_annotations(path, format, FOOTAGE)
        assert all(
            name.startswith(f"deep/down/{target}") for name, data in files_under(Path(folder)).items() if data
        )
    assert not back.problems
    assert held(back.annotations, holds) == held(labels, holds)
    if Holds.LABELS in spec.holds and format not in ("got10k", "lasot", "label-studio"):
        assert [(each.id, each.name) for each in back.annotations.labels] == [
            (each.id, each.name) for each in labels.labels
        ]


@pytest.mark.parametrize("format", format_names())
def test_every_third_frame_comes_back_on_the_same_frames(format, tmp_path):
    labels = Annotations.build(
        1, make_rows(range(12), [(frame, 1, 5, 5) for frame in range(12)]), footage=FOOTAGE
    )
    write_annotations(
        labels, tmp_path / "out.zip", format, options=ExportOptions(frames=range(1, 9), every=3)
    )
    back = read_annotations(tmp_path / "out.zip", format, FOOTAGE).annotations
    assert [(frame, box[0]) for (_, frame), box in boxes_of(back).items()] == [(1, 1), (4, 4), (7, 7)]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-x", "@a", "\t=1", "'=1"])
def test_no_cell_of_a_csv_file_is_a_formula(text, tmp_path):
    track = Track(1, text, attributes={text: text})
    write_annotations(Annotations.build(1, make_rows(0, (1, 2, 3, 4)), [track]), tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="") as file:
        header, row = csv.reader(file)
    assert header[-1] == row[3] == row[-1] == f"'{text}"
    assert read_annotations(tmp_path / "out.csv").annotations.tracks[1] == track


def test_the_csv_file_keeps_rows_without_a_box_and_uneven_times(tmp_path):
    text = (
        "frame,time,track,label,x,y,w,h,source,visibility,confidence\n"
        "0,0,0,cat,1.5,2,3,4,drawn,visible,\n"
        "1,0.04,0,cat,,,,,tracked,lost,0.1\n"
        "3,0.5,0,cat,,,,,drawn,outside,\n"
    )
    (tmp_path / "in.csv").write_text(text)
    write_annotations(read_annotations(tmp_path / "in.csv").annotations, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == text
