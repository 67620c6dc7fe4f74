"""Readers that we did not write find the same boxes on the same frames."""

import json
import re
from collections import Counter
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from support.annotations import boxes_of, two_tracks
from support.clips import numbered_clip
from support.readers import ROOT, run_reader
from tracklens import Export, ExportOptions, Project, Visibility, convert, read_annotations, write_annotations
from tracklens.formats import Imported

# The reader, our format, the path that it takes, and the numbers that it gives the first frame and pixel.
CASES = [
    ("pycocotools", "coco", "annotations/instances_train.json", 0, 0),
    ("motmetrics", "mot", "gt/gt.txt", 1, 0),
    ("datumaro:cvat", "cvat", "", 0, 0),
    ("datumaro:coco_instances", "coco", "", 0, 0),
    ("datumaro:mot_seq", "mot-cvat", "", 1, 0),
    ("datumaro:yolo", "yolo", "", 0, 0),
    ("datumaro:voc_detection", "voc", "", 0, 0),
    ("got10k", "got10k", "", 1, 0),
    ("got10k_otb", "otb", "", 1, 1),
    ("got10k_lasot", "lasot", "", 1, 1),
    ("vot", "vot", "", 0, 0),
]


def everywhere():
    """`two_tracks` with a row on every frame, so that no sequence is cut."""
    labels = two_tracks()
    with Project.in_memory() as project:
        project.import_annotations(labels)
        for frames in (range(2), range(10, 12)):
            project.mark(2, frames, Visibility.OUTSIDE)
        return replace(project.annotations(), footage=labels.footage)


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    """What each reader finds. All run in one process, since they are slow to import."""
    folder = tmp_path_factory.mktemp("exports")
    clip, images = numbered_clip(folder / "clip.mp4", 12), ExportOptions(images=True)
    requests = {}
    for reader, format, inside, *_ in CASES:
        write_annotations(everywhere(), folder / format / "Jogging", format, clip, images)
        requests[reader] = [reader, str(folder / format / "Jogging" / inside)]
    sources = [Imported(two_tracks(), clip), Imported(two_tracks(), numbered_clip(folder / "clip.mov", 12))]
    for format, name in (("yolo", "yolo"), ("coco", "coco_instances"), ("voc", "voc_detection")):
        Export(sources, folder / f"both-{format}", format, images).run()
        requests[f"both-{format}"] = [f"datumaro:{name}", str(folder / f"both-{format}")]
    answers = run_reader(ROOT / "tests/readers/load.py", json.dumps(list(requests.values())))
    return dict(zip(requests, answers, strict=True))


@pytest.mark.parametrize(("reader", "format", "inside", "first_frame", "first_pixel"), CASES)
def test_it_finds_the_same_boxes(found, reader, format, inside, first_frame, first_pixel):
    ours, theirs = two_tracks(), {}
    ids = {track.label: track.id for track in ours.tracks.values()}
    for each in found[reader]:
        track = int(each.get("track_id") or ids[each["label"]])
        frame = int(re.search(r"\d+", str(each["frame"]))[0]) - first_frame
        x, y, w, h = each["box"]
        theirs[track, frame] = tuple(round(side, 2) for side in (x - first_pixel, y - first_pixel, w, h))
        assert each.get("label", ours.tracks[track].label) == ours.tracks[track].label
        assert each.get("occluded", track == 1 and frame in (3, 4)) == (track == 1 and frame in (3, 4))
    assert theirs == boxes_of(ours)
    assert len(found[reader]) == len(theirs)


@pytest.mark.parametrize("reader", ["pycocotools", "datumaro:cvat", "datumaro:voc_detection"])
def test_it_finds_the_attributes(found, reader):
    poses = {str(each["frame"]): each["pose"] for each in found[reader] if each["label"] == "person"}
    assert [pose for _, pose in sorted(poses.items())] == ["sitting"] * 6 + ["standing"] * 6


@pytest.mark.parametrize("format", ["yolo", "coco", "voc"])
def test_datumaro_finds_both_halves_of_a_data_set(found, format):
    subsets = Counter(each["subset"] for each in found[f"both-{format}"])
    assert subsets == {"train": 18, "val": 18}


def test_jaad_makes_a_round_trip_with_its_attributes(shared, tmp_path):
    original = shared / "data/formats/cvat_video/jaad_video_0162.xml"
    convert(original, tmp_path / "direct.xml")
    convert(original, tmp_path / "jaad.csv")
    convert(tmp_path / "jaad.csv", tmp_path / "through.xml")

    def boxes(path):
        return [
            (
                track.get("label"),
                [float(box.get(name)) for name in ("frame", "xtl", "ytl", "xbr", "ybr", "occluded")],
                {each.get("name"): each.text for each in box},
            )
            for track in ElementTree.parse(path).iter("track")
            for box in track
            if box.get("outside") == "0"
        ]

    assert len(boxes(original)) == 165
    assert boxes(tmp_path / "direct.xml") == boxes(tmp_path / "through.xml") == boxes(original)
    assert (
        read_annotations(tmp_path / "direct.xml").annotations.labels
        == read_annotations(original).annotations.labels
    )
