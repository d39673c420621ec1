"""A patient's wounds over time."""

from uuid import UUID

from fastapi import Response
from sqlalchemy import select

from solewatch.accounts.routing import CurrentCall
from solewatch.history import series
from solewatch.patients import service as patients
from solewatch.scans.tables import Scan
from solewatch.web.page import CurrentPage, Paged
from solewatch.web.routing import page_router

router = page_router()


@router.get("/patients/{patient_id}/history")
def history_page(page: CurrentPage, call: CurrentCall, patient_id: UUID, paging: Paged) -> Response:
    """Each chart covers the whole series, whichever page of photos is listed."""
    whole, listed = series.whole_and_page(call, patient_id, paging)
    voided = select(Scan).where(Scan.patient_id == patient_id, Scan.voided_at.is_not(None))
    return page.show(
        "patient/history",
        patient=patients.get(call, patient_id),
        whole=whole,
        listed=listed,
        voided=call.db.scalars(voided.order_by(Scan.captured_at.desc())).all(),
    )
