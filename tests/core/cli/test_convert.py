import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from support.annotations import boxes_of, two_tracks
from support.clips import numbered_clip
from tracklens import Box, open_project, read_annotations, write_annotations
from tracklens.cli.main import main
from tracklens.project import Footage


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    numbered_clip("clip.mp4", 12)
    write_annotations(two_tracks(Footage()), "labels.csv")


def convert(arguments, *, fails=False):
    result = CliRunner().invoke(main, ["convert", *arguments.split()], catch_exceptions=False)
    assert (result.exit_code != 0) == fails, result.output
    return result.output


def boxes(path):
    return boxes_of(read_annotations(path).annotations)


def test_the_video_is_needed_only_where_neither_side_has_its_size_or_rate():
    convert("labels.csv out.xml")
    assert "frame size. Name the video (--video)" in convert("labels.csv out.json --format coco", fails=True)
    convert("labels.csv sized.xml --video clip.mp4")
    convert("sized.xml out.json --format coco")
    assert "frame rate" in convert("sized.xml tasks.json --format label-studio", fails=True)
    convert("sized.xml tasks.json --format label-studio --video clip.mp4")
    assert "--video" in convert("tasks.json back.csv", fails=True)
    convert("tasks.json fractions --format yolo")
    convert("fractions back.csv --video clip.mp4")
    assert sorted(boxes("back.csv").values()) == sorted(boxes("labels.csv").values())
    assert boxes("out.json") == boxes("out.xml") == boxes("labels.csv")


def test_it_lists_the_choices_when_a_format_is_not_clear():
    assert "--format: coco, label-studio" in convert("labels.csv out.json", fails=True)
    convert("labels.csv gt.txt --format mot")
    assert "--from: mot, mot-cvat" in convert("gt.txt back.csv", fails=True)
    assert "Unknown format 'mto'" in convert("gt.txt back.csv --from mto", fails=True)
    convert("gt.txt back.csv --from mot")
    assert boxes("back.csv") == boxes("labels.csv")


def test_it_takes_the_options_and_reports_unusable_rows(caplog):
    Path("labels.csv").write_text(Path("labels.csv").read_text() + "3,,9,cat,1,2,wide,4\n")
    assert "Wrote 2 boxes" in convert("labels.csv out.csv --track 2 --range 2:8 --every 2")
    assert list(boxes("out.csv")) == [(2, 2), (2, 4)]
    assert "labels.csv, line 22: its box is not four numbers" in caplog.text


def test_it_never_writes_over_its_input_or_the_video():
    before = Path("clip.mp4").read_bytes()
    assert "also the input" in convert("labels.csv labels.csv --every 2", fails=True)
    assert "the video itself" in convert("labels.csv clip.mp4 --video clip.mp4", fails=True)
    assert Path("clip.mp4").read_bytes() == before


def test_it_makes_a_project_and_exports_it_even_without_its_video():
    convert("labels.csv clip.mp4.tracklens")
    with open_project("clip.mp4") as project:
        assert project.tracks == two_tracks().tracks
    Path("clip.mp4").unlink()
    convert("clip.mp4.tracklens out.json --format coco")
    assert boxes("out.json") == boxes("labels.csv")


def test_an_import_replaces_drawn_boxes_only_when_asked():
    with open_project("clip.mp4") as project:
        project.add_track("person", 0, Box(1, 2, 3, 4))
    assert "--on-conflict" in convert("labels.csv clip.mp4.tracklens", fails=True)
    assert boxes("clip.mp4.tracklens") == {(1, 0): (1, 2, 3, 4)}
    convert("labels.csv clip.mp4.tracklens --on-conflict keep")
    assert boxes("clip.mp4.tracklens") == boxes("labels.csv") | {(1, 0): (1, 2, 3, 4)}
    convert("labels.csv clip.mp4.tracklens --on-conflict replace")
    assert boxes("clip.mp4.tracklens") == boxes("labels.csv")


def test_several_projects_make_one_data_set():
    for name in "ab":
        Path(name).mkdir()
        convert(f"labels.csv {name}/clip.mp4.tracklens --video {numbered_clip(f'{name}/clip.mp4', 12)}")
    convert("a/clip.mp4.tracklens b/clip.mp4.tracklens set --format coco --images")
    videos = set()
    for subset in ("train", "val"):
        images = json.loads(Path(f"set/annotations/instances_{subset}.json").read_text())["images"]
        assert all(Path("set/images", subset, image["file_name"]).is_file() for image in images)
        [video] = {image["file_name"].partition("_frame")[0] for image in images}
        videos.add(video)
    assert videos == {"a_clip", "b_clip"}


def test_a_project_without_a_video_keeps_the_frame_size_of_its_import():
    write_annotations(two_tracks(), "sized.xml")
    convert("sized.xml new/a.tracklens")
    convert("new/a.tracklens out.json --format coco")
    assert json.loads(Path("out.json").read_text())["images"][0]["width"] == 160
    convert("new/a.tracklens tasks.json --format label-studio --video clip.mp4")
    assert boxes("out.json") == boxes("labels.csv")


def test_a_closing_slash_asks_for_a_folder():
    convert("labels.csv set/ --format coco --video clip.mp4")
    assert Path("set/annotations/instances_train.json").is_file()


def test_a_warning_leaves_no_progress_bar_behind():
    assert convert("labels.csv out.xml").splitlines()[-1] == "Wrote 18 boxes to out.xml."


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow only text in a file's name")
@pytest.mark.parametrize("format", ["cvat", "label-studio"])
def test_a_video_whose_name_is_no_text(format):
    Path("clip.mp4").rename("caf\udce9.mp4")
    convert(f"labels.csv out --format {format} --video caf\udce9.mp4")
    assert "caf?.mp4" in Path("out").read_text()


@pytest.mark.parametrize("format", ["mot", "mot-cvat"])
def test_a_file_within_an_export_needs_no_format(format):
    convert(f"labels.csv out/ --format {format}")
    assert boxes("out/gt/gt.txt") == boxes("labels.csv")
    Path("out/gt/other.txt").write_bytes(Path("out/gt/gt.txt").read_bytes())
    assert "--from" in convert("out/gt/other.txt back.csv", fails=True)


@pytest.mark.parametrize("output", ["far.json --format coco", "far.tracklens"])
def test_boxes_wholly_beyond_the_frame_are_told_of(output, caplog):
    Path("far.csv").write_text("frame,x,y,w,h\n0,900,5,9,9\n1,-20,5,9,9\n2,-4,5,9,9\n")
    convert(f"far.csv {output} --video clip.mp4")
    assert "frame of clip.mp4: 2 boxes" in caplog.text


def test_a_video_as_the_input_points_to_its_project():
    assert "no project yet" in convert("clip.mp4 out.csv", fails=True)
    convert("labels.csv clip.mp4.tracklens")
    assert "clip.mp4.tracklens; name that" in convert("clip.mp4 out.csv", fails=True)


def test_run_as_a_module_it_still_calls_itself_tracklens():
    run = subprocess.run([sys.executable, "-m", "tracklens", "convert"], capture_output=True, text=True)
    assert run.stderr.startswith("Usage: tracklens convert")
