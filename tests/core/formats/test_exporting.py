"""Export options, data sets, and what an export may do to the place that it is written to."""

import json
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml
from msgspec import structs

from support.annotations import FOOTAGE, boxes_of, files_under, two_tracks
from support.clips import frame_number, numbered_clip
from tracklens import (
    Export,
    ExportOptions,
    Label,
    Visibility,
    open_video,
    read_annotations,
    write_annotations,
)
from tracklens.formats import FormatError, Imported
from tracklens.progress import Cancelled
from tracklens.project import Annotations, Footage, Track, make_rows
from tracklens.video.folder import read_image

IMAGES = ExportOptions(images=True)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return numbered_clip(tmp_path_factory.mktemp("video") / "clip.mp4", 12)


def with_lost_frame(frame):
    labels = two_tracks()
    labels.rows[frame] = make_rows(frame, visibility=Visibility.LOST)[0]
    return labels


def one_box(label, box=(1, 2, 3, 4), id=1, **footage):
    return Annotations.build(
        id, make_rows(0, box), [Track(id, label)], footage=structs.replace(FOOTAGE, **footage)
    )


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"tracks": [2]}, [(2, frame) for frame in (2, 3, 4, 7, 8, 9)]),
        ({"frames": range(9, 99)}, [(1, 9), (1, 10), (1, 11), (2, 9)]),
        ({"every": 4}, [(1, 0), (1, 4), (1, 8), (2, 4), (2, 8)]),
        ({"checked_only": True, "tracks": [1]}, [(1, 0), (1, 11)]),
    ],
)
def test_the_options_choose_the_boxes(options, expected, tmp_path):
    write_annotations(two_tracks(), tmp_path / "out.csv", options=ExportOptions(**options))
    assert list(boxes_of(read_annotations(tmp_path / "out.csv").annotations)) == expected


def test_the_user_is_told_before_anything_is_written(tmp_path):
    export = Export([Imported(with_lost_frame(1))], tmp_path / "out.txt", "otb", ExportOptions(tracks=[1]))
    assert "label names; attributes; occlusion" in export.notes[0]
    assert "absent on 1 frame" in export.notes[1]
    assert not Export([Imported(with_lost_frame(1))], tmp_path / "out.csv").notes
    assert not files_under(tmp_path)


@pytest.mark.parametrize("format", ["coco", "yolo", "voc", "mot", "otb", "vot"])
def test_a_data_set_has_the_right_images_and_no_lost_frame(format, clip, tmp_path):
    notes = write_annotations(with_lost_frame(3), tmp_path / "out", format, clip, IMAGES)
    assert any("1 frame on which an object is lost" in note for note in notes)
    shown = [frame_number(read_image(image)) for image in sorted((tmp_path / "out").rglob("*.jpg"))]
    assert shown == [0, 1, 2, *range(4, 12)]
    back = boxes_of(read_annotations(tmp_path / "out").annotations)
    frame_of = shown if format in ("mot", "otb", "vot") else range(12)
    expected = [(frame, box) for (_, frame), box in boxes_of(two_tracks()).items() if frame != 3]
    assert sorted((frame_of[frame], box) for (_, frame), box in back.items()) == sorted(expected)


def test_each_object_is_a_sequence_of_its_own_frames(clip, tmp_path):
    write_annotations(two_tracks(), tmp_path / "out", "got10k", clip, IMAGES)
    car = tmp_path / "out/train/clip-2"
    assert [frame_number(read_image(image)) for image in sorted(car.glob("*.jpg"))] == list(range(2, 10))
    assert (car / "absence.label").read_text().split() == list("00011000")


