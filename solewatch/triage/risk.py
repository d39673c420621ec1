"""The risk that a patient is told of: for one scan, and for themselves as a whole."""

from collections.abc import Iterable, Sequence
from typing import cast
from uuid import UUID

from sqlalchemy import exists, select

from solewatch.clinic import Work
from solewatch.clinical.risk import RED_FLAGS, Reason, Risk, assess
from solewatch.db import now
from solewatch.patients import access
from solewatch.patients.tables import Patient
from solewatch.scans.tables import UNFINISHED, Measurement, Scan
from solewatch.triage import alerts
from solewatch.triage.schemas import RedFlags
from solewatch.triage.tables import KnownFinding
from solewatch.wounds import service as wounds


def of_scan(work: Work, scan: Scan, regions: Sequence[Measurement], flags: RedFlags) -> Risk:
    if scan.voided_at:
        return _assess(work, scan.patient_id, ["voided"])
    reasons = [*cast(list[Reason], scan.reasons), *_not_seen(scan), *_unanswered(flags)]
    any_open = wounds.any_open(work, scan.patient_id)
    if regions or any_open:
        reasons.append("open_wound")
    if any_open and scan.outcome == "no_wound" and not scan.reviewed_at:
        reasons.append("wound_not_seen")
    if any(region.cut_off or region.area_cm2 is None for region in regions):
        reasons.append("area_not_measured")
    reasons += _lingering(work, scan, calm="open_wound" not in reasons)
    return _assess(work, scan.patient_id, reasons)


def of_patient(work: Work, patient_id: UUID, just_reported: RedFlags | None = None) -> Risk:
    """The highest unresolved alert, so that Tuesday's calm photo does not cancel Monday's fever."""
    reasons = [alert.reason for alert in alerts.unresolved(work, patient_id)]
    if wounds.any_open(work, patient_id):
        reasons.append("open_wound")
    if known_now(work, patient_id):
        reasons.append("known_finding")
    standing = select(Scan).where(Scan.patient_id == patient_id, Scan.voided_at.is_(None))
    if latest := work.db.scalar(standing.order_by(Scan.captured_at.desc()).limit(1)):
        reasons += _not_seen(latest)
    if just_reported:
        reasons += _unanswered(just_reported)
    return _assess(work, patient_id, reasons)


def of_unrecorded(flags: RedFlags, clinic_phone: str | None) -> Risk:
    """For a refused upload whose flags could not be stored. The advice must still get through."""
    raised = [flag for flag, answer in flags.answers().items() if answer]
    return assess([*raised, "photo_refused", "not_recorded"], clinic_phone=clinic_phone)


def of_refused_photo(work: Work, patient_id: UUID, flags: RedFlags) -> Risk:
    reasons = of_patient(work, patient_id, flags).reasons
    return _assess(work, patient_id, [*reasons, "photo_refused"])


def known_now(work: Work, patient_id: UUID) -> Sequence[KnownFinding]:
    current = KnownFinding.patient_id == patient_id, KnownFinding.ends_at > now()
    return work.db.scalars(
        select(KnownFinding).where(*current).order_by(KnownFinding.ends_at)
    ).all()


def _lingering(work: Work, scan: Scan, calm: bool) -> list[Reason]:
    """Unresolved alerts that this photo does not speak to, and so must not seem to cancel."""
    standing = [
        alert
        for alert in alerts.unresolved(work, scan.patient_id)
        if alert.level == "immediate"
        or alert.reason in RED_FLAGS
        or (calm and alert.level == "prompt")
    ]
    if not standing:
        return []
    later = Scan.patient_id == scan.patient_id, Scan.uploaded_at > scan.uploaded_at
    is_newest = not work.db.scalar(select(exists().where(*later, Scan.voided_at.is_(None))))
    return [alert.reason for alert in standing if is_newest or alert.raised_at <= scan.uploaded_at]


def _not_seen(scan: Scan) -> list[Reason]:
    if scan.status in UNFINISHED:
        return ["not_analysed_yet"]
    if scan.status == "failed":
        return ["scan_failed"]
    return ["retake"] if scan.outcome == "retake" else []


def _unanswered(flags: RedFlags) -> list[Reason]:
    return ["red_flags_not_answered"] if len(flags.answers()) < len(RED_FLAGS) else []


def _assess(work: Work, patient_id: UUID, reasons: Iterable[Reason]) -> Risk:
    due_on = work.db.get_one(Patient, patient_id).photo_due_on
    return assess(
        reasons,
        clinic_phone=work.clinic.settings.clinic_phone,
        followed=bool(access.active_ids(work, patient_id, "clinician")),
        next_photo_on=due_on and max(due_on, work.clinic.today()),
    )
