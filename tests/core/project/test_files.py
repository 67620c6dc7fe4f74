import random
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import cv2
import psutil
import pytest

from support.clips import numbered_clip, numbered_frame
from support.projects import everything, rows_of, run, sources
from support.tasks import wait_for
from tracklens import Box, Project, open_project, open_video
from tracklens.errors import InputError
from tracklens.project import REFERENCE, Annotations, VideoStatus, make_rows, set_aside, store
from tracklens.project.errors import (
    DamagedProjectError,
    DifferentVideoError,
    NewerProjectError,
    NotAProjectError,
    ProjectInUseError,
    ProjectWriteError,
)

BOX = Box(10, 20, 30, 40)


@pytest.fixture
def clip(tmp_path):
    (tmp_path / "footage").mkdir()
    return numbered_clip(tmp_path / "footage" / "clip #1 é.mp4", 12)


@pytest.fixture
def path(clip):
    with open_project(clip) as project:
        project.add_track("thing", 0, BOX)
        run(project, 1, range(1, 12))
        return project.path


def names(folder):
    return sorted(each.name for each in folder.iterdir())


def test_a_file_appears_with_the_first_edit_and_is_one_file_when_closed(clip):
    with open_project(clip) as project:
        project.remember("frame", 3)
        assert not project.exists
    assert names(clip.parent) == [clip.name]
    with open_project(clip) as project:
        project.remember("frame", 4)
        project.add_track("thing", 0, BOX)
        project.remember("layout", {"zoom": 2})
    assert names(clip.parent) == [clip.name, clip.name + ".tracklens"]
    with open_project(clip) as project:
        assert (project.recall("frame"), project.recall("layout"), project.row(1, 0).box) == (
            4,
            {"zoom": 2},
            BOX,
        )
        assert project.undo_name is None
        with pytest.raises(InputError, match="0 to 11"):
            project.set_box(1, 12, BOX)
    with pytest.raises(ProjectWriteError, match="closed"):
        project.add_track()


def test_ground_truth_that_comes_with_a_video_makes_no_file_and_no_step(clip):
    truth = Annotations.build(1, make_rows([0, 1], BOX))
    with open_project(clip) as project:
        project.preload_reference(truth)
        assert (len(project.layer(REFERENCE).rows(1)), project.exists, project.undo_name) == (2, False, None)
        project.set_reference(None)
        project.preload_reference(truth)
        assert not project.layer(REFERENCE).tracks


def test_a_second_editor_is_refused_while_a_reader_sees_every_edit(clip, path):
    with open_project(clip) as first:
        first.set_box(1, 5, BOX)
        with pytest.raises(ProjectInUseError, match="another tracklens window"):
            open_project(path)
        with open_project(path, read_only=True) as reader:
            assert everything(reader) == everything(first)
            with pytest.raises(ProjectWriteError, match="reading only"):
                reader.add_track()
        first.set_box(1, 6, BOX)


def test_two_windows_on_a_fresh_video_cannot_overwrite_each_other(clip):
    with open_project(clip) as late:
        with open_project(clip) as early:
            early.add_track("early")
        with pytest.raises(ProjectInUseError):
            late.add_track("late")
    with open_project(clip) as project:
        assert project.tracks[1].label == "early"


def test_a_project_opens_without_its_video_and_can_be_relinked(clip, path, tmp_path):
    moved = clip.rename(tmp_path / "moved.mp4")
    with open_project(path) as project:
        assert project.video_status is VideoStatus.MISSING
        footage = project.annotations().footage
        assert (footage.width, footage.frames, footage.times[5]) == (160, 12, pytest.approx(0.2))
        with pytest.raises(DifferentVideoError):
            project.relink(numbered_clip(tmp_path / "other.mp4", 13))
        project.relink(moved)
    for entrance in (path, moved):
        with open_project(entrance) as project:
            assert (project.path, project.video_path, project.video_status) == (
                path,
                moved,
                VideoStatus.FOUND,
            )


def test_a_project_that_moves_with_its_video_finds_it(clip, path, tmp_path):
    folder = clip.parent.rename(tmp_path / "elsewhere")
    with open_project(folder / path.name) as project:
        assert (project.video_path, project.video_status) == (folder / clip.name, VideoStatus.FOUND)


