"""One scan: its result, its pictures, and where it is filed."""

from typing import Literal
from uuid import UUID

from fastapi import Request, Response

from solewatch.accounts.routing import CurrentActor, CurrentCall, CurrentClinic
from solewatch.care import messages, wounds
from solewatch.fields import Paging
from solewatch.history import scan as scans
from solewatch.history.pictures import Kind
from solewatch.history.router import picture_response
from solewatch.patients import service as patients
from solewatch.review import filing
from solewatch.review.schemas import Placement, RegionPlacement
from solewatch.scans.tables import UNFINISHED
from solewatch.web.forms import refused
from solewatch.web.page import CurrentPage
from solewatch.web.pages.wounds import chosen_wound
from solewatch.web.routing import page_router

router = page_router()

_WAIT_S = 20
_PICTURES: dict[str, tuple[Kind, int | None]] = {
    "thumbnail": ("thumbnail", None),
    "photo": ("preview", None),
    "detail": ("image", 2560),
}


@router.get("/scans/{scan_id}")
def result_page(page: CurrentPage, call: CurrentCall, scan_id: UUID) -> Response:
    scan = scans.get(call, scan_id)
    latest = messages.list_messages(call, scan.patient_id, Paging(limit=1000))
    return page.show(
        "patient/result",
        scan=scan,
        waiting=scan.status in UNFINISHED,
        patient=patients.get(call, scan.patient_id),
        wounds=wounds.list_wounds(call, scan.patient_id),
        replies=[message for message in latest.items if message.scan_id == scan_id],
    )


@router.get("/scans/{scan_id}/progress")
async def progress(clinic: CurrentClinic, actor: CurrentActor, scan_id: UUID) -> dict[str, bool]:
    scan = await scans.get_when_finished(clinic, actor, scan_id, _WAIT_S)
    return {"finished": scan.status not in UNFINISHED}


@router.get("/scans/{scan_id}/pictures/{size}")
async def picture(
    request: Request, scan_id: UUID, size: Literal["thumbnail", "photo", "detail"]
) -> Response:
    return await picture_response(request, scan_id, *_PICTURES[size])


@router.post("/scans/{scan_id}/place")
def place(page: CurrentPage, call: CurrentCall, scan_id: UUID) -> Response:
    scan, typed = scans.get(call, scan_id), page.typed
    if len(scan.placement) > 1:
        regions = [
            RegionPlacement(
                id=it.region_id,
                wound_id=chosen_wound(call, scan.patient_id, typed[f"wound_{it.region_id}"]),
            )
            for it in scan.placement
        ]
        placement = typed.parsed(Placement, regions=regions)
    else:
        wound_id = chosen_wound(call, scan.patient_id, typed["wound"])
        placement = typed.parsed(Placement, wound_id=wound_id)
    filing.place(call, scan_id, placement)
    return page.back("Saved.")


@router.post("/scans/{scan_id}/date")
def set_date(page: CurrentPage, call: CurrentCall, scan_id: UUID) -> Response:
    if not (taken := page.typed.moment("captured_at", call.clinic.settings.timezone)):
        raise refused({"captured_at": "Fill this in"})
    filing.place(call, scan_id, page.typed.parsed(Placement, captured_at=taken))
    return page.back("The date is saved.")


@router.post("/scans/{scan_id}/restore")
def restore(page: CurrentPage, call: CurrentCall, scan_id: UUID) -> Response:
    filing.restore(call, scan_id)
    return page.back("The photo is back in the record.")
