import threading
import time
from contextlib import nullcontext

import pytest

from support.clips import frame_number, numbered_clip
from support.projects import Drifter, drifter, everything, rows_of, sources
from tracklens import Box, FillJob, FollowJob, Observer, Project, State, Step, Visibility, open_video
from tracklens.diagnostics import EventKind
from tracklens.errors import InputError
from tracklens.labelling import fill
from tracklens.labelling.fill import correct
from tracklens.labelling.job import Outcome, Pace
from tracklens.progress import Cancelled

ALL = range(20)


def box(frame):
    """Where the scripted tracker has the object."""
    return Box(30 + frame, 10, 20, 20)


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    with open_video(numbered_clip(tmp_path_factory.mktemp("jobs") / "clip.mp4", len(ALL))) as video:
        yield video


@pytest.fixture
def project(video):
    project = Project.in_memory()
    project.attach(video)
    return project


def with_keys(project, *frames):
    track = project.add_track("thing")
    for frame in frames:
        project.set_box(track, frame, box(frame))
    return track


class Watcher(Observer):
    """Notes what it hears, and calls `act` on first seeing frame `at`."""

    def __init__(self, at=None, act=None):
        self.seen, self.final, self.at, self.act = [], {}, at, act

    def stepped(self, run, frame, step, backward):
        self.seen.append((run.track, frame, backward))
        self.last = step
        if frame == self.at:
            self.at = None
            self.act()

    def stored(self, run, steps):
        self.final |= steps


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "..D..Dtttt" + "D........."),
        ({"until": 6}, "..D..Dt..." + "D........."),
        ({"backward": True}, "..DttD...." + "D........."),
        ({"through_keys": True}, "..D..Dtttt" + "Dttttttttt"),
        ({"through_keys": True, "backward": True, "until": 1}, ".tDttD...." + "D........."),
    ],
)
def test_following_stops_at_the_next_key_or_where_it_is_told(project, video, options, expected):
    track, other = with_keys(project, 2, 5, 10), with_keys(project, 5)
    before = everything(project)
    assert FollowJob(project, video, [track], 5, drifter(), **options).run() is Outcome.FINISHED
    assert (sources(project, track, ALL), sources(project, other, range(4, 7))) == (expected, ".D.")
    assert all(row.box.x == box(frame).x for frame, row in rows_of(project, track).items())
    project.undo()
    assert everything(project) == before


def test_through_keys_waits_out_an_outside_span(project, video):
    track = with_keys(project, 0, 15)
    project.mark(track, range(4, 7), Visibility.OUTSIDE)
    FollowJob(project, video, [track], 0, drifter(), through_keys=True).run()
    assert sources(project, track, ALL) == "Dtttooo........Dtttt"


def test_all_objects_share_one_decode_and_each_has_its_run(project, video, monkeypatch):
    tracks = [with_keys(project, 0), with_keys(project, 0, 9), with_keys(project, 3), with_keys(project, 0)]
    project.update_track(tracks[3], locked=True)
    decoded, frames = [], video.frames
    monkeypatch.setattr(video, "frames", lambda at: (decoded.append(each[0]) or each for each in frames(at)))
    FollowJob(project, video, tracks, 0, drifter(revise_every=99)).run()
    assert decoded == list(ALL)
    assert [len(project.rows(track)) for track in tracks] == [20, 10, 1, 1]
    runs = [project.runs[project.row(track, 1).run] for track in tracks[:2]]
    assert [(run.track, run.tracker, run.parameters["revise_every"]) for run in runs] == [
        (track, "drifter", 99) for track in tracks[:2]
    ]


