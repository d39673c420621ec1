"""Sending a photo."""

from uuid import UUID

from fastapi import Request, Response
from starlette.concurrency import run_in_threadpool

from solewatch.accounts.routing import CurrentActor, CurrentCall, CurrentClinic, IdempotencyKey
from solewatch.analysis.photo import MAX_BYTES
from solewatch.care import wounds
from solewatch.clinic import Actor, Clinic
from solewatch.errors import Problem
from solewatch.http.problems import OUTAGES, as_problem
from solewatch.http.uploads import Upload, upload_reader
from solewatch.intake import service as intake
from solewatch.patients import access
from solewatch.patients import service as patients
from solewatch.triage import risk
from solewatch.web.page import CurrentPage
from solewatch.web.routing import page_router

router = page_router()


@router.get("/patients/{patient_id}/scan")
def scan_page(page: CurrentPage, call: CurrentCall, patient_id: UUID) -> Response:
    return page.show(
        "patient/scan",
        patient=patients.get(call, patient_id),
        wounds=wounds.list_wounds(call, patient_id),
        risk=risk.of_patient(call, patient_id),
        max_bytes=MAX_BYTES,
    )


@router.post("/patients/{patient_id}/scan")
async def send_photo(
    request: Request,
    clinic: CurrentClinic,
    actor: CurrentActor,
    patient_id: UUID,
    idempotency_key: IdempotencyKey = None,
) -> dict[str, str]:
    """For static/upload.js, which retries with the same key until it is answered."""
    with upload_reader(request, actor.id) as reader:
        upload = await reader.read(request)
        await run_in_threadpool(_address, clinic, actor, patient_id, upload)
        scan = await run_in_threadpool(intake.receive, clinic, actor, upload, idempotency_key)
    return {"location": f"/app/scans/{scan.id}"}


def _address(clinic: Clinic, actor: Actor, patient_id: UUID, upload: Upload) -> None:
    """Says whose photo it is. A fault becomes its refusal, which still carries the advice."""
    upload.fields["patient_id"] = [str(patient_id)]
    try:
        with clinic.call(actor) as call:
            access.check(call, patient_id)
    except (Problem, *OUTAGES) as error:
        upload.refusal = as_problem(error)
