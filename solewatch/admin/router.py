from typing import Annotated
from uuid import UUID

from fastapi import Query
from pydantic import AwareDatetime, Field

from solewatch.accounts.routing import CurrentCall, Paged, closed_router
from solewatch.accounts.schemas import Account, ResetLink
from solewatch.admin import service
from solewatch.admin.schemas import (
    CaseloadMove,
    CaseloadMoved,
    Escalation,
    NewStaff,
    QueueHealth,
    UnattendedPatient,
    UserChange,
)
from solewatch.clinic import Role
from solewatch.fields import EARLIEST, Line, Page
from solewatch.patients.schemas import AuditEntry

router = closed_router("Admin")

Moment = Annotated[AwareDatetime, Field(ge=EARLIEST, le=EARLIEST.replace(year=3000))]


@router.post("/admin/users", status_code=201)
def add_staff(call: CurrentCall, new: NewStaff) -> Account:
    call.require("admin")
    return service.add_staff(call, new)


@router.get("/admin/users")
def list_users(
    call: CurrentCall, paging: Paged, q: Line | None = None, role: Role | None = None
) -> Page[Account]:
    return service.users(call, q or "", role, paging)


@router.patch("/admin/users/{username}")
def change_user(call: CurrentCall, username: str, change: UserChange) -> Account:
    return service.change_user(call, username, change)


@router.post("/admin/users/{username}/reset-link", status_code=201)
def issue_reset_link(call: CurrentCall, username: str) -> ResetLink:
    """A one-time link with which the account's owner sets a password."""
    return service.reset_link(call, username)


@router.get("/admin/unattended-patients")
def list_unattended_patients(call: CurrentCall, paging: Paged) -> Page[UnattendedPatient]:
    """Every patient with no active clinician, most urgent first."""
    return service.unattended(call, paging)


@router.get("/admin/escalations")
def list_escalations(call: CurrentCall, paging: Paged) -> Page[Escalation]:
    """Patients whose `immediate` alert has gone unacknowledged for an hour, longest first."""
    return service.escalations(call, paging)


@router.post("/admin/caseload-moves")
def move_caseload(call: CurrentCall, move: CaseloadMove) -> CaseloadMoved:
    """Hand all of one clinician's patients to another."""
    return service.move_caseload(call, move)


@router.get("/admin/audit")
def query_audit_log(
    call: CurrentCall,
    paging: Paged,
    patient_id: UUID | None = None,
    username: Annotated[Line | None, Query(description="Of whoever acted")] = None,
    action: Annotated[Line | None, Query(description="Its start, such as `scan.`")] = None,
    since: Moment | None = None,
    until: Moment | None = None,
) -> Page[AuditEntry]:
    """Newest first."""
    return service.audit_log(
        call,
        paging,
        patient_id=patient_id,
        username=username,
        action=action,
        since=since,
        until=until,
    )


@router.get("/admin/queue")
def get_queue_health(call: CurrentCall) -> QueueHealth:
    call.require("admin")
    return service.queue_health(call)
