"""What people do about triage: report symptoms, answer alerts, and mark findings as known."""

from datetime import datetime, time, timedelta
from uuid import UUID

from sqlalchemy import select

from solewatch.clinic import Call
from solewatch.clinical.risk import CORRECTIONS, Risk
from solewatch.db import added, now
from solewatch.errors import Problem
from solewatch.fields import Page, Paging
from solewatch.patients import access
from solewatch.patients.access import CLINICIANS
from solewatch.triage import risk, symptoms, worklist
from solewatch.triage.refresh import refresh
from solewatch.triage.schemas import (
    AlertView,
    KnownFindingView,
    NewKnownFinding,
    RedFlags,
    ReportView,
)
from solewatch.triage.tables import Alert, KnownFinding, Report
from solewatch.wounds import service as wounds

_KNOWN_FOR_AT_MOST = timedelta(days=90)


def report_symptoms(
    call: Call, patient_id: UUID, flags: RedFlags, idempotency_key: str | None = None
) -> Risk:
    access.write(call, patient_id, "symptoms.report")
    if not flags.answers():
        raise Problem("invalid_input", "Answer at least one of the red-flag questions.")
    symptoms.record(call, patient_id, flags, None, idempotency_key)
    refresh(call, patient_id)
    return risk.of_patient(call, patient_id, flags)


def reports(call: Call, patient_id: UUID, paging: Paging) -> Page[ReportView]:
    access.read(call, patient_id, "symptoms.read")
    query = select(Report).where(Report.patient_id == patient_id, ~Report.voided)
    rows, next_offset = paging.fetch(call.db, query.order_by(Report.seq.desc()))
    items = [ReportView.of(report, red_flags=symptoms.merged([report])) for (report,) in rows]
    return Page(items=items, next_offset=next_offset)


def acknowledge(call: Call, alert_id: UUID) -> AlertView:
    alert = access.write_row(call, Alert, alert_id, "alert.acknowledge", CLINICIANS)
    _take_in_hand(call, alert)
    return worklist.describe(call, [alert])[0]


def resolve(call: Call, alert_id: UUID, note: str | None) -> AlertView:
    """If a colleague was quicker, the reply says so, and the note is kept after theirs."""
    alert = access.write_row(call, Alert, alert_id, "alert.resolve", CLINICIANS)
    if alert.reason in CORRECTIONS and not (alert.resolved_at or alert.cause_gone):
        message = "The photo stays out of every trend until it is corrected. Do that, or void it."
        if alert.reason == "correction_requested":
            message = "The patient waits for an answer. Accept or decline their correction."
        raise Problem("needs_correction", message, 409)
    already = alert.resolved_at is not None and (
        alert.reopens or alert.resolver_id != call.actor.id
    )
    if not alert.resolved_at:
        _take_in_hand(call, alert)
        alert.resolved_at, alert.resolver_id, alert.resolution = now(), call.actor.id, note
    elif note and note not in (alert.resolution or ""):
        alert.resolution = f"{alert.resolution or ''}\n{call.actor.name}: {note}".strip()
        alert.reopens = alert.reopens and alert.reason in CORRECTIONS  # or reopening would lose it
    refresh(call, alert.patient_id)
    return worklist.describe(call, [alert], already_resolved=already)[0]


def mark_known(call: Call, patient_id: UUID, new: NewKnownFinding) -> KnownFindingView:
    """It covers what is sent from now on. Alerts already raised stay, to be resolved."""
    access.write(call, patient_id, "known_finding.add", CLINICIANS)
    today = call.clinic.today()
    if not today <= new.until <= today + _KNOWN_FOR_AT_MOST:
        raise Problem("invalid_input", f"until: must be within {_KNOWN_FOR_AT_MOST.days} days")
    mark = KnownFinding(
        patient_id=patient_id,
        wound_id=new.wound_id and wounds.get(call, patient_id, new.wound_id).id,
        reason=new.reason,
        author_id=call.actor.id,
        seq=call.seq,
        ends_at=datetime.combine(new.until, time.max, call.clinic.settings.timezone),
        note=new.note,
    )
    added(call.db, mark)
    refresh(call, patient_id)
    return KnownFindingView.of(mark)


def known_findings(call: Call, patient_id: UUID) -> list[KnownFindingView]:
    access.read(call, patient_id, "known_findings.read")
    return [KnownFindingView.of(mark) for mark in risk.known_now(call, patient_id)]


def end_known(call: Call, finding_id: UUID) -> None:
    mark = access.write_row(call, KnownFinding, finding_id, "known_finding.end", CLINICIANS)
    mark.ends_at = min(mark.ends_at, call.seq)
    refresh(call, mark.patient_id)


def _take_in_hand(call: Call, alert: Alert) -> None:
    if not alert.acknowledged_at:
        alert.acknowledged_at, alert.acknowledger_id = now(), call.actor.id
