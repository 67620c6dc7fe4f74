"""Random edits, runs, undo, redo and reopening, held against plain dictionaries."""

import copy
import random
from contextlib import suppress
from itertools import pairwise

import numpy as np
import pytest

from support.projects import everything, rows_of, run, tracked
from tracklens import Box, OnConflict, Project, Source, Visibility
from tracklens.errors import InputError
from tracklens.project import Annotations, Mark, is_users, make_rows

# Crowded round the places where the store cuts a track into blocks.
FRAMES = [0, 1, 2, 5, 100, 254, 255, 256, 257, 300, 510, 511, 512, 513, 600]
USERS = (Source.DRAWN, Source.IMPORTED, Source.ACCEPTED)
OUTSIDE = (None, Source.DRAWN, Visibility.OUTSIDE)


class Refused(Exception):
    pass


def require(condition):
    if not condition:
        raise Refused


def is_key(row):
    return row[0] is not None and row[1] in USERS[:2]


class Model:
    """Each track is `{frame: (box, source, visibility)}`, with a dense list for its one attribute."""

    def __init__(self):
        self.rows, self.notes, self.locked, self.next_id = {}, {}, set(), 1

    def free(self, track):
        require(track in self.rows and track not in self.locked)
        return self.rows[track]

    def add_track(self, label, frame, box):
        self.rows[self.next_id] = {frame: (box, Source.DRAWN, Visibility.VISIBLE)}
        self.notes[self.next_id] = [None] * 700
        self.next_id += 1

    def update_track(self, track, locked):
        require(track in self.rows)
        self.locked = self.locked | {track} if locked else self.locked - {track}

    def delete_track(self, track):
        self.free(track)
        del self.rows[track], self.notes[track]

    def set_attribute(self, track, name, value, frames):
        self.free(track)
        self.notes[track][frames.start : frames.stop] = [value] * len(frames)

    def anchors(self, track, ends=()):
        return sorted(
            at for at, row in self.rows[track].items() if row[1] in USERS or (row[0] and at in ends)
        )

    def gaps(self, track, ends=()):
        own = self.anchors(track, ends)
        return [(a, b) for a, b in pairwise(own) if self.rows[track][a][0] and self.rows[track][b][0]]

    def line(self, track, a, b, frames):
        rows = self.rows[track]
        visibility = min(rows[a][2], rows[b][2])
        for frame in frames:
            hidden = frame in rows and rows[frame][2] in (Visibility.OCCLUDED, Visibility.LOST)
            rows[frame] = (
                rows[a][0].toward(rows[b][0], (frame - a) / (b - a)),
                Source.INTERPOLATED,
                Visibility.OCCLUDED if hidden else visibility,
            )

    def set_box(self, track, frame, box):
        rows = self.free(track)
        old = rows.get(frame)
        keeps_mark = old and old[0] and (old[1] in USERS or old[0].iou(box) >= 0.2)
        rows[frame] = box, Source.DRAWN, old[2] if keeps_mark else Visibility.VISIBLE
        for a, b in self.gaps(track):
            inner = [at for at in range(a + 1, b) if at in rows]
            if frame in (a, b) and all(rows[at][1] is Source.INTERPOLATED for at in inner):
                self.line(track, a, b, inner)

    def interpolate(self, track, frames):
        rows, ends = self.free(track), (frames.start - 1, frames.stop)
        require(sum(bool(rows[at][0]) for at in self.anchors(track, ends)) >= 2)
        for a, b in self.gaps(track, ends):
            self.line(track, a, b, [at for at in range(a + 1, b) if at in frames])

    def mark(self, track, frames, visibility):
        rows = self.free(track)
        boxed = [frame for frame in frames if frame in rows and rows[frame][0]]
        if visibility is Visibility.OUTSIDE:
            rows.update(dict.fromkeys(frames, OUTSIDE))
            return
        require(boxed or visibility is Visibility.VISIBLE)
        for frame in boxed:
            box, source, was = rows[frame]
            if Visibility.OCCLUDED in (was, visibility):
                rows[frame] = box, source if source in USERS else Source.ACCEPTED, visibility
        for frame in frames if visibility is Visibility.VISIBLE else ():
            if frame in rows and rows[frame][2] is Visibility.OUTSIDE:
                del rows[frame]

    def accept(self, track, frames):
        for frame, (box, source, visibility) in self.free(track).items():
            if frame in frames and source not in USERS:
                self.rows[track][frame] = box, Source.ACCEPTED, visibility

    def delete_range(self, track, frames):
        self.rows[track] = {frame: row for frame, row in self.free(track).items() if frame not in frames}

    def end_track(self, track, frame):
        self.delete_range(track, range(frame + 1, 1000))
        self.rows[track][frame + 1] = OUTSIDE

    def split(self, track, frame):
        rows = self.free(track)
        require(rows and min(rows) < frame <= max(rows))
        self.rows[self.next_id] = {at: rows.pop(at) for at in list(rows) if at >= frame}
        self.notes[self.next_id] = list(self.notes[track])
        self.next_id += 1

    def swap(self, first, second, frame):
        a, b = self.free(first), self.free(second)
        require(first != second)
        tails = [{at: rows.pop(at) for at in list(rows) if at >= frame} for rows in (a, b)]
        a.update(tails[1])
        b.update(tails[0])
        ours, theirs = self.notes[first], self.notes[second]
        ours[frame:], theirs[frame:] = theirs[frame:], ours[frame:]

    def merge(self, first, second):
        require(first != second)
        starts = {track: min(self.free(track), default=10**9) for track in (first, second)}
        early, late = sorted(starts, key=lambda track: (starts[track], track))
        for frame, theirs in self.rows[late].items():
            ours = self.rows[early].get(frame, theirs)
            require(not (is_key(ours) and is_key(theirs) and ours[0] != theirs[0]))
            best = max((theirs, ours), key=lambda row: (bool(row[0]), row[1] in USERS, is_key(row)))
            self.rows[early][frame] = best
        if any(note is not None for note in self.notes[late]):
            self.notes[early][starts[late] :] = self.notes[late][starts[late] :]
        self.delete_track(late)

    def lay_under_users_rows(self, track, frames, x, source):
        for frame in frames:
            if frame not in self.rows[track] or self.rows[track][frame][1] not in USERS:
                self.rows[track][frame] = Box(x, frame, 5, 5), source, Visibility.VISIBLE


