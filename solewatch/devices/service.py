from uuid import UUID

from sqlalchemy import select

from solewatch.analysis import distance
from solewatch.clinic import Actor, Call, Clinic, Work
from solewatch.db import added
from solewatch.devices.schemas import CalibrationForm, DeviceView
from solewatch.devices.tables import Device
from solewatch.errors import Problem, not_found


def calibrate(
    clinic: Clinic, actor: Actor, form: CalibrationForm, photos: list[bytes]
) -> DeviceView:
    if len(photos) != len(form.distance_mm):
        counts = f"{len(photos)} photos and {len(form.distance_mm)} distances"
        raise Problem("invalid_input", f"Send one `distance_mm` for each `image`, not {counts}.")
    calibration = clinic.darkroom.run(
        distance.calibrate,
        list(zip(photos, form.distance_mm, strict=True)),
        form.marker_mm or clinic.settings.marker_mm,
        clinic.settings.marker_dictionary,
    )
    with clinic.call(actor) as call:
        device = Device(owner_id=actor.id, name=form.name, calibration=calibration.model_dump())
        return DeviceView.of(added(call.db, device))


def own(call: Call) -> list[DeviceView]:
    query = select(Device).where(Device.owner_id == call.actor.id).order_by(Device.created_at)
    return [DeviceView.of(device) for device in call.db.scalars(query)]


def calibration_of(work: Work, device_id: UUID) -> distance.Calibration:
    """Open to whoever has the id, since a clinic's camera is shared and says nothing of anyone."""
    device = work.db.get(Device, device_id)
    if not device:
        raise not_found("device")
    return distance.Calibration.model_validate(device.calibration)


def delete(call: Call, device_id: UUID) -> None:
    """Scans keep their own copy of its calibration."""
    device = call.db.get(Device, device_id)
    if not device or device.owner_id != call.actor.id:
        raise not_found("device")
    call.db.delete(device)
