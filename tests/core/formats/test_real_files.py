"""Files as people really have them give the same result as clean ones, and bad ones say what is wrong."""

import re
import zipfile

import pytest

from support.annotations import FOOTAGE, boxes_of
from tracklens import read_annotations
from tracklens.formats import FormatError, inputs, read_table

CLEAN = {
    "csv": "frame,track,x,y,w,h\n0,1,1.5,2,30,40.25\n2,1,1234.5,6,7,8\n",
    "otb": "2.5,3,30,40.25\n0,0,0,0\n1235.5,7,7,8\n",
    "vot": "1.5,2,30,40.25\n0\n1234.5,6,7,8\n",
    "mot": "1,1,2.5,3,30,40.25,1,1,1\n3,1,1235.5,7,7,8,1,1,1\n",
}
BOXES = {(1, 0): (1.5, 2, 30, 40.25), (1, 2): (1234.5, 6, 7, 8)}
HABITS = {
    "a BOM": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "tabs": lambda text: text.replace(",", "\t"),
    "spaces": lambda text: text.replace(",", " "),
    "aligned columns": lambda text: re.sub(r"([^,\n]+),?", lambda cell: cell[1].rjust(9), text),
    "a space after each comma": lambda text: text.replace(",", ", "),
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "decimal commas between spaces": lambda text: text.replace(",", " ").replace(".", ","),
    "decimal commas between tabs": lambda text: text.replace(",", "\t").replace(".", ","),
    "quoted decimal commas": lambda text: re.sub(r"(\d+)\.(\d+)", r'"\1,\2"', text),
    "thousands": lambda text: re.sub(r";1(23\d)", r";1.\1", text.replace(",", ";").replace(".", ",")),
    "all quoted": lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text),
    "capitals": str.upper,
    "empty rows": lambda text: "\n" + text.replace("\n", "\n\n,,,\n  \n"),
    "empty columns": lambda text: text.replace("\n", ",,\n"),
    "a title": lambda text: "Labels of 2 May, 2024\n\n" + text,
    "no last newline": str.rstrip,
}


@pytest.fixture
def read(tmp_path):
    def read(text, format, video=None):
        (tmp_path / "file.txt").write_bytes(text.encode() if isinstance(text, str) else text)
        return read_annotations(tmp_path / "file.txt", format, video)

    return read


@pytest.mark.parametrize("format", CLEAN)
def test_habits_change_nothing(read, format):
    for name, habit in HABITS.items():
        found = read(habit(CLEAN[format]), format)
        assert (boxes_of(found.annotations), found.problems.listed) == (BOXES, []), name


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("csv", "Height,Width,Y (px),X (px),Frame\n40.25,30,2,1.5,0\nNaN,NaN,NaN,NaN,NaN\n8,7,6,1234.5,2"),
        ("otb", "w h x y\n30 40.25 2.5 3\nnan nan nan nan\n7 8 1235.5 7"),
        ("otb", "2.5,3,30,40.25\nNaN\tNaN\tNaN\tNaN\n1235.5 7 7 8"),
        ("mot", "id,frame,bb_left,bb_top,bb_width,bb_height\n1,1,2.5,3,30,40.25\n1,3,1235.5,7,7,8"),
    ],
)
def test_headers_in_any_order_and_nan_rows(read, format, text):
    found = read(text, format)
    assert (boxes_of(found.annotations), found.problems.listed) == (BOXES, [])


def test_unusable_rows_are_counted_and_located(read):
    bad = [
        "1,1,a,2,3,4",
        "1.5,1,1,2,3,4",
        "-1,1,1,2,3,4",
        "3,1,1,2,0,4",
        "0,1,9,9,9,9",
        "12,1,1,2,3,4",
        "4,x,1,2,3,4",
        "5,1,1,2,3,4,5",
        "6,1,1,2",
    ]
    found = read("Title\n\n" + CLEAN["csv"] + "\n".join(bad), "csv", FOOTAGE)
    assert boxes_of(found.annotations) == BOXES
    assert sorted(problem.place.line for problem in found.problems.listed) == list(range(6, 15))
    assert "9 rows could not be used" in found.problems.describe()
    assert "file.txt, line 10: its track has this frame already" in found.problems.describe()


