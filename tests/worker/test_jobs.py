import threading
from collections import Counter
from datetime import timedelta

import pytest
import sqlalchemy as sa

from solewatch import jobs
from solewatch.db import is_embedded
from solewatch.jobs import Job
from tests.operations.helpers import opened
from tests.processes import wait_for

LEASE = timedelta(seconds=2)


@pytest.fixture(scope="module")
def clinic(new_settings):
    with opened(new_settings()) as site:
        yield site.clinic


def enqueue(clinic, name, *arguments):
    with clinic.work() as work:
        for argument in arguments:
            work.enqueue(name, argument)


def test_a_job_is_run_again_only_if_it_did_not_finish(clinic):
    runs, release = Counter(), threading.Event()

    def run(what):
        runs[what] += 1
        if what == "slow":
            release.wait(120)
        if what == "flaky" and runs[what] < 3:
            raise OSError

    table = "workflow_status" if is_embedded(clinic.engine) else "dbos.workflow_status"
    for what, change in [
        ("its worker died", "status = 'PENDING', executor_id = 'gone'"),
        ("the engine gave up", "status = 'ERROR'"),
    ]:
        enqueue(clinic, "test", what)
        with clinic.engine.begin() as connection:
            connection.execute(sa.text(f"UPDATE {table} SET {change} WHERE status = 'ENQUEUED'"))
    with pytest.raises(ZeroDivisionError), clinic.work() as work:
        work.enqueue("test", "rolled back")
        raise ZeroDivisionError
    enqueue(clinic, "test", "slow", "flaky")

    with jobs.running(clinic.engine, {"test": Job(run)}, 1, LEASE):
        wait_for(lambda: runs["flaky"] == 3 and len(runs) == 4)  # which outlasts the lease
        release.set()
    assert runs == {"slow": 1, "flaky": 3, "its worker died": 1, "the engine gave up": 1}


def test_old_scans_never_stand_before_a_new_photo(clinic):
    old, analysed = [], threading.Event()

    def reanalyse(number):
        analysed.wait(120)
        old.append(number)

    by_name = {jobs.REANALYSE: Job(reanalyse), jobs.ANALYSE: Job(lambda _: old or analysed.set())}
    enqueue(clinic, jobs.REANALYSE, *range(5))
    enqueue(clinic, jobs.ANALYSE, "new")
    with jobs.running(clinic.engine, by_name, 1, LEASE):
        wait_for(lambda: len(old) == 5)
    assert analysed.is_set()
