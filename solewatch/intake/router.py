from typing import Annotated

from fastapi import Request, Response
from starlette.concurrency import run_in_threadpool

from solewatch.accounts.routing import (
    CurrentActor,
    CurrentClinic,
    IdempotencyKey,
    Wait,
    closed_router,
)
from solewatch.errors import Problem
from solewatch.fields import deferring
from solewatch.history.scan import describe, get_when_finished
from solewatch.history.schemas import ScanView
from solewatch.http.uploads import documented_form, upload_reader
from solewatch.intake import service
from solewatch.intake.form import ScanForm
from solewatch.scans.tables import UNFINISHED

router = closed_router("Scans")


@router.post(
    "/scans",
    status_code=202,
    responses={201: {"model": ScanView, "description": "It finished within `wait`"}},
    openapi_extra=documented_form(ScanForm),
)
async def upload_scan(
    request: Request,
    response: Response,
    clinic: CurrentClinic,
    actor: CurrentActor,
    idempotency_key: Annotated[IdempotencyKey, deferring("Idempotency-Key")] = None,
    wait: Annotated[Wait, deferring("wait")] = 0,
) -> ScanView:
    """Upload a foot photo. Red flags are recorded even if the photo is refused."""
    with upload_reader(request, actor.id) as reader:
        upload = await reader.read(request)
        given: tuple[object, ...] = (idempotency_key, wait)
        if problems := [value for value in given if isinstance(value, Problem)]:
            upload.refusal, idempotency_key = problems[0], None
        sent = clinic, actor, upload, idempotency_key
        if wait:
            scan_id = (await run_in_threadpool(service.receive, *sent)).id
        else:
            scan = await run_in_threadpool(lambda: service.receive_with(describe, *sent))
    if wait:
        scan = await get_when_finished(clinic, actor, scan_id, wait)
    response.status_code = 201 if wait and scan.status not in UNFINISHED else 202
    response.headers["Location"] = f"/scans/{scan.id}"
    return scan
