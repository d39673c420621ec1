from datetime import datetime
from uuid import UUID

from sqlalchemy.orm import Mapped

from solewatch.core.db import Base, Id, Stamp, part_of, refers_to


class Message(Base):
    """From a clinician to the patient."""

    __tablename__ = "messages"

    id: Mapped[Id]
    patient_id: Mapped[UUID] = part_of("patients.id")
    scan_id: Mapped[UUID | None] = refers_to("scans.id")
    author_id: Mapped[UUID | None] = refers_to("users.id")
    sent_at: Mapped[Stamp]
    text: Mapped[str]
    withdrawn_at: Mapped[datetime | None]
    """Its photo turned out to be another patient's."""
