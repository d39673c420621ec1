"""Finding and enrolling patients, and their profiles."""

from uuid import UUID

from fastapi import Response

from solewatch.accounts.routing import CurrentCall
from solewatch.patients import service as patients
from solewatch.patients.schemas import NewPatient, ProfileChange
from solewatch.web.page import CurrentPage, Paged, Search
from solewatch.web.routing import page_router

router = page_router()


@router.get("/patients")
def search_page(page: CurrentPage, call: CurrentCall, paging: Paged, q: Search = "") -> Response:
    call.require("clinician", "admin")
    return page.show("clinician/patients", q=q, found=patients.search(call, q, paging))


@router.get("/enrol")
def enrolment_page(page: CurrentPage, call: CurrentCall) -> Response:
    call.require("clinician", "admin")
    return page.show("clinician/enrol")


@router.post("/enrol")
def enrol(page: CurrentPage, call: CurrentCall) -> Response:
    record = f"/app/patients/{patients.enrol(call, page.typed.parsed(NewPatient)).id}"
    if call.actor.role == "admin":
        return page.go(f"{record}/access", "Enrolled. Now give the patient a clinician.")
    return page.go(record, "Enrolled, with you on the care team.")


@router.get("/patients/{patient_id}/profile")
def profile_page(page: CurrentPage, call: CurrentCall, patient_id: UUID) -> Response:
    return page.show("patient/profile", patient=patients.get(call, patient_id))


@router.post("/patients/{patient_id}/profile")
@router.post("/patients/{patient_id}/consent")
def change_profile(page: CurrentPage, call: CurrentCall, patient_id: UUID) -> Response:
    patients.change(call, patient_id, page.typed.parsed(ProfileChange))
    return page.back("Saved.")
