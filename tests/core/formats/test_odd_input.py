"""Files that are damaged, extreme or unusual: each is read rightly, or refused with a message."""

import contextlib
import json
import random
import re
import shutil
import sqlite3
import zipfile

import pytest
from msgspec.structs import replace

from support.annotations import FOOTAGE, boxes_of, two_tracks
from support.clips import numbered_clip, numbered_frame, write_images
from tracklens import (
    Export,
    ExportOptions,
    Project,
    TracklensError,
    convert,
    format_names,
    open_project,
    open_video,
    read_annotations,
    write_annotations,
)
from tracklens.formats import format_spec
from tracklens.labelling.manifest import read_manifest

JUNK = [b"", b"\n", *b'-1 0 1e999 nan 99999999999999999999 null true " , [] {} < x \xff \0'.split()]


def misspelt(data, chance):
    words = re.split(rb"([\w.]+)", data)
    for _ in range(chance.randint(1, 3)):
        words[chance.randrange(len(words))] = chance.choice(JUNK)
    return b"".join(words)


def flipped(data, chance):
    data = bytearray(data)
    for _ in range(chance.choice([1, 3, 20])):
        data[chance.randrange(len(data))] = chance.randrange(256)
    return data


@pytest.mark.parametrize("format", format_names())
def test_a_damaged_file_is_refused_or_can_be_imported_and_exported(format, tmp_path):
    chance, path = random.Random(0), tmp_path / "labels.zip"
    write_annotations(two_tracks(), path, format)
    with zipfile.ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    for turn in range(30):
        name = chance.choice([name for name in files if files[name]])
        with zipfile.ZipFile(path, "w") as archive:
            for each, data in (files | {name: misspelt(files[name], chance)}).items():
                archive.writestr(each, data)
        if turn % 5 == 0:
            path.write_bytes(flipped(path.read_bytes(), chance))
        with contextlib.suppress(TracklensError):
            imported = read_annotations(path, format, chance.choice([FOOTAGE, None]))
            with Project.in_memory() as project:
                project.import_annotations(imported.annotations)
                assert boxes_of(project.annotations()) == boxes_of(imported.annotations)
            Export([imported], tmp_path / "again.zip", chance.choice(format_names())).run()


def test_a_damaged_manifest_is_refused_or_gives_sound_keys(tmp_path):
    chance, path = random.Random(0), tmp_path / "manifest.csv"
    for _ in range(300):
        path.write_bytes(misspelt(b"video,frame,x,y,w,h,track\na.mp4,0,1,2,3,4,1\nb,5,1,2,3,4,\n", chance))
        with contextlib.suppress(TracklensError):
            assert all((keys.rows["box"][:, 2:] > 0).all() for keys in read_manifest(path).keys.values())


def test_a_damaged_video_is_refused_or_gives_all_its_frames(tmp_path):
    chance, whole = random.Random(0), numbered_clip(tmp_path / "clip.mp4", 12).read_bytes()
    for turn in range(30):
        (path := tmp_path / f"{turn}.mp4").write_bytes(flipped(whole, chance))
        with contextlib.suppress(TracklensError), open_video(path) as video:
            shapes = [frame.shape for frame in (*video, *reversed(video))]
            assert shapes == [(video.height, video.width, 3)] * 2 * len(video)


@pytest.mark.parametrize(("old", "new"), [('"person"', '"nobody"'), ("[0,6]", "[0,6,9]")])
def test_a_project_whose_records_disagree_is_called_damaged(tmp_path, old, new):
    with Project(path := tmp_path / "a.tracklens") as project:
        project.import_annotations(two_tracks())
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE tracks SET record = replace(record, ?, ?)", (old, new))
    with pytest.raises(TracklensError, match="is damaged"):
        open_project(path)


def test_a_small_file_that_implies_a_huge_table_is_refused(tmp_path):
    header = ",".join(["frame,x,y,w,h", *(f"a{number}" for number in range(900))])
    (tmp_path / "wide.csv").write_text(header + "\n1" * 200_000)
    with pytest.raises(TracklensError, match="900 attributes on 200,000 rows"):
        read_annotations(tmp_path / "wide.csv")


@pytest.mark.parametrize(
    ("name", "start", "repeated", "complaint"),
    [
        ("a.csv", "frame,x,y,w,h\n", "1,1,1,1,", "a line of more than"),
        ("a.xml", "<annotations>", "<a>", "elements that CVAT does not write"),
    ],
)
def test_endless_lines_and_nesting_are_refused(tmp_path, name, start, repeated, complaint):
    (tmp_path / name).write_text(start + repeated * 1_100_000)
    with pytest.raises(TracklensError, match=complaint):
        read_annotations(tmp_path / name)


def test_a_few_boxes_that_imply_gigabytes_of_lines_are_refused(tmp_path):
    rows = "".join(f"999999,{track},1,1,5,5\n" for track in range(200))
    (tmp_path / "a.csv").write_text(f"frame,track,x,y,w,h\n{rows}")
    with pytest.raises(TracklensError, match="makes 200,000,000"):
        convert(tmp_path / "a.csv", tmp_path / "set", format="lasot")


@pytest.mark.parametrize(("height", "size"), [('"96"', (160, 96)), ("?", (None, None))])
def test_half_a_frame_size_is_none(tmp_path, height, size):
    write_annotations(two_tracks(), tmp_path / "set", "mot")
    (tmp_path / "set/seqinfo.ini").write_text(f"[Sequence]\nimWidth=160\nimHeight={height}\n")
    footage = read_annotations(tmp_path / "set").annotations.footage
    assert (footage.width, footage.height) == size


