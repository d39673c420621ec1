"""Two visits of one wound, side by side."""

from uuid import UUID

from fastapi import Response

from solewatch.api.routing import UserTx
from solewatch.errors import not_found
from solewatch.records.patients import service as patients
from solewatch.web import framing
from solewatch.web.page import CurrentPage
from solewatch.web.routing import page_router
from solewatch.workflows.care import wounds
from solewatch.workflows.history import scan as scans
from solewatch.workflows.history import series

router = page_router()


@router.get("/wounds/{wound_id}/compare")
def comparison_page(
    page: CurrentPage,
    tx: UserTx,
    wound_id: UUID,
    before: UUID | None = None,
    after: UUID | None = None,
) -> Response:
    patient_id = wounds.get(tx, wound_id).patient_id
    wound = next(it for it in series.get(tx, patient_id).wounds if it.id == wound_id)
    entries = {entry.id: entry for entry in wound.scans}
    if not entries or not {before, after} <= {None, *entries}:
        raise not_found("photo of this wound")
    measured = [it for it in wound.scans if it.in_trend]
    distinct = [it for it in wound.scans if it.not_in_trend_because != "duplicate"]
    offered = next((it for it in (measured, distinct) if len(it) > 1), wound.scans)
    visits = []
    for entry in entries[before or offered[0].id], entries[after or offered[-1].id]:
        scan = scans.get(tx, entry.id)
        found = scan.analysis.regions if scan.analysis else []
        visits.append((entry, scan, [it for it in found if it.id in entry.region_ids]))
    return page.show(
        "clinician/compare",
        patient=patients.get(tx, patient_id),
        wound=wound,
        visits=visits,
        side_cm=framing.common_side_cm(*(regions for *_, regions in visits)),
    )
