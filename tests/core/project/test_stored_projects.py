"""Files that earlier releases wrote. Never change them or their lists: every release must open them whole."""

import shutil
from pathlib import Path

import msgspec
import pytest

from support.projects import rows_of
from tracklens import open_project
from tracklens.project import REFERENCE, schema
from tracklens.project.errors import NewerProjectError

HERE = Path(__file__).parent
VERSION_1 = HERE / "version-1.tracklens"


def described(project):
    """All that the project holds, as JSON values."""
    facts = {
        "labels": project.labels,
        "footage": project.footage,
        "runs": list(project.runs.values()),
        "absent images": project.absent_images,
        "frame": project.recall("frame"),
    }
    for layer in (project.layer(), project.layer(REFERENCE), *project.trials):
        for id, track in layer.tracks.items():
            facts[f"{layer.name} {id}"] = track
            facts[f"{layer.name} {id} rows"] = list(rows_of(project, id, layer.id).values())
    return msgspec.json.decode(msgspec.json.encode(facts))


def holds(found, listed):
    """A later release may add fields to a record, but must keep those that are listed."""
    if isinstance(listed, dict):
        return all(holds(found[name], value) for name, value in listed.items())
    if isinstance(listed, list):
        return all(holds(*pair) for pair in zip(found, listed, strict=True))
    return found == listed


@pytest.mark.parametrize("name", ["version-1", "version-1-images"])
def test_a_stored_project_opens_whole_and_stays_so(tmp_path, name):
    path = shutil.copy(HERE / f"{name}.tracklens", tmp_path)
    listed = msgspec.json.decode((HERE / f"{name}.json").read_bytes())
    for read_only in (True, False, True):
        with open_project(path, read_only=read_only) as project:
            found = described(project)
        assert [fact for fact, value in listed.items() if not holds(found[fact], value)] == []


def test_a_stored_project_knows_its_images_again(tmp_path):
    """This holds the fingerprint and the parked rows to what they were."""
    (tmp_path / "stills").mkdir()
    for number in range(5):
        (tmp_path / f"stills/{number}.pgm").write_bytes(b"P5 8 8 255 " + bytes([number]) * 64)
    with open_project(shutil.copy(HERE / "version-1-images.tracklens", tmp_path)) as project:
        assert (project.absent_images, project.row(7, 2).box) == ([], (2.25, 1, 3, 4))
        assert project.tracks[7].attributes_at(2)["pose"] == "sits"


def test_an_older_file_is_upgraded_only_when_opened_for_editing(tmp_path, monkeypatch):
    def rename(connection):
        connection.execute("UPDATE layers SET name = 'upgraded' WHERE id = 2")

    path = Path(shutil.copy(VERSION_1, tmp_path))
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, rename])
    assert open_project(path, read_only=True).trials[0].name == "upgraded"
    assert path.read_bytes() == VERSION_1.read_bytes()
    open_project(path).close()
    monkeypatch.undo()
    with pytest.raises(NewerProjectError):
        open_project(path)
