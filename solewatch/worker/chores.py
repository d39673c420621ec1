"""What time alone makes necessary."""

from contextlib import suppress

from solewatch import leases
from solewatch.accounts import logins, throttle
from solewatch.clinic import Clinic
from solewatch.errors import Problem
from solewatch.patients import access
from solewatch.triage import alerts
from solewatch.triage.refresh import due_for_recheck, refresh


def watch_patients(clinic: Clinic) -> None:
    with clinic.work() as work:
        alerts.escalate(work)
        patient_ids = due_for_recheck(work)
    for patient_id in patient_ids:
        with suppress(Problem), clinic.work() as work:  # erased meanwhile
            refresh(work, access.lock(work, patient_id).id)


def forget_expired(clinic: Clinic) -> None:
    with clinic.work() as work:
        logins.forget_expired(work)
        throttle.forget_expired(work)
        leases.forget_lapsed(work.db)
