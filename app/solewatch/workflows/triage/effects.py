"""What a change would do to a patient's alerts, found by making it and taking it back."""

from collections.abc import Callable
from uuid import UUID

from solewatch.core.runtime import UserTransaction
from solewatch.records.patients import access
from solewatch.records.patients.access import CLINICIANS
from solewatch.workflows.triage import alerts, risk, worklist
from solewatch.workflows.triage.schemas import Effects


def dry_run(tx: UserTransaction, patient_id: UUID, change: Callable[[], object]) -> Effects:
    """Raises whatever the change itself would."""
    access.write(tx, patient_id, "alerts.read", CLINICIANS)
    level_now = risk.of_patient(tx, patient_id).level
    before = {it.id: it for it in worklist.describe(tx, alerts.unresolved(tx, patient_id))}
    with tx.savepoint(keep=False):
        change()
        after = {it.id: it for it in worklist.describe(tx, alerts.unresolved(tx, patient_id))}
        level_after = risk.of_patient(tx, patient_id).level
    return Effects(
        level_now=level_now,
        level_after=level_after,
        ends=[before[id] for id in before if id not in after],
        stays_open=[after[id] for id in after if id in before],
        raises=[after[id] for id in after if id not in before],
    )