def test_a_bad_line_keeps_its_frame(read):
    found = read("2.5,3,30,40.25\nsee notes\n1235.5,7,7,8", "otb")
    assert (boxes_of(found.annotations), found.problems.listed[0].place.line) == (BOXES, 2)


def test_a_spreadsheet_error_on_the_first_line_is_no_comment(read):
    found = read("# x,y,w,h\n#DIV/0!,3,30,40\n1235.5,7,7,8", "otb")
    assert (list(boxes_of(found.annotations)), found.problems.count) == ([(1, 1)], 1)


def test_a_bad_entry_of_a_json_file_is_located(read):
    good = '{"image_id": 1, "bbox": [1, 2, 3, 4]}'
    entries = f"\n{good},\n{good.replace('4', 'NaN')},\n\n7, {good}"
    text = f'{{"images": [{{"id": 1, "file_name": "a.jpg"}}], "annotations": [{entries}]}}'
    found = read("\ufeff" + text, "coco")
    assert (len(found.annotations.rows), [each.place.line for each in found.problems.listed]) == (2, [3, 5])


def test_the_table_reader_serves_other_tables(tmp_path):
    (tmp_path / "list.csv").write_text('My videos\nFrame;Video\n3;"a;b.mp4"\n;c.mp4\nsoon;d.mp4')
    table = read_table(tmp_path / "list.csv", ("video", "frame"))
    assert table.texts("video") == ["a;b.mp4", "c.mp4", "d.mp4"]
    assert list(map(str, table.numbers("frame")[:, 0])) == ["3.0", "nan", "inf"]
    assert table.lines.tolist() == [3, 4, 5]


@pytest.mark.parametrize(
    ("format", "text", "message"),
    [
        ("csv", "frame,x,y,w\n0,1,2,3", "lacks h"),
        ("csv", "frame,x,y,w,h,x\n0,1,2,3,4,5", "x is there twice"),
        ("csv", 'frame,x,y,w,h,label\n0,1,2,3,4,"cat\n1,1,2,3,4,cat\n', "line 2: a quotation mark"),
        ("csv", "frame,x,y,w,h\n0,1,2,3,4".encode("utf-16"), "not UTF-8"),
        ("csv", "frame,x,y,w,h\n99999999999,1,2,3,4", "only 12 frames"),
        ("otb", CLEAN["mot"], "no box that can be read as OTB"),
        ("yolo", "0 100 100 20 20", "not fractions"),
        (
            "cvat",
            '<!DOCTYPE a [<!ENTITY b "c"><!ENTITY d "&b;&b;">]><annotations>&d;</annotations>',
            "entities",
        ),
        ("cvat", '<!DOCTYPE a [<!ENTITY b SYSTEM "other.xml">]><annotations>&b;</annotations>', "entities"),
        ("cvat", "<annotations>\n<track>", "line 2: not valid XML"),
        ("cvat", "<annotations><meta>" + "<a>" * 200, "nested"),
        ("cvat", "<annotations>" + "<a>" * 200, "line 1"),
        ("coco", "[1, 2]", "not laid out"),
        ("coco", '{"images": [], "info": ' + "[" * 100_000, "nested"),
        ("label-studio", '[{"box": []}]', "JSON-MIN"),
    ],
)
def test_a_refusal_names_the_cause(read, format, text, message):
    with pytest.raises(FormatError, match=message):
        read(text, format, FOOTAGE)


def test_key_frames_that_imply_too_many_rows_are_refused(read):
    boxes = "".join(f'<box frame="{frame}" xtl="0" ytl="0" xbr="1" ybr="1"/>' for frame in (0, 9_000_000))
    with pytest.raises(FormatError, match="imply 18,000,002 rows"):
        read(f"<annotations>{f'<track>{boxes}</track>' * 2}</annotations>", "cvat")


def test_oversized_files_are_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(inputs, "MOST_BYTES", 1000)
    (tmp_path / "big.csv").write_text(CLEAN["csv"] * 100)
    with zipfile.ZipFile(tmp_path / "big.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name in "abc":
            archive.writestr(f"labels/{name}.txt", "0" * 900)
    for name in ("big.csv", "big.zip"):
        with pytest.raises(FormatError, match="the limit is"):
            read_annotations(tmp_path / name)
