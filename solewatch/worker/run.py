"""Starts the worker's child processes and threads."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import timedelta
from functools import partial
from uuid import UUID

from solewatch import jobs
from solewatch.clinic import Clinic
from solewatch.jobs import Job
from solewatch.notifications.events import CALL_WEBHOOK, SEND_MAIL
from solewatch.sandbox import Sandbox
from solewatch.worker import child, chores, mail, scans, webhook

_TWO_DAYS_OF_TRIES = {"longest_pause_s": 600, "max_tries": 300}


@contextmanager
def running(clinic: Clinic) -> Iterator[None]:
    settings = clinic.settings
    prepare = partial(child.load_models, settings.models_dir)
    sandbox = Sandbox(settings.analysis_processes, settings.analysis_timeout_s, prepare)
    by_name = {
        jobs.ANALYSE: Job(lambda scan_id: scans.analyse(clinic, sandbox, UUID(scan_id))),
        SEND_MAIL: Job(partial(mail.send, clinic), None, **_TWO_DAYS_OF_TRIES),
        CALL_WEBHOOK: Job(partial(webhook.call, clinic), None, **_TWO_DAYS_OF_TRIES),
        "watch_patients": Job(partial(chores.watch_patients, clinic), cron="0 * * * * *"),
        "forget_expired": Job(partial(chores.forget_expired, clinic), cron="0 0 * * * *"),
    }
    # Two more than can run, so that the next photo is fetched while this one is analysed.
    slots = settings.analysis_processes + 2
    with closing(sandbox):
        sandbox.start()
        with jobs.running(clinic.engine, by_name, slots, timedelta(seconds=settings.job_lease_s)):
            yield
