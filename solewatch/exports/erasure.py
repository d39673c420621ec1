"""Erases a patient: their rows at once, and their photos as soon as the store allows."""

import logging
from uuid import UUID

from sqlalchemy import delete, select

from solewatch.accounts import logins
from solewatch.accounts.tables import User
from solewatch.clinic import Actor, Clinic, Role
from solewatch.db import is_embedded
from solewatch.errors import Problem
from solewatch.patients import access
from solewatch.patients.tables import Patient
from solewatch.scans import previews
from solewatch.scans.tables import Scan
from solewatch.storage.errors import StorageUnavailable

ERASE_BLOBS = "erase_blobs"

_ROLES: tuple[Role, ...] = ("patient", "admin")

log = logging.getLogger(__name__)


def erase(clinic: Clinic, actor: Actor, patient_id: UUID, password: str | None) -> None:
    """It commits for itself, because no photo may go while a row still names it."""
    with clinic.call(actor) as call:
        access.check(call, patient_id, _ROLES)
        if actor.role == "patient":
            if not password:
                raise Problem("invalid_input", "Erasing your record needs your `password`.")
            logins.confirm_password(call, password)
        access.write(call, patient_id, "patient.erase", _ROLES)
        theirs = select(Scan.id).where(Scan.patient_id == patient_id)
        blob_names = [*map(str, call.db.scalars(theirs)), *previews.blob_names(call, patient_id)]
        own_login = [user.id for user in access.members(call, patient_id, "patient")]
        # Every other row is part of one of these two, and the database takes it along.
        call.db.execute(delete(Patient).where(Patient.id == patient_id))
        call.db.execute(delete(User).where(User.id.in_(own_login)))
        if blob_names:
            call.enqueue(ERASE_BLOBS, *blob_names)

    try:
        erase_blobs(clinic, *blob_names)
    except StorageUnavailable:
        log.warning("An erased patient's photos cannot go yet, so the worker will delete them")
    if is_embedded(clinic.engine):
        with clinic.engine.connect() as connection:  # SQLite's log still holds the old pages
            # It blocks writers while it waits for readers, and a backup reads for long.
            connection.exec_driver_sql("PRAGMA busy_timeout=200")
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
            connection.invalidate()


def erase_blobs(clinic: Clinic, *blob_names: str) -> None:
    """The job. It is safe to repeat, and raises while the store is down or a backup runs."""
    for name in blob_names:
        clinic.blobs.delete(name)
