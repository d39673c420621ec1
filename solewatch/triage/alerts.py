"""Raises each alert once, withdraws it if its cause goes, and escalates it if nobody looks."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from uuid import UUID

from sqlalchemy import ColumnElement, and_, select, update

from solewatch.audit import service as audit
from solewatch.clinic import Call, Work
from solewatch.clinical.risk import REASONS, highest
from solewatch.db import now
from solewatch.notifications.events import DUTY, notify
from solewatch.patients import access
from solewatch.triage.answers import Answers
from solewatch.triage.findings import Finding
from solewatch.triage.tables import Alert

ESCALATE_AFTER = timedelta(hours=1)
UNRESOLVED = Alert.resolved_at.is_(None)


def match(
    work: Work,
    patient_id: UUID,
    findings: Iterable[Finding],
    answers: Answers,
    existing: Sequence[Alert],
) -> dict[str, Alert]:
    """Makes the alerts agree with the findings, and gives them by key."""
    wanted: dict[str, Finding] = {}
    for finding in findings:
        if finding.cause:
            wanted.setdefault(finding.key, finding)
    unseen = {it.reason for it in existing if not (it.resolved_at or it.acknowledged_at)}

    by_key = {alert.key: alert for alert in existing}
    for key in by_key.keys() - wanted.keys():
        _end(by_key[key], work.actor_id, None)

    raised = []
    for key, finding in wanted.items():
        alert, answer = by_key.get(key), answers.to(finding)
        if alert and answer and alert.raised_at < answer.at:
            _end(alert, answer.by, answer.resolution)
        elif alert is None or alert.reopens:
            alert = by_key[key] = _raise(alert or Alert(patient_id=patient_id, key=key), finding)
            work.db.add(alert)
            raised.append(alert)
        alert.scan_id, alert.wound_id = finding.scan_id, finding.wound_id
    _announce(work, patient_id, [alert for alert in raised if alert.reason not in unseen])
    return by_key


def unresolved(work: Work, patient_id: UUID) -> Sequence[Alert]:
    query = select(Alert).where(Alert.patient_id == patient_id, UNRESOLVED)
    return work.db.scalars(query.order_by(Alert.raised_at)).all()


def acknowledge(call: Call, alert: Alert) -> None:
    if not alert.acknowledged_at:
        alert.acknowledged_at, alert.acknowledger_id = now(), call.actor.id


def resolve(call: Call, alert: Alert, resolution: str | None) -> None:
    if not alert.resolved_at:
        acknowledge(call, alert)
        alert.resolved_at, alert.resolver_id, alert.resolution = now(), call.actor.id, resolution


def ignored() -> ColumnElement[bool]:
    return and_(
        UNRESOLVED,
        Alert.level == "immediate",
        Alert.raised_at <= now() - ESCALATE_AFTER,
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


def _raise(alert: Alert, finding: Finding) -> Alert:
    alert.reason, alert.level = finding.reason, REASONS[finding.reason][0] or "monitor"
    alert.raised_at, alert.reopens = now(), False
    alert.acknowledger_id = finding.found_by
    alert.acknowledged_at = now() if finding.found_by else None
    alert.resolved_at = alert.resolver_id = alert.resolution = alert.escalated_at = None
    return alert


def _end(alert: Alert, by: UUID | None, resolution: str | None) -> None:
    if not alert.resolved_at:
        alert.resolved_at, alert.resolver_id, alert.resolution = now(), by, resolution
        alert.reopens = True


def _announce(work: Work, patient_id: UUID, news: Sequence[Alert]) -> None:
    level = highest(alert.level for alert in news if not alert.acknowledged_at)
    if level in ("prompt", "immediate"):
        team: Sequence[UUID | str] = access.active_ids(work, patient_id, "clinician") or [DUTY]
        notify(work, "urgent_alert" if level == "immediate" else "alert", patient_id, team)
    if any(alert.reason == "photo_overdue" for alert in news):
        notify(
            work, "photo_due", patient_id, access.active_ids(work, patient_id, "patient", "carer")
        )
