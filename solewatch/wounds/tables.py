from datetime import date, datetime
from typing import Any, Literal
from uuid import UUID

from sqlalchemy import String
from sqlalchemy.orm import Mapped, mapped_column

from solewatch.clinical.examination import Site
from solewatch.db import Base, Id, Stamp, part_of, refers_to

Status = Literal["open", "healed", "recurred", "amputated"]
OPEN: tuple[Status, ...] = ("open", "recurred")


class Wound(Base):
    __tablename__ = "wounds"

    id: Mapped[Id]
    patient_id: Mapped[UUID] = part_of("patients.id")
    created_at: Mapped[Stamp]
    opened_by: Mapped[Literal["photo", "patient", "clinician"]] = mapped_column(String)
    side: Mapped[str | None]
    site: Mapped[Site | None] = mapped_column(String)
    label: Mapped[str | None]
    onset: Mapped[date | None]
    baseline_from: Mapped[date | None]
    status: Mapped[Status] = mapped_column(String, default="open")
    """Worked out by triage, from the events and the photos."""


class WoundEvent(Base):
    """A treatment, or a clinician's change of the wound's status."""

    __tablename__ = "wound_events"

    id: Mapped[Id]
    wound_id: Mapped[UUID] = part_of("wounds.id")
    kind: Mapped[str]
    at: Mapped[datetime]
    recorded_at: Mapped[Stamp]
    note: Mapped[str | None]
    author_id: Mapped[UUID | None] = refers_to("users.id")


class Examination(Base):
    __tablename__ = "examinations"

    id: Mapped[Id]
    patient_id: Mapped[UUID] = part_of("patients.id")
    wound_id: Mapped[UUID | None] = refers_to("wounds.id")
    scan_id: Mapped[UUID | None] = refers_to("scans.id")
    author_id: Mapped[UUID | None] = refers_to("users.id")
    examined_at: Mapped[datetime]
    recorded_at: Mapped[Stamp]
    findings: Mapped[dict[str, Any]]
    scores: Mapped[dict[str, Any]]
    note: Mapped[str | None]
    voided_at: Mapped[datetime | None]
