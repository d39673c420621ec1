"""Places a scan on a wound, moves it to another patient, or voids it."""

from uuid import UUID

from sqlalchemy import delete, not_, select, update

from solewatch.audit import service as audit
from solewatch.care.tables import Message
from solewatch.clinic import Call
from solewatch.db import now
from solewatch.errors import Problem
from solewatch.history.schemas import ScanView
from solewatch.patients import access
from solewatch.patients.access import CLINICIANS, MEMBERS
from solewatch.review import editing
from solewatch.review.schemas import Move, Placement, Voiding
from solewatch.scans import placement, results, sightings
from solewatch.scans.tables import Scan
from solewatch.triage import symptoms
from solewatch.triage.refresh import refresh
from solewatch.triage.tables import Alert, Report
from solewatch.wounds.tables import Examination


def place(call: Call, scan_id: UUID, given: Placement) -> ScanView:
    scan = editing.begin(call, scan_id, "scan.place", MEMBERS, given.version)
    settled = all(row.wound_id for row in sightings.measurements_of(call, scan))
    if scan.reviewed_at and settled and call.actor.role != "clinician":
        raise Problem("scan_reviewed", "Only a clinician changes a reviewed scan.", 409)
    if given.regions:
        editing.require_finished(scan)
        placement.place_regions(call, scan, {it.id: it.wound_id for it in given.regions})
    elif "wound_id" in given.model_fields_set:
        placement.place_scan(call, scan, given.wound_id)
    if given.captured_at:
        if not scan.date_doubtful:
            call.require("clinician")  # a new date can hide growth
        scan.captured_at, scan.captured_at_source = given.captured_at, "request"
        scan.date_doubtful = False
        audit.record(call, "scan.set_date", scan.patient_id, scan.id)
    return editing.finish(call, scan)


def move(call: Call, scan_id: UUID, move: Move) -> ScanView:
    source_id = access.check_row(call, Scan, scan_id, CLINICIANS).patient_id
    access.check(call, move.patient_id, CLINICIANS)
    for patient_id in sorted({source_id, move.patient_id}):  # in one order, against deadlock
        access.lock(call, patient_id)
    scan = editing.begin(call, scan_id, "scan.move_out", CLINICIANS)
    source_id = scan.patient_id
    audit.record(call, "scan.move_in", move.patient_id, scan.id)

    if source_id != move.patient_id:
        _hand_over(call, scan, move.patient_id)
    placement.place_scan(call, scan, move.wound_id)
    _place_if_loose(call, scan)
    refresh(call, source_id)
    return editing.finish(call, scan)


def void(call: Call, scan_id: UUID, voiding: Voiding) -> ScanView:
    """The photo is kept, but leaves the history, and its alerts go with it."""
    scan = editing.begin(call, scan_id, "scan.void", CLINICIANS)
    reports = symptoms.of_scan(call, scan)
    # A bad photo and the wrong patient's photo are both voided, and only the first leaves a fever.
    if any(symptoms.merged(reports).answers().values()) and not voiding.red_flags_too:
        if voiding.red_flags_too is None:
            message = "A red flag came with this photo. Say whether that was a mistake as well."
            raise Problem("red_flags_undecided", message)
        for report in reports:
            report.scan_id = None
    scan.voided_at, scan.void_reason = now(), voiding.reason
    return editing.finish(call, scan)


def restore(call: Call, scan_id: UUID) -> ScanView:
    scan = access.write_row(call, Scan, scan_id, "scan.restore", CLINICIANS)
    scan.voided_at = scan.void_reason = None
    _place_if_loose(call, scan)
    return editing.finish(call, scan)


def _place_if_loose(call: Call, scan: Scan) -> None:
    stored, regions = results.standing(call, scan), sightings.measurements_of(call, scan)
    if stored and not (scan.wound_id or any(row.wound_id for row in regions)):
        placement.place_by_rule(call, scan, results.parsed(stored), regions)


def _hand_over(call: Call, scan: Scan, patient_id: UUID) -> None:
    scan.patient_id = patient_id
    call.db.execute(update(Report).where(Report.scan_id == scan.id).values(patient_id=patient_id))
    # Whoever answered its alerts had the wrong patient in mind, so they are raised afresh.
    examined = call.db.scalars(select(Examination.id).where(Examination.scan_id == scan.id))
    of_examinations = [Alert.key.endswith(str(examination_id)) for examination_id in examined]
    call.db.execute(delete(Alert).where(Alert.scan_id == scan.id, *map(not_, of_examinations)))
    # These were written about the first patient, whatever photo they hung from.
    for table in (Message, Examination):
        call.db.execute(update(table).where(table.scan_id == scan.id).values(scan_id=None))
