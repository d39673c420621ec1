"""Starts the worker's child processes and threads."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import timedelta
from functools import partial
from uuid import UUID

from solewatch import jobs, loose_blobs
from solewatch.analysis import manifest
from solewatch.clinic import Clinic
from solewatch.exports.erasure import ERASE_BLOBS, erase_blobs
from solewatch.jobs import Job
from solewatch.notifications.events import CALL_WEBHOOK, SEND_MAIL
from solewatch.sandbox import Sandbox
from solewatch.worker import child, chores, mail, reanalysis, scans, webhook

_TWO_DAYS_OF_TRIES = {"longest_pause_s": 600, "max_tries": 300}


@contextmanager
def running(clinic: Clinic) -> Iterator[None]:
    settings = clinic.settings
    hashes = manifest.verify(settings.models_dir).analysis_hashes
    sweep_every_s = max(1, min(30, round(settings.upload_timeout_s / 2)))
    prepare = partial(child.load_models, settings.models_dir, settings.outliner)
    sandbox = Sandbox(settings.analysis_processes, settings.analysis_timeout_s, prepare)
    by_name = {
        jobs.ANALYSE: Job(lambda scan_id: scans.analyse(clinic, sandbox, UUID(scan_id))),
        jobs.REANALYSE: Job(partial(reanalysis.reanalyse, clinic, sandbox, hashes)),
        ERASE_BLOBS: Job(partial(erase_blobs, clinic), longest_pause_s=60),
        SEND_MAIL: Job(partial(mail.send, clinic), None, **_TWO_DAYS_OF_TRIES),
        CALL_WEBHOOK: Job(partial(webhook.call, clinic), None, **_TWO_DAYS_OF_TRIES),
        "watch_patients": Job(partial(chores.watch_patients, clinic), cron="0 * * * * *"),
        "sweep": Job(partial(loose_blobs.sweep, clinic), cron=f"*/{sweep_every_s} * * * * *"),
        "forget_expired": Job(partial(chores.forget_expired, clinic), cron="0 0 * * * *"),
    }
    # Two more than can run, so that the next photo is fetched while this one is analysed.
    slots = settings.analysis_processes + 2
    examine = partial(scans.examine, clinic, sandbox, outliner=settings.outliner)
    with closing(sandbox), clinic.head_start.accepting(examine):
        sandbox.start()
        with jobs.running(clinic.engine, by_name, slots, timedelta(seconds=settings.job_lease_s)):
            yield
