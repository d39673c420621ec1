"""The examination form, by itself or as part of a review."""

from uuid import UUID

from fastapi import Response

from solewatch.accounts.routing import CurrentCall
from solewatch.care import examinations, wounds
from solewatch.clinical.examination import Findings
from solewatch.patients import service as patients
from solewatch.web.forms import refused
from solewatch.web.page import CurrentPage, Page
from solewatch.web.routing import page_router
from solewatch.wounds.schemas import NewExamination

router = page_router()


@router.get("/patients/{patient_id}/examination")
def examination_page(page: CurrentPage, call: CurrentCall, patient_id: UUID) -> Response:
    patient = patients.get(call, patient_id)
    call.require("clinician")
    on_record = wounds.list_wounds(call, patient_id)
    return page.show("clinician/examination", patient=patient, wounds=on_record)


@router.post("/patients/{patient_id}/examination")
def record_examination(page: CurrentPage, call: CurrentCall, patient_id: UUID) -> Response:
    if not (new := typed_examination(page)):
        raise refused({"": "Record at least one finding"})
    examinations.record(call, patient_id, new)
    return page.go(f"/app/patients/{patient_id}#examinations", "The examination is recorded.")


@router.post("/examinations/{examination_id}/void")
def void_examination(page: CurrentPage, call: CurrentCall, examination_id: UUID) -> Response:
    examinations.void(call, examination_id)
    return page.back("The examination is voided, with its alerts.")


def typed_examination(page: Page) -> NewExamination | None:
    """None if the form was left blank."""
    typed = page.typed
    if not any(typed[name].strip() for name in (*Findings.model_fields, "area_cm2", "note")):
        return None
    return typed.parsed(
        NewExamination,
        findings=typed.parsed(Findings),
        examined_at=typed.moment("examined_at", page.clinic.settings.timezone),
    )
