"""Records an examination with its scores."""

from uuid import UUID

from solewatch.accounts import service as accounts
from solewatch.clinic import Call, Work
from solewatch.clinical.examination import score
from solewatch.clinical.record import OPEN, When
from solewatch.db import added, now
from solewatch.errors import not_found
from solewatch.patients import access
from solewatch.patients.access import CLINICIANS
from solewatch.scans import reading
from solewatch.scans.tables import Scan
from solewatch.triage.refresh import refresh
from solewatch.wounds import service as wounds
from solewatch.wounds.schemas import ExaminationView, NewExamination
from solewatch.wounds.tables import Examination, Wound, WoundEvent


def record(call: Call, patient_id: UUID, new: NewExamination) -> ExaminationView:
    access.write(call, patient_id, "examination.add", CLINICIANS)
    scan = call.db.get(Scan, new.scan_id) if new.scan_id else None
    if new.scan_id and (not scan or scan.patient_id != patient_id):
        raise not_found("scan")
    wound_id = new.wound_id or (scan.wound_id if scan else None)
    examination = Examination(
        patient_id=patient_id,
        wound_id=wound_id and wounds.get(call, patient_id, wound_id).id,
        scan_id=new.scan_id,
        author_id=call.actor.id,
        examined_at=new.examined_at or now(),
        recorded_at=now(),
        seq=call.seq,
        findings=new.findings.model_dump(exclude_none=True),
        area_cm2=new.area_cm2,
        area_from_photo=new.area_cm2 is None,
        scores=score(new.findings, site=None, area_cm2=new.area_cm2).model_dump(),
        note=new.note,
    )
    _follow_its_ulcer(call, added(call.db, examination))
    refresh(call, patient_id)
    return ExaminationView.of(examination, examiner=call.actor.name)


def file_with(call: Call, examination: Examination, scan: Scan) -> None:
    """For an examination whose photo has moved to another patient."""
    examination.patient_id, examination.wound_id = scan.patient_id, scan.wound_id
    if not examination.voided_at:
        _follow_its_ulcer(call, examination)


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


def _follow_its_ulcer(call: Call, examination: Examination) -> None:
    """An ulcer found at an examination must be on record as open, or nobody would follow it."""
    if examination.findings.get("depth", "intact") == "intact":
        return
    case = reading.case_of(call, examination.patient_id)
    when = When(examination.examined_at, examination.recorded_at, examination.seq)
    course = case.course_of(examination.wound_id)
    courses = [course] if course else list(case.courses.values())
    if any(it.status in OPEN or not when.after(it.status_events[-1].when) for it in courses):
        return
    if course:
        came_back = WoundEvent(wound_id=course.wound.id, kind="recurred", at=when.at, seq=call.seq)
        came_back.author_id = call.actor.id
        call.db.add(came_back)
    else:
        wound = Wound(patient_id=examination.patient_id, opened_by="examination", seq=call.seq)
        examination.wound_id = added(call.db, wound).id
