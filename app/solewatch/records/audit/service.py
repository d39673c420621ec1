from uuid import UUID

from solewatch.core import logs
from solewatch.core.runtime import Transaction
from solewatch.records.audit.tables import AuditEvent


def record(
    tx: Transaction,
    action: str,
    patient_id: UUID | None = None,
    subject_id: UUID | None = None,
    actor_id: UUID | None = None,
) -> None:
    """The row commits with the action itself, so no action can happen without its row."""
    event = AuditEvent(
        action=action,
        actor_id=actor_id or tx.actor_id,
        patient_id=patient_id,
        subject_id=subject_id,
        request_id=logs.request_id.get(),
    )
    tx.written_last.append(event)
