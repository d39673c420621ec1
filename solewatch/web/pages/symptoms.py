"""Reporting warning signs with no photo."""

from uuid import UUID

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse

from solewatch.accounts.routing import CurrentCall, IdempotencyKey
from solewatch.clinic import Actor
from solewatch.patients import service as patients
from solewatch.triage import risk
from solewatch.triage import service as triage
from solewatch.triage.schemas import RedFlags, ReportReply
from solewatch.web import csrf, forms
from solewatch.web.page import HOME, CurrentPage
from solewatch.web.routing import PageRoute


class _SymptomsRoute(PageRoute):
    async def identify(self, request: Request) -> Actor:
        """Reads the answers first, so that someone whose login has ended still gets the advice."""
        if request.method == "POST":
            request.state.typed = await forms.read(request)
        return await super().identify(request)


router = APIRouter(prefix=HOME, route_class=_SymptomsRoute, include_in_schema=False)


@router.get("/patients/{patient_id}/symptoms")
def symptoms_page(page: CurrentPage, call: CurrentCall, patient_id: UUID) -> Response:
    patient = patients.get(call, patient_id)
    return page.show("patient/symptoms", patient=patient, risk=risk.of_patient(call, patient_id))


@router.post("/patients/{patient_id}/symptoms")
def report_symptoms(
    page: CurrentPage, call: CurrentCall, patient_id: UUID, idempotency_key: IdempotencyKey = None
) -> Response:
    """For the form itself, and for static/signs.js, which retries with one key."""
    flags = page.typed.parsed(RedFlags)
    reply = ReportReply(risk=triage.report_symptoms(call, patient_id, flags, idempotency_key))
    if csrf.HEADER in page.request.headers:
        return JSONResponse(reply.model_dump(mode="json"))
    return page.go(f"/app/patients/{patient_id}", "Your answers were sent.")