@pytest.mark.parametrize("worth_a_seek", [2, 100])
def test_latecomers_join_the_run_at_their_first_key(project, video, monkeypatch, worth_a_seek):
    monkeypatch.setattr("tracklens.labelling.job._WORTH_A_SEEK", worth_a_seek)
    tracks, progress = [with_keys(project, 1, 4), with_keys(project, 12), with_keys(project, 0)], []
    FollowJob(project, video, tracks, 1, drifter(), latecomers=True).run(lambda *said: progress.append(said))
    assert [sources(project, track, ALL).rstrip(".") for track in tracks] == [
        ".DttD",
        "." * 12 + "Dttttttt",
        "D",
    ]
    assert (project.row(tracks[1], 19).box.x, progress[-1]) == (49, ("Tracking", 19, 19))


def test_following_needs_a_box(project, video):
    with pytest.raises(InputError, match="Object 1 has no box on frame 4"):
        FollowJob(project, video, [with_keys(project, 0)], 4, drifter())


def test_lost_frames_have_no_box_but_observers_get_the_guess(project, video):
    track, watcher = with_keys(project, 0), Watcher()
    FollowJob(project, video, [track], 0, drifter(lost_from=3, lost_until=6), until=8, observer=watcher).run()
    assert sources(project, track, range(9)) == "Dttxxxttt"
    assert (watcher.final[4].state, watcher.final[4].box.x, project.row(track, 4).box) == (
        State.LOST,
        34,
        None,
    )


@pytest.mark.parametrize(
    ("start", "backward", "revised"), [(8, False, {9, 12, 13, 14}), (12, True, {11, 8, 7, 6, 3, 2, 1})]
)
def test_revisions_replace_earlier_steps_but_never_the_start(project, video, start, backward, revised):
    track = with_keys(project, start)
    FollowJob(project, video, [track], start, drifter(revise_every=5), backward=backward).run()
    rows = rows_of(project, track)
    assert {frame for frame, row in rows.items() if row.box.w == 7} == revised
    assert all(row.box.x == box(frame).x for frame, row in rows.items())


def test_a_box_drawn_during_a_run_stays_and_stops_it(project, video):
    track = with_keys(project, 0)
    watcher = Watcher(5, lambda: [project.set_box(track, frame, (1, 2, 3, 4)) for frame in (4, 5, 9)])
    FollowJob(project, video, [track], 0, drifter(revise_every=6), observer=watcher).run()
    assert sources(project, track, ALL) == "DtttDDtttD.........."
    assert {project.boxes(track)[frame] for frame in (4, 5, 9)} == {(1, 2, 3, 4)}


def test_pausing_keeps_the_trackers_state_and_the_run_stays_one_step(project, video):
    track = with_keys(project, 0)
    job = FollowJob(project, video, [track], 0, drifter(), observer=Watcher(5, lambda: job.pause()))
    assert (job.run(), job.frame, job.can_resume) == (Outcome.PAUSED, 5, True)
    assert frame_number(job.picture[1]) == len(project.rows(track)) - 1 == 5
    job.pace = Pace.ONE_FRAME
    assert (job.run(), job.run(), job.frame) == (Outcome.PAUSED, Outcome.PAUSED, 7)
    job.pace = Pace.FLAT_OUT
    assert job.run() is Outcome.FINISHED
    assert project.rows(track)["box"][1:, 3].tolist() == list(range(1, 20))
    project.undo()
    assert len(project.rows(track)) == 1


def test_a_paused_run_goes_on_from_a_correction_as_a_new_step(project, video):
    track = with_keys(project, 0)
    job = FollowJob(project, video, [track], 0, drifter(), observer=Watcher(5, lambda: job.pause()))
    job.run()
    project.set_box(track, 5, (100, 10, 20, 20))
    job.run()
    assert project.row(track, 7).box == (102, 10, 20, 2)
    project.undo()
    assert sources(project, track, range(8)) == "DttttD.."


