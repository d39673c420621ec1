"""Answering alerts, and marking findings as known."""

from typing import get_args
from uuid import UUID

from fastapi import Response

from solewatch.accounts.routing import CurrentCall
from solewatch.clinic import Call
from solewatch.clinical.risk import LEVELS
from solewatch.fields import Paging
from solewatch.patients import service as patients
from solewatch.triage import service as triage
from solewatch.triage import worklist
from solewatch.triage.schemas import AlertView, NewKnownFinding, Resolution
from solewatch.web import wording
from solewatch.web.page import CurrentPage, Paged
from solewatch.web.routing import page_router

router = page_router()

CAN_BE_KNOWN = get_args(NewKnownFinding.model_fields["reason"].annotation)


def open_alerts(call: Call, patient_id: UUID) -> list[AlertView]:
    """Most urgent first."""
    alerts = worklist.alerts_of(call, patient_id, False, Paging(limit=1000)).items
    return sorted(alerts, key=lambda alert: -LEVELS.index(alert.level))


@router.get("/patients/{patient_id}/alerts")
def alerts_page(page: CurrentPage, call: CurrentCall, patient_id: UUID, paging: Paged) -> Response:
    patient = patients.get(call, patient_id)
    call.require("clinician")
    alerts = worklist.alerts_of(call, patient_id, True, paging)
    reports = triage.reports(call, patient_id, paging)
    return page.show("clinician/alerts", patient=patient, alerts=alerts, reports=reports)


@router.post("/alerts/{alert_id}/acknowledge")
def acknowledge(page: CurrentPage, call: CurrentCall, alert_id: UUID) -> Response:
    triage.acknowledge(call, alert_id)
    return page.back("The alert is in hand. It stays on the worklist until it is resolved.")


@router.post("/alerts/{alert_id}/resolve")
def resolve(page: CurrentPage, call: CurrentCall, alert_id: UUID) -> Response:
    triage.resolve(call, alert_id, page.typed.parsed(Resolution).note)
    return page.back("The alert is resolved.")


@router.post("/patients/{patient_id}/alerts/resolve")
def resolve_several(page: CurrentPage, call: CurrentCall, patient_id: UUID) -> Response:
    note, shown = page.typed.parsed(Resolution).note, page.typed["ids"].split()
    chosen = [alert for alert in open_alerts(call, patient_id) if str(alert.id) in shown]
    for alert in chosen:
        triage.resolve(call, alert.id, note)
    return page.back(f"{wording.count(len(chosen), 'alert')} resolved.")


@router.post("/patients/{patient_id}/known-findings")
def mark_known(page: CurrentPage, call: CurrentCall, patient_id: UUID) -> Response:
    triage.mark_known(call, patient_id, page.typed.parsed(NewKnownFinding))
    return page.back("Marked as known. Alerts already raised stay until they are resolved.")


@router.post("/known-findings/{finding_id}/end")
def end_known(page: CurrentPage, call: CurrentCall, finding_id: UUID) -> Response:
    triage.end_known(call, finding_id)
    return page.back("That finding will raise alerts again.")
