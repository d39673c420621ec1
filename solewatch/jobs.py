"""The only file that knows the job engine, DBOS.

A job is a name and a few ids. It runs at least once, so each must be safe to repeat.
"""

import logging
import threading
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, SetEnqueueOptions
from sqlalchemy.orm import Session

from solewatch.db import now

ANALYSE = "analyse"

_APPLICATION = "solewatch"
_VERSION = "1"  # pinned, or a new release would leave the old one's jobs waiting for ever
_SCANS, _OTHER = "scans", "other"
_KEEP_FINISHED = timedelta(hours=1)

log = logging.getLogger(__name__)
_running_here = threading.Event()


@dataclass(frozen=True)
class Job:
    run: Callable[..., None]
    cron: str | None = None
    """With seconds first. A scheduled job is not retried, since it comes round again."""
    longest_pause_s: float = 15
    max_tries: int | None = None


class Jobs:
    def __init__(self, engine: sa.Engine) -> None:
        self._client = DBOSClient(
            system_database_engine=engine,
            serializer=DBOSPortableJSONSerializer(),
            application_name=_APPLICATION,
            retry_connection_errors=False,
        )

    def enqueue(self, db: Session, name: str, *arguments: object) -> None:
        """The job exists only if `db` commits."""
        queue = _queue_of(name)
        self._client.enqueue_in_transaction(
            db,
            {"workflow_name": "job", "queue_name": queue, "app_version": _VERSION},
            name,
            [str(argument) for argument in arguments],
            1,
        )
        sa.event.listen(db, "after_commit", lambda _: _wake(queue), once=True)


def migrate(url: sa.URL) -> None:
    DBOS.migrate(url.render_as_string(hide_password=False))


@contextmanager
def running(
    engine: sa.Engine, jobs: Mapping[str, Job], scan_slots: int, lease: timedelta
) -> Iterator[None]:
    """Works through the queues on background threads."""
    rescue_every_s = max(1, min(15, round(lease.total_seconds() / 2)))
    jobs = {
        **jobs,
        "rescue": Job(lambda: _rescue(lease), cron=f"*/{rescue_every_s} * * * * *"),
        "prune": Job(_prune, cron="0 */10 * * * *"),
    }
    DBOS(
        config={
            "name": _APPLICATION,
            "application_version": _VERSION,
            "executor_id": str(uuid.uuid4()),
            "system_database_url": engine.url.render_as_string(hide_password=False),
            "system_database_engine": engine,
            "serializer": DBOSPortableJSONSerializer(),
            "run_migrations": False,
            "use_listen_notify": False,
            "scheduler_polling_interval_sec": 5,
            "log_level": "WARNING",
        }
    )

    @DBOS.step(name="attempt")
    def attempt(name: str, arguments: list[str]) -> bool:
        try:
            jobs[name].run(*arguments)
        except Exception:
            # Not raised, because the engine would store its text, which may quote a record.
            log.exception("Job %s did not finish", name)
            return False
        finally:
            _wake(_queue_of(name))
        return True

    @DBOS.workflow(name="job")
    def job(name: str, arguments: list[str], tries: int) -> None:
        if not attempt(name, arguments) and tries != jobs[name].max_tries:
            pause_s = min(2 ** min(tries - 1, 20), jobs[name].longest_pause_s)
            with SetEnqueueOptions(delay_seconds=pause_s):
                DBOS.enqueue_workflow(_queue_of(name), job, name, arguments, tries + 1)

    @DBOS.workflow(name="scheduled")
    def scheduled(_: datetime, name: Any) -> None:
        attempt(name, [])

    try:
        DBOS.launch()
        for queue, slots in ((_SCANS, scan_slots), (_OTHER, 4)):
            DBOS.register_queue(queue, worker_concurrency=slots, polling_interval_sec=0.25)
        DBOS.apply_schedules(
            [
                {"schedule_name": name, "workflow_fn": scheduled, "schedule": cron, "context": name}
                for name in jobs
                if (cron := jobs[name].cron)
            ]
        )
        _running_here.set()
        yield
    finally:
        _running_here.clear()
        DBOS.destroy(destroy_registry=True, workflow_completion_timeout_sec=20)


def _queue_of(name: str) -> str:
    return _SCANS if name == ANALYSE else _OTHER


def _wake(queue: str) -> None:
    if _running_here.is_set():
        DBOS.wake_queue(queue)


def _rescue(lease: timedelta) -> None:
    """A killed worker's jobs stay pending for ever unless they are put back."""
    for queue in (_SCANS, _OTHER):
        started_before = (now() - lease).isoformat()
        if lost := _find(status="PENDING", queue_name=queue, dequeued_before=started_before):
            DBOS.resume_workflows(lost, queue_name=queue)


def _prune() -> None:
    while finished := _find(completed_before=(now() - _KEEP_FINISHED).isoformat()):
        DBOS.delete_workflows(finished)


def _find(**filters: Any) -> list[str]:
    found = DBOS.list_workflows(**filters, load_input=False, load_output=False, limit=500)
    return [workflow.workflow_id for workflow in found]