def test_pausing_on_an_event_and_diagnostics_only_on_request(project, video):
    track, watcher = with_keys(project, 0), Watcher()
    job = FollowJob(project, video, [track], 0, drifter(lost_from=7, lost_until=9), observer=watcher)
    job.pause_on = {EventKind.LOST}
    assert (job.run(), job.frame, job.paused_by.kind) == (Outcome.PAUSED, 7, EventKind.LOST)
    job.pause_on = ()
    job.run()
    assert watcher.last.diagnostics is None
    FollowJob(project, video, [track], 0, drifter(diagnostics=True), observer=watcher).run()
    assert watcher.last.diagnostics is not None


def test_video_speed_waits_each_frames_own_time(project, video, monkeypatch):
    now = [0.0]
    job = FollowJob(project, video, [with_keys(project, 0)], 0, drifter(), until=10)
    job.pace = Pace.VIDEO_SPEED
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    monkeypatch.setattr(job._interrupted, "wait", lambda seconds: now.insert(0, now[0] + seconds))
    job.run()
    assert now[0] == pytest.approx(10 / 25)


@pytest.mark.parametrize("stop", [Cancelled, KeyboardInterrupt, RuntimeError])
def test_whatever_ends_a_run_keeps_what_is_done(project, video, stop):
    def progress(what, done, total):
        if (done, total) == (8, 20):
            raise stop

    track = with_keys(project, 0)
    job = FollowJob(project, video, [track], 0, drifter())
    with nullcontext() if stop is Cancelled else pytest.raises(stop):
        job.run(progress)
    assert (job.run(), project.layer().extent(track)) == (Outcome.CANCELLED, range(8))


@pytest.mark.parametrize(
    "edit",
    [
        lambda project: project.undo(),
        lambda project: project.delete_track(2),
        lambda project: project.delete_range(2, range(15, 17)),
        lambda project: project.end_track(2, 0),
        lambda project: project.merge(1, 2),
        lambda project: project.split(2, 19),
        lambda project: project.close(),
    ],
)
def test_edits_stop_the_objects_job_without_waiting_for_its_tracker(project, video, monkeypatch, edit):
    with_keys(project, 18)
    track, inside, release, follow = (
        with_keys(project, 0, 19),
        threading.Event(),
        threading.Event(),
        Drifter.follow,
    )

    def slow(tracker, frame):
        if frame_number(frame) == 5:
            inside.set()
            release.wait(30)
        return follow(tracker, frame)

    monkeypatch.setattr(Drifter, "follow", slow)
    job = FollowJob(project, video, [track], 0, drifter())
    worker = threading.Thread(target=job.run)
    worker.start()
    inside.wait(30)
    edit(project)
    after = everything(project)
    release.set()
    worker.join()
    assert (job.outcome, everything(project)) == (Outcome.CANCELLED, after)


def test_a_trial_runs_through_keys_beside_the_labels(project, video):
    track = with_keys(project, 0, 9)
    before = everything(project)
    job = FollowJob(project, video, [track], 0, drifter(), trial="other settings")
    job.run()
    assert (len(project.rows(track)), len(project.layer(job.layer).rows(track))) == (2, 20)
    project.adopt_trial(job.layer)
    assert sources(project, track, ALL) == "DttttttttDtttttttttt"
    project.undo()
    project.undo()
    assert everything(project) == before


@pytest.fixture
def joins(monkeypatch):
    """The key boxes and passes that are joined. Joined boxes have a width of 9."""
    calls = []

    def join(first, last, forward, backward):
        calls.append((first.x, last.x, *([step.box.x for step in steps] for steps in (forward, backward))))
        return [Step(step.box._replace(w=9), 0.9) for step in forward[:-1]]

    monkeypatch.setattr(fill, "join_passes", join)
    return calls


def joined_frames(project, track):
    return [frame for frame, row in rows_of(project, track).items() if row.box and row.box.w == 9]


