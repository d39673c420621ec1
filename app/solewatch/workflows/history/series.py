"""Each wound's scans over time, with its trend."""

from collections import defaultdict
from datetime import date
from typing import Any
from uuid import UUID

from solewatch.clinical.courses import Case, Course
from solewatch.clinical.photos import WoundPhoto
from solewatch.clinical.record import Record
from solewatch.core.fields import Paging
from solewatch.core.runtime import Transaction, UserTransaction
from solewatch.records.patients import access
from solewatch.records.scans import reading
from solewatch.records.wounds.schemas import MeasurementView
from solewatch.workflows.history.schemas import History, HistoryEntry, WoundHistory


def get(
    tx: UserTransaction,
    patient_id: UUID,
    first_day: date | None = None,
    last_day: date | None = None,
    paging: Paging | None = None,
) -> History:
    access.read(tx, patient_id, "history.read")
    return arranged(reading.case_of(tx, patient_id), first_day, last_day, paging)


def whole_and_page(
    tx: UserTransaction, patient_id: UUID, paging: Paging
) -> tuple[History, History]:
    access.read(tx, patient_id, "history.read")
    case = reading.case_of(tx, patient_id)
    return arranged(case), arranged(case, paging=paging)


def describe(tx: Transaction, patient_id: UUID) -> History:
    return arranged(reading.case_of(tx, patient_id))


def arranged(
    case: Case[Record],
    first_day: date | None = None,
    last_day: date | None = None,
    paging: Paging | None = None,
) -> History:
    """Pages run backwards in time, so that a client which reads only one sees the newest scans."""
    first_day, last_day = first_day or date.min, last_day or date.max
    shown = [
        seen
        for seen in case.photos
        if first_day <= case.record.day_of(seen.scan.captured_at) <= last_day
    ]
    next_offset = None
    if paging:
        end = max(0, len(shown) - paging.offset)
        next_offset = paging.offset + paging.limit if end > paging.limit else None
        shown = shown[max(0, end - paging.limit) : end]

    entries = defaultdict(list)
    for seen in shown:
        entries[seen.wound_id].append(entry(case, seen))
    wounds = [
        WoundHistory.of(
            it.wound,
            **course_fields(it),
            trend=it.trend,
            scans=entries[it.wound.id],
            measurements=[
                MeasurementView.describing(measured)
                for measured in it.measurements
                if first_day <= case.record.day_of(measured.measured_at) <= last_day
            ],
        )
        for it in case.courses.values()
    ]
    return History(wounds=wounds, unassigned=entries[None], next_offset=next_offset)


def course_fields(course: Course) -> dict[str, Any]:
    return {
        "status": course.status,
        "events": [event._asdict() for event in course.events],
        "latest_grade": course.latest_grade(),
        "latest_clinical_grade": course.latest_grade(by_a_person=True),
    }


def entry(case: Case[Record], seen: WoundPhoto) -> HistoryEntry:
    scan, regions = seen.scan, seen.regions
    grade = case.grade_of(seen)
    # Part of a wound has a size, but it is not the wound's.
    measured = bool(regions or not seen.excluded) and not any(row.cut_off for row in regions)
    return HistoryEntry(
        id=scan.id,
        captured_at=scan.captured_at,
        status=scan.status,
        outcome=scan.outcome,
        region_ids=[row.region_id for row in regions],
        area_cm2=seen.total("area_cm2") if measured else None,
        area_cm2_range=seen.area_range() if measured else None,
        length_cm=regions[0].length_cm if measured and len(regions) == 1 else None,
        width_cm=regions[0].width_cm if measured and len(regions) == 1 else None,
        perimeter_cm=seen.total("perimeter_cm") if measured else None,
        depth_cm=seen.depth_cm,
        scale_method=regions[0].scale_method if regions else None,
        outline_source=regions[0].source if regions else None,
        wagner_grade=grade.grade if grade else None,
        wagner_or_worse=grade.or_worse if grade else None,
        wagner_confident=grade.confident if grade else None,
        wagner_source=grade.source if grade else None,
        in_trend=seen.excluded is None,
        not_in_trend_because=seen.excluded,
        wound_assumed=scan.wound_assumed,
        reviewed=scan.reviewed_at is not None,
    )
