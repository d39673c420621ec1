"""The one door to a patient's data: it checks the caller, and leaves the audit row."""

from datetime import timedelta
from typing import Protocol, TypeVar
from uuid import UUID

from sqlalchemy import ColumnElement, exists, select, update

from solewatch.accounts.tables import User
from solewatch.audit import service as audit
from solewatch.clinic import Call, Role, Work
from solewatch.db import now
from solewatch.errors import not_found
from solewatch.patients.tables import Member, Patient

MEMBERS: tuple[Role, ...] = ("patient", "carer", "clinician")
CLINICIANS: tuple[Role, ...] = ("clinician",)


class Belonging(Protocol):
    @property
    def patient_id(self) -> UUID: ...


Row = TypeVar("Row", bound=Belonging)


def read(call: Call, patient_id: UUID, action: str, roles: tuple[Role, ...] = MEMBERS) -> Patient:
    """An admin passes only where `roles` says so; anyone else must also be a member."""
    patient = check(call, patient_id, roles)
    audit.record(call, action, patient.id)
    return patient


def write(call: Call, patient_id: UUID, action: str, roles: tuple[Role, ...] = MEMBERS) -> Patient:
    read(call, patient_id, action, roles)
    return lock(call, patient_id)


def read_row(
    call: Call, table: type[Row], row_id: UUID, action: str, roles: tuple[Role, ...] = MEMBERS
) -> Row:
    row = check_row(call, table, row_id, roles)
    audit.record(call, action, row.patient_id, row_id)
    return row


def write_row(
    call: Call, table: type[Row], row_id: UUID, action: str, roles: tuple[Role, ...] = MEMBERS
) -> Row:
    check_row(call, table, row_id, roles)
    lock_owner(call, table, row_id)
    return read_row(call, table, row_id, action, roles)


def check(call: Call, patient_id: UUID, roles: tuple[Role, ...] = MEMBERS) -> Patient:
    """Leaves no audit row, so the caller must, if it reads or writes anything."""
    patient = call.db.get(Patient, patient_id) if _may_see(call, patient_id, roles) else None
    if not patient:
        raise not_found("patient")
    call.require(*roles)
    return patient


def check_row(call: Call, table: type[Row], row_id: UUID, roles: tuple[Role, ...] = MEMBERS) -> Row:
    row = call.db.get(table, row_id)
    if not row or not _may_see(call, row.patient_id, roles):
        raise not_found(table.__name__.lower())
    call.require(*roles)
    return row


def lock(work: Work, patient_id: UUID) -> Patient:
    """Makes other writers of this patient's data wait for the commit, and rereads what was read.

    It also sets `work.seq`: the time, or just after the last change if the clock has gone back.
    """
    touch = update(Patient).where(Patient.id == patient_id).values(name=Patient.name)
    if not work.db.scalar(touch.returning(Patient.id)):
        raise not_found("patient")
    work.db.expire_all()
    patient = work.db.get_one(Patient, patient_id)
    patient.seq = work.seq = max(now(), max(patient.seq, work.seq) + timedelta(microseconds=1))
    return patient


def lock_owner(work: Work, table: type[Row], row_id: UUID) -> Row:
    """Locks the patient whom a row belongs to, even if it is being moved to another."""
    locked = None
    while row := work.db.get(table, row_id):
        if row.patient_id == locked:
            return row
        locked = lock(work, row.patient_id).id
    raise not_found(table.__name__.lower())


def members(work: Work, patient_id: UUID, *roles: Role) -> list[User]:
    query = select(User).join(Member).where(Member.patient_id == patient_id, User.role.in_(roles))
    return list(work.db.scalars(query.order_by(User.name)))


def active_ids(work: Work, patient_id: UUID, *roles: Role) -> list[UUID]:
    return [user.id for user in members(work, patient_id, *roles) if user.active]


def visible_to(call: Call) -> ColumnElement[bool]:
    return Patient.id.in_(select(Member.patient_id).where(Member.user_id == call.actor.id))


def is_followed() -> ColumnElement[bool]:
    return exists().where(
        Member.patient_id == Patient.id,
        Member.user_id == User.id,
        User.role == "clinician",
        User.active,
    )


def _may_see(call: Call, patient_id: UUID, roles: tuple[Role, ...]) -> bool:
    if call.actor.role == "admin":
        return "admin" in roles
    return call.db.get(Member, (patient_id, call.actor.id)) is not None
