"""A patient's wounds over time."""

from uuid import UUID

from fastapi import Response

from solewatch.api.routing import UserTx
from solewatch.records.patients import service as patients
from solewatch.web.page import CurrentPage, Paged
from solewatch.web.routing import page_router
from solewatch.workflows.history import off_chart, series
from solewatch.workflows.review import corrections
from solewatch.workflows.triage import risk

router = page_router()


@router.get("/patients/{patient_id}/history")
def history_page(page: CurrentPage, tx: UserTx, patient_id: UUID, paging: Paged) -> Response:
    """Each chart covers the whole series, whichever page of photos is listed."""
    whole, listed = series.whole_and_page(tx, patient_id, paging)
    return page.show(
        "patient/history",
        patient=patients.get(tx, patient_id),
        whole=whole,
        listed=listed,
        off_chart=off_chart.get(tx, patient_id),
        corrections=corrections.list_corrections(tx, patient_id),
        risk=risk.of_patient(tx, patient_id),
    )
