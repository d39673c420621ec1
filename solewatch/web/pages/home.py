"""Where each role starts, and what each sees of a patient first."""

from uuid import UUID

from fastapi import Response

from solewatch.accounts.routing import CurrentCall
from solewatch.care import examinations, messages
from solewatch.clinic import Call
from solewatch.fields import Paging
from solewatch.history import dashboard
from solewatch.patients import service as patients
from solewatch.patients import sharing
from solewatch.review import corrections
from solewatch.triage import service as triage
from solewatch.web.page import CurrentPage, Page
from solewatch.web.pages.alerts import CAN_BE_KNOWN, open_alerts
from solewatch.web.pages.decisions import waiting_corrections
from solewatch.web.routing import page_router

router = page_router()

_LATEST = Paging(limit=3)


@router.get("")
def home(page: CurrentPage, call: CurrentCall) -> Response:
    if call.actor.role in ("clinician", "admin"):
        return page.go("/app/worklist" if call.actor.role == "clinician" else "/app/admin")
    me = patients.me(call)
    if me.patient_id:
        return page.go(f"/app/patients/{me.patient_id}")
    dependants = [(patients.get(call, id), dashboard.get(call, id)) for id in me.patient_ids]
    return page.show("patient/dependants", me=me, dependants=dependants)


@router.get("/patients/{patient_id}")
def patient_page(page: CurrentPage, call: CurrentCall, patient_id: UUID) -> Response:
    if call.actor.role == "clinician":
        return _record(page, call, patient_id)
    return page.show(
        "patient/dashboard",
        patient=patients.get(call, patient_id),
        summary=dashboard.get(call, patient_id),
        corrections=corrections.list_corrections(call, patient_id),
        messages=messages.list_messages(call, patient_id, _LATEST),
    )


def _record(page: Page, call: Call, patient_id: UUID) -> Response:
    summary, history = dashboard.with_history(call, patient_id)
    return page.show(
        "clinician/record",
        patient=patients.get(call, patient_id),
        summary=summary,
        history=history,
        alerts=open_alerts(call, patient_id),
        known=triage.known_findings(call, patient_id),
        can_be_known=CAN_BE_KNOWN,
        examinations=examinations.list_examinations(call, patient_id),
        messages=messages.list_messages(call, patient_id, _LATEST),
        access=sharing.describe(call, patient_id),
        corrections=waiting_corrections(call, patient_id),
    )
