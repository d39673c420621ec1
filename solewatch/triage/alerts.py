"""Stores alerts, tells their owners, and escalates those that nobody takes in hand."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from uuid import UUID

from sqlalchemy import ColumnElement, and_, select, update

from solewatch.audit import service as audit
from solewatch.clinic import Work
from solewatch.clinical import record
from solewatch.clinical.risk import highest
from solewatch.db import now
from solewatch.notifications.events import DUTY, notify
from solewatch.patients import access
from solewatch.patients.tables import Patient
from solewatch.scans.tables import Scan
from solewatch.triage.tables import Alert

ESCALATE_AFTER = timedelta(hours=1)
UNRESOLVED = Alert.resolved_at.is_(None)

# The clocks of two servers may differ by this much without either having been set back.
_CLOCK_DRIFT = timedelta(minutes=5)


def store(
    work: Work, patient: Patient, before: record.TriageRecord, alerts: Sequence[record.Alert]
) -> None:
    earlier = {alert.key: alert for alert in before.alerts}
    for alert in alerts:
        if alert.key not in earlier:
            work.db.add(Alert(patient_id=patient.id, **alert._asdict()))
        elif alert != earlier[alert.key]:
            this = update(Alert).where(Alert.patient_id == patient.id, Alert.key == alert.key)
            work.db.execute(this.values(alert._asdict()))

    waiting = list(filter(_is_waiting, alerts))
    told_of = {alert.reason for alert in before.alerts if _is_waiting(alert)}
    news = [alert for alert in waiting if alert.reason not in told_of]
    owners = [str(user_id) for user_id in before.clinician_ids] or [DUTY]
    _tell(work, patient.id, [it for it in owners if it in patient.alerts_go_to], news)
    _tell(work, patient.id, [it for it in owners if it not in patient.alerts_go_to], waiting)
    patient.alerts_go_to = owners
    if any(alert.reason == "photo_overdue" for alert in news):
        readers = access.active_ids(work, patient.id, "patient", "carer")
        notify(work, "photo_due", patient.id, readers)


def raise_without_triage(work: Work, scan: Scan) -> None:
    """For a scan that failed because triage did, and so cannot count on it."""
    key = f"scan_failed {scan.id}"
    theirs = select(Alert).where(Alert.patient_id == scan.patient_id, Alert.key == key)
    row = work.db.scalar(theirs) or Alert(patient_id=scan.patient_id)
    raised = record.Alert(key, "scan_failed", "monitor", scan.id, scan.wound_id, now(), work.seq)
    for name, value in raised._asdict().items():
        setattr(row, name, value)
    work.db.add(row)
    team: Sequence[UUID | str] = access.active_ids(work, scan.patient_id, "clinician") or [DUTY]
    notify(work, "alert", scan.patient_id, team)


def unresolved(work: Work, patient_id: UUID) -> Sequence[Alert]:
    query = select(Alert).where(Alert.patient_id == patient_id, UNRESOLVED)
    return work.db.scalars(query.order_by(Alert.seq)).all()


def ignored() -> ColumnElement[bool]:
    """One from the future counts too: the clock was set back, so its wait is not known."""
    return and_(
        UNRESOLVED,
        Alert.level == "immediate",
        ~Alert.raised_at.between(now() - ESCALATE_AFTER, now() + _CLOCK_DRIFT),
        Alert.acknowledged_at.is_(None),
    )


def escalate(work: Work) -> None:
    """Tells the duty contact, once, of each `immediate` alert that has waited an hour."""
    settings = work.clinic.settings
    if not (settings.duty_email or settings.webhook_url):
        return
    waiting = update(Alert).where(ignored(), Alert.escalated_at.is_(None))
    for patient_id in set(
        work.db.scalars(waiting.values(escalated_at=now()).returning(Alert.patient_id))
    ):
        notify(work, "escalation", patient_id, [DUTY])
        audit.record(work, "alert.escalate", patient_id)


def _is_waiting(alert: record.Alert) -> bool:
    return not (alert.resolved_at or alert.acknowledged_at)


def _tell(
    work: Work, patient_id: UUID, owners: Sequence[str], alerts: Iterable[record.Alert]
) -> None:
    level = highest(alert.level for alert in alerts)
    if owners and level in ("prompt", "immediate"):
        notify(work, "urgent_alert" if level == "immediate" else "alert", patient_id, owners)
