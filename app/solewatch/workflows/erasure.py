"""Erases a patient: their rows at once, and their photos as soon as the store allows."""

import logging
from uuid import UUID

from sqlalchemy import delete, select

from solewatch.core.db import is_embedded
from solewatch.core.runtime import Actor, Role, Runtime
from solewatch.core.storage.errors import StorageUnavailable
from solewatch.errors import Problem
from solewatch.records.accounts import logins
from solewatch.records.accounts.tables import User
from solewatch.records.patients import access
from solewatch.records.patients.tables import Patient
from solewatch.records.scans import renditions
from solewatch.records.scans.tables import Scan

ERASE_BLOBS = "erase_blobs"

_ROLES: tuple[Role, ...] = ("patient", "admin")

log = logging.getLogger(__name__)


def erase(runtime: Runtime, actor: Actor, patient_id: UUID, password: str | None) -> None:
    """It commits for itself, because no photo may go while a row still names it."""
    with runtime.transaction_for(actor) as tx:
        access.check(tx, patient_id, _ROLES)
        if actor.role == "patient":
            if not password:
                raise Problem("invalid_input", "Erasing your record needs your `password`.")
            logins.confirm_password(tx, password)
        access.write(tx, patient_id, "patient.erase", _ROLES)
        theirs = select(Scan.id).where(Scan.patient_id == patient_id)
        blob_names = [*map(str, tx.db.scalars(theirs)), *renditions.blob_names(tx, patient_id)]
        own_login = [user.id for user in access.members(tx, patient_id, "patient")]
        # Every other row is part of one of these two, and the database takes it along.
        tx.db.execute(delete(Patient).where(Patient.id == patient_id))
        tx.db.execute(delete(User).where(User.id.in_(own_login)))
        if blob_names:
            tx.enqueue(ERASE_BLOBS, *blob_names)

    try:
        erase_blobs(runtime, *blob_names)
    except StorageUnavailable:
        log.warning("An erased patient's photos cannot go yet, so the worker will delete them")
    if is_embedded(runtime.engine):
        with runtime.engine.connect() as connection:  # SQLite's log still holds the old pages
            # It blocks writers while it waits for readers, and a backup reads for long.
            connection.exec_driver_sql("PRAGMA busy_timeout=200")
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
            connection.invalidate()


def erase_blobs(runtime: Runtime, *blob_names: str) -> None:
    """The job. It is safe to repeat, and raises while the store is down or a backup runs."""
    for name in blob_names:
        runtime.blobs.delete(name)