def test_another_video_under_the_same_name_is_noticed(clip, path):
    numbered_clip(clip, 13)
    with pytest.raises(DifferentVideoError):
        open_project(clip)
    with open_project(path) as project:
        assert project.video_status is VideoStatus.DIFFERENT
    kept = set_aside(path)
    with open_project(clip) as fresh, open_project(kept) as old:
        assert (len(fresh.tracks), len(old.tracks)) == (0, 1)
        old.relink(clip, force=True)
        assert old.footage.frames == 13


@pytest.mark.parametrize("labelled_before", [False, True])
def test_footage_in_a_read_only_folder_is_labelled_elsewhere_and_found_again(
    clip, monkeypatch, labelled_before
):
    if labelled_before:
        with open_project(clip) as project:
            project.add_track("earlier")
    before = {each: each.read_bytes() for each in clip.parent.iterdir()}
    # Permissions do not stop a superuser, so the folder refuses by way of SQLite.
    connect = store._connect
    monkeypatch.setattr(
        store,
        "_connect",
        lambda at, mode="rw", **more: connect(at, "ro" if at.parent == clip.parent else mode, **more),
    )
    with open_project(clip) as project:
        track = project.add_track("thing", 0, BOX)
        assert project.path.parent != clip.parent
    with open_project(clip) as project:
        assert (project.row(track, 0).box, len(project.tracks)) == (BOX, 1 + labelled_before)
    assert {each: each.read_bytes() for each in clip.parent.iterdir()} == before


def test_the_log_of_a_crash_is_read_where_it_cannot_be_replayed(path, tmp_path, monkeypatch):
    (archive := tmp_path / "archive").mkdir()
    with open_project(path) as project:
        monkeypatch.setattr(store, "SYNC_DELAY", 600)
        project.set_box(1, 1, BOX)
        for ending in ("", "-wal"):
            shutil.copy(f"{path}{ending}", archive)
    connect = store._connect
    monkeypatch.setattr(
        store,
        "_connect",
        lambda at, *mode, **more: connect(at / "refused" if at.parent == archive else at, *mode, **more),
    )
    with open_project(archive / path.name) as project:
        assert sources(project, 1, range(3)) == "DDt"


def test_a_full_disk_refuses_the_edit_and_the_project_can_move_on(clip, path, tmp_path):
    with Project(path) as project:
        project.set_box(1, 1, BOX)
        before = everything(project)
        project._store._connection.execute("PRAGMA max_page_count = 1")
        with pytest.raises(ProjectWriteError, match="disk is full"):
            run(project, 1, range(2, 5000))
        assert (everything(project), project.undo_name) == (before, "Draw box")
        assert everything(Project(path, read_only=True)) == before
        project.relink(clip)
        project.move_to(tmp_path / "roomy")
        project.undo()
    assert not path.exists()
    with open_project(clip) as project:
        assert (project.path.name, sources(project, 1, range(3))) == ("roomy.tracklens", "Dtt")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not let an open file be deleted")
def test_edits_to_a_deleted_file_are_refused_rather_than_lost(path):
    with open_project(path) as project:
        path.unlink()
        with pytest.raises(ProjectWriteError, match="moved or deleted"):
            project.set_box(1, 1, BOX)
        project.move_to(path)
        project.set_box(1, 2, BOX)
    with open_project(path) as project:
        assert sources(project, 1, range(4)) == "DtDt"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not let an open file be renamed")
def test_a_file_that_is_moved_while_open_keeps_its_edits(clip, path, tmp_path):
    with open_project(path) as project:
        project.set_box(1, 1, BOX)
        moved = path.rename(tmp_path / "moved.tracklens")
    assert names(path.parent) == [clip.name]
    with open_project(moved) as project:
        assert sources(project, 1, range(3)) == "DDt"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on a process's files")
@pytest.mark.parametrize("room", [0, 20_000, 45_000])
def test_a_disk_that_fills_at_any_point_loses_nothing_that_was_shown(clip, path, room):
    script = f"""
import resource, sys
from tracklens import TracklensError, open_project
resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, -1))
with open_project(sys.argv[1]) as project:
    try:
        while True:
            project.add_track()
    except TracklensError as error:
        print(len(project.tracks), error)
"""
    shown, message = subprocess.check_output([sys.executable, "-c", script, clip], text=True).split(" ", 1)
    assert "disk is full" in message
    with open_project(clip) as project:
        assert len(project.tracks) == int(shown)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not let an open file be replaced")
