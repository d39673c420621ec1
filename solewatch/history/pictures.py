"""Pictures of a scan, drawn on request: small ones from its preview, the rest from the original."""

from typing import Literal
from uuid import UUID

from solewatch.analysis import pictures
from solewatch.analysis.photo import WORKING_PX, inspect
from solewatch.analysis.result import Analysis
from solewatch.clinic import Actor, Clinic
from solewatch.errors import Problem
from solewatch.patients import access
from solewatch.scans import previews, results
from solewatch.scans.tables import Scan
from solewatch.storage.errors import BlobMissing, BlobUnreadable

Kind = Literal["image", "preview", "overlay", "thumbnail", "mask"]


def media_type(kind: Kind) -> str:
    return "image/png" if kind == "mask" else "image/jpeg"


def get(clinic: Clinic, actor: Actor, scan_id: UUID, kind: Kind, max_side: int | None) -> bytes:
    action = "image.read" if kind == "preview" else f"{kind}.read"
    with clinic.call(actor) as call:
        scan = access.read_row(call, Scan, scan_id, action)
        stored = results.standing(call, scan) if kind in ("overlay", "mask") else None
    return draw(clinic, scan_id, kind, results.parsed(stored) if stored else None, max_side)


def draw(
    clinic: Clinic, scan_id: UUID, kind: Kind, analysis: Analysis | None, max_side: int | None
) -> bytes:
    run = clinic.darkroom.run
    if kind == "preview":
        return _preview(clinic, scan_id)
    if kind == "thumbnail":
        return run(pictures.thumbnail_jpeg, _preview(clinic, scan_id))
    if kind == "image":
        return run(pictures.image_jpeg, _source(clinic, scan_id, max_side), max_side)
    if analysis is None:
        raise Problem("not_analysed", f"This scan has no analysis, and so no {kind}.", 409)
    if kind == "mask":
        return run(pictures.mask_png, analysis)
    return run(pictures.overlay_jpeg, _source(clinic, scan_id, max_side), analysis, max_side)


def original(clinic: Clinic, scan_id: UUID) -> bytes:
    try:
        return clinic.blobs.get(str(scan_id))
    except (BlobMissing, BlobUnreadable) as error:
        message = "The stored photo is missing or damaged. An admin can restore it from a backup."
        raise Problem("photo_lost", message, 500) from error


def _source(clinic: Clinic, scan_id: UUID, max_side: int | None) -> bytes:
    """The preview, if it has as many pixels as are asked for."""
    if max_side and max_side <= WORKING_PX:
        preview = _preview(clinic, scan_id)
        size = inspect(preview).size
        if max(size.width, size.height) >= max_side:
            return preview
    return original(clinic, scan_id)


def _preview(clinic: Clinic, scan_id: UUID) -> bytes:
    preview = previews.read(clinic, scan_id)
    if preview is None:
        preview = clinic.darkroom.run(pictures.preview_jpeg, original(clinic, scan_id))
        previews.keep(clinic, scan_id, preview)
    return preview
