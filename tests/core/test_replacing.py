import os
import stat

import pytest

from support.annotations import two_tracks
from tracklens import TracklensError, write_annotations

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs pipes, links and permissions")


def test_an_export_follows_a_link_and_keeps_a_private_file_private(tmp_path):
    private, link = tmp_path / "private.csv", tmp_path / "link.csv"
    private.touch(0o600)
    link.symlink_to(private)
    write_annotations(two_tracks(), link)
    assert link.is_symlink()
    assert (private.read_text()[:10], stat.S_IMODE(private.stat().st_mode)) == ("frame,time", 0o600)


@pytest.mark.parametrize("name", ["pipe.csv", "pipe.zip"])
def test_an_export_never_takes_the_place_of_a_pipe(tmp_path, name):
    os.mkfifo(tmp_path / name)
    with pytest.raises(TracklensError, match="not an ordinary file"):
        write_annotations(two_tracks(), tmp_path / name, "csv")
    assert (tmp_path / name).is_fifo()


def test_an_export_never_replaces_a_read_only_file(tmp_path, monkeypatch):
    (target := tmp_path / "final.csv").write_text("final")
    # Permissions do not bind root, who may be running the tests.
    monkeypatch.setattr(os, "access", lambda path, mode: path != target)
    with pytest.raises(TracklensError, match="read-only"):
        write_annotations(two_tracks(), target)
    assert target.read_text() == "final"
