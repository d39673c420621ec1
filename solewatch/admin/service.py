from datetime import datetime, timedelta
from uuid import UUID

from sqlalchemy import ColumnElement, func, select

from solewatch.accounts import service as accounts
from solewatch.accounts.schemas import Account, ResetLink
from solewatch.accounts.tables import User
from solewatch.admin.schemas import (
    CaseloadMove,
    CaseloadMoved,
    Escalation,
    NewStaff,
    QueueHealth,
    UnattendedPatient,
    UserChange,
)
from solewatch.audit import service as audit
from solewatch.audit.tables import AuditEvent
from solewatch.care import team
from solewatch.clinic import Call, Role, Work
from solewatch.clinical.risk import LEVELS
from solewatch.db import now
from solewatch.errors import Problem
from solewatch.fields import Page, Paging
from solewatch.patients import access, sharing
from solewatch.patients.schemas import AuditEntry
from solewatch.patients.tables import Patient
from solewatch.scans.tables import UNFINISHED, Scan
from solewatch.triage import alerts
from solewatch.triage.tables import Alert
from solewatch.triage.worklist import URGENCY


def add_staff(work: Work, new: NewStaff) -> Account:
    password = new.password.get_secret_value() if new.password else None
    return Account.of(accounts.create(work, new.role, new.name, new.username, new.email, password))


def users(call: Call, text: str, role: Role | None, paging: Paging) -> Page[Account]:
    call.require("admin")
    known_as = func.lower(User.username + " " + User.name + " " + func.coalesce(User.email, ""))
    query = select(User).where(known_as.contains(accounts.fold(text), autoescape=True))
    query = query.where(User.role == role) if role else query
    rows, next_offset = paging.fetch(call.db, query.order_by(User.username))
    audit.record(call, "accounts.search")
    return Page(items=[Account.of(user) for (user,) in rows], next_offset=next_offset)


def change_user(call: Call, username: str, change: UserChange) -> Account:
    call.require("admin")
    user = accounts.get(call, username)
    if change.active is False and user.id == call.actor.id:
        raise Problem("own_account", "Ask another admin to disable your account.", 409)
    if change.name:
        user.name = change.name
        audit.record(call, "account.change", subject_id=user.id)
    if change.active is not None and change.active != user.active:
        user.active = change.active
        accounts.end_logins(call, user)
        if user.role == "clinician":
            team.refresh_caseload(call, user)
        audit.record(call, f"account.{'enable' if user.active else 'disable'}", subject_id=user.id)
    return Account.of(user)


def reset_link(call: Call, username: str) -> ResetLink:
    call.require("admin")
    return sharing.issue_reset_link(call, accounts.get(call, username))


def unattended(call: Call, paging: Paging) -> Page[UnattendedPatient]:
    call.require("admin")
    urgency = func.coalesce(func.max(URGENCY), -1)
    query = (
        select(Patient, urgency)
        .outerjoin(Alert, (Alert.patient_id == Patient.id) & alerts.UNRESOLVED)
        .where(~access.is_followed())
        .group_by(Patient.id)
        .order_by(urgency.desc(), Patient.created_at)
    )
    rows, next_offset = paging.fetch(call.db, query)
    audit.record(call, "unattended.read")
    items = [UnattendedPatient.of(it, level=LEVELS[n] if n >= 0 else None) for it, n in rows]
    return Page(items=items, next_offset=next_offset)


def escalations(call: Call, paging: Paging) -> Page[Escalation]:
    call.require("admin")
    since = func.min(Alert.raised_at)
    query = select(Patient, since).join(Alert).where(alerts.ignored()).group_by(Patient.id)
    rows, next_offset = paging.fetch(call.db, query.order_by(since))
    audit.record(call, "escalations.read")
    return Page(items=[Escalation.of(it, since=at) for it, at in rows], next_offset=next_offset)


def move_caseload(call: Call, move: CaseloadMove) -> CaseloadMoved:
    call.require("admin")
    giver = accounts.get(call, move.from_username, "clinician")
    taker = accounts.get(call, move.to_username, "clinician")
    if taker is giver or not taker.active:
        raise Problem("invalid_input", "to_username: must be another, active clinician")
    return CaseloadMoved(patients=team.hand_over(call, giver, taker, move.keep_access))


def audit_log(
    call: Call,
    paging: Paging,
    *,
    patient_id: UUID | None = None,
    username: str | None = None,
    action: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
) -> Page[AuditEntry]:
    call.require("admin")
    filters = [
        *([AuditEvent.patient_id == patient_id] if patient_id else []),
        *([AuditEvent.actor_id == accounts.get(call, username).id] if username else []),
        *([AuditEvent.action.startswith(action, autoescape=True)] if action else []),
        *([AuditEvent.at >= since] if since else []),
        *([AuditEvent.at < until] if until else []),
    ]
    audit.record(call, "audit.read")
    return sharing.audit_page(call, paging, *filters)


def queue_health(work: Work) -> QueueHealth:
    def count(*filters: ColumnElement[bool]) -> int:
        return work.db.scalar(select(func.count()).select_from(Scan).where(*filters)) or 0

    oldest = select(func.min(Scan.uploaded_at)).where(Scan.status.in_(UNFINISHED))
    return QueueHealth(
        queued=count(Scan.status == "queued"),
        processing=count(Scan.status == "processing"),
        oldest_waiting_since=work.db.scalar(oldest),
        failed_in_24_hours=count(Scan.status == "failed", Scan.uploaded_at > now() - timedelta(1)),
    )
