from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from sqlalchemy import Index, String, UniqueConstraint, text
from sqlalchemy.orm import Mapped, mapped_column

from solewatch.clinical.risk import Level, Reason
from solewatch.core.db import Base, Id, Seq, Stamp, part_of, refers_to

CorrectionStatus = Literal["applied", "waiting", "accepted", "declined"]

_UNRESOLVED = text("resolved_at IS NULL")


class Report(Base):
    """Answers to the red-flag questions. Null is unanswered."""

    __tablename__ = "reports"

    id: Mapped[Id]
    patient_id: Mapped[UUID] = part_of("patients.id")
    scan_id: Mapped[UUID | None] = refers_to("scans.id")
    author_id: Mapped[UUID | None] = refers_to("users.id")
    idempotency_key: Mapped[str | None]
    reported_at: Mapped[Stamp]
    seq: Mapped[Seq]
    voided: Mapped[bool] = mapped_column(default=False)
    fever: Mapped[bool | None]
    spreading_redness: Mapped[bool | None]
    black_tissue: Mapped[bool | None]
    cold_foot: Mapped[bool | None]
    pus: Mapped[bool | None]
    hot_swollen_foot: Mapped[bool | None]


class KnownFinding(Base):
    """Something under care, which should not alert at every upload."""

    __tablename__ = "known_findings"

    id: Mapped[Id]
    patient_id: Mapped[UUID] = part_of("patients.id")
    wound_id: Mapped[UUID | None] = part_of("wounds.id")
    reason: Mapped[Reason] = mapped_column(String)
    author_id: Mapped[UUID | None] = refers_to("users.id")
    created_at: Mapped[Stamp]
    seq: Mapped[Seq]
    ends_at: Mapped[datetime]
    note: Mapped[str | None]


class Correction(Base):
    """From a patient or carer. A clinician decides it if an alert or a review depends on it."""

    __tablename__ = "corrections"

    id: Mapped[Id]
    patient_id: Mapped[UUID] = part_of("patients.id")
    scan_id: Mapped[UUID | None] = refers_to("scans.id")
    wound_id: Mapped[UUID | None] = refers_to("wounds.id")
    author_id: Mapped[UUID | None] = refers_to("users.id")
    created_at: Mapped[Stamp]
    request: Mapped[dict[str, Any]]
    status: Mapped[CorrectionStatus] = mapped_column(String)
    decider_id: Mapped[UUID | None] = refers_to("users.id")
    decided_at: Mapped[datetime | None]


class Alert(Base):
    __tablename__ = "alerts"
    __table_args__ = (
        UniqueConstraint("patient_id", "key"),
        Index(None, "patient_id", sqlite_where=_UNRESOLVED, postgresql_where=_UNRESOLVED),
        Index(None, "level", "raised_at", sqlite_where=_UNRESOLVED, postgresql_where=_UNRESOLVED),
    )

    id: Mapped[Id]
    patient_id: Mapped[UUID] = part_of("patients.id", index=False)
    key: Mapped[str]
    """Names the cause, so that one cause raises one alert however often triage runs."""
    reason: Mapped[Reason] = mapped_column(String)
    level: Mapped[Level] = mapped_column(String)
    scan_id: Mapped[UUID | None] = refers_to("scans.id")
    wound_id: Mapped[UUID | None] = refers_to("wounds.id")
    raised_at: Mapped[Stamp]
    seq: Mapped[Seq]
    escalated_at: Mapped[datetime | None]
    acknowledged_at: Mapped[datetime | None]
    acknowledger_id: Mapped[UUID | None] = refers_to("users.id")
    resolved_at: Mapped[datetime | None]
    resolver_id: Mapped[UUID | None] = refers_to("users.id")
    resolution: Mapped[str | None]
    reopens: Mapped[bool] = mapped_column(default=False)
    """Nobody resolved it by hand, so it opens again if the change that ended it is undone."""
    cause_gone: Mapped[bool] = mapped_column(default=False)