def test_several_videos_make_one_data_set(clip, tmp_path):
    folder = numbered_clip(tmp_path / "clip", 2)
    sources = [
        Imported(one_box("cat"), clip),
        Imported(
            replace(one_box("dog"), labels=(Label(0, "dog"), Label(1, "cat"))),
            numbered_clip(tmp_path / "clip.mp4", 2),
        ),
        Imported(one_box("dog", name="clip", frames=2, images=("0001.png", "0002.png")), folder),
    ]
    export = Export(sources, tmp_path / "out", "yolo", IMAGES)
    export.run()
    assert "cat is 0, dog is 1" in export.notes[0]
    described = yaml.safe_load((tmp_path / "out/data.yaml").read_text())
    assert described == {"train": "images/train", "val": "images/val", "names": {0: "cat", 1: "dog"}}
    labels = sorted((tmp_path / "out/labels").rglob("*.txt"))
    assert sorted(each.read_text()[0] for each in labels) == ["0", "1", "1"]
    assert sum("val" in each.parts for each in labels) == 1
    images = [each for each in (tmp_path / "out/images").rglob("*") if each.is_file()]
    assert (
        sorted(Path(str(each).replace("images", "labels")).with_suffix(".txt") for each in images) == labels
    )
    [kept] = [each for each in images if each.name == "0001.png"]
    assert kept.read_bytes() == (folder / "0001.png").read_bytes()


def test_crops_are_filed_by_label_and_no_label_steers_a_path(clip, tmp_path):
    labels = one_box("../..", (150, 10, 30, 20))
    write_annotations(labels, tmp_path / "a/b/out", "csv", clip, ExportOptions(crops=True))
    [crop] = tmp_path.rglob("*.jpg")
    assert crop == tmp_path / "a/b/out/crops/_/clip-1/frame_000000.jpg"
    assert read_image(crop).shape == (20, 10, 3)


def test_the_mp4_shows_the_chosen_frames_with_their_boxes(clip, tmp_path):
    labels = Annotations.build(
        1, make_rows(4, (40, 70, 60, 20)), [Track(1, colour="#ff0000")], footage=FOOTAGE
    )
    write_annotations(labels, tmp_path / "out.mp4", video=clip, options=ExportOptions(every=4))
    with open_video(tmp_path / "out.mp4") as video:
        assert [frame_number(frame) for frame in video] == [0, 4, 8]
        assert video.times.tolist() == pytest.approx([0, 0.16, 0.32])
        red = [(np.abs(frame[89, 45:95].astype(int) - (255, 0, 0)) < 90).all() for frame in video]
    assert red == [False, True, False]


def test_cvat_gets_only_key_frames_and_a_marker_after_each_run(tmp_path):
    write_annotations(two_tracks(), tmp_path / "out.xml")
    person, car = ElementTree.parse(tmp_path / "out.xml").iter("track")
    assert {box.get("keyframe") for box in (*person, *car)} == {"1"}
    assert [box.get("frame") for box in (*person, *car) if box.get("outside") == "1"] == ["5", "10"]


def test_label_studio_gets_percent_from_frame_one(tmp_path):
    write_annotations(two_tracks(), tmp_path / "out.json", "label-studio")
    keys = json.loads((tmp_path / "out.json").read_text())[0]["annotations"][0]["result"][1]["value"][
        "sequence"
    ]
    assert [key["frame"] for key in keys if not key["enabled"]] == [5, 10]
    assert (keys[0]["frame"], keys[0]["time"], keys[0]["x"]) == (3, 0.12, 58.75)


def test_yolo_boxes_are_cut_at_the_edge(tmp_path):
    notes = write_annotations(one_box("cat", (-40, 48, 80, 96)), tmp_path / "out", "yolo")
    assert (
        tmp_path / "out/labels/train/frame_000000.txt"
    ).read_text() == "0 0.1250000 0.7500000 0.2500000 0.5000000\n"
    assert any("1 box will be cut" in note for note in notes)


