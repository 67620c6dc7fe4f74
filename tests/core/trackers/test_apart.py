import os
import time
from pathlib import Path

import pytest

from tracklens.errors import ModelUnavailableError
from tracklens.files import replacing
from tracklens.progress import Cancelled, silent
from tracklens.trackers.apart import before_slow_work, prepare_apart
from tracklens.trackers.parameters import Parameters
from tracklens.trackers.spec import TrackerSpec


class Export(Parameters, frozen=True):
    target: str = ""
    trouble: str = ""


def export(parameters, progress):
    if not (target := Path(parameters.target)).exists():
        before_slow_work()
        with replacing(target) as draft:
            draft.write_text(str(os.getpid()))
            print("Libraries chatter.")
            progress("Exporting", 1, 2)
            if parameters.trouble == "slow":
                time.sleep(60)
            elif parameters.trouble:
                raise ModelUnavailableError(parameters.trouble)


SPEC = TrackerSpec(name="export", summary="", tracker="", parameters=Export, preparer=f"{__name__}:export")


@pytest.fixture
def target(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[__name__.count(".")]), prepend=os.pathsep)
    return tmp_path / "network"


def test_another_process_exports(target):
    prepare_apart(SPEC, Export(str(target)), silent)
    assert int(target.read_text()) != os.getpid()


def test_a_failed_export_raises_its_own_error(target):
    with pytest.raises(ModelUnavailableError, match="bad weights"):
        prepare_apart(SPEC, Export(str(target), "bad weights"), silent)


def test_cancelling_stops_the_export(target):
    def cancel(*report):
        if report == ("Exporting", 1, 2):
            raise Cancelled

    with pytest.raises(Cancelled):
        prepare_apart(SPEC, Export(str(target), "slow"), cancel)
    assert not target.exists()
    assert os.name == "nt" or not list(target.parent.iterdir())
