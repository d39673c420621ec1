"""What clinicians have vouched for in a patient's scans. Nothing else may teach a model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from uuid import UUID

from solewatch.clinical.grades import DEEP, Grade
from solewatch.clinical.photos import WoundPhoto, examined_grade
from solewatch.clinical.record import Examination, Scan
from solewatch.core.runtime import Transaction
from solewatch.records.scans import reading
from solewatch.records.scans.tables import StoredAnalysis


@dataclass(frozen=True)
class Label:
    scan_id: UUID
    grade: int | None
    outlined_in: UUID | None
    """The analysis whose outlines, or lack of any, a clinician stands behind."""


def of_patient(tx: Transaction, patient_id: UUID) -> Iterator[Label]:
    case = reading.case_of(tx, patient_id)
    # Such an examination may have opened a wound that its photo is not on.
    found_at = {it.scan_id for it in case.record.examinations if it.scores["wagner"]["at_least"]}
    for parts in case.by_scan.values():
        scan = parts[0].scan
        if not scan.reviewed_at or scan.outcome == "retake":
            continue
        grades = [_clinical_grade(seen, case.examination_for(seen)) for seen in parts]
        label = _label(tx, scan, any(seen.regions for seen in parts), grades, scan.id in found_at)
        if label.grade is not None or label.outlined_in:
            yield label


def _clinical_grade(seen: WoundPhoto, examination: Examination | None) -> Grade | None:
    given = seen.clinician_grade()
    if given is None:
        return examined_grade(examination)
    covers_all = seen.whole_scan and seen.scan.clinician_grade is not None
    if covers_all or all(region.clinician_grade is not None for region in seen.regions):
        return given
    return given.model_copy(update={"or_worse": True})  # an ungraded ulcer may be the worst


def _label(
    tx: Transaction,
    scan: Scan,
    has_outline: bool,
    grades: Sequence[Grade | None],
    lesion_found: bool,
) -> Label:
    at_least = max((it.grade for it in grades if it), default=0)
    grade = at_least if all(it and not it.or_worse for it in grades) else None
    if not has_outline and (at_least > 0 or lesion_found):
        # Something is there, so the mask is not empty. Only gangrene or an abscess needs no ulcer.
        return Label(scan.id, grade if at_least >= DEEP else None, None)
    if has_outline and grade == 0:  # unbroken skin and an ulcer cannot both be right
        if _drawn_since_grading(tx, scan):
            return Label(scan.id, None, scan.analysis_id)
        return Label(scan.id, grade, None)
    return Label(scan.id, grade, scan.analysis_id)


def _drawn_since_grading(tx: Transaction, scan: Scan) -> bool:
    """An examination's grade was not given for this photo, so a drawn outline outranks it."""
    stored = tx.db.get(StoredAnalysis, scan.analysis_id)
    if not (stored and stored.outline_source == "clinician"):
        return False
    return scan.graded_at is None or stored.created_at > scan.graded_at
