"""Who has access to a patient, and who has used it."""

from typing import Literal
from uuid import UUID

from sqlalchemy import ColumnElement, delete, select

from solewatch.accounts import recovery
from solewatch.accounts import service as accounts
from solewatch.accounts.schemas import Person, ResetLink
from solewatch.accounts.tables import User
from solewatch.audit import service as audit
from solewatch.audit.tables import AuditEvent
from solewatch.clinic import Call, Role, Work
from solewatch.db import upsert
from solewatch.errors import Problem, not_found
from solewatch.fields import Page, Paging
from solewatch.patients import access
from solewatch.patients.schemas import Access, AuditEntry, NewLogin
from solewatch.patients.tables import Member

Helper = Literal["clinician", "carer"]

TRAINING_EXPORT = "training_set.export"
"""No account does it, yet the patient must see it."""

_STAFF: tuple[Role, ...] = ("clinician", "admin")
_MANAGERS: tuple[Role, ...] = ("patient", *_STAFF)
_ACTION: dict[Helper, str] = {"clinician": "care_team", "carer": "carer"}


def describe(call: Call, patient_id: UUID) -> Access:
    access.read(call, patient_id, "access.read", ("carer", *_MANAGERS))
    people = [Person.of(user) for user in access.members(call, patient_id, *access.MEMBERS)]
    return Access(
        login=next((person for person in people if person.role == "patient"), None),
        care_team=[person for person in people if person.role == "clinician"],
        carers=[person for person in people if person.role == "carer"],
    )


def add(call: Call, patient_id: UUID, role: Helper, username: str) -> None:
    access.check(call, patient_id, _MANAGERS)
    user = accounts.get(call, username, role)
    if not user.active:
        raise Problem("account_disabled", "That account is disabled.", 409)
    access.lock(call, patient_id)
    grant(call, patient_id, role, user)


def remove(call: Call, patient_id: UUID, role: Helper, username: str) -> None:
    user = accounts.find(call, username)
    leaving = user is not None and user.id == call.actor.id
    access.check(call, patient_id, access.MEMBERS if leaving else _MANAGERS)
    if not user or user.role != role:
        raise not_found(role)
    access.lock(call, patient_id)
    revoke(call, patient_id, role, user)


def grant(work: Work, patient_id: UUID, role: Helper, user: User) -> None:
    insert = upsert(work.db, Member).values(patient_id=patient_id, user_id=user.id)
    if work.db.scalar(insert.on_conflict_do_nothing().returning(Member.user_id)):
        audit.record(work, f"{_ACTION[role]}.add", patient_id, user.id)


def revoke(work: Work, patient_id: UUID, role: Helper, user: User) -> None:
    member = delete(Member).where(Member.patient_id == patient_id, Member.user_id == user.id)
    if work.db.scalar(member.returning(Member.user_id)):
        audit.record(work, f"{_ACTION[role]}.remove", patient_id, user.id)


def give_login(call: Call, patient_id: UUID, login: NewLogin) -> ResetLink:
    """For a patient who was enrolled without one. They choose their password through the link."""
    patient = access.write(call, patient_id, "login.create", _STAFF)
    if access.members(call, patient_id, "patient"):
        raise Problem("has_login", "This patient has a login. Issue a reset link instead.", 409)
    user = accounts.create(call, "patient", patient.name, login.username, login.email, None)
    call.db.add(Member(patient_id=patient_id, user_id=user.id))
    return issue_reset_link(call, user)


def reset_link_for_patient(call: Call, patient_id: UUID) -> ResetLink:
    access.check(call, patient_id, _STAFF)
    for user in access.members(call, patient_id, "patient"):
        return issue_reset_link(call, user)
    raise Problem("no_login", "This patient has no login yet.", 409)


def issue_reset_link(work: Work, user: User) -> ResetLink:
    """The issuer could use the link themselves, so each patient whom it opens can see this."""
    opened = work.db.scalars(select(Member.patient_id).where(Member.user_id == user.id)).all()
    for patient_id in opened:
        audit.record(work, "reset_link.issue", patient_id, user.id)
    if not opened:
        audit.record(work, "reset_link.issue", subject_id=user.id)
    return recovery.reset_link(work.clinic, user)


def access_log(call: Call, patient_id: UUID, paging: Paging) -> Page[AuditEntry]:
    """What others have done with the record. The patient's own reads would bury that."""
    access.read(call, patient_id, "access_log.read", ("patient", "admin"))
    own = [user.id for user in access.members(call, patient_id, "patient")]
    by_others = AuditEvent.actor_id.not_in(own) | AuditEvent.action.not_like("%.read")
    by_a_person = AuditEvent.actor_id.is_not(None) | (AuditEvent.action == TRAINING_EXPORT)
    return audit_page(call, paging, AuditEvent.patient_id == patient_id, by_a_person, by_others)


def audit_page(call: Call, paging: Paging, *filters: ColumnElement[bool]) -> Page[AuditEntry]:
    query = select(AuditEvent, User).outerjoin(User, User.id == AuditEvent.actor_id)
    rows, next_offset = paging.fetch(call.db, query.where(*filters).order_by(AuditEvent.id.desc()))
    items = [AuditEntry.of(event, actor=user and Person.of(user)) for event, user in rows]
    return Page(items=items, next_offset=next_offset)