def test_fill_runs_each_pass_onto_the_far_key_and_stores_their_join(project, video, joins):
    track = with_keys(project, 2, 5, 6, 8)
    FillJob(project, video, [track], drifter(revise_every=4)).run()
    assert sorted(joins) == [(32, 35, [33, 34, 35], [34, 33, 32]), (36, 38, [37, 38], [37, 36])]
    assert (sources(project, track, range(10)), joined_frames(project, track)) == ("..DttDDtD.", [3, 4, 7])


def test_fill_respects_marks_and_can_cover_the_ends(project, video, joins):
    track = with_keys(project, 2, 10, 13, 16)
    project.mark(track, range(5, 8), Visibility.OUTSIDE)
    project.mark(track, range(13, 14), Visibility.OCCLUDED)
    FillJob(project, video, [track], drifter(), ends=True).run()
    assert sources(project, track, ALL) == "ttDttooottDttDttDttt"
    assert (joined_frames(project, track), project.row(track, 13).visibility) == (
        [11, 12, 14, 15],
        Visibility.OCCLUDED,
    )


def test_a_span_can_be_redone_with_another_tracker(project, video, joins):
    track = with_keys(project, 0, 10, 19)
    project.interpolate(track)
    FillJob(project, video, [track], drifter(), frames=range(3, 6)).run()
    assert (sources(project, track, ALL), len(joins)) == ("DiitttiiiiDiiiiiiiiD", 1)


def test_fill_needs_two_keys(project, video):
    with pytest.raises(InputError, match="two key frames"):
        FillJob(project, video, [with_keys(project, 0)], drifter())


def test_a_box_drawn_during_a_fill_becomes_one_of_its_keys(project, video, joins):
    track = with_keys(project, 0, 10)
    watcher = Watcher(6, lambda: project.set_box(track, 3, box(50)))
    FillJob(project, video, [track], drifter(), observer=watcher).run()
    assert sorted(call[:2] for call in joins) == [(30, 80), (80, 40)]
    assert joined_frames(project, track) == [1, 2, 4, 5, 6, 7, 8, 9]


def test_a_refill_that_is_stopped_between_its_passes_has_erased_no_box(project, video):
    track = with_keys(project, 0)
    FollowJob(project, video, [track], 0, drifter(), until=10).run()
    losing = drifter(lost_from=0, lost_until=7)
    job = correct(project, video, track, 10, box(60), losing, Watcher(1, lambda: job.cancel()))
    assert job.run() is Outcome.CANCELLED
    assert sources(project, track, range(11)) == "DtttttttttD"
    assert (project.row(track, 6).box.x, project.row(track, 7).box.x) == (36, 87)


def test_a_correction_refills_only_what_was_tracked_beside_it_as_one_step(project, video, joins):
    track, watcher = with_keys(project, 0, 4), Watcher()
    FollowJob(project, video, [track], 0, drifter(), until=14, through_keys=True).run()
    before = everything(project)
    correct(project, video, track, 8, box(58), drifter(), watcher).run()
    assert {frame for _, frame, _ in watcher.seen} == set(range(4, 15))
    assert (joined_frames(project, track), project.row(track, 14).box.x) == ([5, 6, 7], 94)
    assert sources(project, track, ALL) == "DtttDtttDtttttt....."
    after = everything(project)
    project.undo()
    assert everything(project) == before
    project.redo()
    assert everything(project) == after
    assert correct(project, video, track, 18, box(18), drifter()) is None


@pytest.mark.parametrize(("visibility", "learnt_from"), [(Visibility.VISIBLE, 10), (Visibility.OCCLUDED, 4)])
def test_a_run_from_a_hidden_object_learns_it_where_it_was_in_view(project, video, visibility, learnt_from):
    track, start = project.add_track(), box(10)
    for frame in (0, 4, 10, 19):
        project.set_box(track, frame, start)
    project.mark(track, range(10, 11), visibility)
    FollowJob(project, video, [track], 10, drifter(), until=12).run()
    assert project.row(track, 12).box.x == start.x + 12 - learnt_from
