from uuid import UUID

from solewatch import logs
from solewatch.audit.tables import AuditEvent
from solewatch.clinic import Work


def record(
    work: Work,
    action: str,
    patient_id: UUID | None = None,
    subject_id: UUID | None = None,
    actor_id: UUID | None = None,
) -> None:
    """Commits with the work itself: if the row cannot be written, the work does not happen."""
    event = AuditEvent(
        action=action,
        actor_id=actor_id or work.actor_id,
        patient_id=patient_id,
        subject_id=subject_id,
        request_id=logs.request_id.get(),
    )
    work.written_last.append(event)
