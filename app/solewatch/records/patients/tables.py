from datetime import date, datetime
from typing import Any
from uuid import UUID

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from solewatch.clinical.triage import RULES_VERSION
from solewatch.core.db import Base, Id, Seq, Stamp, now, part_of


class Patient(Base):
    __tablename__ = "patients"

    id: Mapped[Id]
    created_at: Mapped[Stamp]
    name: Mapped[str]
    search_text: Mapped[str] = mapped_column(index=True)
    record_number: Mapped[str | None]
    phone: Mapped[str | None]
    sex: Mapped[str | None]
    birth_date: Mapped[date | None]

    height_cm: Mapped[float | None]
    weight_kg: Mapped[float | None]
    diabetes_type: Mapped[str | None]
    neuropathy: Mapped[bool | None]
    peripheral_artery_disease: Mapped[bool | None]
    smoker: Mapped[bool | None]
    amputation_left: Mapped[str | None]
    amputation_right: Mapped[str | None]
    medications: Mapped[str | None]
    allergies: Mapped[str | None]
    notes: Mapped[str | None]
    training_consent_at: Mapped[datetime | None]

    photo_interval_days: Mapped[int] = mapped_column(default=7)
    seq: Mapped[Seq] = mapped_column(default=now)
    """The sequence number of the latest change."""

    # Triage sets the rest.
    rules_version: Mapped[int] = mapped_column(default=RULES_VERSION, index=True)
    causes: Mapped[list[dict[str, Any]]] = mapped_column(default=list)
    """Why they have their level."""
    alerts_go_to: Mapped[list[str]] = mapped_column(default=list)
    """Who has been told of their unacknowledged alerts."""
    photo_due_on: Mapped[date | None]
    recheck_at: Mapped[datetime | None] = mapped_column(index=True)
    """When time alone could next change this patient's alerts."""


class Weight(Base):
    __tablename__ = "weights"

    id: Mapped[Id]
    patient_id: Mapped[UUID] = part_of("patients.id")
    weight_kg: Mapped[float]
    recorded_at: Mapped[Stamp]


class Member(Base):
    """May see this patient: as the patient, a carer or a clinician, by the user's role."""

    __tablename__ = "members"

    patient_id: Mapped[UUID] = mapped_column(
        ForeignKey("patients.id", ondelete="CASCADE"), primary_key=True
    )
    user_id: Mapped[UUID] = mapped_column(
        ForeignKey("users.id", ondelete="CASCADE"), primary_key=True, index=True
    )
    added_at: Mapped[Stamp]
