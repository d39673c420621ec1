from typing import Annotated, Self
from uuid import UUID

from pydantic import ConfigDict, Field, model_validator

from solewatch.analysis.result import Shape
from solewatch.analysis.scale import ReferenceScale
from solewatch.fields import Input, Line, PastTime, Text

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


class DrawnRegion(Shape):
    model_config = ConfigDict(extra="forbid")

    wound_id: UUID | None = Field(None, description="By default, that of the region it replaces")


class NewReview(Input):
    """With only `version`, it confirms the scan as it stands."""

    version: int = Field(description="The scan's, as the reviewer saw it")
    regions: list[DrawnRegion] | None = Field(
        None, max_length=50, description="Replaces every outline. Empty says that there is no wound"
    )
    scale: ReferenceScale | None = None
    wound_id: UUID | None = Field(None, description="Places the whole scan on this wound")
    wagner_grade: WagnerGrade | None = None
    region_grades: dict[int, WagnerGrade] = Field(
        {}, description="For a photo of several wounds. Drawn regions count from 1, in order"
    )
    message: Text | None = Field(None, description="To the patient")


class Move(Input):
    patient_id: UUID
    wound_id: UUID | None = None


class Voiding(Input):
    reason: Line
    red_flags_too: bool | None = Field(
        None, description="Needed if a red flag came with the scan: was that a mistake as well?"
    )
