from typing import Annotated
from uuid import UUID

import anyio
from fastapi import Query, Request, Response

from solewatch.accounts.routing import (
    CurrentActor,
    CurrentCall,
    CurrentClinic,
    closed_router,
    public_router,
)
from solewatch.analysis.sheet import Paper, marker_sheet
from solewatch.devices import service
from solewatch.devices.schemas import CalibrationForm, DeviceView
from solewatch.http.replies import Pdf
from solewatch.http.uploads import documented_form, upload_reader

public = public_router("Scale")
router = closed_router("Scale")

_MAX_SHOTS = 12


@public.get("/marker-sheet.pdf", response_class=Pdf)
def get_marker_sheet(clinic: CurrentClinic, paper: Annotated[Paper, Query()] = "a4") -> Response:
    """Markers to print at 100%, with a bar to check the printer's scaling by."""
    return Pdf(marker_sheet(paper, clinic.settings.marker_mm, clinic.settings.marker_dictionary))


@router.post(
    "/devices", status_code=201, openapi_extra=documented_form(CalibrationForm, _MAX_SHOTS)
)
async def calibrate_device(
    request: Request, clinic: CurrentClinic, actor: CurrentActor
) -> DeviceView:
    """Calibrate a camera for the distance method, from photos of a marker at several distances."""
    with upload_reader(request, actor.id, _MAX_SHOTS) as reader:
        upload = await reader.read(request)
        form = upload.parsed(CalibrationForm)
        return await anyio.to_thread.run_sync(
            lambda: service.calibrate(clinic, actor, form, upload.photos),
            limiter=request.app.state.darkroom_queue,
        )


@router.get("/devices")
def list_devices(call: CurrentCall) -> list[DeviceView]:
    """Those that the caller calibrated."""
    return service.own(call)


@router.delete("/devices/{device_id}", status_code=204)
def delete_device(call: CurrentCall, device_id: UUID) -> None:
    service.delete(call, device_id)
