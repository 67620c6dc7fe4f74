"""Work and trackers for executors. They live here because worker processes must be able to import them."""

import os
import time
from pathlib import Path

from tracklens import Parameters, Step, Tracker, TrackerSpec
from tracklens.errors import InputError, TracklensError
from tracklens.labelling.executor import Failure
from tracklens.labelling.job import Setup


def misbehave(word):
    if word == "die":
        os._exit(1)
    if word == "refuse":
        raise InputError("Refused.")
    if word == "crash":
        raise KeyError(word)
    return word.upper()


def die_once(mark):
    if not mark.exists():
        mark.touch()
        os._exit(1)
    return "survived"


def thread_limits(_):
    import cv2

    return int(os.environ["OMP_NUM_THREADS"]), cv2.getNumThreads()


def tasks_queued_behind(_):
    from distributed import get_worker

    time.sleep(0.1)
    return len(get_worker().state.ready)


def pid_after(seconds):
    time.sleep(seconds)
    return os.getpid()


class InProcess:
    """An executor that starts no process, and remembers its tasks. It stops as Ctrl+C would after `most`."""

    def __init__(self, most=None):
        self.most, self.tasks = most, []

    def prepare(self, spec, parameters, progress):
        pass

    def run(self, work, tasks):
        for task in tasks:
            if len(self.tasks) == self.most:
                raise KeyboardInterrupt
            self.tasks.append(task)
            try:
                yield task, work(task)
            except TracklensError as error:
                yield task, Failure(str(error))


class SliderParameters(Parameters, frozen=True):
    speed: float = 0.0
    weights: str = ""
    gate: str = ""


class Slider(Tracker):
    """Slides its box to the right. With a gate, it leaves its process id there and waits for it to open."""

    def begin(self, frame, box):
        self.box = box
        if self.parameters.gate:
            gate = Path(self.parameters.gate)
            (gate / f"{os.getpid()}.pid").touch()
            wait_for((gate / "open").exists)

    def follow(self, frame):
        self.box = self.box.moved(self.parameters.speed, 0)
        return Step(self.box, 0.9)


def slider(**settings):
    spec = TrackerSpec(name="slider", summary="", tracker="support.tasks:Slider", parameters=SliderParameters)
    return Setup(spec, SliderParameters(**settings))


def wait_for(condition):
    deadline = time.monotonic() + 240
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value
