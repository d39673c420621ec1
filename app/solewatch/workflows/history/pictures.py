"""Draws a scan's pictures: small ones from its rendition, the rest from the original."""

from typing import Literal
from uuid import UUID

from solewatch.analysis import pictures
from solewatch.analysis.photo import WORKING_PX, inspect
from solewatch.analysis.result import Analysis
from solewatch.core.runtime import Actor, Runtime
from solewatch.core.storage.errors import BlobMissing, BlobUnreadable
from solewatch.errors import Problem
from solewatch.records.patients import access
from solewatch.records.scans import renditions, results
from solewatch.records.scans.tables import Scan

Kind = Literal["image", "rendition", "overlay", "thumbnail", "mask"]


def media_type(kind: Kind) -> str:
    return "image/png" if kind == "mask" else "image/jpeg"


def get(runtime: Runtime, actor: Actor, scan_id: UUID, kind: Kind, max_side: int | None) -> bytes:
    action = "image.read" if kind == "rendition" else f"{kind}.read"
    with runtime.transaction_for(actor) as tx:
        scan = access.read_row(tx, Scan, scan_id, action)
        stored = results.standing(tx, scan) if kind in ("overlay", "mask") else None
    return draw(runtime, scan_id, kind, results.parsed(stored) if stored else None, max_side)


def draw(
    runtime: Runtime, scan_id: UUID, kind: Kind, analysis: Analysis | None, max_side: int | None
) -> bytes:
    run = runtime.render_pool.run
    if kind == "rendition":
        return _rendition(runtime, scan_id)
    if kind == "thumbnail":
        return run(pictures.thumbnail_jpeg, _rendition(runtime, scan_id))
    if kind == "image":
        return run(pictures.image_jpeg, _source(runtime, scan_id, max_side), max_side)
    if analysis is None:
        raise Problem("not_analysed", f"This scan has no analysis, and so no {kind}.", 409)
    if kind == "mask":
        return run(pictures.mask_png, analysis)
    return run(pictures.overlay_jpeg, _source(runtime, scan_id, max_side), analysis, max_side)


def original(runtime: Runtime, scan_id: UUID) -> bytes:
    try:
        return runtime.blobs.get(str(scan_id))
    except (BlobMissing, BlobUnreadable) as error:
        message = "The stored photo is missing or damaged. An admin can restore it from a backup."
        raise Problem("photo_lost", message, 500) from error


def _source(runtime: Runtime, scan_id: UUID, max_side: int | None) -> bytes:
    """The rendition, if it has as many pixels as are asked for."""
    if max_side and max_side <= WORKING_PX:
        rendition = _rendition(runtime, scan_id)
        size = inspect(rendition).size
        if max(size.width, size.height) >= max_side:
            return rendition
    return original(runtime, scan_id)


def _rendition(runtime: Runtime, scan_id: UUID) -> bytes:
    rendition = renditions.read(runtime, scan_id)
    if rendition is None:
        rendition = runtime.render_pool.run(pictures.rendition_jpeg, original(runtime, scan_id))
        renditions.keep(runtime, scan_id, rendition)
    return rendition
