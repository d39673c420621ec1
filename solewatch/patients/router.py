from typing import Annotated
from uuid import UUID

from fastapi import Query

from solewatch.accounts import logins
from solewatch.accounts.routing import (
    Address,
    CurrentCall,
    CurrentClinic,
    OptionalToken,
    Paged,
    PublicWork,
    closed_router,
    public_router,
)
from solewatch.accounts.schemas import Account, AccountChange, NewAccount, ResetLink
from solewatch.fields import Page
from solewatch.patients import service, sharing
from solewatch.patients.schemas import (
    Access,
    AuditEntry,
    Me,
    NewLogin,
    NewPatient,
    PastWeight,
    PatientName,
    Profile,
    ProfileChange,
)

public = public_router("Patients")
router = closed_router("Patients")


@public.post("/patients", status_code=201, openapi_extra={"security": [{}]})
def register_patient(
    clinic: CurrentClinic, address: Address, token: OptionalToken, new: NewPatient
) -> Profile:
    """Register oneself or, with a staff token, enrol a patient."""
    actor = logins.authenticate(clinic, token) if token else None
    if actor and actor.role in ("clinician", "admin"):
        with clinic.call(actor) as call:
            return service.enrol(call, new)
    with clinic.work() as work:
        return service.register(work, new, address)


@public.post("/carers", status_code=201)
def register_carer(work: PublicWork, address: Address, new: NewAccount) -> Account:
    """A carer sees nothing until a patient adds them."""
    return Account.of(service.register_carer(work, new, address))


@router.get("/me")
def get_me(call: CurrentCall) -> Me:
    return service.me(call)


@router.patch("/me")
def change_me(call: CurrentCall, change: AccountChange) -> Me:
    return service.change_account(call, change)


@router.get("/patients")
def search_patients(
    call: CurrentCall, paging: Paged, q: Annotated[str, Query(max_length=200)] = ""
) -> Page[PatientName]:
    """Search the caller's patients (for an admin, all) by name, record number or birth date."""
    return service.search(call, q, paging)


@router.get("/patients/{patient_id}")
def get_profile(call: CurrentCall, patient_id: UUID) -> Profile:
    return service.get(call, patient_id)


@router.patch("/patients/{patient_id}")
def change_profile(call: CurrentCall, patient_id: UUID, change: ProfileChange) -> Profile:
    """Only the fields sent are changed. Earlier weights are kept."""
    return service.change(call, patient_id, change)


@router.get("/patients/{patient_id}/weights")
def list_weights(call: CurrentCall, patient_id: UUID, paging: Paged) -> Page[PastWeight]:
    """Newest first."""
    return service.weights(call, patient_id, paging)


@router.get("/patients/{patient_id}/access")
def get_access(call: CurrentCall, patient_id: UUID) -> Access:
    """The patient's login, care team and carers."""
    return sharing.describe(call, patient_id)


@router.post("/patients/{patient_id}/login", status_code=201)
def give_login(call: CurrentCall, patient_id: UUID, login: NewLogin) -> ResetLink:
    """Give an enrolled patient a login. They choose their password through the link."""
    return sharing.give_login(call, patient_id, login)


@router.post("/patients/{patient_id}/reset-link", status_code=201)
def issue_patient_reset_link(call: CurrentCall, patient_id: UUID) -> ResetLink:
    return sharing.reset_link_for_patient(call, patient_id)


@router.get("/patients/{patient_id}/access-log")
def get_access_log(call: CurrentCall, patient_id: UUID, paging: Paged) -> Page[AuditEntry]:
    """Who viewed or changed the record, newest first."""
    return sharing.access_log(call, patient_id, paging)
