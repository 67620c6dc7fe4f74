"""Each format's conventions, read from files written as its own tools write them."""

import json
import zipfile

import numpy as np
import pytest
from PIL import Image

from support.annotations import FOOTAGE, boxes_of
from support.clips import numbered_clip
from tracklens import Source, Visibility, convert, read_annotations
from tracklens.formats import AmbiguousFormatError, FormatError, find_sequences, ground_truth_of, read_boxes
from tracklens.project import Footage


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text if isinstance(text, str) else json.dumps(text, indent=1))
        return tmp_path / name

    return write


def cvat(*boxes, meta=""):
    lines = (
        f'<box frame="{frame}" xtl="{x}" ytl="0" xbr="{x + 10}" ybr="20" {rest}/>\n'
        for frame, x, rest in boxes
    )
    return f'<annotations>{meta}<track id="4" label="car">\n{"".join(lines)}</track></annotations>'


def label_studio(*keys, frames=8):
    sequence = [
        {"frame": frame, "enabled": on, "x": x, "y": 0, "width": 10, "height": 50} for frame, x, on in keys
    ]
    value = {"sequence": sequence, "labels": ["car"], "framesCount": frames}
    return [
        {"data": {}, "annotations": [{"result": [{"id": "aB3", "type": "videorectangle", "value": value}]}]}
    ]


def coco(names, annotations):
    images = [{"id": id, "file_name": name, "width": 160, "height": 96} for id, name in enumerate(names, 1)]
    return {"images": images, "annotations": annotations, "categories": [{"id": 3, "name": "car"}]}


@pytest.mark.parametrize(
    ("format", "text", "box"),
    [
        ("otb", "10,20,30,40", (9, 19, 30, 40)),
        ("lasot", "10,20,30,40", (9, 19, 30, 40)),
        ("got10k", "10,20,30,40", (10, 20, 30, 40)),
        ("vot", "10,20,30,40", (10, 20, 30, 40)),
        ("vot", "20,10,30,20,20,30,10,20", (10, 10, 20, 20)),
        ("vot", "10,20,40,20,20,60", (10, 20, 30, 40)),
        ("vot", "m10,20,5,4,6,2,3,3", (11, 21, 3, 2)),
        ("mot", "1,1,10,20,30,40,1,-1,-1,-1", (9, 19, 30, 40)),
        ("mot-cvat", "1,1,10,20,30,40,1,1,1", (10, 20, 30, 40)),
        ("yolo", "0 0.5 0.5 0.25 0.5", (60, 24, 40, 48)),
        ("yolo", "0 0.5 0.5 0.75 0.5 0.5 1", (80, 48, 40, 48)),
    ],
)
def test_the_first_frame_and_pixel(write, format, text, box):
    assert boxes_of(read_annotations(write("frame_0.txt", text), format, FOOTAGE).annotations) == {
        (1, 0): box
    }


def test_voc_counts_both_end_pixels_from_one(write):
    corners = "<xmin>1</xmin><ymin>1</ymin><xmax>160</xmax><ymax>96</ymax>"
    cat = f"<name>cat</name><difficult>1</difficult><bndbox>{corners}</bndbox>"
    text = f"<annotation><object>{cat}</object></annotation>"
    labels = read_annotations(write("frame_000003.xml", text)).annotations
    assert boxes_of(labels) == {(1, 3): (0, 0, 160, 96)}
    assert labels.tracks[1].attributes == {"difficult": True}


def test_cvat_implies_the_boxes_between_its_key_frames(write):
    text = cvat((0, 0, 'keyframe="1"'), (2, 20, 'occluded="1"'), (4, 60, 'outside="1"'), (6, 0, ""))
    rows = read_annotations(write("a.xml", text)).annotations.of(4)
    np.testing.assert_equal(rows["box"][:, 0], [0, 10, 20, 40, np.nan, np.nan, 0])
    assert np.flatnonzero(rows["source"] == Source.INTERPOLATED).tolist() == [1, 3]
    assert rows["visibility"].tolist() == [0, 0, 1, 1, 2, 2, 0]


