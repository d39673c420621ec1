"""What each scan shows of each wound."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from statistics import fmean
from typing import Literal
from uuid import UUID

from sqlalchemy import select

from solewatch.clinic import Clinic, Work
from solewatch.clinical.grades import Grade, worst_of
from solewatch.clinical.healing import Reading, repeat_error
from solewatch.scans.tables import Measurement, Scan
from solewatch.wounds.tables import Examination

Exclusion = Literal[
    "not_analysed",
    "retake",
    "no_wound",
    "unplaced",
    "date_doubtful",
    "unchecked_outline",
    "cut_off",
    "no_scale",
]

_grade = cache(Grade)  # a long series has few different ones


@dataclass(frozen=True)
class Sighting:
    scan: Scan
    wound_id: UUID | None
    regions: Sequence[Measurement]
    whole_scan: bool = True

    @cached_property
    def excluded(self) -> Exclusion | None:
        """Why it stays out of the trend."""
        if self.scan.outcome is None:
            return "not_analysed"
        if self.scan.outcome == "retake":
            return "retake"
        found_closed = self.scan.reviewed_at and not self.scan.clinician_grade
        if not (self.regions or found_closed):
            return "no_wound"
        if self.wound_id is None:
            return "unplaced" if self.regions else "no_wound"
        if self.scan.date_doubtful:
            return "date_doubtful"
        if any(region.outline_error is None for region in self.regions):
            return "unchecked_outline"
        if any(region.cut_off for region in self.regions):
            return "cut_off"
        return "no_scale" if self.total("area_cm2") is None else None

    def total(self, column: str) -> float | None:
        values = [getattr(region, column) for region in self.regions]
        return None if None in values else round(sum(values), 4)

    def reading(self) -> Reading | None:
        if self.excluded:
            return None
        errors = [repeat_error(r.outline_error or 0, r.scale_error or 0) for r in self.regions]
        areas = [region.area_cm2 or 0 for region in self.regions]
        return Reading(
            captured_at=self.scan.captured_at,
            area_cm2=sum(areas),
            perimeter_cm=self.total("perimeter_cm"),
            error=fmean(errors, areas) if any(areas) else repeat_error(0, 0),
        )

    def grade(self, examination: Examination | None = None) -> Grade | None:
        """A clinician's outranks an examination's, which outranks the model's."""
        return self.clinician_grade() or examined_grade(examination) or self.model_grade()

    def clinician_grade(self) -> Grade | None:
        given = [region.clinician_grade for region in self.regions]
        given.append(self.scan.clinician_grade if self.whole_scan else None)
        worst = worst_of(given)
        if worst is None:
            return None
        return _grade(grade=worst, or_worse=False, confident=True, source="clinician")

    def model_grade(self) -> Grade | None:
        scan = self.scan
        estimates = [scan.model_grade] if self.whole_scan else [r.model_grade for r in self.regions]
        worst = worst_of(estimates)
        if worst is None:
            return None
        # The model states its confidence only for the scan's worst region.
        is_worst = worst == scan.model_grade
        return _grade(
            grade=worst,
            or_worse=bool(is_worst and scan.model_or_worse),
            confident=bool(is_worst and scan.model_confident),
            source="model",
        )


def examination_for(
    clinic: Clinic, examinations: Iterable[Examination]
) -> Callable[[Sighting], Examination | None]:
    """Finds the last grading examination made for a photo, or else of its wound on its day."""
    index: dict[tuple[UUID | None, object], Examination] = {}
    for it in filter(examined_grade, examinations):
        index[it.wound_id, it.scan_id] = it
        if it.wound_id:
            index[it.wound_id, clinic.day_of(it.examined_at)] = it

    def find(seen: Sighting) -> Examination | None:
        if not index:
            return None
        return (
            index.get((seen.wound_id, seen.scan.id))
            or (index.get((None, seen.scan.id)) if seen.whole_scan else None)
            or index.get((seen.wound_id, clinic.day_of(seen.scan.captured_at)))
        )

    return find


def examined_grade(examination: Examination | None) -> Grade | None:
    """None where the findings establish nothing, so that a gap never reads as grade 0."""
    if examination is None:
        return None
    at_least, at_most = (examination.scores["wagner"][end] for end in ("at_least", "at_most"))
    if at_least == 0 < at_most:
        return None
    complete = at_least == at_most
    return Grade(grade=at_least, or_worse=not complete, confident=complete, source="examination")


def measurements_of(work: Work, scan: Scan) -> list[Measurement]:
    if scan.analysis_id is None:
        return []
    query = select(Measurement).where(Measurement.analysis_id == scan.analysis_id)
    return list(work.db.scalars(query.order_by(Measurement.region_id)))


def of_patient(work: Work, patient_id: UUID) -> list[Sighting]:
    """Oldest capture first, without voided scans. A scan gives one for each wound in it."""
    # One query, so that a review which commits meanwhile is seen whole or not at all.
    query = (
        select(Scan, Measurement)
        .outerjoin(Measurement, Measurement.analysis_id == Scan.analysis_id)
        .where(Scan.patient_id == patient_id, Scan.voided_at.is_(None))
        .order_by(Scan.captured_at, Scan.uploaded_at, Measurement.region_id)
    )
    regions: defaultdict[Scan, dict[UUID | None, list[Measurement]]] = defaultdict(dict)
    for scan, row in work.db.execute(query):
        on_wound = regions[scan].setdefault((row or scan).wound_id, [])
        on_wound += [row] if row else []
    return [
        Sighting(scan, wound_id, rows, whole_scan=len(by_wound) == 1)
        for scan, by_wound in regions.items()
        for wound_id, rows in by_wound.items()
    ]
