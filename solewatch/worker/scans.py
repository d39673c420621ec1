"""Analyses a scan, and commits the result with its risk and alerts.

Any error that escapes here is an outage: the job is retried, and no try of the scan's is used up.
"""

import logging
from uuid import UUID

from pydantic import TypeAdapter
from sqlalchemy import update

from solewatch import jobs
from solewatch.analysis.result import Analysis
from solewatch.analysis.scale import ScaleRequest
from solewatch.audit import service as audit
from solewatch.clinic import Clinic, Work
from solewatch.db import now
from solewatch.errors import Problem
from solewatch.history.pictures import original
from solewatch.metrics import CRASHES, SCANS_FINISHED, STAGE_SECONDS
from solewatch.patients import access
from solewatch.sandbox import Crashed, Sandbox
from solewatch.scans import results
from solewatch.scans.tables import UNFINISHED, Scan
from solewatch.triage.refresh import refresh
from solewatch.worker import child

MAX_CRASHES = 3

log = logging.getLogger(__name__)
_scale_request: TypeAdapter[ScaleRequest] = TypeAdapter(ScaleRequest)


def analyse(clinic: Clinic, sandbox: Sandbox, scan_id: UUID) -> None:
    with clinic.work() as work:
        claim = update(Scan).where(Scan.id == scan_id, Scan.status.in_(UNFINISHED))
        claim = claim.values(status="processing")
        claimed = work.db.execute(claim.returning(Scan.scale_request, Scan.uploaded_at)).first()
    if claimed is None:
        return  # an earlier run finished it, or its patient was erased
    STAGE_SECONDS.labels("wait").observe((now() - claimed.uploaded_at).total_seconds())
    outcome = outcome_of(clinic, sandbox, scan_id, claimed.scale_request)

    with STAGE_SECONDS.labels("commit").time(), clinic.work() as work:
        try:
            scan = access.lock_owner(work, Scan, scan_id)
        except Problem:
            return  # erased meanwhile
        if scan.status not in UNFINISHED or not _apply(work, scan, outcome):
            return
        audit.record(work, "scan.analyse", scan.patient_id, scan.id)
        result = scan.failure_code or "done"
        refresh(work, scan.patient_id)
    clinic.scan_finished.ring(scan_id)
    SCANS_FINISHED.labels(result).inc()


def outcome_of(
    clinic: Clinic, sandbox: Sandbox, scan_id: UUID, scale_request: object
) -> Analysis | Problem | Crashed:
    scale = _scale_request.validate_python(scale_request)
    try:
        with STAGE_SECONDS.labels("fetch").time():
            photo = original(clinic, scan_id)
        with STAGE_SECONDS.labels("analyse").time():
            return sandbox.run(child.analyse, clinic.settings.models_dir, photo, scale)
    except Crashed as crash:
        CRASHES.inc()
        log.warning("An analysis failed: %s", crash, extra={"fields": {"scan": str(scan_id)}})
        return crash
    except Problem as refusal:
        return refusal


def _apply(work: Work, scan: Scan, outcome: Analysis | Problem | Crashed) -> bool:
    """Says whether the scan is now finished."""
    if isinstance(outcome, Analysis):
        results.add_model_result(work, scan, outcome)
        return True
    if isinstance(outcome, Crashed):
        scan.crashes += 1
        if scan.crashes < MAX_CRASHES:
            scan.status = "queued"
            work.enqueue(jobs.ANALYSE, scan.id)
            return False
        outcome = Problem(
            "analysis_crashed", f"The analysis failed {MAX_CRASHES} times: {outcome}."
        )
    scan.status, scan.failure_code, scan.failure_message = "failed", outcome.code, outcome.message
    return True
