"""Every read or change of a patient's data checks the caller here, and leaves an audit row."""

from datetime import timedelta
from typing import Protocol, TypeVar
from uuid import UUID

from sqlalchemy import ColumnElement, exists, select, update

from solewatch.core.db import now
from solewatch.core.runtime import Role, Transaction, UserTransaction
from solewatch.errors import not_found
from solewatch.records.accounts.tables import User
from solewatch.records.audit import service as audit
from solewatch.records.patients.tables import Member, Patient

MEMBERS: tuple[Role, ...] = ("patient", "carer", "clinician")
CLINICIANS: tuple[Role, ...] = ("clinician",)


class Belonging(Protocol):
    @property
    def patient_id(self) -> UUID: ...


Row = TypeVar("Row", bound=Belonging)


def read(
    tx: UserTransaction, patient_id: UUID, action: str, roles: tuple[Role, ...] = MEMBERS
) -> Patient:
    """An admin passes only where `roles` says so; anyone else must also be a member."""
    patient = check(tx, patient_id, roles)
    audit.record(tx, action, patient.id)
    return patient


def write(
    tx: UserTransaction, patient_id: UUID, action: str, roles: tuple[Role, ...] = MEMBERS
) -> Patient:
    read(tx, patient_id, action, roles)
    return lock(tx, patient_id)


def read_row(
    tx: UserTransaction,
    table: type[Row],
    row_id: UUID,
    action: str,
    roles: tuple[Role, ...] = MEMBERS,
) -> Row:
    row = check_row(tx, table, row_id, roles)
    audit.record(tx, action, row.patient_id, row_id)
    return row


def write_row(
    tx: UserTransaction,
    table: type[Row],
    row_id: UUID,
    action: str,
    roles: tuple[Role, ...] = MEMBERS,
) -> Row:
    check_row(tx, table, row_id, roles)
    lock_owner(tx, table, row_id)
    return read_row(tx, table, row_id, action, roles)


def check(tx: UserTransaction, patient_id: UUID, roles: tuple[Role, ...] = MEMBERS) -> Patient:
    """Leaves no audit row, so the caller must, if it reads or writes anything."""
    patient = tx.db.get(Patient, patient_id) if _may_see(tx, patient_id, roles) else None
    if not patient:
        raise not_found("patient")
    tx.require(*roles)
    return patient


def check_row(
    tx: UserTransaction, table: type[Row], row_id: UUID, roles: tuple[Role, ...] = MEMBERS
) -> Row:
    row = tx.db.get(table, row_id)
    if not row or not _may_see(tx, row.patient_id, roles):
        raise not_found(table.__name__.lower())
    tx.require(*roles)
    return row


def lock(tx: Transaction, patient_id: UUID) -> Patient:
    """Makes other writers of this patient's data wait for the commit, and rereads what was read.

    It also sets `tx.seq`: the time, or just after the last change if the clock has gone back.
    """
    touch = update(Patient).where(Patient.id == patient_id).values(name=Patient.name)
    if not tx.db.scalar(touch.returning(Patient.id)):
        raise not_found("patient")
    tx.db.expire_all()
    patient = tx.db.get_one(Patient, patient_id)
    patient.seq = tx.seq = max(now(), max(patient.seq, tx.seq) + timedelta(microseconds=1))
    return patient


def lock_owner(tx: Transaction, table: type[Row], row_id: UUID) -> Row:
    """Locks the patient whom a row belongs to, even if it is being moved to another."""
    locked = None
    while row := tx.db.get(table, row_id):
        if row.patient_id == locked:
            return row
        locked = lock(tx, row.patient_id).id
    raise not_found(table.__name__.lower())


def members(tx: Transaction, patient_id: UUID, *roles: Role) -> list[User]:
    query = select(User).join(Member).where(Member.patient_id == patient_id, User.role.in_(roles))
    return list(tx.db.scalars(query.order_by(User.name)))


def active_ids(tx: Transaction, patient_id: UUID, *roles: Role) -> list[UUID]:
    return [user.id for user in members(tx, patient_id, *roles) if user.active]


def visible_to(tx: UserTransaction) -> ColumnElement[bool]:
    return Patient.id.in_(select(Member.patient_id).where(Member.user_id == tx.actor.id))


def is_followed() -> ColumnElement[bool]:
    return exists().where(
        Member.patient_id == Patient.id,
        Member.user_id == User.id,
        User.role == "clinician",
        User.active,
    )


def _may_see(tx: UserTransaction, patient_id: UUID, roles: tuple[Role, ...]) -> bool:
    if tx.actor.role == "admin":
        return "admin" in roles
    return tx.db.get(Member, (patient_id, tx.actor.id)) is not None