def test_a_file_put_in_the_open_projects_place_is_not_harmed(path, tmp_path):
    backup = Path(shutil.copy(path, tmp_path))
    restored = backup.read_bytes()
    with open_project(path) as project:
        project.set_box(1, 1, BOX)
        backup.replace(path)
        with pytest.raises(ProjectWriteError, match="replaced"):
            project.set_box(1, 2, BOX)
        project.move_to(tmp_path / "saved")
    assert (path.read_bytes(), len(names(path.parent))) == (restored, 2)
    with open_project(tmp_path / "saved.tracklens") as project:
        assert sources(project, 1, range(3)) == "DDt"


@pytest.mark.skipif(sys.platform == "win32", reason="shares are known by their path there")
@pytest.mark.parametrize(("kind", "has_log"), [("nfs4", False), ("cifs", False), ("fuseblk", True)])
def test_a_network_share_gets_no_write_ahead_log(path, monkeypatch, kind, has_log):
    mounts = [SimpleNamespace(mountpoint=at, fstype=of) for at, of in (("/", "ext4"), (path.parent, kind))]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    with open_project(path) as project:
        project.set_box(1, 1, BOX)
        assert (f"{path.name}-wal" in names(path.parent)) == has_log
        assert everything(Project(path, read_only=True)) == everything(project)


def test_edits_reach_the_file_itself_while_it_is_open(path, tmp_path, monkeypatch):
    monkeypatch.setattr(store, "SYNC_DELAY", 0.001)
    with open_project(path) as project:
        for x in range(300):
            project.set_box(1, 1, BOX._replace(x=x))
        wait_for(lambda: not any(isinstance(each, threading.Timer) for each in threading.enumerate()))
        copy = shutil.copy(path, tmp_path)
    with open_project(copy) as project:
        assert project.row(1, 1).box.x == 299


def test_a_video_with_the_longest_name_has_a_project(clip):
    long = clip.rename(clip.with_name("é" * 125 + ".mp4"))
    with open_project(long) as project:
        project.add_track()
    with open_project(long) as project:
        assert list(project.tracks) == [1]


def test_a_row_that_could_not_be_read_back_is_refused(path):
    with open_project(path) as project, pytest.raises(InputError, match="frame 3 makes no sense"):
        run(project, 1, [3], x=float("nan"))
    open_project(path).close()


def test_a_value_that_could_not_be_read_back_is_refused(path):
    with open_project(path) as project, pytest.raises(InputError, match="cannot be stored"):
        project.update_track(1, hidden="yes")
    open_project(path).close()


def sql(path, statement):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(statement)


def set_in(path, setting, field, value):
    sql(path, f"UPDATE settings SET value = json_set(value, '$.{field}', {value}) WHERE name = '{setting}'")


def test_harmless_changes_by_hand_cost_nothing_later(path):
    with open_project(path) as project:
        run(project, 1, range(1, 12), x=1)
    set_in(path, "catalogue", "next_track", 1)
    sql(
        path,
        """DELETE FROM runs;
        INSERT INTO tracks SELECT layer, 2, json_set(record, '$.id', 2) FROM tracks;
        INSERT INTO placements SELECT layer, 2, position, block FROM placements;""",
    )
    with open_project(path) as project:
        assert project.split(1, 6) == 3
        run(project, 3, range(6, 12), x=7)
    with open_project(path) as project:
        assert (sources(project, 2, range(12)), project.row(3, 8).box.x) == ("D" + "t" * 11, 7)


