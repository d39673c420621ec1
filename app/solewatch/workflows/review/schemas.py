from datetime import datetime
from typing import Annotated, Literal, Self
from uuid import UUID

from pydantic import ConfigDict, Field, model_validator

from solewatch.analysis.result import Shape
from solewatch.analysis.scale import ReferenceScale
from solewatch.core.fields import Input, Line, Output, PastTime, Text
from solewatch.records.triage.tables import CorrectionStatus
from solewatch.records.wounds.schemas import DepthCm, NewExamination, NewWound

WagnerGrade = Annotated[int, Field(ge=0, le=5)]


class RegionPlacement(Input):
    id: int
    wound_id: UUID | None


class Placement(Input):
    wound_id: UUID | None = Field(None, description="For the whole scan. Null takes it off")
    regions: list[RegionPlacement] | None = Field(None, max_length=500)
    captured_at: PastTime | None = Field(None, description="Corrects or confirms the date")
    version: int | None = Field(None, description="If given, it must be the scan's")

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        ways = ("wound_id" in self.model_fields_set) + bool(self.regions)
        if ways > 1 or not (ways or self.captured_at):
            raise ValueError("Give `wound_id` or `regions`, or else `captured_at`.")
        return self


class NewScale(ReferenceScale):
    version: int | None = Field(None, description="If given, it must be the scan's")


class Verdict(Input):
    """The wound, grade and depth of one outline or of the whole photo. Left out, each stays."""

    wound_id: UUID | None = Field(None, description="Places it on this wound")
    new_wound: NewWound | None = Field(
        None, description="Places it on a new wound. One place named twice is one wound"
    )
    unplaced: bool = Field(False, description="Takes it off its wound")
    wagner_grade: WagnerGrade | None = None
    depth_cm: DepthCm | None = None

    @property
    def names_wound(self) -> bool:
        return bool(self.wound_id or self.new_wound or self.unplaced)

    @model_validator(mode="after")
    def _one_wound(self) -> Self:
        if sum(map(bool, (self.wound_id, self.new_wound, self.unplaced))) > 1:
            raise ValueError("Give only one of `wound_id`, `new_wound` and `unplaced`.")
        return self


class DrawnRegion(Shape, Verdict):
    """By default it has the wound and the grade of the region that it replaces."""

    model_config = ConfigDict(extra="forbid")


class KeptRegion(Verdict):
    id: int


class NewReview(Verdict):
    """With only `version`, it confirms the scan as it stands."""

    version: int = Field(description="The scan's, as the reviewer saw it")
    regions: list[DrawnRegion] | None = Field(
        None, max_length=50, description="Replaces every outline. Empty says that there is no wound"
    )
    kept_regions: list[KeptRegion] = Field(
        [], max_length=500, description="Wounds and grades for outlines that stay as they are"
    )
    scale: ReferenceScale | None = None
    scale_confirmed: bool = Field(False, description="The scale is right, though it is doubted")
    region_grades: dict[int, WagnerGrade] = Field(
        {}, description="For a photo of several wounds. Drawn regions count from 1, in order"
    )
    wound_closed: bool | None = Field(
        None,
        description="The photo shows its wound closed, which is charted at 0 cm². By default, "
        "only if this review gives both `wound_id` and an empty `regions`",
    )
    notes_read: list[UUID] = Field(
        [], max_length=1000, description="Other scans whose notes the reviewer had on screen"
    )
    message: Text | None = Field(None, description="To the patient")
    examination: NewExamination | None = Field(
        None, description="Made with this photo. Sent again unchanged, it is recorded once"
    )

    @property
    def by_region(self) -> dict[int, Verdict]:
        drawn: dict[int, Verdict] = dict(enumerate(self.regions or [], 1))
        return drawn | {it.id: it for it in self.kept_regions}

    @model_validator(mode="after")
    def _drawn_or_kept(self) -> Self:
        if self.kept_regions and self.regions is not None:
            raise ValueError("Give `regions` or `kept_regions`, and not both.")
        return self


class Move(Input):
    patient_id: UUID
    wound_id: UUID | None = None
    examinations_too: bool = Field(True, description="Those that were recorded with this photo")


class Voiding(Input):
    reason: Line
    red_flags_too: bool | None = Field(
        None, description="Needed if a red flag came with the scan: was that a mistake as well?"
    )


CorrectionKind = Literal[
    "withdraw_photo", "change_date", "change_wound", "change_scale", "remove_wound"
]
_CORRECTION_FIELDS: dict[CorrectionKind, list[set[str]]] = {
    "withdraw_photo": [{"scan_id"}],
    "change_date": [{"scan_id", "captured_at"}],
    "change_wound": [
        {"scan_id", "wound_id"},
        {"scan_id", "new_wound"},
        {"scan_id", "regions"},
        {"scan_id"},
    ],
    "change_scale": [{"scan_id", "scale"}],
    "remove_wound": [{"wound_id"}],
}


class RegionCorrection(Input):
    id: int
    wound_id: UUID | None = None
    new_wound: NewWound | None = None

    @model_validator(mode="after")
    def _names_one_wound(self) -> Self:
        if self.wound_id and self.new_wound:
            raise ValueError("Give only one of `wound_id` and `new_wound`.")
        return self


class NewCorrection(Input):
    kind: CorrectionKind
    scan_id: UUID | None = Field(None, description="For every kind but `remove_wound`")
    wound_id: UUID | None = Field(
        None, description="The one to remove, or the photo's. Left out, the photo's is not known"
    )
    new_wound: NewWound | None = Field(None, description="Opened only once the change is made")
    regions: list[RegionCorrection] | None = Field(None, min_length=1, max_length=500)
    captured_at: PastTime | None = None
    scale: ReferenceScale | None = None
    note: Line | None = Field(None, description="Why, for the clinician")

    @model_validator(mode="after")
    def _has_its_kinds_fields(self) -> Self:
        given = {name for name, value in self if value is not None} - {"kind", "note"}
        if given not in (ways := _CORRECTION_FIELDS[self.kind]):
            raise ValueError(f"`{self.kind}` takes {' and '.join(sorted(ways[0]))}.")
        return self


class CorrectionView(Output):
    id: UUID
    kind: CorrectionKind
    status: CorrectionStatus = Field(description="`applied` at once, or `waiting` for a clinician")
    scan_id: UUID | None
    wound_id: UUID | None
    new_wound: NewWound | None
    regions: list[RegionCorrection] | None
    captured_at: datetime | None
    scale: ReferenceScale | None
    note: str | None
    created_at: datetime
    asked_by: str | None
    decided_at: datetime | None
    decided_by: str | None


class CorrectionDecision(Input):
    accept: bool
    message: Text | None = Field(None, description="To the patient, who is told either way")
