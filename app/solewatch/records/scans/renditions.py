"""Each scan's reduced, upright copy, from which its small pictures are drawn.

A rendition can be made again from the original, so a lost one is no error.
"""

import logging
from contextlib import suppress
from uuid import UUID, uuid4

from sqlalchemy import delete, insert, select

from solewatch.core import pending_blobs
from solewatch.core.runtime import Runtime, Transaction
from solewatch.core.storage.errors import BlobMissing, BlobUnreadable, StorageUnavailable
from solewatch.errors import Problem
from solewatch.records.patients import access
from solewatch.records.scans.tables import Rendition, Scan

log = logging.getLogger(__name__)


def keep(runtime: Runtime, scan_id: UUID, jpeg: bytes) -> None:
    blob_id = uuid4()
    with runtime.transaction() as tx:
        pending_blobs.note(tx, blob_id)
    try:
        runtime.blobs.put(str(blob_id), jpeg)
    except StorageUnavailable as error:
        log.warning("A rendition could not be stored", exc_info=error)
        return
    if unused := _attach(runtime, scan_id, blob_id):
        pending_blobs.discard(runtime, unused)


def _attach(runtime: Runtime, scan_id: UUID, blob_id: UUID) -> UUID | None:
    """Returns the blob that it replaces, or this one if the scan can no longer take it."""
    with suppress(Problem), runtime.transaction() as tx:  # erased meanwhile
        access.lock_owner(tx, Scan, scan_id)  # so that an erasure cannot miss the blob
        if pending_blobs.claim(tx, blob_id):
            own = delete(Rendition).where(Rendition.scan_id == scan_id)
            if earlier := tx.db.scalar(own.returning(Rendition.id)):
                pending_blobs.note(tx, earlier)
            tx.db.execute(insert(Rendition).values(id=blob_id, scan_id=scan_id))
            return earlier
    return blob_id


def read(runtime: Runtime, scan_id: UUID) -> bytes | None:
    with runtime.transaction() as tx:
        blob_id = tx.db.scalar(select(Rendition.id).where(Rendition.scan_id == scan_id))
    try:
        return runtime.blobs.get(str(blob_id)) if blob_id else None
    except (BlobMissing, BlobUnreadable):
        return None


def blob_names(tx: Transaction, patient_id: UUID | None = None) -> set[str]:
    """Of one patient's renditions, or of everyone's."""
    query = select(Rendition.id)
    if patient_id:
        query = query.join(Scan).where(Scan.patient_id == patient_id)
    return set(map(str, tx.db.scalars(query)))
