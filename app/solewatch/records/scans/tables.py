from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from sqlalchemy import JSON, Index, String, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from solewatch.analysis.result import Outcome
from solewatch.clinical.record import ScaleCheck
from solewatch.core.db import Base, Id, Seq, Stamp, part_of, refers_to

Status = Literal["queued", "processing", "done", "failed"]
TimeSource = Literal["request", "exif", "upload"]
OutlineSource = Literal["model", "clinician"]

UNFINISHED: tuple[Status, ...] = ("queued", "processing")


class Scan(Base):
    """Its photo is the blob named by its id."""

    __tablename__ = "scans"
    __table_args__ = (
        UniqueConstraint("uploader_id", "idempotency_key"),
        Index(None, "patient_id", "captured_at"),
        Index(None, "patient_id", "answered_at"),
        Index(None, "status", "uploaded_at"),
    )

    id: Mapped[Id]
    patient_id: Mapped[UUID] = part_of("patients.id", index=False)
    uploader_id: Mapped[UUID | None] = refers_to("users.id")
    by_staff: Mapped[bool]
    idempotency_key: Mapped[str | None]
    sent: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))
    """The wound, date and scale as sent, to find a retry's changes. Null before schema 0003."""
    uploaded_at: Mapped[Stamp]
    upload_seq: Mapped[Seq]
    result_seq: Mapped[Seq]
    """When it was first analysed, or last refiled. A review from before then does not cover it."""
    captured_at: Mapped[datetime]
    captured_at_source: Mapped[TimeSource] = mapped_column(String)
    date_doubtful: Mapped[bool] = mapped_column(default=False)
    scale_check: Mapped[ScaleCheck | None] = mapped_column(String)
    """Whether its analysis doubts the scale, or a clinician has confirmed it."""
    note: Mapped[str | None]
    note_unread: Mapped[bool] = mapped_column(default=False)

    sha256: Mapped[str]
    media_type: Mapped[str]
    size_bytes: Mapped[int]
    width: Mapped[int]
    height: Mapped[int]
    scale_request: Mapped[dict[str, Any]]

    status: Mapped[Status] = mapped_column(String, default="queued")
    crashes: Mapped[int] = mapped_column(default=0)
    failure_code: Mapped[str | None]
    failure_message: Mapped[str | None]

    analysis_id: Mapped[UUID | None]
    """The analysis that stands: the latest correction, or else the latest model's."""
    outcome: Mapped[Outcome | None] = mapped_column(String)
    model_grade: Mapped[int | None]
    model_or_worse: Mapped[bool | None]
    model_confident: Mapped[bool | None]
    looked_deep: Mapped[bool] = mapped_column(default=False)
    """Some model graded it 3 or worse. A clinician can take that back, and a later model cannot."""

    wound_id: Mapped[UUID | None] = refers_to("wounds.id")
    """Set while the whole scan is on one wound. Trends go by each measurement's wound."""
    wound_assumed: Mapped[bool] = mapped_column(default=False)
    wound_unsure: Mapped[bool] = mapped_column(default=False)
    """Its sender could not say which wound it shows, so none is assumed."""

    version: Mapped[int] = mapped_column(default=0)
    clinician_grade: Mapped[int | None]
    found_closed: Mapped[bool] = mapped_column(default=False)
    """A clinician has said that it shows its wound closed."""
    graded_at: Mapped[datetime | None]
    reviewed_at: Mapped[datetime | None]
    review_seq: Mapped[Seq | None]
    reviewer_id: Mapped[UUID | None] = refers_to("users.id")
    voided_at: Mapped[datetime | None]
    void_reason: Mapped[str | None]
    withdrawn: Mapped[bool] = mapped_column(default=False)
    """It was a patient or carer who voided it."""

    # Triage sets the rest.
    answered_at: Mapped[datetime | None]
    """When it left the review queue."""
    duplicate_of: Mapped[UUID | None]
    reasons: Mapped[list[str]] = mapped_column(default=list)


class Rendition(Base):
    """Its picture is the blob named by its id."""

    __tablename__ = "previews"
    __table_args__ = (UniqueConstraint("scan_id"),)

    id: Mapped[Id]
    scan_id: Mapped[UUID] = part_of("scans.id", index=False)


class StoredAnalysis(Base):
    """Never changed: a correction or a newer model adds a row."""

    __tablename__ = "analyses"
    __table_args__ = (UniqueConstraint("scan_id", "key"),)

    id: Mapped[Id]
    scan_id: Mapped[UUID] = part_of("scans.id", index=False)
    key: Mapped[str]
    """The models' hashes, or the edit's number. It rejects a repeated job's second result."""
    created_at: Mapped[Stamp]
    author_id: Mapped[UUID | None] = refers_to("users.id")
    by_model: Mapped[bool]
    """The model's own result, with nothing corrected."""
    outline_source: Mapped[OutlineSource] = mapped_column(String)
    result: Mapped[dict[str, Any]]


class Measurement(Base):
    """One region of one analysis."""

    __tablename__ = "measurements"
    __table_args__ = (UniqueConstraint("analysis_id", "region_id"),)

    id: Mapped[Id]
    scan_id: Mapped[UUID] = part_of("scans.id")
    analysis_id: Mapped[UUID] = part_of("analyses.id", index=False)
    region_id: Mapped[int]
    wound_id: Mapped[UUID | None] = refers_to("wounds.id")
    source: Mapped[OutlineSource] = mapped_column(String)
    scale_method: Mapped[str | None]
    model: Mapped[str | None]
    cut_off: Mapped[bool]
    area_cm2: Mapped[float | None]
    area_low_cm2: Mapped[float | None]
    area_high_cm2: Mapped[float | None]
    length_cm: Mapped[float | None]
    width_cm: Mapped[float | None]
    perimeter_cm: Mapped[float | None]
    depth_cm: Mapped[float | None]
    """By a clinician's probe."""
    outline_error: Mapped[float | None]
    scale_error: Mapped[float | None]
    model_grade: Mapped[int | None]
    clinician_grade: Mapped[int | None]


class Review(Base):
    __tablename__ = "reviews"

    id: Mapped[Id]
    scan_id: Mapped[UUID] = part_of("scans.id")
    analysis_id: Mapped[UUID | None] = refers_to("analyses.id")
    author_id: Mapped[UUID | None] = refers_to("users.id")
    created_at: Mapped[Stamp]
    wagner_grade: Mapped[int | None]