def flip_a_box(path):
    data = bytearray(path.read_bytes())
    data[data.rindex(b"\x00\x00\x00\x00\x00\x00\x14\x40")] = 1
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("harm", "error"),
    [
        (lambda path: path.write_text("frame,x,y,w,h\n" * 50), NotAProjectError),
        (lambda path: sql(path, "PRAGMA application_id = 7"), NotAProjectError),
        (lambda path: sql(path, "PRAGMA user_version = 99"), NewerProjectError),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), DamagedProjectError),
        (lambda path: path.write_bytes(path.read_bytes()[:4096].ljust(60000, b"?")), DamagedProjectError),
        (flip_a_box, DamagedProjectError),
        (lambda path: sql(path, "DELETE FROM blocks"), DamagedProjectError),
        (lambda path: sql(path, "UPDATE placements SET position = 3"), DamagedProjectError),
        (
            lambda path: sql(path, "UPDATE tracks SET record = json_set(record, '$.id', 9)"),
            DamagedProjectError,
        ),
        (
            lambda path: sql(path, f"REPLACE INTO settings VALUES ('note:a', '{'[' * 9000}')"),
            DamagedProjectError,
        ),
        (lambda path: set_in(path, "footage", "frames", 5), DamagedProjectError),
        (lambda path: set_in(path, "footage", "fps", 0), DamagedProjectError),
        (lambda path: sql(path, "DROP TABLE runs"), DamagedProjectError),
        (lambda path: sql(path, "UPDATE tracks SET record = '{'"), DamagedProjectError),
        (
            lambda path: sql(path, "UPDATE settings SET value = '3' WHERE name = 'footage'"),
            DamagedProjectError,
        ),
    ],
)
@pytest.mark.parametrize("read_only", [False, True])
def test_a_file_that_cannot_be_used_is_named_and_left_as_it_is(clip, path, harm, error, read_only):
    harm(path)
    before = path.read_bytes()
    with pytest.raises(error, match=path.name):
        open_project(clip, read_only=read_only)
    assert path.read_bytes() == before
    assert names(path.parent) == [clip.name, path.name]


def test_labels_on_an_image_folder_follow_the_file_names(tmp_path):
    folder = numbered_clip(tmp_path / "stills", 5)

    def by_name():
        with open_project(folder) as project, open_video(folder) as video:
            rows, track = rows_of(project, 1), project.tracks[1]
            found = {
                video.names[at]: (row.box.y, track.attributes_at(at).get("n")) for at, row in rows.items()
            }
            return found, project.absent_images

    with open_project(folder) as project:
        run(project, project.add_track("thing", 0, BOX), range(1, 5))
        project.set_attribute(1, "n", 1, 1)
        project.set_attribute(1, "n", 2, 2)
        project.set_attribute(1, "n", 3, 3)
    original, _ = by_name()
    cv2.imwrite(folder / "0000.png", numbered_frame(9))
    cv2.imwrite(folder / "0001b.png", numbered_frame(9))
    away = (folder / "0003.png").rename(tmp_path / "0003.png")
    assert by_name() == ({name: row for name, row in original.items() if name != away.name}, [away.name])
    away.rename(folder / away.name)
    (folder / "0000.png").unlink()
    assert by_name() == (original, [])


EDITOR = """
import itertools, sys, threading
from tracklens.project import Project, Source, make_rows

project = Project(__import__("pathlib").Path(sys.argv[1]))
drawn, followed = project.add_track(), project.add_track()

def follow():
    permit = project.begin_runs("Track", [followed], "scripted", {})
    for frame in itertools.count():
        project.write_runs(permit, {followed: make_rows([frame], (1, 2, 3, 4), Source.TRACKED)})

threading.Thread(target=follow).start()
for frame in itertools.count():
    project.set_box(drawn, frame, (frame, 2, 3, 4))
    print(drawn, frame + 1, len(project.rows(followed)), flush=True)
"""


def test_a_killed_process_loses_no_edit_that_it_had_reported(tmp_path):
    path, rng = tmp_path / "killed.tracklens", random.Random(0)
    for _ in range(3):
        with subprocess.Popen(
            [sys.executable, "-c", EDITOR, path], stdout=subprocess.PIPE, text=True
        ) as child:
            said = child.stdout.readline()
            time.sleep(rng.uniform(0.02, 0.2))
            child.kill()
            said += child.stdout.read()
        track, drawn, followed = map(int, said.split("\n")[-2].split())
        with open_project(path) as project:
            assert project.rows(track)["box"][:drawn, 0].tolist() == list(range(drawn))
            assert len(project.rows(track + 1)) >= followed
        assert names(tmp_path) == [path.name]