def test_a_rotated_box_comes_as_its_bounds(write):
    read = read_annotations(write("a.xml", cvat((0, 10, 'rotation="90"'))))
    assert boxes_of(read.annotations) == {(4, 0): (5, 5, 20, 10)}
    assert "1 rotated box" in read.notes[0]


def test_label_studio_shows_a_disabled_key_frame_and_holds_an_enabled_one(write):
    path = write("a.json", label_studio((1, 0, True), (3, 20, False), (6, 50, True)))
    rows = read_annotations(path, video=FOOTAGE).annotations.of(1)
    np.testing.assert_equal(rows["box"][:6, 0], [0, 16, 32, np.nan, np.nan, 80])
    assert rows["frame"][-1] == 11
    assert np.flatnonzero(rows["source"] == Source.IMPORTED).tolist() == [0, 2, 3, 4, 5]
    with pytest.raises(FormatError, match="--video"):
        read_annotations(path)


def test_mot_keeps_ids_gaps_and_scores_and_names_the_standard_classes(write):
    labels = read_annotations(write("a.txt", "1,7,1,1,5,5,1,3,1\n4,7,1,1,5,5,0,3,0.2\n"), "mot").annotations
    assert list(boxes_of(labels)) == [(7, 0), (7, 3)]
    assert (labels.tracks[7].label, labels.tracks[7].attributes_at(3)) == ("car", {"ignored": True})
    assert labels.rows["visibility"].tolist() == [Visibility.VISIBLE, Visibility.OCCLUDED]
    loose = read_annotations(
        write("b.txt", "1,-1,1,1,5,5,0.5,9,9,9\n1,-1,3,3,5,5,0.25,9,9,9\n"), "mot"
    ).annotations
    assert [(track.label, rows["confidence"].tolist()) for track, rows in loose] == [
        ("object", [0.5]),
        ("object", [0.25]),
    ]


@pytest.mark.parametrize(
    ("names", "frames"),
    [
        (["frame_000002.jpg", "frame_000007.jpg"], [2, 7]),
        (["clip_5.png", "clip_3.png"], [5, 3]),
        (["img/000001.jpg", "img/000002.jpg"], [0, 1]),
        (["dog.jpg", "cat.jpg"], [0, 1]),
    ],
)
def test_an_image_is_the_frame_that_its_name_says(write, names, frames):
    boxes = [{"image_id": id, "category_id": 3, "bbox": [1, 2, 3, 4]} for id in (1, 2)]
    labels = read_annotations(write("a.json", coco(names, boxes))).annotations
    assert labels.rows["frame"].tolist() == frames
    assert [(label.id, label.name) for label in labels.labels] == [(2, "car")]


def test_a_conversion_without_a_video_keeps_the_names_of_the_images(write, tmp_path):
    boxes = [{"image_id": id, "category_id": 3, "bbox": [1, 2, 3, 4]} for id in (1, 2)]
    convert(write("a.json", coco(["IMG_0040.JPG", "IMG_0007.JPG"], boxes)), tmp_path / "out", format="yolo")
    assert sorted(each.name for each in tmp_path.glob("out/labels/train/*")) == [
        "IMG_0007.txt",
        "IMG_0040.txt",
    ]


def test_an_image_folder_is_matched_by_name(write, tmp_path):
    boxes = [{"image_id": id, "category_id": 3, "bbox": [1, 2, 3, 4]} for id in (1, 2)]
    read = read_annotations(
        write("a.json", coco(["0003.jpg", "0099.jpg"], boxes)), video=numbered_clip(tmp_path / "images", 4)
    )
    assert read.annotations.rows["frame"].tolist() == [2]
    assert "annotation 2" in str(read.problems.listed[0])


def test_yolo_takes_sizes_from_its_images_even_in_a_zip(write, tmp_path):
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
        archive.writestr("set/data.yaml", "names: [no, '007']")
        archive.writestr("__MACOSX/set/labels/._cat.txt", b"\xff")
        for name, size, kind in (("cat", (100, 50), 0), ("dog", (40, 80), 1)):
            archive.writestr(f"set/labels/{name}.txt", f"{kind} 0.5 0.5 1 1")
            with archive.open(f"set/images/{name}.png", "w") as image:
                Image.new("RGB", size).save(image, "png")
    convert(tmp_path / "set.zip", tmp_path / "out.json", format="coco")
    written = json.loads((tmp_path / "out.json").read_text())
    assert [(each["file_name"], each["width"]) for each in written["images"]] == [
        ("cat.png", 100),
        ("dog.png", 40),
    ]
    assert [each["bbox"] for each in written["annotations"]] == [[0, 0, 100, 50], [0, 0, 40, 80]]
    assert [each["name"] for each in written["categories"]] == ["no", "007"]


