"""The one function that brings a patient's statuses, findings and alerts up to date."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date, datetime, time, timedelta
from uuid import UUID

from sqlalchemy import select

from solewatch.clinic import Clinic, Work
from solewatch.clinical.healing import FOUR_WEEK_DAY
from solewatch.clinical.risk import ESTIMATES, in_order
from solewatch.db import now
from solewatch.patients.tables import Patient
from solewatch.triage import alerts, courses, findings
from solewatch.triage.answers import Answers
from solewatch.triage.courses import Course, Record
from solewatch.triage.findings import Finding
from solewatch.triage.tables import Alert, KnownFinding, Report
from solewatch.wounds.tables import OPEN


def refresh(work: Work, patient_id: UUID) -> None:
    """Call it after any change, while holding the patient's lock."""
    db = work.db
    record = courses.load(work, patient_id)
    if _drop_mistaken_wounds(work, record):
        record = courses.load(work, patient_id)
    for course in record.courses:
        course.wound.status = course.status

    reports = db.scalars(select(Report).where(Report.patient_id == patient_id)).all()
    known = db.scalars(select(KnownFinding).where(KnownFinding.patient_id == patient_id)).all()
    existing = db.scalars(select(Alert).where(Alert.patient_id == patient_id)).all()
    found = findings.find(record, reports, known)
    found += _schedule(work.clinic, db.get_one(Patient, patient_id), record, existing)

    answers = Answers(record)
    by_key = alerts.match(work, patient_id, found, answers, existing)
    _mark_scans(record, found, answers, by_key)
    db.flush()


def _mark_scans(
    record: Record, found: Sequence[Finding], answers: Answers, by_key: Mapping[str, Alert]
) -> None:
    reasons = defaultdict(list)
    for finding in found:
        # An estimate gives way to a review. What was measured or reported stays on the scan.
        reviewed = finding.reason in ESTIMATES and answers.to(finding)
        if not (reviewed and by_key[finding.key].resolved_at):
            reasons[finding.scan_id].append(finding.reason)
    for scan in {seen.scan for seen in record.sightings}:
        answer = answers.of_scan(scan.id)
        listed: list[str] = list(in_order(reasons[scan.id]))
        marks = listed, answer.at if answer else None
        if marks != (scan.reasons, scan.answered_at):  # or the flush would look at every scan
            scan.reasons, scan.answered_at = marks


def _drop_mistaken_wounds(work: Work, record: Record) -> bool:
    """A wound that only a photo opened goes when that photo is corrected, moved or voided."""
    mistaken = [
        course.wound
        for course in record.courses
        if course.wound.opened_by == "photo"
        and not (course.events or course.examinations)
        and not any(seen.regions or seen.scan.status != "done" for seen in course.sightings)
    ]
    for wound in mistaken:
        work.db.delete(wound)
    if mistaken:
        work.db.flush()
        work.db.expire_all()  # the database has cleared the references to them
    return bool(mistaken)


def _schedule(
    clinic: Clinic, patient: Patient, record: Record, existing: Sequence[Alert]
) -> list[Finding]:
    """Sets when the next photo is due and when to look again, and finds those overdue."""
    interval, today = timedelta(days=patient.photo_interval_days), clinic.today()
    overdue, due_days, turning_days = [], [], []
    for course in record.courses:
        if course.status not in OPEN:
            continue
        wound_id, last_photo_on = course.wound.id, _last_photo_on(course)
        due_days.append(last_photo_on + interval)
        # Chasing a patient buys one more interval, after which the alert comes back.
        chased = [
            clinic.day_of(alert.resolved_at)
            for alert in existing
            if (alert.reason, alert.wound_id, alert.reopens) == ("photo_overdue", wound_id, False)
            and alert.resolved_at
        ]
        chase_on = max([last_photo_on, *chased]) + interval
        if chase_on < today:
            overdue.append(Finding("photo_overdue", f"{wound_id} {chase_on}", wound_id=wound_id))
        turning_days.append(chase_on)
        if baseline := course.trend.baseline:
            turning_days.append(baseline.day + timedelta(days=FOUR_WEEK_DAY))

    patient.photo_due_on = min(due_days, default=None)
    zone = clinic.settings.timezone
    ends = [datetime.combine(day, time.max, zone) for day in turning_days if day >= today]
    patient.recheck_at = min(ends, default=None)
    return overdue


def _last_photo_on(course: Course) -> date:
    usable = [
        seen.scan.captured_at
        for seen in course.sightings
        if seen.scan.status != "failed" and seen.scan.outcome != "retake"
    ]
    reopened = [event.at for event in course.status_events]
    return course.clinic.day_of(max(usable + reopened, default=course.wound.created_at))


def due_for_recheck(work: Work) -> Sequence[UUID]:
    return work.db.scalars(select(Patient.id).where(Patient.recheck_at <= now())).all()
