"""Blobs that are written, or about to be, and that no record holds yet.

Each is noted before it is written, and the sweep deletes only what is noted. So a database that is
empty, older or another installation's never costs the store a photo.
"""

from datetime import datetime, timedelta
from uuid import UUID

from sqlalchemy import ForeignKey, delete, insert, select
from sqlalchemy.orm import Mapped, mapped_column

from solewatch import keys
from solewatch.clinic import Clinic, Work
from solewatch.db import Base, Id, Stamp, now


class LooseBlob(Base):
    __tablename__ = "loose_blobs"

    id: Mapped[Id]
    fingerprint: Mapped[str] = mapped_column(ForeignKey("keys_in_use.fingerprint"))
    """Of the key that seals it, so that a rotation cannot retire that key meanwhile."""
    noted_at: Mapped[Stamp]


def note(work: Work, blob_id: UUID) -> None:
    """Commit this before the blob is written."""
    fingerprint = keys.record_use(work.db, work.clinic.keyring)
    work.db.execute(insert(LooseBlob).values(id=blob_id, fingerprint=fingerprint))


def claim(work: Work, blob_id: UUID) -> bool:
    """Commit this with the record that holds the blob. False if it may have been swept."""
    fresh = LooseBlob.id == blob_id, LooseBlob.noted_at > _cutoff(work.clinic)
    return bool(work.db.scalar(delete(LooseBlob).where(*fresh).returning(LooseBlob.id)))


def discard(clinic: Clinic, blob_id: UUID) -> None:
    """Deletes the blob, unless a record has claimed it."""
    with clinic.work() as work:  # the note stays unless the blob goes
        taken = delete(LooseBlob).where(LooseBlob.id == blob_id).returning(LooseBlob.id)
        if work.db.scalar(taken):
            clinic.blobs.delete(str(blob_id))


def sweep(clinic: Clinic) -> None:
    with clinic.work() as work:
        stale = work.db.scalars(select(LooseBlob.id).where(LooseBlob.noted_at < _cutoff(clinic)))
        blob_ids = stale.all()
    for blob_id in blob_ids:
        discard(clinic, blob_id)


def _cutoff(clinic: Clinic) -> datetime:
    return now() - timedelta(seconds=clinic.settings.upload_timeout_s)
