"""Runs in a child process, where a word in a photo sets off what a bad photo might."""

import os
import signal
import time
from pathlib import Path

from solewatch.worker.child import analyse_with_rendition


def analyse(folder, photo, *options):
    if b"trap: crash" in photo:
        os.kill(os.getpid(), signal.SIGKILL)
    if b"trap: hang" in photo:
        hang()
    if b"trap: raise" in photo:
        raise ValueError("Ada Obi")
    return analyse_with_rendition(folder, photo, *options)


def load():
    """Imports this module before a task's time starts to run."""


def hang(pid_file=None):
    if pid_file:
        Path(pid_file).write_text(str(os.getpid()))
    while True:
        time.sleep(1)
