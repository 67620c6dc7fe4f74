import threading

import numpy as np
import pytest

from support.projects import everything, rows_of, run, sources, tracked
from tracklens import Attribute, AttributeKind, Box, Label, OnConflict, Project, Source, Visibility
from tracklens.errors import InputError
from tracklens.project import (
    REFERENCE,
    Annotations,
    Change,
    Mark,
    Series,
    Track,
    load_label_set,
    make_rows,
    save_label_set,
)
from tracklens.project.errors import ImportConflictError, LockedError

BOX = Box(10.1, 20.2, 30.3, 40.4)
PERSON = Label(
    3,
    "person",
    (
        Attribute("pose", AttributeKind.CHOICE, per_frame=True, choices=("sits", "walks"), default="sits"),
        Attribute("age", AttributeKind.NUMBER),
        Attribute("staff", AttributeKind.CHECKBOX, default=False),
    ),
)


@pytest.fixture
def project():
    project = Project.in_memory()
    project.add_track("thing", 0, BOX)
    return project


def test_changing_a_tracked_box_makes_a_key_frame(project):
    run(project, 1, range(1, 6))
    project.set_box(1, 3, BOX)
    assert sources(project, 1, range(7)) == "DttDtt."
    assert project.row(1, 3)[1:] == (BOX, Source.DRAWN, Visibility.VISIBLE, None, None)
    assert project.runs[project.row(1, 2).run].tracker == "scripted"


def test_toggling_key_frames(project):
    project.set_box(1, 4, BOX.moved(8, 0))
    project.interpolate(1)
    project.set_box(1, 2, BOX.moved(40, 0))
    assert project.row(1, 1).box == pytest.approx(BOX.moved(20, 0))
    project.toggle_key(1, 2)
    project.toggle_key(1, 6)
    assert sources(project, 1, range(7)) == "DiiiD.D"
    assert [project.row(1, frame).box.x - BOX.x for frame in (1, 2, 6)] == pytest.approx([2, 4, 8])


def test_accepting_lost_frames_marks_them_outside(project):
    permit = run(project, 1, range(1, 3))
    project.write_runs(permit, {1: make_rows([3], BOX, Source.TRACKED, Visibility.LOST)})
    assert sources(project, 1, range(4)) == "Dttx"
    project.accept(1, range(2, 9))
    assert sources(project, 1, range(5)) == "DtAo."


def test_a_deleted_objects_id_goes_to_no_other(project):
    project.delete_track(project.add_track())
    assert project.add_track() == 3


@pytest.mark.parametrize(
    ("edit", "complaint"),
    [
        (lambda p: p.set_box(1, 0, (0, 0, 0, 5)), "above 0"),
        (lambda p: p.set_box(1, 0, (0, np.nan, 5, 5)), "finite"),
        (lambda p: p.set_box(1, -1, BOX), "no frame -1"),
        (lambda p: p.set_box(9, 0, BOX), "no object 9"),
        (lambda p: p.add_track(id=1), "taken"),
        (lambda p: p.add_track("thing", 0, (0, 0, 0, 0)), "above 0"),
        (lambda p: p.add_track(" "), "needs a name"),
        (lambda p: p.update_track(1, colour="red"), "#rrggbb"),
        (lambda p: p.update_track(1, id=2), "cannot change id"),
        (lambda p: p.accept(1, range(0, 9, 2)), "consecutive"),
        (lambda p: p.set_labels([]), "in use"),
        (lambda p: p.set_labels([Label(0, "thing"), Label(0, "other")]), "class id"),
        (lambda p: p.adopt_trial(0), "no trial"),
        (lambda p: p.import_annotations(Annotations.build(2, make_rows(1, (0, 0, 0, 0)))), "no area"),
    ],
)
def test_a_bad_edit_names_its_cause_and_changes_nothing(project, edit, complaint):
    before = everything(project)
    with pytest.raises(InputError, match=complaint):
        edit(project)
    assert everything(project) == before
    assert project.undo_name == "New object"


