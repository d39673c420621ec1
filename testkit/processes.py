"""Runs the real commands as processes."""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COMMAND = [sys.executable, "-m", "solewatch"]


def environment(settings):
    """`settings` has the names of `Settings`' fields."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("SOLEWATCH_")}
    return inherited | {f"SOLEWATCH_{name.upper()}": str(v) for name, v in settings.items()}


def run(settings, *arguments, stdin=None, command=COMMAND):
    """In an empty folder, so that no `.env` is read."""
    with tempfile.TemporaryDirectory() as folder:
        return subprocess.run(
            [*command, *map(str, arguments)],
            env=environment(settings),
            cwd=folder,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=600,
        )


def wait_for(condition, timeout_s=120):
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.05)
    return result


class Running:
    """`solewatch serve` or `solewatch worker`, for use in `with`."""

    def __init__(self, settings, *arguments, command=COMMAND):
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name, "log")
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*command, *map(str, arguments)],
                env=environment(settings),
                cwd=self._folder.name,
                stdout=log,
                stderr=log,
            )

    @property
    def output(self):
        return self._log.read_text()

    def __enter__(self):
        def announcement():
            assert self.process.poll() is None, self.output
            return re.search(r"Solewatch is at (\S+)|The worker is running", self.output)

        try:
            self.url = wait_for(announcement)[1]
        except BaseException:
            self.__exit__()
            raise
        return self

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self._folder.cleanup()
