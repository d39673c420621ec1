"""Sending a photo, or warning signs alone."""

from datetime import datetime
from uuid import UUID

from fastapi import Request, Response
from starlette.concurrency import run_in_threadpool

from solewatch.accounts.routing import CurrentActor, CurrentCall, CurrentClinic, IdempotencyKey
from solewatch.analysis.photo import MAX_BYTES
from solewatch.care import wounds
from solewatch.clinic import Actor, Call, Clinic
from solewatch.db import now
from solewatch.errors import Problem
from solewatch.fields import Input, PastTime
from solewatch.http.problems import OUTAGES, as_problem
from solewatch.http.uploads import Upload, upload_reader
from solewatch.intake import service as intake
from solewatch.patients import access
from solewatch.patients import service as patients
from solewatch.triage import service as triage
from solewatch.triage.schemas import RedFlags
from solewatch.web.forms import Typed, refused
from solewatch.web.page import CurrentPage
from solewatch.web.pages.wounds import new_wound_at
from solewatch.web.routing import page_router

router = page_router()


class _NewWoundChoice(Input):
    place: str
    asked_at: PastTime


@router.get("/patients/{patient_id}/scan")
def scan_page(page: CurrentPage, call: CurrentCall, patient_id: UUID) -> Response:
    return page.show(
        "patient/scan",
        patient=patients.get(call, patient_id),
        wounds=wounds.list_wounds(call, patient_id),
        asked_at=now().isoformat(),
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


@router.get("/patients/{patient_id}/symptoms")
def symptoms_page(page: CurrentPage, call: CurrentCall, patient_id: UUID) -> Response:
    return page.show("patient/symptoms", patient=patients.get(call, patient_id))


@router.post("/patients/{patient_id}/symptoms")
def report_symptoms(page: CurrentPage, call: CurrentCall, patient_id: UUID) -> Response:
    triage.report_symptoms(call, patient_id, page.typed.parsed(RedFlags))
    return page.go(f"/app/patients/{patient_id}", "Your answers are saved.")


def _address(clinic: Clinic, actor: Actor, patient_id: UUID, upload: Upload) -> None:
    """Says whose photo it is, and of which wound. A fault refuses it, which keeps its red flags."""
    fields = upload.fields
    fields["patient_id"] = [str(patient_id)]
    about_new = Typed(
        (it, fields.pop(it)[0]) for it in _NewWoundChoice.model_fields if it in fields
    )
    try:
        with clinic.call(actor) as call:
            access.check(call, patient_id)
            if fields.get("wound_id") == ["new"] and not upload.refusal:
                if not about_new["place"]:
                    raise refused({"place": "Say where the new wound is"})
                new = about_new.parsed(_NewWoundChoice)
                fields["wound_id"] = [str(_open_once(call, patient_id, new.place, new.asked_at))]
    except (Problem, *OUTAGES) as error:
        upload.refusal = as_problem(error)


def _open_once(call: Call, patient_id: UUID, place: str, asked_at: datetime) -> UUID:
    """A wound at that place which is newer than the form was opened by an earlier try."""
    new = new_wound_at(place)
    access.lock(call, patient_id)
    for wound in wounds.list_wounds(call, patient_id):
        if (wound.side, wound.site) == (new.side, new.site) and wound.created_at > asked_at:
            return wound.id
    return wounds.open_wound(call, patient_id, new).id
