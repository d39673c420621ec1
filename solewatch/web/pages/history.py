"""A patient's wounds over time."""

from uuid import UUID

from fastapi import Response

from solewatch.accounts.routing import CurrentCall
from solewatch.history import off_chart, series
from solewatch.patients import service as patients
from solewatch.review import corrections
from solewatch.triage import risk
from solewatch.web.page import CurrentPage, Paged
from solewatch.web.routing import page_router

router = page_router()


@router.get("/patients/{patient_id}/history")
def history_page(page: CurrentPage, call: CurrentCall, patient_id: UUID, paging: Paged) -> Response:
    """Each chart covers the whole series, whichever page of photos is listed."""
    whole, listed = series.whole_and_page(call, patient_id, paging)
    return page.show(
        "patient/history",
        patient=patients.get(call, patient_id),
        whole=whole,
        listed=listed,
        off_chart=off_chart.get(call, patient_id),
        corrections=corrections.list_corrections(call, patient_id),
        risk=risk.of_patient(call, patient_id),
    )