def test_locking_keeps_out_edits_and_runs(project):
    permit = run(project, 1, range(1, 3))
    project.update_track(1, locked=True)
    with pytest.raises(LockedError):
        project.delete_range(1, range(9))
    assert project.write_runs(permit, {1: tracked(range(3, 5))}) == {}


def test_attributes_by_track_and_by_frame(project):
    project.set_labels([*project.labels, PERSON])
    track = project.add_track("person")
    project.set_attribute(track, "pose", "walks", range(20, 30))
    project.set_attribute(track, "pose", "walks", 10)
    project.set_attribute(track, "age", 31)
    at = project.tracks[track].attributes_at
    assert [at(frame)["pose"] for frame in (9, 10, 29, 30)] == ["sits", "walks", "walks", "sits"]
    assert at(0) == {"pose": "sits", "age": 31, "staff": False}
    for name, value, frames in [
        ("pose", "flies", 0),
        ("age", "old", None),
        ("age", np.nan, None),
        ("age", 1, 5),
    ]:
        with pytest.raises(InputError, match=name):
            project.set_attribute(track, name, value, frames)


def test_renaming_a_label_keeps_its_class_id(project):
    project.set_labels([Label(0, "ball"), PERSON])
    assert project.tracks[1].label == "ball"
    project.add_track("dog")
    assert [(label.id, label.name) for label in project.labels] == [(0, "ball"), (3, "person"), (4, "dog")]


def test_a_label_set_brings_its_class_ids_to_another_project(project, tmp_path):
    save_label_set([Label(0, "自転車"), PERSON], tmp_path / "set.json")
    project.use_label_set(load_label_set(tmp_path / "set.json"))
    assert project.labels == (Label(0, "自転車"), PERSON, Label(4, "thing"))
    (tmp_path / "set.json").write_text('[{"id": "x"}]')
    with pytest.raises(InputError, match="cannot be read as a label set"):
        load_label_set(tmp_path / "set.json")


def test_undoing_a_run_leaves_a_box_drawn_during_it_for_its_own_step(project):
    permit = run(project, 1, range(1, 4))
    project.set_box(1, 2, BOX)
    project.set_box(1, 5, BOX)
    project.write_runs(permit, {1: tracked(range(2, 7), x=1)})
    assert sources(project, 1, range(7)) == "DtDttDt"
    seen = []
    for _ in range(3):
        project.undo()
        seen.append(sources(project, 1, range(7)))
    assert seen == ["DtDtt.t", "Dtttt.t", "D......"]
    assert project.write_runs(permit, {1: tracked(range(7, 9))}) == {}


def test_an_older_run_never_overwrites_a_newer_one(project):
    older = run(project, 1, range(1, 3), x=1)
    run(project, 1, range(3, 5), x=2)
    project.write_runs(older, {1: tracked(range(3, 6), x=1)})
    assert [project.row(1, frame).box.x for frame in range(1, 6)] == [1, 1, 2, 2, 1]


def test_a_run_on_another_object_goes_on_through_undo_and_keeps_redo(project):
    other = project.add_track("thing", 0, BOX)
    permit = run(project, 1, range(1, 3))
    project.set_box(other, 1, BOX)
    project.undo()
    project.write_runs(permit, {1: tracked(range(3, 5))})
    assert project.redo()
    assert (sources(project, 1, range(5)), sources(project, other, range(2))) == ("Dtttt", "DD")


def test_a_step_is_whole_or_nothing_and_unseen_by_other_threads_until_done(project):
    seen, changes = [], []
    project.subscribe(changes.append)
    with project.step("Two boxes"):
        project.set_box(1, 1, BOX)
        project.set_box(1, 2, BOX)
        reader = threading.Thread(target=lambda: seen.append(sources(project, 1, range(3))))
        reader.start()
        reader.join()
    assert (seen, project.undo_name, changes) == (["D.."], "Two boxes", [Change(structure=False)])
    with pytest.raises(InputError), project.step("Fails"):  # noqa: PT012
        project.delete_range(1, range(3))
        project.set_box(2, 0, BOX)
    assert sources(project, 1, range(3)) == "DDD"


