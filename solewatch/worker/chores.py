"""What time alone makes necessary."""

from solewatch import leases
from solewatch.accounts import logins, throttle
from solewatch.clinic import Clinic
from solewatch.triage import alerts
from solewatch.triage.refresh import refresh_due


def watch_patients(clinic: Clinic) -> None:
    with clinic.work() as work:
        alerts.escalate(work)
    refresh_due(clinic)


def forget_expired(clinic: Clinic) -> None:
    with clinic.work() as work:
        logins.forget_expired(work)
        throttle.forget_expired(work)
        leases.forget_lapsed(work.db)