def random_edit(rng, tracks):
    track, other = (rng.choice([*tracks, 1]) for _ in range(2))
    frame, box = rng.choice(FRAMES), Box(*(rng.uniform(1, 99) for _ in range(4)))
    frames = range(*sorted(rng.sample(FRAMES, 2)))
    return rng.choice(
        [
            ("add_track", ("thing", frame, box), {}),
            *[("set_box", (track, frame, box), {})] * 3,
            *[("mark", (track, frames, visibility), {}) for visibility in list(Visibility)[:3]],
            ("update_track", (track,), {"locked": rng.random() < 0.2}),
            ("set_attribute", (track, "note", rng.choice(["a", "b", None]), frames), {}),
            *[(name, (track, frames), {}) for name in ("accept", "delete_range", "interpolate")],
            *[(name, (track, frame), {}) for name in ("end_track", "split")],
            ("delete_track", (track,), {}),
            ("merge", (track, other), {}),
            ("swap", (track, other, frame), {}),
        ]
    )


def assert_same(project, model):
    assert list(project.tracks) == sorted(model.rows)
    for id, track in project.tracks.items():
        rows, wanted = project.rows(id), sorted(model.rows[id].items())
        assert rows[["frame", "source", "visibility"]].tolist() == [(at, *row[1:]) for at, row in wanted]
        boxes = np.reshape([row[0] or [np.nan] * 4 for _, row in wanted], (-1, 4))
        assert np.allclose(rows["box"], boxes, equal_nan=True)
        assert track.locked == (id in model.locked)
        assert [track.attributes_at(at).get("note") for at in FRAMES] == [
            model.notes[id][at] for at in FRAMES
        ]
        keys = [at for at, row in wanted if is_key(row)]
        assert project.layer().next_key(id, 256) == next((at for at in keys if at > 256), None)
        assert project.layer().next_key(id, 511, -1) == next((at for at in keys[::-1] if at < 511), None)
        marks, _ = project.layer().lane(id, np.array(FRAMES))
        bins = list(map(range, FRAMES, FRAMES[1:]))
        assert [bool(each & Mark.KEY) for each in marks] == [not {*keys}.isdisjoint(each) for each in bins]
    assert list(project.at(256)) == [id for id in sorted(model.rows) if 256 in model.rows[id]]


