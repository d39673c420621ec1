"""Finding and enrolling patients, and their profiles."""

from typing import Any
from uuid import UUID

from fastapi import Response
from pydantic import Json

from solewatch.api.routing import UserTx
from solewatch.core.fields import Input
from solewatch.records.patients import service as patients
from solewatch.records.patients.schemas import NewPatient, ProfileChange
from solewatch.web.page import CurrentPage, Paged, Search
from solewatch.web.routing import page_router

router = page_router()


class _AsShown(Input):
    shown: Json[dict[str, Any]] | None = None


@router.get("/patients")
def search_page(page: CurrentPage, tx: UserTx, paging: Paged, q: Search = "") -> Response:
    tx.require("clinician", "admin")
    return page.show("clinician/patients", q=q, found=patients.search(tx, q, paging))


@router.get("/enrol")
def enrolment_page(page: CurrentPage, tx: UserTx) -> Response:
    tx.require("clinician", "admin")
    return page.show("clinician/enrol")


@router.post("/enrol")
def enrol(page: CurrentPage, tx: UserTx) -> Response:
    record = f"/app/patients/{patients.enrol(tx, page.typed.parsed(NewPatient)).id}"
    if tx.actor.role == "admin":
        return page.go(f"{record}/access", "Enrolled. Now give the patient a clinician.")
    return page.go(record, "Enrolled, with you on the care team.")


@router.get("/patients/{patient_id}/profile")
def profile_page(page: CurrentPage, tx: UserTx, patient_id: UUID) -> Response:
    return page.show("patient/profile", patient=patients.get(tx, patient_id))


@router.post("/patients/{patient_id}/profile")
@router.post("/patients/{patient_id}/consent")
def change_profile(page: CurrentPage, tx: UserTx, patient_id: UUID) -> Response:
    """Saves only what was edited, so that an old form cannot wipe a newly recorded allergy."""
    shown = page.typed.parsed(_AsShown).shown or {}
    sent = page.typed.parsed(ProfileChange).model_dump(mode="json", exclude_unset=True)
    edited = {name: value for name, value in sent.items() if (name, value) not in shown.items()}
    patients.change(tx, patient_id, ProfileChange(**edited))
    return page.back("Saved.")
