"""Analyses finished scans again: old ones after a change of models, and ones that failed."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from uuid import UUID

from sqlalchemy import ColumnElement, and_, func, select

from solewatch.clinical.past import Past
from solewatch.core import jobs
from solewatch.core.process_pool import Crashed, ProcessPool
from solewatch.core.runtime import Runtime
from solewatch.errors import Problem
from solewatch.records.audit import service as audit
from solewatch.records.patients import access
from solewatch.records.scans import reading, results
from solewatch.records.scans.tables import Scan, StoredAnalysis
from solewatch.worker.scans import run_models
from solewatch.workflows.triage.refresh import refresh

log = logging.getLogger(__name__)

_RETRIABLE = and_(Scan.status == "failed", Scan.voided_at.is_(None))


def outdated(hashes: Mapping[str, str]) -> ColumnElement[bool]:
    """The scans that these models were not the last to see."""
    latest = (
        select(StoredAnalysis.key)
        .where(StoredAnalysis.scan_id == Scan.id, StoredAnalysis.by_model)
        .order_by(StoredAnalysis.created_at.desc())
        .limit(1)
    )
    current = func.coalesce(latest.scalar_subquery(), "").startswith(results.model_key(hashes))
    return and_(Scan.status == "done", Scan.voided_at.is_(None), ~current)


def request(runtime: Runtime, hashes: Mapping[str, str]) -> int:
    """Queues a job for each patient who has such scans, and says how many."""
    with runtime.transaction() as tx:
        owners = tx.db.scalars(select(Scan.patient_id).where(outdated(hashes)).distinct()).all()
    for patient_id in owners:
        with runtime.transaction() as tx:
            tx.enqueue(jobs.REANALYSE, patient_id)
    return len(owners)


def reanalyse(runtime: Runtime, pool: ProcessPool, hashes: Mapping[str, str], patient: str) -> None:
    """A patient's scans change in one commit, since a trend that mixes models can jump."""
    theirs = Scan.patient_id == UUID(patient), outdated(hashes)
    with runtime.transaction() as tx:
        scales = dict(tx.db.execute(select(Scan.id, Scan.scale_request).where(*theirs)).all())
    analyses = {}
    for scan_id, scale in scales.items():
        try:
            # Another outliner's results stay out of trends, so it would wipe this one.
            analyses[scan_id], _ = run_models(runtime, pool, scan_id, scale, "network")
        except (Crashed, Problem):
            log.warning("A scan keeps its old analysis", extra={"fields": {"scan": str(scan_id)}})

    with suppress(Problem), runtime.transaction() as tx:  # erased meanwhile
        patient_id = access.lock(tx, UUID(patient)).id
        past = Past(reading.case_of(tx, patient_id))
        for scan in tx.db.scalars(select(Scan).where(*theirs).order_by(Scan.captured_at)).all():
            if scan.id in analyses and scan.scale_request == scales[scan.id]:  # not rescaled since
                # An ulcer that is first seen in an overtaken photo must not reopen a wound.
                news = analyses[scan.id].regions and scan.outcome != "wound"
                stands = not (news and past.holds_scan(scan.id))
                results.add_model_result(tx, scan, analyses[scan.id], stands=stands)
                audit.record(tx, "scan.reanalyse", patient_id, scan.id)
        refresh(tx, patient_id)


def retry(runtime: Runtime, only: Sequence[UUID] = ()) -> list[UUID]:
    """Gives failed scans three more tries, and says which."""
    chosen = [_RETRIABLE, *([Scan.id.in_(only)] if only else [])]
    with runtime.transaction() as tx:
        scan_ids = tx.db.scalars(select(Scan.id).where(*chosen)).all()
    retried = []
    for scan_id in scan_ids:
        with suppress(Problem), runtime.transaction() as tx:  # erased meanwhile
            scan = access.lock_owner(tx, Scan, scan_id)
            if tx.db.scalar(select(Scan.id).where(Scan.id == scan_id, _RETRIABLE)):
                scan.status, scan.crashes = "queued", 0
                scan.failure_code = scan.failure_message = None
                tx.enqueue(jobs.ANALYSE, scan_id)
                audit.record(tx, "scan.retry", scan.patient_id, scan_id)
                refresh(tx, scan.patient_id)
                retried.append(scan_id)
    return retried
