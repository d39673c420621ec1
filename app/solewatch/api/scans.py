"""/scans: uploading, reading and correcting a scan."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated
from uuid import UUID

import anyio
from fastapi import Query, Request, Response
from pydantic import SkipValidation
from starlette.concurrency import run_in_threadpool

from solewatch.api.routing import (
    MAX_KEY_LENGTH,
    CurrentActor,
    CurrentRuntime,
    IdempotencyKey,
    UserTx,
    Wait,
    closed_router,
)
from solewatch.core.fields import validated
from solewatch.core.http.problems import as_problem
from solewatch.core.http.replies import Jpeg, Png
from solewatch.core.http.uploads import Upload, documented_form
from solewatch.core.runtime import Actor, Runtime
from solewatch.records.scans.tables import UNFINISHED
from solewatch.workflows.history import pictures
from solewatch.workflows.history.scan import get_when_finished, versions
from solewatch.workflows.history.schemas import AnalysisVersion, ScanView
from solewatch.workflows.intake import service as intake
from solewatch.workflows.intake.form import ScanForm
from solewatch.workflows.review import filing
from solewatch.workflows.review import service as reviews
from solewatch.workflows.review.schemas import Move, NewReview, NewScale, Placement, Voiding
from solewatch.workflows.triage.schemas import Effects

router = closed_router("Scans")
history_router = closed_router("History")  # generated clients name their modules by tag

MaxSide = Annotated[int | None, Query(ge=16, le=20_000, description="Shrink it to this many px")]


@router.post(
    "/scans",
    status_code=202,
    responses={201: {"model": ScanView, "description": "It finished within `wait`"}},
    openapi_extra=documented_form(ScanForm),
)
async def upload_scan(
    request: Request,
    response: Response,
    runtime: CurrentRuntime,
    actor: CurrentActor,
    idempotency_key: Annotated[IdempotencyKey, SkipValidation] = None,
    wait: Annotated[Wait, SkipValidation] = 0,
) -> ScanView:
    """Upload a foot photo. Red flags are recorded even if the photo is refused."""
    async with photo_upload(request, runtime, actor, idempotency_key) as upload:
        form = await upload.read(ScanForm)
        key = validated(IdempotencyKey, idempotency_key, "Idempotency-Key")
        wait = validated(Wait, wait, "wait")
        scan = await run_in_threadpool(intake.receive, runtime, actor, form, upload.photos[0], key)
    if wait:
        scan = await get_when_finished(runtime, actor, scan.id, wait)
    response.status_code = 201 if wait and scan.status not in UNFINISHED else 202
    response.headers["Location"] = f"/scans/{scan.id}"
    return scan


@asynccontextmanager
async def photo_upload(
    request: Request, runtime: Runtime, actor: Actor, key: str | None, **fixed: object
) -> AsyncIterator[Upload]:
    """If the block raises, the upload's red flags are recorded and the refusal carries `risk`."""
    with Upload(request, actor.id, 1, **fixed) as upload:
        try:
            yield upload
        except Exception as error:
            problem, key = as_problem(error), key and key[:MAX_KEY_LENGTH]
            problem.members["risk"] = await run_in_threadpool(
                intake.keep_red_flags, runtime, actor, upload.fields, key
            )
            raise problem from None


@history_router.get("/scans/{scan_id}")
async def get_scan(
    runtime: CurrentRuntime, actor: CurrentActor, scan_id: UUID, wait: Wait = 0
) -> ScanView:
    return await get_when_finished(runtime, actor, scan_id, wait)


@history_router.get("/scans/{scan_id}/analyses")
def list_analyses(tx: UserTx, scan_id: UUID) -> list[AnalysisVersion]:
    """The model's result and every correction, oldest first."""
    return versions(tx, scan_id)


async def picture_response(
    request: Request, scan_id: UUID, kind: pictures.Kind, max_side: int | None = None
) -> Response:
    state = request.app.state
    # Its own limiter, so that a page of thumbnails queues without holding threads or photos.
    picture = await anyio.to_thread.run_sync(
        lambda: pictures.get(state.runtime, request.state.actor, scan_id, kind, max_side),
        limiter=state.render_limiter,
    )
    return Response(picture, media_type=pictures.media_type(kind))


@history_router.get("/scans/{scan_id}/image", response_class=Jpeg)
async def get_image(request: Request, scan_id: UUID, max_side: MaxSide = None) -> Response:
    """The photo, upright and without metadata."""
    return await picture_response(request, scan_id, "image", max_side)


@history_router.get("/scans/{scan_id}/overlay", response_class=Jpeg)
async def get_overlay(request: Request, scan_id: UUID, max_side: MaxSide = None) -> Response:
    """The photo with its outlines drawn on."""
    return await picture_response(request, scan_id, "overlay", max_side)


@history_router.get("/scans/{scan_id}/thumbnail", response_class=Jpeg)
async def get_thumbnail(request: Request, scan_id: UUID) -> Response:
    return await picture_response(request, scan_id, "thumbnail")


@history_router.get("/scans/{scan_id}/mask", response_class=Png)
async def get_mask(request: Request, scan_id: UUID) -> Response:
    """255 on wounds and 0 elsewhere, at the upright photo's size."""
    return await picture_response(request, scan_id, "mask")


@router.patch("/scans/{scan_id}")
def place_scan(tx: UserTx, scan_id: UUID, placement: Placement) -> ScanView:
    """Place the scan, or each of its regions, on a wound, or correct its date."""
    return filing.place(tx, scan_id, placement)


@router.put("/scans/{scan_id}/scale")
def set_scale(tx: UserTx, scan_id: UUID, scale: NewScale) -> ScanView:
    """Measure by two points whose distance is known, such as marks on a ruler."""
    return reviews.set_scale(tx, scan_id, scale)


@router.post("/scans/{scan_id}/reviews", status_code=201)
def review_scan(tx: UserTx, scan_id: UUID, review: NewReview) -> ScanView:
    """Confirm or correct a scan. The model's version is kept."""
    return reviews.review(tx, scan_id, review)


@router.post("/scans/{scan_id}/reviews/dry-run")
def dry_run_review(tx: UserTx, scan_id: UUID, review: NewReview) -> Effects:
    """Which alerts this review would end, leave open and raise. Nothing is saved."""
    return reviews.dry_run(tx, scan_id, review)


@router.post("/scans/{scan_id}/move")
def move_scan(tx: UserTx, scan_id: UUID, move: Move) -> ScanView:
    """Move a scan, with its red flags and examinations. Replies to it are withdrawn."""
    return filing.move(tx, scan_id, move)


@router.post("/scans/{scan_id}/void")
def void_scan(tx: UserTx, scan_id: UUID, voiding: Voiding) -> ScanView:
    """Take a scan and its alerts out of the record. The photo is kept."""
    return filing.void(tx, scan_id, voiding)


@router.delete("/scans/{scan_id}/void")
def restore_scan(tx: UserTx, scan_id: UUID) -> ScanView:
    """Undo a voiding."""
    return filing.restore(tx, scan_id)
