"""Work for executors. It lives here because worker processes must be able to import it."""

import os
import time

from tracklens.errors import InputError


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


def pid_after(seconds):
    time.sleep(seconds)
    return os.getpid()
