"""Finding and enrolling patients, and their profiles."""

from typing import Any
from uuid import UUID

from fastapi import Response
from pydantic import Json

from solewatch.accounts.routing import CurrentCall
from solewatch.fields import Input
from solewatch.patients import service as patients
from solewatch.patients.schemas import NewPatient, ProfileChange
from solewatch.web.page import CurrentPage, Paged, Search
from solewatch.web.routing import page_router

router = page_router()


class _AsShown(Input):
    shown: Json[dict[str, Any]] | None = None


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
    """Saves only what was edited, so that an old form cannot wipe a newly recorded allergy."""
    shown = page.typed.parsed(_AsShown).shown or {}
    sent = page.typed.parsed(ProfileChange).model_dump(mode="json", exclude_unset=True)
    edited = {name: value for name, value in sent.items() if (name, value) not in shown.items()}
    patients.change(call, patient_id, ProfileChange(**edited))
    return page.back("Saved.")
