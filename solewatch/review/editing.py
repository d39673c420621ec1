"""What every change of a scan starts and ends with."""

from uuid import UUID

from sqlalchemy import exists, select

from solewatch.clinic import Call, Role
from solewatch.errors import NeedsClinician, Problem
from solewatch.history import scan as scans
from solewatch.history.schemas import ScanView
from solewatch.patients import access
from solewatch.scans.tables import UNFINISHED, Scan
from solewatch.triage.refresh import refresh
from solewatch.wounds.tables import Examination


def begin(
    call: Call, scan_id: UUID, action: str, roles: tuple[Role, ...], version: int | None = None
) -> Scan:
    scan = access.write_row(call, Scan, scan_id, action, roles)
    if version not in (None, scan.version):
        message = "Someone else has changed this scan. Look at it again, and redo your change."
        raise Problem("edit_conflict", message, 409, members={"version": scan.version})
    if scan.voided_at:
        raise Problem("scan_voided", "This scan has been voided.", 409)
    return scan


def require_finished(scan: Scan) -> None:
    if scan.status in UNFINISHED:
        raise Problem("not_analysed", "This scan is still being analysed. Try again shortly.", 409)


def check_lay_change(call: Call, scan: Scan, *, of_own_photo_only: bool = False) -> None:
    """Refuses a patient's or carer's change of what a clinician has relied on."""
    if call.clinician_id:
        return
    examined = exists().where(Examination.scan_id == scan.id, Examination.voided_at.is_(None))
    if scan.reviewed_at or call.db.scalar(select(examined)):
        raise NeedsClinician("scan_reviewed", "This photo has been reviewed")
    if of_own_photo_only and scan.by_staff:
        raise NeedsClinician("scan_reviewed", "The clinic added this photo")


def finish(call: Call, scan: Scan, *, fills_a_gap: bool = False) -> ScanView:
    """A patient or carer may always supply a missing wound, date or scale. Its alerts then stay."""
    scan.version += 1
    if not call.clinician_id:
        scan.result_seq = call.seq
    if refresh(call, scan.patient_id).calmer and not (call.clinician_id or fills_a_gap):
        raise NeedsClinician("scan_alerting", "An alert depends on this photo")
    return scans.describe(call, scan)
