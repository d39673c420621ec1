"""One scan: its result and its pictures."""

from typing import Literal
from uuid import UUID

from fastapi import Request, Response

from solewatch.api.routing import CurrentActor, CurrentRuntime, UserTx
from solewatch.api.scans import picture_response
from solewatch.core.fields import Paging
from solewatch.records.patients import service as patients
from solewatch.records.scans.tables import UNFINISHED
from solewatch.web.page import CurrentPage
from solewatch.web.routing import page_router
from solewatch.workflows.care import messages, wounds
from solewatch.workflows.history import scan as scans
from solewatch.workflows.history.pictures import Kind
from solewatch.workflows.review import corrections

router = page_router()

_WAIT_S = 20
_PICTURES: dict[str, tuple[Kind, int | None]] = {
    "thumbnail": ("thumbnail", None),
    "photo": ("rendition", None),
    "detail": ("image", 2560),
}


@router.get("/scans/{scan_id}")
def result_page(page: CurrentPage, tx: UserTx, scan_id: UUID) -> Response:
    scan = scans.get(tx, scan_id)
    latest = messages.list_messages(tx, scan.patient_id, Paging(limit=1000))
    asked = corrections.list_corrections(tx, scan.patient_id)
    return page.show(
        "patient/result",
        scan=scan,
        waiting=scan.status in UNFINISHED,
        patient=patients.get(tx, scan.patient_id),
        wounds=wounds.list_wounds(tx, scan.patient_id),
        replies=[message for message in latest.items if message.scan_id == scan_id],
        corrections=[it for it in asked if it.scan_id == scan_id],
    )


@router.get("/scans/{scan_id}/progress")
async def progress(runtime: CurrentRuntime, actor: CurrentActor, scan_id: UUID) -> dict[str, bool]:
    scan = await scans.get_when_finished(runtime, actor, scan_id, _WAIT_S)
    return {"finished": scan.status not in UNFINISHED}


@router.get("/scans/{scan_id}/pictures/{size}")
async def picture(
    request: Request, scan_id: UUID, size: Literal["thumbnail", "photo", "detail"]
) -> Response:
    return await picture_response(request, scan_id, *_PICTURES[size])
