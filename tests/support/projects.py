"""A tracker whose answers are known, and short ways to fill and compare projects."""

from support.clips import frame_number
from tracklens import Box, Parameters, State, Step, Tracker, TrackerSpec
from tracklens.diagnostics import Diagnostics, Record
from tracklens.labelling.job import Setup
from tracklens.project import Row, Source, make_rows


class Script(Parameters, frozen=True):
    lost_from: int = 0
    lost_until: int = 0
    revise_every: int = 0


class Drifter(Tracker[Script]):
    """On a numbered clip, moves its box right by a pixel a frame. Its height counts the steps since `start`.

    Revisions reach three frames back, and have a width of 7.
    """

    def begin(self, frame, box):
        self.origin, self.box, self.history = frame_number(frame), box, []

    def follow(self, frame):
        number, script = frame_number(frame), self.parameters
        box = Box(self.box.x + number - self.origin, self.box.y, self.box.w, len(self.history) + 1)
        revised = ()
        if script.revise_every and number % script.revise_every == 0:
            earlier = [self.box] * 3 + self.history
            revised = tuple(Step(each._replace(w=7), 0.75) for each in earlier[-3:])
        self.history.append(box)
        state = State.LOST if script.lost_from <= number < script.lost_until else State.TRACKING
        return Step(box, 0.5, state, revised, Diagnostics() if self.diagnostics else None)


DRIFTER = TrackerSpec(
    name="drifter",
    summary="Follows a script.",
    tracker="support.projects:Drifter",
    parameters=Script,
    supplies=frozenset[Record](),
)


def drifter(diagnostics=False, **script):
    return Setup(DRIFTER, Script(**script), diagnostics)


def tracked(frames, x=0.0):
    """Rows as a tracker would give them; a box's y is its frame."""
    return make_rows(list(frames), [(x, frame, 5, 5) for frame in frames], Source.TRACKED, confidence=0.5)


def run(project, track, frames, x=0.0, layer=0):
    """A run that has written `frames`. Give the result to `write_runs` to go on."""
    permit = project.begin_runs("Track", [track], "scripted", {"x": x}, layer)
    project.write_runs(permit, {track: tracked(frames, x)})
    return permit


def rows_of(project, track, layer=0):
    return {row.frame: row for row in map(Row.of, project.layer(layer).rows(track))}


def sources(project, track, frames):
    """A letter a frame: the source's first, `o` for outside, `x` for lost, and `.` for no row."""
    rows = (project.row(track, frame) for frame in frames)
    marks = {"OUTSIDE": "o", "LOST": "x"}
    letters = {"DRAWN": "D", "IMPORTED": "M", "ACCEPTED": "A", "TRACKED": "t", "INTERPOLATED": "i"}
    return "".join(marks.get(row.visibility.name, letters[row.source.name]) if row else "." for row in rows)


def everything(project):
    """All that undo covers, in a form that can be compared."""
    layers = [project.layer(0), project.layer(1), *project.trials]
    return project.labels, [
        (layer.name, [(track, layer.rows(id).tobytes()) for id, track in layer.tracks.items()])
        for layer in layers
    ]