def snapshot(model):
    twin = copy.copy(model)
    twin.rows = {track: dict(rows) for track, rows in model.rows.items()}
    twin.notes = {track: list(notes) for track, notes in model.notes.items()}
    twin.locked = set(model.locked)
    return twin


@pytest.mark.parametrize("seed", range(30))
def test_random_sessions_equal_the_model(tmp_path, seed):
    rng, path = random.Random(seed), tmp_path / "random.tracklens"
    project, model, past, future = Project(path), Model(), [], []
    for _ in range(70):
        dice, before, changes = rng.random(), snapshot(model), []
        stop_listening = project.subscribe(changes.append)
        free = sorted(model.rows.keys() - model.locked)
        if dice < 0.3:
            source, target = (past, future) if dice < 0.2 else (future, past)
            assert (project.undo() if dice < 0.2 else project.redo()) == bool(source)
            if source:
                target.append(model)
                model = source.pop()
            changes.clear()
        elif dice < 0.35:
            project.close()
            project, past, future = Project(path), [], []
        elif dice < 0.5 and free:
            track, frames, x = rng.choice(free), range(*sorted(rng.sample(FRAMES, 2))), rng.random()
            if dice < 0.47:
                run(project, track, frames, x)
            else:
                rows = make_rows(list(frames), tracked(frames, x)["box"])
                project.import_annotations(Annotations.build(track, rows), OnConflict.KEEP)
            model.lay_under_users_rows(track, frames, x, Source.TRACKED if dice < 0.47 else Source.IMPORTED)
        else:
            name, args, options = random_edit(rng, model.rows)
            try:
                getattr(model, name)(*args, **options)
            except Refused:
                model = snapshot(before)
                with pytest.raises(InputError):
                    getattr(project, name)(*args, **options)
            else:
                getattr(project, name)(*args, **options)
        stop_listening()
        if changes:
            past, future = [*past, before], []
        assert_same(project, model)
    project.close()
    with Project(path, read_only=True) as reopened:
        assert_same(reopened, model)


@pytest.mark.parametrize("seed", range(30))
def test_runs_amid_edits_spare_the_users_rows_and_undo_to_nothing(tmp_path, seed):
    rng, permits = random.Random(seed), []
    with Project(tmp_path / "busy.tracklens") as project:
        empty = everything(project)
        project.add_track("thing", 0, (1, 2, 3, 4))
        for _ in range(80):
            dice, frames = rng.random(), range(*sorted(rng.sample(FRAMES, 2)))
            if dice < 0.15 and project.tracks:
                permits.append(
                    project.begin_runs("Track", [rng.choice(list(project.tracks))], "scripted", {})
                )
            elif dice < 0.55 and permits:
                permit = rng.choice(permits[-3:])
                own = {id: project.rows(id)[is_users(project.rows(id))].tobytes() for id in project.tracks}
                project.write_runs(permit, {id: tracked(frames, rng.random()) for id in project.tracks})
                assert own == {
                    id: project.rows(id)[is_users(project.rows(id))].tobytes() for id in project.tracks
                }
            elif dice < 0.62:
                rng.choice([project.undo, project.undo, project.redo])()
            else:
                name, args, options = random_edit(rng, project.tracks)
                if rng.random() < 0.2:
                    name, args, options = "toggle_key", (1, rng.choice(FRAMES)), {}
                with suppress(InputError):
                    getattr(project, name)(*args, **options)
        final, steps = everything(project), 0
        while project.undo():
            steps += 1
        assert everything(project) == empty
        assert not any(rows_of(project, id) for id in range(50))
        for _ in range(steps):
            project.redo()
        assert everything(project) == final
    with Project(tmp_path / "busy.tracklens") as reopened:
        assert everything(reopened) == final
