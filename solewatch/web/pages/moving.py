"""Moving a photo to another patient, and voiding it."""

from uuid import UUID

from fastapi import Response

from solewatch.accounts.routing import CurrentCall
from solewatch.history import scan as scans
from solewatch.patients import service as patients
from solewatch.review import filing
from solewatch.review.schemas import Move, Voiding
from solewatch.web.forms import refused
from solewatch.web.page import CurrentPage, Paged, Search
from solewatch.web.routing import page_router

router = page_router()


@router.get("/scans/{scan_id}/move")
def move_page(
    page: CurrentPage, call: CurrentCall, scan_id: UUID, paging: Paged, q: Search = ""
) -> Response:
    scan = scans.get(call, scan_id)
    call.require("clinician")
    patient, found = patients.get(call, scan.patient_id), patients.search(call, q, paging)
    return page.show("clinician/move", scan=scan, patient=patient, q=q, found=found)


@router.post("/scans/{scan_id}/move")
def move(page: CurrentPage, call: CurrentCall, scan_id: UUID) -> Response:
    if not page.typed["patient_id"]:
        raise refused({"patient": "Choose whose photo this is"})
    filing.move(call, scan_id, page.typed.parsed(Move))
    return page.go(f"/app/scans/{scan_id}", "The photo is moved, with its warning signs.")


@router.post("/scans/{scan_id}/void")
def void(page: CurrentPage, call: CurrentCall, scan_id: UUID) -> Response:
    filing.void(call, scan_id, page.typed.parsed(Voiding))
    return page.go(f"/app/scans/{scan_id}", "The photo is voided.")
