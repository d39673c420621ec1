"""What a change would do to a patient's alerts, found by making it and taking it back."""

from collections.abc import Callable
from uuid import UUID

from solewatch.clinic import Call
from solewatch.patients import access
from solewatch.patients.access import CLINICIANS
from solewatch.triage import alerts, risk, worklist
from solewatch.triage.schemas import Effects


def preview(call: Call, patient_id: UUID, change: Callable[[], object]) -> Effects:
    """Raises whatever the change itself would."""
    access.write(call, patient_id, "alerts.read", CLINICIANS)
    level_now = risk.of_patient(call, patient_id).level
    before = {it.id: it for it in worklist.describe(call, alerts.unresolved(call, patient_id))}
    with call.savepoint(keep=False):
        change()
        after = {it.id: it for it in worklist.describe(call, alerts.unresolved(call, patient_id))}
        level_after = risk.of_patient(call, patient_id).level
    return Effects(
        level_now=level_now,
        level_after=level_after,
        ends=[before[id] for id in before if id not in after],
        stays_open=[after[id] for id in after if id in before],
        raises=[after[id] for id in after if id not in before],
    )
