from datetime import date, datetime
from typing import Literal
from uuid import UUID

from pydantic import Field

from solewatch.clinical.examination import Findings, Scores, Site
from solewatch.clinical.record import WoundStatus
from solewatch.core.fields import Input, Line, Output, PastDay, PastTime, Text

Side = Literal["left", "right"]
Treatment = Literal[
    "debridement", "offloading", "dressing", "antibiotics", "revascularisation", "surgery", "other"
]


class NewWound(Input):
    side: Side
    site: Site
    label: Line | None = None
    onset: PastDay | None = None


class WoundChange(Input):
    side: Side | None = None
    site: Site | None = None
    label: Line | None = None
    onset: PastDay | None = None
    status: WoundStatus | None = Field(None, description="Clinicians only")
    status_at: PastTime | None = Field(None, description="When the status changed; now by default")
    baseline_from: PastDay | None = Field(
        None, description="Clinicians only. The trend starts at the first visit from this day"
    )


class NewTreatment(Input):
    kind: Treatment
    at: PastTime | None = Field(None, description="Now by default")
    note: Text | None = None


class Event(Output):
    id: UUID
    kind: Literal[Treatment, WoundStatus]
    at: datetime
    note: str | None


class WoundView(Output):
    id: UUID
    patient_id: UUID
    side: Side | None = Field(description="Null for a wound that a photo opened, until it is set")
    site: Site | None
    label: str | None
    onset: date | None
    status: WoundStatus
    created_at: datetime
    baseline_from: date | None
    events: list[Event] = Field(description="Treatments and changes of status, oldest first")


class NewExamination(Input):
    findings: Findings
    wound_id: UUID | None = None
    scan_id: UUID | None = Field(None, description="The photo taken at this examination")
    area_cm2: float | None = Field(
        None, ge=0, le=2000, description="For SINBAD. By default, a photo's from within a week"
    )
    examined_at: PastTime | None = Field(None, description="Now by default")
    note: Text | None = None


class ExaminationView(Output):
    id: UUID
    wound_id: UUID | None
    scan_id: UUID | None
    examined_at: datetime
    examiner: str | None
    findings: Findings
    area_cm2: float | None = Field(description="As the examiner gave it")
    scores: Scores
    note: str | None
