"""Seals every photo with the current key, so that start-up no longer demands the older ones."""

from dataclasses import dataclass, field

from sqlalchemy import delete, select

from solewatch import keys, leases
from solewatch.clinic import Clinic
from solewatch.keys import KeyInUse
from solewatch.loose_blobs import LooseBlob
from solewatch.operations.archive import each_photo
from solewatch.scans import previews
from solewatch.scans.tables import Scan


@dataclass
class Rotation:
    seen: set[str] = field(default_factory=set)
    resealed: list[str] = field(default_factory=list)
    lost_photos: list[str] = field(default_factory=list)
    still_needed: set[str] = field(default_factory=set)
    """Older keys with which some process was sealing meanwhile."""


def rotate(clinic: Clinic) -> Rotation:
    """Safe to interrupt and to repeat. A key file gets a new key, unless it has just had one."""
    if not clinic.settings.keys and len(keys.in_use(clinic.engine)) == 1:
        keys.add_key(clinic.settings)
    with clinic.work() as work:
        current = keys.record_use(work.db, clinic.keyring)

    rotation = Rotation()
    # Without the pause, a photo erased between its read and its write would come back.
    with leases.holding(clinic.engine, "deletion_pause"):
        _reseal_unseen(clinic, rotation)
        if not _reseal_unseen(clinic, rotation):  # those that arrived meanwhile
            _retire_all_but(clinic, current, rotation)
    rotation.still_needed = keys.in_use(clinic.engine) - {current}
    return rotation


def _retire_all_but(clinic: Clinic, current: str, rotation: Rotation) -> None:
    """An upload from here on records its key again, and one from before is loose or held."""
    unused = KeyInUse.fingerprint.not_in(select(LooseBlob.fingerprint))
    with clinic.work() as work:
        work.db.execute(delete(KeyInUse).where(KeyInUse.fingerprint != current, unused))
        if _reseal_unseen(clinic, rotation):
            work.db.rollback()


def _reseal_unseen(clinic: Clinic, rotation: Rotation) -> bool:
    """Says whether any had an older key."""
    with clinic.work() as work:
        photos = set(map(str, work.db.scalars(select(Scan.id))))
        names = (photos | previews.blob_names(work)) - rotation.seen
    resealed: set[str] = set()

    def reseal(name: str) -> None:
        if clinic.blobs.rotate(name):
            resealed.add(name)

    rotation.lost_photos += photos.intersection(each_photo(list(names), reseal))
    rotation.resealed += photos & resealed
    rotation.seen |= names
    return bool(resealed)
