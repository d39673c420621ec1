"""A patient's summary: where they stand, what they have sent, and what their record lacks."""

from datetime import timedelta
from uuid import UUID

from solewatch.clinic import Call
from solewatch.db import now
from solewatch.history.schemas import Activity, Completeness, Dashboard, History, WoundSummary
from solewatch.history.series import arranged, entry
from solewatch.patients import access
from solewatch.patients.tables import Patient
from solewatch.triage import courses, risk
from solewatch.triage.courses import Course, Record

_WANTED = (
    "phone",
    "sex",
    "birth_date",
    "height_cm",
    "weight_kg",
    "diabetes_type",
    "neuropathy",
    "peripheral_artery_disease",
    "smoker",
)


def get(call: Call, patient_id: UUID) -> Dashboard:
    patient = access.read(call, patient_id, "dashboard.read")
    return _describe(call, patient, courses.load(call, patient_id))


def with_history(call: Call, patient_id: UUID) -> tuple[Dashboard, History]:
    """Both from one reading of the record."""
    access.read(call, patient_id, "dashboard.read")
    patient = access.read(call, patient_id, "history.read")
    record = courses.load(call, patient_id)
    return _describe(call, patient, record), arranged(call, record)


def _describe(call: Call, patient: Patient, record: Record) -> Dashboard:
    return Dashboard(
        risk=risk.of_patient(call, patient.id),
        next_photo_on=patient.photo_due_on,
        wounds=[_summary(record, course) for course in record.courses],
        activity=_activity(record),
        completeness=_completeness(patient, bool(access.active_ids(call, patient.id, "clinician"))),
    )


def _summary(record: Record, course: Course) -> WoundSummary:
    return WoundSummary.of(
        course.wound,
        events=course.events,
        trend_status=course.trend.status,
        area_reduction_pct=course.trend.area_reduction_pct,
        latest=entry(record, course.sightings[-1]) if course.sightings else None,
    )


def _activity(record: Record) -> Activity:
    captured = {seen.scan.id: seen.scan.captured_at for seen in record.sightings}.values()
    recently = now() - timedelta(days=30)
    return Activity(
        scans=len(captured),
        scans_in_30_days=sum(moment >= recently for moment in captured),
        last_scan_at=max(captured, default=None),
        unplaced_scan_ids=[s.scan.id for s in record.sightings if s.excluded == "unplaced"],
    )


def _completeness(patient: Patient, followed: bool) -> Completeness:
    known = {name: getattr(patient, name) is not None for name in _WANTED} | {"care_team": followed}
    return Completeness(
        percent=round(100 * sum(known.values()) / len(known)),
        missing=[name for name, is_known in known.items() if not is_known],
    )