@pytest.mark.parametrize(
    ("choice", "expected", "x"),
    [
        (OnConflict.KEEP, "DMM.", BOX.x),
        (OnConflict.REPLACE, "MMM.", 1),
        (OnConflict.NEW_TRACKS, "Dt..", BOX.x),
    ],
)
def test_import_is_one_step_and_asks_before_replacing_the_users_boxes(project, choice, expected, x):
    run(project, 1, range(1, 2))
    before = everything(project)
    arriving = Annotations.build([1, 1, 1, 7], make_rows([0, 1, 2, 0], (1, 2, 3, 4)), [Track(7, "dog")])
    with pytest.raises(ImportConflictError, match="object 1"):
        project.import_annotations(arriving)
    ids = project.import_annotations(arriving, choice)
    assert ids == {1: 8 if choice is OnConflict.NEW_TRACKS else 1, 7: 7}
    assert (sources(project, 1, range(4)), project.row(1, 0).box.x) == (expected, x)
    assert (project.tracks[1].label, project.tracks[7].label) == ("thing", "dog")
    project.undo()
    assert everything(project) == before


def test_trials_and_the_reference_stay_out_of_the_labels_until_adopted(project):
    project.set_box(1, 300, BOX)
    run(project, 1, range(1, 900), x=1)
    project.set_reference(Annotations.build(5, make_rows([0], BOX)))
    trial = project.add_trial("faster", [1], 0)
    run(project, 1, range(1, 800), x=2, layer=trial)
    assert list(project.annotations().tracks) == [1]
    assert list(project.annotations(REFERENCE).tracks) == [5]
    before = everything(project)
    project.adopt_trial(trial)
    rows = rows_of(project, 1)
    assert [rows[frame].box.x for frame in (0, 1, 300, 600, 799, 800)] == [BOX.x, 2, BOX.x, 2, 2, 1]
    assert project.trials == []
    project.undo()
    assert everything(project) == before


def test_a_lane_sums_up_its_bins(project):
    permit = run(project, 1, range(1, 600))
    project.write_runs(permit, {1: make_rows([400], BOX, Source.TRACKED, Visibility.LOST, 0.1)})
    marks, confidence = project.layer().lane(1, np.array([-9, 0, 0, 1, 256, 599, 600, 900]))
    key = Mark.BOX | Mark.KEY | Mark.USERS
    assert marks.tolist() == [0, key, key, Mark.BOX, Mark.BOX | Mark.LOST, Mark.BOX, 0]
    assert confidence == pytest.approx([np.nan] * 3 + [0.5, 0.1, 0.5, np.nan], abs=0.01, nan_ok=True)


def test_a_track_without_values_does_not_decide_the_kind_of_an_attribute():
    tracks = [Track(1, series={"speed": Series((0,), (2.5,))}), Track(2, series={"speed": Series()})]
    [label] = Annotations.build([1, 2], make_rows([0, 0], (1, 2, 3, 4)), tracks).labels
    assert label.attribute("speed").kind is AttributeKind.NUMBER


def test_unlabelled_boxes_that_join_an_object_add_no_class():
    project = Project.in_memory()
    project.add_track("cat", 0, BOX)
    project.import_annotations(Annotations.build(1, make_rows([5], BOX)))
    assert [label.name for label in project.labels] == ["cat"]


def test_a_span_of_a_run_is_bridged_from_the_boxes_beside_it(project):
    run(project, 1, range(1, 9))
    run(project, 1, range(3, 6), x=99)
    project.interpolate(1, range(3, 6))
    assert (sources(project, 1, range(9)), project.row(1, 4).box) == ("Dttiiittt", (0, 4, 5, 5))


def test_an_accepted_box_shows_no_doubt_on_the_timeline(project):
    run(project, 1, range(1, 5))
    project.accept(1, range(1, 3))
    assert np.isnan(project.layer().lane(1, np.array([1, 3, 5]))[1]).tolist() == [True, False]