@pytest.mark.parametrize(("flag", "crowd"), [(0.0, False), (1.0, True), ("0", False), (1, True)])
def test_coco_crowd_flags_as_scripts_write_them(tmp_path, flag, crowd):
    box = {"image_id": 1, "bbox": [1, 2, 3, 4], "iscrowd": flag}
    (tmp_path / "a.json").write_text(json.dumps({"images": [{"id": 1}], "annotations": [box]}))
    [(track, _)] = read_annotations(tmp_path / "a.json", "coco").annotations
    assert track.attributes.get("iscrowd", False) is crowd


@pytest.mark.parametrize("format", [name for name in format_names() if not name.startswith("mot-")])
def test_file_names_in_capitals_change_nothing(tmp_path, format):
    person = ExportOptions(tracks=[1])
    write_annotations(two_tracks(), tmp_path / "plain.zip", format, options=person)
    with (
        zipfile.ZipFile(tmp_path / "plain.zip") as plain,
        zipfile.ZipFile(tmp_path / "loud.zip", "w") as loud,
    ):
        for name in plain.namelist():
            loud.writestr(name.upper().replace("OBJECTS.JSON", "objects.json"), plain.read(name))
    named, video = "mot" if format == "mot" else None, FOOTAGE if format_spec(format).relative else None
    plain, loud = (read_annotations(tmp_path / f"{name}.zip", named, video) for name in ("plain", "loud"))
    assert boxes_of(loud.annotations) == boxes_of(plain.annotations) != {}
    assert loud.annotations.rows["visibility"].tolist() == plain.annotations.rows["visibility"].tolist()
    assert loud.annotations.tracks == plain.annotations.tracks
    assert loud.annotations.footage.width == plain.annotations.footage.width


@pytest.mark.parametrize("ending", ["\r", "\r\n"])
def test_a_list_of_labels_may_have_any_line_ending(tmp_path, ending):
    write_annotations(two_tracks(), tmp_path / "set", "mot")
    (tmp_path / "set/gt/labels.txt").write_bytes(f"person{ending}car{ending}".encode())
    assert [track.label for track, _ in read_annotations(tmp_path / "set").annotations] == ["person", "car"]


def test_numbers_typed_in_full_width(tmp_path):
    typed = "-10.5".translate({code: code + 0xFEE0 for code in range(33, 127)})
    (tmp_path / "a.csv").write_bytes(f"frame,x,y,w,h\n0,{typed},2,30,4\n".encode())
    assert boxes_of(read_annotations(tmp_path / "a.csv").annotations) == {(1, 0): (-10.5, 2, 30, 4)}


def test_a_project_is_not_exported_onto_other_images_by_their_places(tmp_path):
    write_images(tmp_path / "images", [numbered_frame(n) for n in range(3)])
    (tmp_path / "a.csv").write_text("frame,x,y,w,h\n1,10,10,20,20\n")
    convert(tmp_path / "a.csv", tmp_path / "a.tracklens", video=tmp_path / "images")
    first = min(shutil.copytree(tmp_path / "images", tmp_path / "copy").iterdir())
    first.rename(first.with_stem("zzz"))
    with pytest.raises(TracklensError, match="frames would shift"):
        read_annotations(tmp_path / "a.tracklens", video=tmp_path / "copy")


def test_an_image_of_another_size_is_not_copied_into_a_data_set(tmp_path):
    write_images(tmp_path / "images", [numbered_frame(0), numbered_frame(1, (192, 96))])
    (tmp_path / "a.csv").write_text("frame,x,y,w,h\n1,10,10,20,20\n")
    with pytest.raises(TracklensError, match="is 192 x 96 pixels"):
        convert(
            tmp_path / "a.csv",
            tmp_path / "set",
            video=tmp_path / "images",
            format="yolo",
            options=ExportOptions(images=True),
        )
    assert not (tmp_path / "set").exists()


@pytest.mark.parametrize(("time", "warns"), [(0.08, False), (0.3, True)])
def test_label_studio_is_said_to_need_a_constant_rate(tmp_path, time, warns):
    footage = replace(FOOTAGE, times=(0, 0.04, time))
    notes = write_annotations(two_tracks(footage), tmp_path / "a.json", "label-studio")
    assert any("constant rate" in note for note in notes) is warns


@pytest.mark.parametrize(
    ("row", "choices"),
    [("1 2 3 4", "otb, vot, got10k, lasot"), ("1,1,5,5,9,9,1,-1,-1,-1", "mot, mot-cvat, vot")],
)
def test_a_text_file_is_offered_the_formats_that_its_rows_fit(tmp_path, row, choices):
    (tmp_path / "a.txt").write_text(f"My boxes\n\n{row}\n{row}\n")
    with pytest.raises(TracklensError, match=f"--from: {choices}.$"):
        read_annotations(tmp_path / "a.txt")


def test_mot_says_when_its_list_of_labels_changes_one(tmp_path):
    (tmp_path / "a.csv").write_text('frame,label,x,y,w,h\n0,"two\nlines",1,2,3,4\n')
    [note] = Export([read_annotations(tmp_path / "a.csv")], tmp_path / "set", "mot").notes
    assert "becomes 'two lines'" in note
