"""The history as CSV: one row for each wound in each scan."""

import csv
import io
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from sqlalchemy import select

from solewatch.core.runtime import Transaction, UserTransaction
from solewatch.records.patients import access
from solewatch.records.scans.tables import Scan
from solewatch.workflows.exports import wording
from solewatch.workflows.history import series
from solewatch.workflows.history.schemas import HistoryEntry, WoundHistory

# A spreadsheet set to another separator starts a new cell at `;`, a tab or a line break too.
_FORMULA = re.compile(r'(^|[;\t\r\n])(?=[ "]*[-=+@\uff0d\uff1d\uff0b\uff20])')
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_NUMBER_OR_DATE = re.compile(rf"true|false|(?=.*\d)[\W\d]*(?:e|[ap]m|{_MONTH})?[\W\d]*", re.I)
_LONGEST_NUMBER_OR_DATE = 40


@dataclass(frozen=True)
class _Row:
    scan: HistoryEntry
    wound: WoundHistory | None
    local_time: datetime
    note: str | None


_COLUMNS: dict[str, Callable[[_Row], object]] = {
    "date": lambda row: row.local_time.date(),
    "time": lambda row: f"{row.local_time:%H:%M}",
    "side": lambda row: row.wound and row.wound.side,
    "site": lambda row: row.wound and row.wound.site,
    "label": lambda row: row.wound and as_text(row.wound.label),
    "wound_status": lambda row: row.wound.status if row.wound else "unassigned",
    "area_cm2": lambda row: row.scan.area_cm2,
    "area_low_cm2": lambda row: row.scan.area_cm2_range and row.scan.area_cm2_range[0],
    "area_high_cm2": lambda row: row.scan.area_cm2_range and row.scan.area_cm2_range[1],
    "length_cm": lambda row: row.scan.length_cm,
    "width_cm": lambda row: row.scan.width_cm,
    "perimeter_cm": lambda row: row.scan.perimeter_cm,
    "wagner": lambda row: wording.wagner(row.scan),
    "wagner_grade": lambda row: row.scan.wagner_grade,
    "wagner_or_worse": lambda row: row.scan.wagner_or_worse,
    "wagner_confident": lambda row: row.scan.wagner_confident,
    "wagner_source": lambda row: row.scan.wagner_source,
    "in_trend": lambda row: row.scan.in_trend,
    "not_in_trend_because": lambda row: row.scan.not_in_trend_because,
    "reviewed": lambda row: row.scan.reviewed,
    "wound_assumed": lambda row: row.scan.wound_assumed,
    "outline_source": lambda row: row.scan.outline_source,
    "scale_method": lambda row: row.scan.scale_method,
    "status": lambda row: row.scan.status,
    "outcome": lambda row: row.scan.outcome,
    "note": lambda row: as_text(row.note),
    "captured_at": lambda row: row.local_time.isoformat(timespec="seconds"),
    "scan_id": lambda row: row.scan.id,
    "wound_id": lambda row: row.wound and row.wound.id,
}


def get(tx: UserTransaction, patient_id: UUID) -> bytes:
    access.read(tx, patient_id, "csv.export")
    return write(tx, patient_id)


def write(tx: Transaction, patient_id: UUID) -> bytes:
    history, zone = series.describe(tx, patient_id), tx.runtime.settings.timezone
    noted = select(Scan.id, Scan.note).where(Scan.patient_id == patient_id, Scan.note != "")
    notes = {row.id: row.note for row in tx.db.execute(noted)}
    groups = [*((wound, wound.scans) for wound in history.wounds), (None, history.unassigned)]

    file = io.StringIO()
    table = csv.writer(file)
    table.writerow(_COLUMNS)
    for wound, scans in groups:
        for scan in scans:
            row = _Row(scan, wound, scan.captured_at.astimezone(zone), notes.get(scan.id))
            cells = (column(row) for column in _COLUMNS.values())
            table.writerow(str(cell).lower() if isinstance(cell, bool) else cell for cell in cells)
    return file.getvalue().encode("utf-8-sig")  # without the mark, Excel guesses a code page


def as_text(typed: str | None) -> str | None:
    """Puts an apostrophe before whatever a spreadsheet would run, or turn into a number or date."""
    if not typed:
        return None
    if len(typed) <= _LONGEST_NUMBER_OR_DATE and _NUMBER_OR_DATE.fullmatch(typed):
        typed = f"'{typed}"
    return _FORMULA.sub(r"\1'", typed)
