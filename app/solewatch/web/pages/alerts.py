"""Answering alerts, and marking findings as known."""

from collections.abc import Callable, Sequence
from typing import get_args
from uuid import UUID

from fastapi import Response

from solewatch.api.routing import UserTx
from solewatch.clinical.risk import LEVELS
from solewatch.core.fields import Paging
from solewatch.core.runtime import UserTransaction
from solewatch.errors import Problem
from solewatch.records.patients import service as patients
from solewatch.web import wording
from solewatch.web.forms import by_field
from solewatch.web.page import CurrentPage, Paged, PageRequest
from solewatch.web.routing import page_router
from solewatch.workflows.triage import service as triage
from solewatch.workflows.triage import worklist
from solewatch.workflows.triage.schemas import AlertView, Effects, NewKnownFinding, Resolution

router = page_router()

CAN_BE_KNOWN = get_args(NewKnownFinding.model_fields["reason"].annotation)


def open_alerts(tx: UserTransaction, patient_id: UUID) -> list[AlertView]:
    """Most urgent first."""
    alerts = worklist.alerts_of(tx, patient_id, False, Paging(limit=1000)).items
    return sorted(alerts, key=lambda alert: -LEVELS.index(alert.level))


def effects_or_refusal(dry_run: Callable[[], Effects]) -> Effects | Problem:
    """For parts/effects.html, which says what a change would do, or why it would be refused."""
    try:
        return dry_run()
    except Problem as problem:
        return by_field(problem)


@router.get("/patients/{patient_id}/alerts")
def alerts_page(
    page: CurrentPage, tx: UserTx, patient_id: UUID, paging: Paged, already: str = ""
) -> Response:
    patient = patients.get(tx, patient_id)
    tx.require("clinician")
    return page.show(
        "clinician/alerts",
        patient=patient,
        alerts=worklist.alerts_of(tx, patient_id, True, paging),
        reports=triage.reports(tx, patient_id, paging),
        already=_named(tx, patient_id, already.split(",")) if already else [],
    )


@router.post("/alerts/{alert_id}/acknowledge")
def acknowledge(page: CurrentPage, tx: UserTx, alert_id: UUID) -> Response:
    triage.acknowledge(tx, alert_id)
    return page.back("The alert is in hand. It stays on the worklist until it is resolved.")


@router.post("/alerts/{alert_id}/resolve")
def resolve(page: CurrentPage, tx: UserTx, alert_id: UUID) -> Response:
    alert = triage.resolve(tx, alert_id, page.typed.parsed(Resolution).note)
    return _after_resolving(page, [alert])


@router.post("/patients/{patient_id}/alerts/resolve")
def resolve_several(page: CurrentPage, tx: UserTx, patient_id: UUID) -> Response:
    note, shown = page.typed.parsed(Resolution).note, page.typed["ids"].split()
    resolved = [triage.resolve(tx, it.id, note) for it in _named(tx, patient_id, shown)]
    return _after_resolving(page, resolved)


@router.post("/patients/{patient_id}/known-findings")
def mark_known(page: CurrentPage, tx: UserTx, patient_id: UUID) -> Response:
    triage.mark_known(tx, patient_id, page.typed.parsed(NewKnownFinding))
    return page.back("Marked as known. Alerts already raised stay until they are resolved.")


@router.post("/known-findings/{finding_id}/end")
def end_known(page: CurrentPage, tx: UserTx, finding_id: UUID) -> Response:
    triage.end_known(tx, finding_id)
    return page.back("That finding will raise alerts again.")


def _named(tx: UserTransaction, patient_id: UUID, ids: Sequence[str]) -> list[AlertView]:
    alerts = [*open_alerts(tx, patient_id)]
    alerts += worklist.alerts_of(tx, patient_id, True, Paging(limit=1000)).items
    return list({it.id: it for it in alerts if str(it.id) in ids}.values())


def _after_resolving(page: PageRequest, alerts: Sequence[AlertView]) -> Response:
    """A notice may name nobody, so the page of past alerts says which colleague was first."""
    late = [str(it.id) for it in alerts if it.already_resolved]
    notice = f"{wording.count(len(alerts) - len(late), 'alert')} resolved."
    if not late:
        return page.back(notice)
    notice = f"{notice} " if len(late) < len(alerts) else ""
    notice += f"{wording.count(len(late), 'alert')} had already ended."
    if page.typed["note"].strip():
        notice += " Your note is kept."
    return page.go(f"/app/patients/{alerts[0].patient_id}/alerts?already={','.join(late)}", notice)
