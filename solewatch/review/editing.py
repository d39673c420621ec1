"""What every change of a scan starts and ends with."""

from uuid import UUID

from solewatch.clinic import Call, Role
from solewatch.errors import Problem
from solewatch.history import scan as scans
from solewatch.history.schemas import ScanView
from solewatch.patients import access
from solewatch.scans.tables import UNFINISHED, Scan
from solewatch.triage.refresh import refresh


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


def finish(call: Call, scan: Scan) -> ScanView:
    scan.version += 1
    refresh(call, scan.patient_id)
    return scans.describe(call, scan)
