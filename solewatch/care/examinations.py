"""Records an examination with its scores."""

from datetime import datetime, timedelta
from uuid import UUID

from solewatch.accounts import service as accounts
from solewatch.clinic import Call, Work
from solewatch.clinical.examination import score
from solewatch.db import added, now
from solewatch.errors import not_found
from solewatch.patients import access
from solewatch.patients.access import CLINICIANS
from solewatch.scans import sightings
from solewatch.scans.tables import Scan
from solewatch.triage.refresh import refresh
from solewatch.wounds import service as wounds
from solewatch.wounds.schemas import ExaminationView, NewExamination
from solewatch.wounds.tables import OPEN, Examination, Wound, WoundEvent

_AREA_HOLDS_FOR = timedelta(days=7)


def record(call: Call, patient_id: UUID, new: NewExamination) -> ExaminationView:
    access.write(call, patient_id, "examination.add", CLINICIANS)
    scan = call.db.get(Scan, new.scan_id) if new.scan_id else None
    if new.scan_id and (not scan or scan.patient_id != patient_id):
        raise not_found("scan")
    wound_id = new.wound_id or (scan.wound_id if scan else None)
    wound = wounds.get(call, patient_id, wound_id) if wound_id else None
    examined_at = new.examined_at or now()
    if new.findings.depth not in (None, "intact"):
        wound = _open_wound_for(call, patient_id, wound, examined_at)
    area_cm2 = new.area_cm2
    if area_cm2 is None and wound:
        area_cm2 = _area_near(call, wound, examined_at)

    scores = score(new.findings, site=wound.site if wound else None, area_cm2=area_cm2)
    examination = Examination(
        patient_id=patient_id,
        wound_id=wound.id if wound else None,
        scan_id=new.scan_id,
        author_id=call.actor.id,
        examined_at=examined_at,
        findings=new.findings.model_dump(exclude_none=True),
        scores=scores.model_dump(),
        note=new.note,
    )
    added(call.db, examination)
    refresh(call, patient_id)
    return ExaminationView.of(examination, examiner=call.actor.name)


def list_examinations(call: Call, patient_id: UUID) -> list[ExaminationView]:
    access.read(call, patient_id, "examinations.read")
    return describe_all(call, patient_id)


def describe_all(work: Work, patient_id: UUID) -> list[ExaminationView]:
    rows = wounds.examinations(work, patient_id)
    names = accounts.names(work, [row.author_id for row in rows])
    return [ExaminationView.of(row, examiner=names.get(row.author_id)) for row in rows]


def void(call: Call, examination_id: UUID) -> None:
    row = access.write_row(call, Examination, examination_id, "examination.void", CLINICIANS)
    row.voided_at = row.voided_at or now()
    refresh(call, row.patient_id)


def _open_wound_for(
    call: Call, patient_id: UUID, wound: Wound | None, at: datetime
) -> Wound | None:
    """An ulcer found at an examination must be on record as open, or nobody would follow it."""
    if wound is None and not wounds.any_open(call, patient_id):
        return added(call.db, Wound(patient_id=patient_id, opened_by="clinician"))
    if wound and wound.status not in OPEN:
        events = wounds.events_by_wound(call, patient_id)[wound.id]
        if all(event.at < at for event in events if event.kind == wound.status):
            call.db.add(
                WoundEvent(wound_id=wound.id, kind="recurred", at=at, author_id=call.actor.id)
            )
    return wound


def _area_near(work: Work, wound: Wound, moment: datetime) -> float | None:
    near = [
        (abs(reading.captured_at - moment), reading.area_cm2)
        for seen in sightings.of_patient(work, wound.patient_id)
        if seen.wound_id == wound.id and (reading := seen.reading())
    ]
    return min(near)[1] if near and min(near)[0] <= _AREA_HOLDS_FOR else None
