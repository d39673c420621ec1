"""Changes who is on a patient's team. Their alerts pass to whoever is then responsible."""

from uuid import UUID

from sqlalchemy import select

from solewatch.core.runtime import Transaction, UserTransaction
from solewatch.records.accounts.tables import User
from solewatch.records.patients import access, sharing
from solewatch.records.patients.sharing import Helper
from solewatch.records.patients.tables import Member
from solewatch.workflows.triage.refresh import refresh


def add(tx: UserTransaction, patient_id: UUID, role: Helper, username: str) -> None:
    sharing.add(tx, patient_id, role, username)
    refresh(tx, patient_id)


def remove(tx: UserTransaction, patient_id: UUID, role: Helper, username: str) -> None:
    sharing.remove(tx, patient_id, role, username)
    refresh(tx, patient_id)


def hand_over(tx: Transaction, giver: User, taker: User, keep_access: bool) -> int:
    """Says how many patients the giver had."""
    patient_ids = _caseload(tx, giver)
    for patient_id in patient_ids:
        access.lock(tx, patient_id)
        sharing.grant(tx, patient_id, "clinician", taker)
        if not keep_access:
            sharing.revoke(tx, patient_id, "clinician", giver)
        refresh(tx, patient_id)
    return len(patient_ids)


def refresh_caseload(tx: Transaction, clinician: User) -> None:
    """Call it when a clinician's account is disabled or enabled."""
    for patient_id in _caseload(tx, clinician):
        refresh(tx, access.lock(tx, patient_id).id)


def _caseload(tx: Transaction, clinician: User) -> list[UUID]:
    """In one order, so that two transactions which lock them all cannot deadlock."""
    return sorted(tx.db.scalars(select(Member.patient_id).where(Member.user_id == clinician.id)))
