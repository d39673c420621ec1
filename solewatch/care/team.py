"""Changes who is on a patient's team. Their alerts pass to whoever is then responsible."""

from uuid import UUID

from sqlalchemy import select

from solewatch.accounts.tables import User
from solewatch.clinic import Call, Work
from solewatch.patients import access, sharing
from solewatch.patients.sharing import Helper
from solewatch.patients.tables import Member
from solewatch.triage.refresh import refresh


def add(call: Call, patient_id: UUID, role: Helper, username: str) -> None:
    sharing.add(call, patient_id, role, username)
    refresh(call, patient_id)


def remove(call: Call, patient_id: UUID, role: Helper, username: str) -> None:
    sharing.remove(call, patient_id, role, username)
    refresh(call, patient_id)


def hand_over(work: Work, giver: User, taker: User, keep_access: bool) -> int:
    """Says how many patients the giver had."""
    patient_ids = _caseload(work, giver)
    for patient_id in patient_ids:
        access.lock(work, patient_id)
        sharing.grant(work, patient_id, "clinician", taker)
        if not keep_access:
            sharing.revoke(work, patient_id, "clinician", giver)
        refresh(work, patient_id)
    return len(patient_ids)


def refresh_caseload(work: Work, clinician: User) -> None:
    """Call it when a clinician's account is disabled or enabled."""
    for patient_id in _caseload(work, clinician):
        refresh(work, access.lock(work, patient_id).id)


def _caseload(work: Work, clinician: User) -> list[UUID]:
    """In one order, so that two transactions which lock them all cannot deadlock."""
    return sorted(work.db.scalars(select(Member.patient_id).where(Member.user_id == clinician.id)))
