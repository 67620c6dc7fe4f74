import csv
import signal
import sys

import pytest
from click.testing import CliRunner

from support.clips import frame_number, moving_clip, numbered_clip
from support.projects import DRIFTER, Drifter, sources
from tracklens import Box, open_project
from tracklens.cli.main import main
from tracklens.trackers.registry import tracker_specs


@pytest.fixture(autouse=True)
def clip(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(tracker_specs(), DRIFTER.name, DRIFTER)
    return numbered_clip(tmp_path / "clip.mp4", 12)


def track(arguments, source="clip.mp4", tracker="drifter"):
    return CliRunner().invoke(
        main, ["track", source, "--tracker", tracker, *arguments.split()], catch_exceptions=False
    )


def table(path, *columns):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return [tuple(row[column] for column in columns) for row in csv.DictReader(file)]


def test_a_real_tracker_covers_the_video_from_a_box_in_the_middle(tmp_path):
    truth = moving_clip(tmp_path / "moving.mp4", 16)
    assert (
        track(f"--box {','.join(map(str, truth[6]))} --frame 6 --out a.csv", "moving.mp4", "parts").exit_code
        == 0
    )
    boxes = [Box(*map(float, row)) for row in table(tmp_path / "a.csv", *"xywh")]
    assert min(found.iou(true) for found, true in zip(boxes, truth, strict=True)) > 0.7
    assert {each.name for each in tmp_path.iterdir()} == {"a.csv", "clip.mp4", "moving.mp4"}


def test_a_range_starts_at_the_box_and_stops_before_its_end(tmp_path):
    result = track("--box 30,10,20,20 --range 4:8 --set lost_from=6 --set lost_until=7 --out new/a.csv")
    assert "3 boxes" in result.output
    assert table(tmp_path / "new/a.csv", "frame", "source", "visibility") == [
        ("4", "drawn", "visible"),
        ("5", "tracked", "visible"),
        ("6", "tracked", "lost"),
        ("7", "tracked", "visible"),
    ]


def test_keys_of_several_objects_keep_their_ids_labels_and_boxes(tmp_path):
    (tmp_path / "keys.csv").write_text(
        "Track;Label;Frame;X;Y;W;H\n7;cat;2;30,5;10;20;20\n7;cat;9;37,5;10;20;20\n0;dog;5;9;9;9;9\n"
    )
    assert track("--keys keys.csv --out a.csv").exit_code == 0
    rows = table(tmp_path / "a.csv", "track", "label", "frame", "x", "source")
    assert sorted((int(row[0]), int(row[2])) for row in rows) == [
        (id, at) for id in (0, 7) for at in range(12)
    ]
    keys = {(*row[:3], float(row[3])) for row in rows if row[4] != "tracked"}
    assert keys == {("7", "cat", "2", 30.5), ("7", "cat", "9", 37.5), ("0", "dog", "5", 9)}


def test_other_formats_follow_their_own_conventions(tmp_path):
    track("--box 30,10,20,20 --out a.txt --format otb")
    lines = (tmp_path / "a.txt").read_text().splitlines()
    assert (len(lines), [float(cell) for cell in lines[0].split(",")]) == (12, [31, 11, 20, 20])


def test_a_project_is_added_to_and_never_replaced(tmp_path):
    track("--box 30,10,20,20 --out a.tracklens")
    with open_project("a.tracklens") as project:
        first = project.rows(1).tobytes()
        assert track("--box 50,10,20,20 --out a.tracklens").exit_code == 1
    assert track("--box 50,10,20,20 --out a.tracklens").exit_code == 0
    numbered_clip(tmp_path / "other.mp4", 13)
    assert "not the video" in track("--box 50,10,20,20 --out a.tracklens", "other.mp4").output
    with open_project("a.tracklens") as project:
        assert (list(project.tracks), project.rows(1).tobytes(), project.row(2, 11).box.x) == (
            [1, 2],
            first,
            61,
        )


@pytest.mark.parametrize("out", ["a.tracklens", "a.csv"])
@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_keeps_what_was_tracked_and_writes_no_part_of_an_export(tmp_path, monkeypatch, out, sent):
    def interrupted(tracker, frame):
        if frame_number(frame) == 7:
            if sent == signal.SIGINT:
                raise KeyboardInterrupt
            signal.raise_signal(sent)
        return follow(tracker, frame)

    follow = Drifter.follow
    monkeypatch.setattr(Drifter, "follow", interrupted)
    monkeypatch.setenv("TRACKLENS_CACHE", str(tmp_path / "cache"))
    (tmp_path / "a.csv").write_text("earlier")
    assert track(f"--box 30,10,20,20 --out {out}").exit_code == 128 + sent
    [kept] = tmp_path.rglob("*.tracklens*")
    with open_project(kept) as project:
        assert sources(project, 1, range(9)) == "Dtttttt.."
    assert (tmp_path / "a.csv").read_text() == "earlier"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not let an open file be deleted")
def test_a_project_deleted_during_the_run_is_kept_elsewhere(tmp_path, monkeypatch):
    def deleting(tracker, frame):
        if frame_number(frame) == 7:
            (tmp_path / "a.tracklens").unlink()
        return follow(tracker, frame)

    follow = Drifter.follow
    monkeypatch.setattr(Drifter, "follow", deleting)
    monkeypatch.setattr("tracklens.labelling.job.STORE_INTERVAL", 0)
    monkeypatch.setenv("TRACKLENS_CACHE", str(tmp_path / "cache"))
    assert "moved or deleted" in track("--box 30,10,20,20 --out a.tracklens").stderr
    [kept] = tmp_path.rglob("*.tracklens*")
    with open_project(kept) as project:
        assert sources(project, 1, range(9)) == "Dtttttt.."


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("--out a.csv", "either --box"),
        ("--box 1,2,3 --out a.csv", "four numbers"),
        ("--box 1,2,0,4 --out a.csv", "above 0"),
        ("--box 1,2,nan,4 --out a.tracklens", "finite"),
        ("--box 500,2,3,4 --out a.tracklens", "outside the 160 x 96 frame"),
        ("--box 1,2,3,4 --frame 12 --out a.csv", "frames 0 to 11"),
        ("--box 1,2,3,4 --frame 99999999999 --out a.csv", "no frame 99999999999"),
        ("--box 1,2,3,4 --range 12:20 --out a.csv", "frames 0 to 11"),
        ("--box 1,2,3,4 --range 5:5 --out a.csv", "holds no frame"),
        ("--box 1,2,3,4 --range 5-9 --out a.csv", "form A:B"),
        ("--box 1,2,3,4 --range 5:9 --frame 0 --out a.csv", "outside --range"),
        ("--box 1,2,3,4 --set speed=2 --out a.csv", "Unknown parameter"),
        ("--box 1,2,3,4 --out a.txt", "--format"),
        ("--box 1,2,3,4 --out clip.mp4", "the video itself"),
        ("--box 1,2,3,4 --out clip.mp4/a.csv", "cannot be written"),
    ],
)
def test_bad_input_is_named_before_any_tracking(tmp_path, monkeypatch, arguments, complaint):
    monkeypatch.setattr(Drifter, "begin", lambda *_: pytest.fail("tracking began"))
    result = track(arguments)
    assert result.exit_code != 0
    assert complaint in result.output
    assert [each.name for each in tmp_path.iterdir()] == ["clip.mp4"]