def test_mot_gets_a_whole_rate_and_no_track_zero(tmp_path):
    notes = write_annotations(one_box("cat", id=0, fps=29.97), tmp_path / "out", "mot")
    assert (tmp_path / "out/gt/gt.txt").read_text() == "1,1,2,3,3,4,1,1,1\n"
    assert "frameRate=30\n" in (tmp_path / "out/seqinfo.ini").read_text()
    assert "track 0 of clip is written as 1" in notes[0]


@pytest.mark.parametrize(
    ("name", "format", "options", "message"),
    [
        ("out.txt", None, {}, "--format: otb, vot"),
        ("out.txt", "otb", {}, "holds one object"),
        ("out.json", "coco", {}, "needs the frame size"),
        ("out.csv", None, {"images": True}, "cannot hold images"),
        ("out", "csv", {"images": True}, "video is not found"),
        ("out.csv", None, {"tracks": [9]}, "no track 9"),
        ("out.tracklens", "csv", {}, "name of a project"),
    ],
)
def test_an_export_that_cannot_work_is_refused(name, format, options, message, tmp_path):
    with pytest.raises(FormatError, match=message):
        write_annotations(two_tracks(Footage()), tmp_path / name, format, options=ExportOptions(**options))


def test_a_second_export_replaces_the_first_and_nothing_else(tmp_path):
    (tmp_path / "labels/train").mkdir(parents=True)
    (tmp_path / "labels/train/mine.txt").write_text("mine")
    write_annotations(two_tracks(), tmp_path, "yolo")
    (tmp_path / "labels/train/frame_000011.txt").write_text("edited")
    write_annotations(two_tracks(), tmp_path, "yolo", options=ExportOptions(frames=range(2)))
    left = sorted(each.stem for each in (tmp_path / "labels/train").iterdir())
    assert left == ["frame_000000", "frame_000001", "frame_000011", "mine"]


def test_videos_that_share_a_folder_keep_their_list_of_classes(tmp_path):
    for name in "ab":
        write_annotations(one_box("cat", name=name, images=(f"{name}.jpg",)), tmp_path, "yolo")
    assert sorted(each.name for each in tmp_path.glob("labels/train/*")) == ["a.txt", "b.txt"]
    with pytest.raises(FormatError, match=r"data\.yaml"):
        write_annotations(one_box("dog", name="a", images=("a.jpg",)), tmp_path, "yolo")


@pytest.mark.parametrize("owner", ["the user", "another video"])
def test_a_file_of_someone_elses_is_never_replaced(owner, tmp_path):
    if owner == "the user":
        (tmp_path / "data.yaml").write_text("mine")
    else:
        write_annotations(one_box("dog", name="other.mp4"), tmp_path, "yolo")
    before = files_under(tmp_path)
    with pytest.raises(FormatError, match=r"would replace .*data\.yaml"):
        write_annotations(two_tracks(), tmp_path, "yolo")
    assert files_under(tmp_path) == before


@pytest.mark.parametrize(
    ("name", "format"), [("out", "yolo"), ("out.zip", "mot"), ("out.csv", "csv"), ("out.mp4", "mp4")]
)
def test_cancelling_at_any_point_leaves_what_was_there(name, format, clip, tmp_path):
    images = "." not in name
    write_annotations(
        two_tracks(), tmp_path / name, format, clip, ExportOptions(frames=range(2), images=images)
    )
    before = files_under(tmp_path)
    export = Export(
        [Imported(two_tracks(), clip)],
        tmp_path / name,
        format,
        ExportOptions(frames=range(1, 3), images=images),
    )
    for allowed in range(100):
        reports = iter(range(allowed))

        def progress(*_, reports=reports):
            if next(reports, None) is None:
                raise Cancelled

        try:
            export.run(progress)
            break
        except Cancelled:
            assert files_under(tmp_path) == before
    assert allowed > 0
    assert files_under(tmp_path) != before


def test_a_failed_export_leaves_nothing(tmp_path):
    with pytest.raises(FormatError, match="control character"):
        write_annotations(one_box("a\x01"), tmp_path / "out", "voc")
    assert not files_under(tmp_path)
