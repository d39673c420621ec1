"""Each scan's reduced, upright copy, from which its small pictures are drawn.

A preview can always be made again from the original, so failing to store or read one fails nothing.
"""

import logging
import time
from contextlib import suppress
from uuid import UUID, uuid4

from sqlalchemy import delete, insert, select

from solewatch import loose_blobs
from solewatch.clinic import Clinic, Work
from solewatch.errors import Problem
from solewatch.patients import access
from solewatch.scans.tables import Preview, Scan
from solewatch.storage.errors import BlobMissing, BlobUnreadable, StorageUnavailable

log = logging.getLogger(__name__)


class NewPreview:
    """Its blob is loose until it is attached, so the sweep clears whatever a crash leaves."""

    def __init__(self, work: Work) -> None:
        """Commit `work` before `write`."""
        self._clinic, self._id = work.clinic, uuid4()
        self._sent = self._written = False
        self._write_by = time.monotonic() + work.clinic.settings.upload_timeout_s / 2
        self._spare: UUID | None = self._id
        loose_blobs.note(work, self._id)

    def write(self, jpeg: bytes) -> None:
        if time.monotonic() > self._write_by:
            return  # the sweep could take the note first, and the blob would stay for ever
        try:
            self._sent = True
            self._clinic.blobs.put(str(self._id), jpeg)
            self._written = True
        except StorageUnavailable as error:
            log.warning("A preview could not be stored", exc_info=error)

    def attach(self, work: Work, scan_id: UUID) -> None:
        """Call it while holding the patient's lock, so that an erasure cannot miss the blob."""
        if not (self._written and loose_blobs.claim(work, self._id)):
            return
        earlier = delete(Preview).where(Preview.scan_id == scan_id).returning(Preview.id)
        self._spare = work.db.scalar(earlier)
        if self._spare:
            loose_blobs.note(work, self._spare)
        work.db.execute(insert(Preview).values(id=self._id, scan_id=scan_id))

    def tidy(self) -> None:
        """Deletes this blob if it was not attached, or else the one that it replaced."""
        if not self._sent:
            with self._clinic.work() as work:  # or the note would hold up a key's retirement
                loose_blobs.claim(work, self._id)
        elif self._written and self._spare:
            with suppress(StorageUnavailable):  # left to the sweep
                loose_blobs.discard(self._clinic, self._spare)


def keep(clinic: Clinic, scan_id: UUID, jpeg: bytes) -> None:
    with clinic.work() as work:
        preview = NewPreview(work)
    preview.write(jpeg)
    with suppress(Problem), clinic.work() as work:  # erased meanwhile
        preview.attach(work, access.lock_owner(work, Scan, scan_id).id)
    preview.tidy()


def read(clinic: Clinic, scan_id: UUID) -> bytes | None:
    with clinic.work() as work:
        blob_id = work.db.scalar(select(Preview.id).where(Preview.scan_id == scan_id))
    try:
        return clinic.blobs.get(str(blob_id)) if blob_id else None
    except (BlobMissing, BlobUnreadable):
        return None


def blob_names(work: Work, patient_id: UUID | None = None) -> set[str]:
    """Of one patient's previews, or of everyone's."""
    query = select(Preview.id)
    if patient_id:
        query = query.join(Scan).where(Scan.patient_id == patient_id)
    return set(map(str, work.db.scalars(query)))
