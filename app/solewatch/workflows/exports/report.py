"""The referral report: reads the record, has its photos drawn, and has it typeset."""

from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass
from uuid import UUID

from solewatch.analysis.result import Analysis
from solewatch.core.process_pool import Crashed
from solewatch.core.runtime import Actor, Runtime, Transaction
from solewatch.errors import Problem
from solewatch.records.patients import access
from solewatch.records.scans import results
from solewatch.records.scans.tables import Scan
from solewatch.workflows.exports import report_patient, report_wounds, typesetting
from solewatch.workflows.history import pictures, series
from solewatch.workflows.history.schemas import HistoryEntry

MOST_PHOTOS = 12
_PHOTO_PX = 900


@dataclass(frozen=True)
class _Shot:
    key: str
    scan_id: UUID
    analysis: Analysis | None


def get(runtime: Runtime, actor: Actor, patient_id: UUID) -> bytes:
    with runtime.transaction_for(actor) as tx:
        patient = access.read(tx, patient_id, "report.export")
        history = series.describe(tx, patient_id)
        if not tx.clinician_id:
            wounds = [it.for_patients() for it in history.wounds]
            history = history.model_copy(update={"wounds": wounds})
        sections, pictured = report_wounds.sections(tx, patient_id, history, MOST_PHOTOS)
        content = report_patient.front(tx, patient) | {"sections": sections}
        shots = [_shot(tx, key, entry) for key, entry in pictured.items()]
    photos = dict(_drawn(runtime, shots))
    try:
        return runtime.render_pool.run(typesetting.typeset, content, photos)
    except Crashed as error:
        raise Problem("report_failed", f"The report could not be set: {error}.", 500) from None


def _shot(tx: Transaction, key: str, entry: HistoryEntry) -> _Shot:
    """With the outlines of this wound alone, since the caption gives its area."""
    stored = results.standing(tx, tx.db.get_one(Scan, entry.id))
    if not stored:
        return _Shot(key, entry.id, None)
    analysis = results.parsed(stored)
    own = [region for region in analysis.regions if region.id in entry.region_ids]
    return _Shot(key, entry.id, analysis.model_copy(update={"regions": own}))


def _drawn(runtime: Runtime, shots: list[_Shot]) -> Iterator[tuple[str, str]]:
    """A lost photo does not hold up a referral. The report says so in its place."""
    for shot in shots:
        kind: pictures.Kind = "overlay" if shot.analysis else "image"
        try:
            jpeg = pictures.draw(runtime, shot.scan_id, kind, shot.analysis, _PHOTO_PX)
        except (Problem, Crashed):
            continue
        yield shot.key, b64encode(jpeg).decode()