def test_a_text_file_needs_its_format_named(write):
    with pytest.raises(AmbiguousFormatError, match=r"--from: otb, vot, got10k, lasot"):
        read_annotations(write("boxes.txt", "1,2,3,4"))
    assert boxes_of(read_annotations(write("keys.txt", "Frame X Y W H\n5 1 2 3 4")).annotations) == {
        (1, 5): (1, 2, 3, 4)
    }


def test_sequences_are_found_in_all_four_layouts(write, tmp_path):
    two = "11,21,5,5\n"
    write("otb/Pair/groundtruth_rect.1.txt", two + "0,0,0,0")
    write("otb/Pair/groundtruth_rect.2.txt", two + "NaN,NaN,NaN,NaN")
    write("otb/Pair/attrs.txt", "OCC, SV")
    write("vot/ball/groundtruth.txt", two + "0")
    write("vot/ball/camera_motion.tag", "0\n1")
    write("got/val/ball/groundtruth.txt", two * 2)
    write("got/val/ball/absence.label", "0\n1")
    write("lasot/cat/cat-1/groundtruth.txt", two * 2)
    write("lasot/cat/cat-1/out_of_view.txt", "0,1")
    found = find_sequences(tmp_path)
    assert [(each.name, each.format, each.boxes[0, 0], each.attributes) for each in found] == [
        ("got-val-ball", "got10k", 11, ("absence",)),
        ("cat-1", "lasot", 10, ("out_of_view",)),
        ("Pair.1", "otb", 10, ("OCC", "SV")),
        ("Pair.2", "otb", 10, ("OCC", "SV")),
        ("vot-ball", "vot", 11, ("camera_motion",)),
    ]
    assert all(np.isnan(each.boxes[1]).all() for each in found)
    with pytest.raises(FormatError, match="line 2"):
        read_boxes(write("result.txt", two + "1,2,x,4"), 0)


def test_a_sequence_folder_is_its_own_video(write, tmp_path):
    numbered_clip(tmp_path / "Cat/img", 3)
    write("Cat/groundtruth_rect.txt", "1,1,5,5\n" * 4)
    assert (
        ground_truth_of(tmp_path / "Cat")
        == ground_truth_of(tmp_path / "Cat/img")
        == (tmp_path / "Cat", "otb")
    )
    read = read_annotations(tmp_path / "Cat")
    assert (read.annotations.footage.width, read.video) == (160, tmp_path / "Cat")
    assert "line 4: the video has only 3 frames" in read.problems.describe()


@pytest.mark.parametrize(
    ("name", "format", "boxes", "tracks", "unusable", "first"),
    [
        ("cvat_video/jaad_video_0162.xml", None, 165, 3, 0, (232, 689, 23, 60)),
        ("cvat_video/datumaro_for_video.xml", None, 1, 1, 4, (3, 4, 7, 1)),
        ("mot/TUD-Campus/gt.txt", "mot", 359, 8, 0, (398, 181, 121, 229)),
        ("vot/torus_groundtruth.txt", "vot", 264, 1, 0, (168, 80, 49, 50)),
        ("coco/instances_default.json", None, 273, 273, 0, (58, 158, 14, 33)),
        ("label_studio/ml_backend_prediction.json", None, 142, 16, 0, (0.03, 0.21, 9.07, 57.98)),
    ],
)
def test_files_that_other_tools_wrote(shared, name, format, boxes, tracks, unusable, first):
    size = Footage(width=100, height=100) if "label_studio" in name else None
    read = read_annotations(shared / "data/formats" / name, format, size)
    found = list(boxes_of(read.annotations).values())
    assert (len(found), len(read.annotations.tracks), read.problems.count, found[0]) == (
        boxes,
        tracks,
        unusable,
        first,
    )
