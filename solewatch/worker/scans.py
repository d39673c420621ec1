"""Analyses a scan, and commits the result with its risk and alerts.

Any error that escapes here is an outage: the job is retried, and no try of the scan's is used up.
"""

import logging
from contextlib import suppress
from typing import NamedTuple
from uuid import UUID

from pydantic import TypeAdapter
from sqlalchemy import update

from solewatch import jobs
from solewatch.analysis import Outliner
from solewatch.analysis.result import Analysis
from solewatch.analysis.scale import ScaleRequest
from solewatch.audit import service as audit
from solewatch.clinic import Clinic, Work
from solewatch.db import now
from solewatch.errors import Problem
from solewatch.history.pictures import original
from solewatch.http.problems import OUTAGES
from solewatch.metrics import CRASHES, SCANS_FINISHED, STAGE_SECONDS
from solewatch.patients import access
from solewatch.sandbox import Crashed, Sandbox
from solewatch.scans import results
from solewatch.scans.previews import NewPreview
from solewatch.scans.tables import UNFINISHED, Scan
from solewatch.triage import alerts
from solewatch.triage.refresh import refresh
from solewatch.worker import child

MAX_CRASHES = 3

log = logging.getLogger(__name__)
_scale_request: TypeAdapter[ScaleRequest] = TypeAdapter(ScaleRequest)


class Examined(NamedTuple):
    analysis: Analysis
    preview: bytes


Outcome = Examined | Problem | Crashed


def analyse(clinic: Clinic, sandbox: Sandbox, scan_id: UUID) -> None:
    with clinic.head_start.job(scan_id) as begun:
        with clinic.work() as work:
            claim = update(Scan).where(Scan.id == scan_id, Scan.status.in_(UNFINISHED))
            claim = claim.values(status="processing")
            claimed = work.db.execute(claim.returning(Scan.scale_request, Scan.uploaded_at)).first()
            if claimed is None:
                return  # an earlier run finished it, or its patient was erased
            preview = NewPreview(work)
        STAGE_SECONDS.labels("wait").observe((now() - claimed.uploaded_at).total_seconds())
        try:
            how = claimed.scale_request, clinic.settings.outliner
            outcome = begun.result() if begun else outcome_of(clinic, sandbox, scan_id, *how)
            with STAGE_SECONDS.labels("commit").time():
                _commit(clinic, scan_id, outcome, preview)
        finally:
            preview.tidy()


def outcome_of(
    clinic: Clinic, sandbox: Sandbox, scan_id: UUID, scale_request: object, outliner: Outliner
) -> Outcome:
    try:
        with STAGE_SECONDS.labels("fetch").time():
            photo = original(clinic, scan_id)
    except Problem as loss:
        return loss
    return examine(clinic, sandbox, photo, scale_request, outliner)


def examine(
    clinic: Clinic, sandbox: Sandbox, photo: bytes, scale_request: object, outliner: Outliner
) -> Outcome:
    scale, models = _scale_request.validate_python(scale_request), clinic.settings.models_dir
    try:
        with STAGE_SECONDS.labels("analyse").time():
            found = sandbox.run(child.analyse_with_preview, models, photo, scale, outliner)
            return Examined(*found)
    except Crashed as crash:
        CRASHES.inc()
        return crash
    except Problem as refusal:
        return refusal


def _commit(clinic: Clinic, scan_id: UUID, outcome: Outcome, preview: NewPreview) -> None:
    if isinstance(outcome, Examined):
        preview.write(outcome.preview)
    try:
        result = _store(clinic, scan_id, outcome, preview)
    except OUTAGES:
        raise
    except Exception:  # another try would only repeat it
        log.exception("A result could not be stored", extra={"fields": {"scan": str(scan_id)}})
        result = _fail_without_triage(clinic, scan_id)
    if result:
        clinic.scan_finished.ring(scan_id)
        SCANS_FINISHED.labels(result).inc()


def _store(clinic: Clinic, scan_id: UUID, outcome: Outcome, preview: NewPreview) -> str | None:
    """Says how the scan has finished, if it has."""
    with clinic.work() as work:
        try:
            scan = access.lock_owner(work, Scan, scan_id)
        except Problem:
            return None  # erased meanwhile
        if scan.status not in UNFINISHED or not _apply(work, scan, outcome):
            return None
        audit.record(work, "scan.analyse", scan.patient_id, scan.id)
        preview.attach(work, scan_id)
        refresh(work, scan.patient_id)
        return scan.failure_code or "done"


def _fail_without_triage(clinic: Clinic, scan_id: UUID) -> str | None:
    with suppress(Problem), clinic.work() as work:  # erased meanwhile
        scan = access.lock_owner(work, Scan, scan_id)
        scan.status, scan.failure_code = "failed", "triage_failed"
        scan.failure_message = "The result could not be worked out. The foot team has been told."
        alerts.raise_without_triage(work, scan)
        with suppress(Exception), work.savepoint():  # it works if only the result was at fault
            refresh(work, scan.patient_id)
        return scan.failure_code
    return None


def _apply(work: Work, scan: Scan, outcome: Outcome) -> bool:
    """Says whether the scan is now finished."""
    if isinstance(outcome, Examined):
        results.add_model_result(work, scan, outcome.analysis)
        return True
    if isinstance(outcome, Crashed):
        log.warning("An analysis failed: %s", outcome, extra={"fields": {"scan": str(scan.id)}})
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
