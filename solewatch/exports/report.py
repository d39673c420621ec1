"""The referral report: reads the record, has its photos drawn, and has it typeset."""

from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass
from uuid import UUID

from solewatch.analysis.result import Analysis
from solewatch.clinic import Actor, Clinic, Work
from solewatch.errors import Problem
from solewatch.exports import report_patient, report_wounds, typesetting
from solewatch.history import pictures, series
from solewatch.history.schemas import HistoryEntry
from solewatch.patients import access
from solewatch.sandbox import Crashed
from solewatch.scans import results
from solewatch.scans.tables import Scan

MOST_PHOTOS = 12
_PHOTO_PX = 900


@dataclass(frozen=True)
class _Shot:
    key: str
    scan_id: UUID
    analysis: Analysis | None


def get(clinic: Clinic, actor: Actor, patient_id: UUID) -> bytes:
    with clinic.call(actor) as call:
        patient = access.read(call, patient_id, "report.export")
        history = series.describe(call, patient_id)
        if not call.clinician_id:
            wounds = [it.for_patients() for it in history.wounds]
            history = history.model_copy(update={"wounds": wounds})
        sections, pictured = report_wounds.sections(call, patient_id, history, MOST_PHOTOS)
        content = report_patient.front(call, patient) | {"sections": sections}
        shots = [_shot(call, key, entry) for key, entry in pictured.items()]
    photos = dict(_drawn(clinic, shots))
    try:
        return clinic.darkroom.run(typesetting.typeset, content, photos)
    except Crashed as error:
        raise Problem("report_failed", f"The report could not be set: {error}.", 500) from None


def _shot(work: Work, key: str, entry: HistoryEntry) -> _Shot:
    """With the outlines of this wound alone, since the caption gives its area."""
    stored = results.standing(work, work.db.get_one(Scan, entry.id))
    if not stored:
        return _Shot(key, entry.id, None)
    analysis = results.parsed(stored)
    own = [region for region in analysis.regions if region.id in entry.region_ids]
    return _Shot(key, entry.id, analysis.model_copy(update={"regions": own}))


def _drawn(clinic: Clinic, shots: list[_Shot]) -> Iterator[tuple[str, str]]:
    """A lost photo does not hold up a referral. The report says so in its place."""
    for shot in shots:
        kind: pictures.Kind = "overlay" if shot.analysis else "image"
        try:
            jpeg = pictures.draw(clinic, shot.scan_id, kind, shot.analysis, _PHOTO_PX)
        except (Problem, Crashed):
            continue
        yield shot.key, b64encode(jpeg).decode()
