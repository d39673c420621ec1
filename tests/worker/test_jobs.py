import threading
import time
from collections import Counter
from datetime import timedelta

import pytest
import sqlalchemy as sa

from solewatch.core import jobs
from solewatch.core.db import is_embedded
from solewatch.core.jobs import Job
from testkit.clock import clock_ahead
from testkit.processes import wait_for
from tests.operations.helpers import opened

LEASE = timedelta(seconds=2)


@pytest.fixture(scope="module")
def runtime(new_settings):
    with opened(new_settings()) as site:
        yield site.runtime


def enqueue(runtime, name, *arguments):
    with runtime.transaction() as tx:
        for argument in arguments:
            tx.enqueue(name, argument)


def test_a_job_is_run_again_only_if_it_did_not_finish(runtime):
    runs, release = Counter(), threading.Event()

    def run(what):
        runs[what] += 1
        if what == "slow":
            release.wait(120)
        if what == "flaky" and runs[what] < 3:
            raise OSError

    table = "workflow_status" if is_embedded(runtime.engine) else "dbos.workflow_status"
    for what, change in [
        ("its worker died", "status = 'PENDING', executor_id = 'gone'"),
        ("the engine gave up", "status = 'ERROR'"),
    ]:
        enqueue(runtime, "test", what)
        with runtime.engine.begin() as connection:
            connection.execute(sa.text(f"UPDATE {table} SET {change} WHERE status = 'ENQUEUED'"))
    with pytest.raises(ZeroDivisionError), runtime.transaction() as tx:
        tx.enqueue("test", "rolled back")
        raise ZeroDivisionError
    enqueue(runtime, "test", "slow", "flaky")

    with jobs.running(runtime.engine, {"test": Job(run)}, 1, LEASE):
        wait_for(lambda: runs["flaky"] == 3 and len(runs) == 4)  # which outlasts the lease
        release.set()
    assert runs == {"slow": 1, "flaky": 3, "its worker died": 1, "the engine gave up": 1}


def test_old_scans_never_stand_before_a_new_photo(runtime):
    old, analysed = [], threading.Event()

    def reanalyse(number):
        analysed.wait(120)
        old.append(number)

    by_name = {jobs.REANALYSE: Job(reanalyse), jobs.ANALYSE: Job(lambda _: old or analysed.set())}
    enqueue(runtime, jobs.REANALYSE, *range(5))
    enqueue(runtime, jobs.ANALYSE, "new")
    with jobs.running(runtime.engine, by_name, 1, LEASE):
        wait_for(lambda: len(old) == 5)
    assert analysed.is_set()


def test_chores_keep_their_pace_whatever_the_clock_does(runtime, monkeypatch):
    real_time, runs = time.time, []
    chore = {"chore": Job(lambda: runs.append(time.monotonic()), every=timedelta(seconds=0.2))}
    for hours in (2, 0, 8):  # ahead, corrected after a restart, and woken from a suspend
        monkeypatch.setattr(time, "time", lambda hours=hours: real_time() + 3600 * hours)
        with clock_ahead(hours=hours), jobs.running(runtime.engine, chore, 1, LEASE):
            runs.clear()
            wait_for(lambda: len(runs) >= 3)
        assert runs[2] - runs[0] >= 0.4


def test_a_migration_removes_the_schedules_that_the_engine_used_to_run(runtime):
    client = runtime.jobs._client
    client.create_schedule(schedule_name="sweep", workflow_name="scheduled", schedule="0 * * * * *")
    client.enqueue({"workflow_name": "scheduled", "queue_name": "other"})
    assert client.list_schedules() and client.list_workflows(name="scheduled")
    jobs.migrate(runtime.engine.url)
    assert client.list_schedules() == client.list_workflows(name="scheduled") == []
