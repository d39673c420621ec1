from datetime import date
from typing import Annotated
from uuid import UUID

import anyio
from fastapi import Query, Request, Response

from solewatch.accounts.routing import CurrentActor, CurrentCall, CurrentClinic, Wait, closed_router
from solewatch.fields import Paging
from solewatch.history import dashboard, pictures, scan, series
from solewatch.history.schemas import AnalysisVersion, Dashboard, History, ScanView
from solewatch.http.replies import Jpeg, Png

router = closed_router("History")

MaxSide = Annotated[int | None, Query(ge=16, le=20_000, description="Shrink it to this many px")]


@router.get("/scans/{scan_id}")
async def get_scan(
    clinic: CurrentClinic, actor: CurrentActor, scan_id: UUID, wait: Wait = 0
) -> ScanView:
    return await scan.get_when_finished(clinic, actor, scan_id, wait)


@router.get("/scans/{scan_id}/analyses")
def list_analyses(call: CurrentCall, scan_id: UUID) -> list[AnalysisVersion]:
    """The model's result and every correction, oldest first."""
    return scan.versions(call, scan_id)


async def picture_response(
    request: Request, scan_id: UUID, kind: pictures.Kind, max_side: int | None = None
) -> Response:
    state = request.app.state
    # Its own limiter, so that a page of thumbnails queues without holding threads or photos.
    picture = await anyio.to_thread.run_sync(
        lambda: pictures.get(state.clinic, request.state.actor, scan_id, kind, max_side),
        limiter=state.darkroom_queue,
    )
    return Response(picture, media_type=pictures.media_type(kind))


@router.get("/scans/{scan_id}/image", response_class=Jpeg)
async def get_image(request: Request, scan_id: UUID, max_side: MaxSide = None) -> Response:
    """The photo, upright and without metadata."""
    return await picture_response(request, scan_id, "image", max_side)


@router.get("/scans/{scan_id}/overlay", response_class=Jpeg)
async def get_overlay(request: Request, scan_id: UUID, max_side: MaxSide = None) -> Response:
    """The photo with its outlines drawn on."""
    return await picture_response(request, scan_id, "overlay", max_side)


@router.get("/scans/{scan_id}/thumbnail", response_class=Jpeg)
async def get_thumbnail(request: Request, scan_id: UUID) -> Response:
    return await picture_response(request, scan_id, "thumbnail")


@router.get("/scans/{scan_id}/mask", response_class=Png)
async def get_mask(request: Request, scan_id: UUID) -> Response:
    """255 on wounds and 0 elsewhere, at the upright photo's size."""
    return await picture_response(request, scan_id, "mask")


@router.get("/patients/{patient_id}/history")
def get_history(
    call: CurrentCall,
    patient_id: UUID,
    first_day: Annotated[date | None, Query(alias="from", description="Inclusive")] = None,
    last_day: Annotated[date | None, Query(alias="to", description="Inclusive")] = None,
    offset: Annotated[int, Query(ge=0, description="How many of the newest scans to skip")] = 0,
    limit: Annotated[int, Query(ge=1, le=5000)] = 500,
) -> History:
    """Each wound's area and grade over time. The first page holds the newest scans."""
    return series.get(call, patient_id, first_day, last_day, Paging(offset, limit))


@router.get("/patients/{patient_id}/dashboard")
def get_dashboard(call: CurrentCall, patient_id: UUID) -> Dashboard:
    return dashboard.get(call, patient_id)
