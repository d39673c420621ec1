import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from solewatch.core.process_pool import Closed, Crashed, ProcessPool
from testkit.processes import wait_for
from tests.worker import traps


def pid_in(file):
    return int(wait_for(lambda: file.exists() and file.read_text()))


def test_a_child_that_cannot_even_read_its_task_is_replaced():
    with closing(ProcessPool(1, timeout_s=2)) as pool:
        frozen = pool.run(os.getpid)
        os.kill(frozen, signal.SIGSTOP)
        with pytest.raises(Crashed, match="took over 2 s"):
            pool.run(len, bytes(10_000_000))
        assert pool.run(os.getpid) != frozen


def test_closing_blames_no_task_and_starts_no_child(tmp_path):
    pool = ProcessPool(1, timeout_s=600)
    with ThreadPoolExecutor() as threads:
        task = threads.submit(pool.run, traps.hang, tmp_path / "pid")
        pid_in(tmp_path / "pid")
        pool.close()
    assert isinstance(task.exception(), Closed)
    with pytest.raises(Closed):
        pool.run(os.getpid)


def test_a_hung_child_ends_though_its_parent_was_killed(tmp_path):
    script = f"""
from solewatch.core.process_pool import ProcessPool
from tests.worker import traps
ProcessPool(1, timeout_s=3, prepare=traps.load).run(traps.hang, {str(tmp_path / "pid")!r})
"""
    root = Path(__file__).parents[2]
    parent = subprocess.Popen([sys.executable, "-c", script], cwd=root, stdout=subprocess.PIPE)
    pid_in(tmp_path / "pid")
    parent.kill()
    parent.communicate(timeout=60)  # returns once no descendant holds the pipe
