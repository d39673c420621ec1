from contextlib import suppress
from typing import Annotated
from uuid import UUID

from fastapi import Body, Request
from starlette.concurrency import run_in_threadpool

from solewatch.accounts.routing import (
    CurrentActor,
    CurrentCall,
    CurrentClinic,
    IdempotencyKey,
    Limit,
    Offset,
    Paged,
    closed_router,
)
from solewatch.clinical.risk import Risk
from solewatch.errors import Problem
from solewatch.fields import Page, Paging, deferring
from solewatch.http.problems import as_problem
from solewatch.triage import risk, service, worklist
from solewatch.triage.schemas import (
    AlertView,
    KnownFindingView,
    NewKnownFinding,
    NextToReview,
    QueuedScan,
    RedFlags,
    ReportReply,
    ReportView,
    Resolution,
    WorklistRow,
)

router = closed_router("Triage")


@router.post("/patients/{patient_id}/symptoms", status_code=201)
async def report_symptoms(
    request: Request,
    clinic: CurrentClinic,
    actor: CurrentActor,
    patient_id: UUID,
    flags: Annotated[RedFlags, Body(), deferring("body")],
    idempotency_key: IdempotencyKey = None,
) -> ReportReply:
    """Report red flags with no photo. A refusal has `risk` too, and keeps those it can read."""

    def report(flags: RedFlags) -> Risk:
        try:
            with clinic.call(actor) as call:
                return service.report_symptoms(call, patient_id, flags, idempotency_key)
        except Exception as error:
            problem = as_problem(error)
            problem.members["risk"] = risk.of_unrecorded(flags, clinic.settings.clinic_phone)
            raise problem from None

    given: object = flags
    if isinstance(given, Problem):
        with suppress(ValueError, AttributeError):  # it may be no JSON object at all
            fields = {name.lower(): [value] for name, value in (await request.json()).items()}
            try:
                given.members["risk"] = await run_in_threadpool(report, RedFlags.salvaged(fields))
            except Problem as unrecorded:
                given.members["risk"] = unrecorded.members["risk"]
        raise given
    return ReportReply(risk=await run_in_threadpool(report, flags))


@router.get("/patients/{patient_id}/symptoms")
def list_symptoms(call: CurrentCall, patient_id: UUID, paging: Paged) -> Page[ReportView]:
    """Newest first, with those sent along with photos."""
    return service.reports(call, patient_id, paging)


@router.get("/worklist")
def get_worklist(call: CurrentCall, offset: Offset = 0, limit: Limit = 500) -> Page[WorklistRow]:
    """The caller's patients who have an unresolved alert, most urgent first."""
    return worklist.worklist(call, Paging(offset, limit))


@router.get("/review-queue")
def get_review_queue(call: CurrentCall, paging: Paged) -> Page[QueuedScan]:
    """Unreviewed scans that have no unresolved alert, oldest first."""
    return worklist.review_queue(call, paging)


@router.get("/review-queue/next")
def get_next_to_review(call: CurrentCall, after: UUID | None = None) -> NextToReview:
    """The most urgent photo that waits for a look, or the one that follows the scan `after`."""
    return NextToReview(scan_id=worklist.next_to_review(call, after))


@router.get("/patients/{patient_id}/alerts")
def list_alerts(
    call: CurrentCall, patient_id: UUID, paging: Paged, resolved_too: bool = False
) -> Page[AlertView]:
    """Newest first."""
    return worklist.alerts_of(call, patient_id, resolved_too, paging)


@router.post("/alerts/{alert_id}/acknowledge")
def acknowledge_alert(call: CurrentCall, alert_id: UUID) -> AlertView:
    """Say that it is in hand. It stays on the worklist, and is not escalated."""
    return service.acknowledge(call, alert_id)


@router.post("/alerts/{alert_id}/resolve")
def resolve_alert(
    call: CurrentCall, alert_id: UUID, resolution: Resolution | None = None
) -> AlertView:
    return service.resolve(call, alert_id, resolution.note if resolution else None)


@router.post("/patients/{patient_id}/known-findings", status_code=201)
def mark_finding_known(
    call: CurrentCall, patient_id: UUID, new: NewKnownFinding
) -> KnownFindingView:
    """Keep one finding that is under care from alerting at each upload."""
    return service.mark_known(call, patient_id, new)


@router.get("/patients/{patient_id}/known-findings")
def list_known_findings(call: CurrentCall, patient_id: UUID) -> list[KnownFindingView]:
    return service.known_findings(call, patient_id)


@router.delete("/known-findings/{finding_id}", status_code=204)
def end_known_finding(call: CurrentCall, finding_id: UUID) -> None:
    service.end_known(call, finding_id)
