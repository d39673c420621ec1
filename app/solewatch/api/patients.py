"""/patients, /carers and /me: profiles, and who has access."""

from typing import Annotated
from uuid import UUID

from fastapi import Query

from solewatch.api.routing import (
    Address,
    CurrentRuntime,
    OptionalToken,
    Paged,
    PublicTx,
    UserTx,
    closed_router,
    public_router,
)
from solewatch.core.fields import Page
from solewatch.records.accounts import logins
from solewatch.records.accounts.schemas import Account, AccountChange, NewAccount, ResetLink
from solewatch.records.patients import service, sharing
from solewatch.records.patients.schemas import (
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
from solewatch.workflows.care import team

public = public_router("Patients")
router = closed_router("Patients")


@public.post("/patients", status_code=201, openapi_extra={"security": [{}]})
def register_patient(
    runtime: CurrentRuntime, address: Address, token: OptionalToken, new: NewPatient
) -> Profile:
    """Register oneself or, with a staff token, enrol a patient."""
    actor = logins.authenticate(runtime, token) if token else None
    if actor and actor.role in ("clinician", "admin"):
        with runtime.transaction_for(actor) as tx:
            return service.enrol(tx, new)
    with runtime.transaction() as tx:
        return service.register(tx, new, address)


@public.post("/carers", status_code=201)
def register_carer(tx: PublicTx, address: Address, new: NewAccount) -> Account:
    """A carer sees nothing until a patient adds them."""
    return Account.of(service.register_carer(tx, new, address))


@router.get("/me")
def get_me(tx: UserTx) -> Me:
    return service.me(tx)


@router.patch("/me")
def change_me(tx: UserTx, change: AccountChange) -> Me:
    return service.change_account(tx, change)


@router.get("/patients")
def search_patients(
    tx: UserTx, paging: Paged, q: Annotated[str, Query(max_length=200)] = ""
) -> Page[PatientName]:
    """Search the caller's patients (for an admin, all) by name, record number or birth date."""
    return service.search(tx, q, paging)


@router.get("/patients/{patient_id}")
def get_profile(tx: UserTx, patient_id: UUID) -> Profile:
    return service.get(tx, patient_id)


@router.patch("/patients/{patient_id}")
def change_profile(tx: UserTx, patient_id: UUID, change: ProfileChange) -> Profile:
    """Only the fields sent are changed. Earlier weights are kept."""
    return service.change(tx, patient_id, change)


@router.get("/patients/{patient_id}/weights")
def list_weights(tx: UserTx, patient_id: UUID, paging: Paged) -> Page[PastWeight]:
    """Newest first."""
    return service.weights(tx, patient_id, paging)


@router.get("/patients/{patient_id}/access")
def get_access(tx: UserTx, patient_id: UUID) -> Access:
    """The patient's login, care team and carers."""
    return sharing.describe(tx, patient_id)


@router.post("/patients/{patient_id}/login", status_code=201)
def give_login(tx: UserTx, patient_id: UUID, login: NewLogin) -> ResetLink:
    """Give an enrolled patient a login. They choose their password through the link."""
    return sharing.give_login(tx, patient_id, login)


@router.post("/patients/{patient_id}/reset-link", status_code=201)
def issue_patient_reset_link(tx: UserTx, patient_id: UUID) -> ResetLink:
    return sharing.reset_link_for_patient(tx, patient_id)


@router.get("/patients/{patient_id}/access-log")
def get_access_log(tx: UserTx, patient_id: UUID, paging: Paged) -> Page[AuditEntry]:
    """Who viewed or changed the record, newest first."""
    return sharing.access_log(tx, patient_id, paging)


@router.put("/patients/{patient_id}/care-team/{username}", status_code=204)
def add_clinician(tx: UserTx, patient_id: UUID, username: str) -> None:
    team.add(tx, patient_id, "clinician", username)


@router.delete("/patients/{patient_id}/care-team/{username}", status_code=204)
def remove_clinician(tx: UserTx, patient_id: UUID, username: str) -> None:
    team.remove(tx, patient_id, "clinician", username)


@router.put("/patients/{patient_id}/carers/{username}", status_code=204)
def add_carer(tx: UserTx, patient_id: UUID, username: str) -> None:
    """Let a carer upload and read. Staff do this only to record the patient's consent."""
    team.add(tx, patient_id, "carer", username)


@router.delete("/patients/{patient_id}/carers/{username}", status_code=204)
def remove_carer(tx: UserTx, patient_id: UUID, username: str) -> None:
    team.remove(tx, patient_id, "carer", username)
