"""Pictures of a scan. They are drawn on request, so the original is the only thing stored."""

from typing import Literal
from uuid import UUID

from solewatch.analysis import pictures
from solewatch.analysis.result import Analysis
from solewatch.clinic import Actor, Clinic
from solewatch.errors import Problem
from solewatch.patients import access
from solewatch.scans import results
from solewatch.scans.tables import Scan
from solewatch.storage.errors import BlobMissing, BlobUnreadable

Kind = Literal["image", "overlay", "thumbnail", "mask"]

MEDIA_TYPES: dict[Kind, str] = {
    "image": "image/jpeg",
    "overlay": "image/jpeg",
    "thumbnail": "image/jpeg",
    "mask": "image/png",
}


def get(clinic: Clinic, actor: Actor, scan_id: UUID, kind: Kind, max_side: int | None) -> bytes:
    with clinic.call(actor) as call:
        stored = results.standing(call, access.read_row(call, Scan, scan_id, f"{kind}.read"))
    return draw(clinic, scan_id, kind, results.parsed(stored) if stored else None, max_side)


def draw(
    clinic: Clinic, scan_id: UUID, kind: Kind, analysis: Analysis | None, max_side: int | None
) -> bytes:
    run = clinic.darkroom.run
    if kind == "image":
        return run(pictures.image_jpeg, original(clinic, scan_id), max_side)
    if kind == "thumbnail":
        return run(pictures.thumbnail_jpeg, original(clinic, scan_id))
    if analysis is None:
        raise Problem("not_analysed", f"This scan has no analysis, and so no {kind}.", 409)
    if kind == "mask":
        return run(pictures.mask_png, analysis)
    return run(pictures.overlay_jpeg, original(clinic, scan_id), analysis, max_side)


def original(clinic: Clinic, scan_id: UUID) -> bytes:
    try:
        return clinic.blobs.get(str(scan_id))
    except (BlobMissing, BlobUnreadable) as error:
        message = "The stored photo is missing or damaged. An admin can restore it from a backup."
        raise Problem("photo_lost", message, 500) from error
