"""The fields that come with a photo."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Annotated, Self
from uuid import UUID

from pydantic import Field, model_validator

from solewatch.devices.schemas import DistanceMm, MarkerMm
from solewatch.fields import Text, readable
from solewatch.triage.schemas import RedFlags

_Pixel = Annotated[float | None, Field(ge=0, description="In pixels of the upright photo")]
_SCALES = (
    {"marker_mm"},
    {"reference_x1", "reference_y1", "reference_x2", "reference_y2", "reference_mm"},
    {"device_id", "distance_mm"},
)


class ScanForm(RedFlags):
    patient_id: UUID | None = Field(None, description="Required of staff and carers")
    wound_id: UUID | None = None
    captured_at: datetime | None = Field(None, description="In the clinic's zone if it names none")
    note: Text | None = None

    marker_mm: MarkerMm | None = None
    reference_x1: _Pixel = None
    reference_y1: _Pixel = None
    reference_x2: _Pixel = None
    reference_y2: _Pixel = None
    reference_mm: float | None = Field(None, description="How far apart the two points are")
    device_id: UUID | None = Field(None, description="A calibrated camera")
    distance_mm: DistanceMm | None = Field(None, description="From that camera to the wound")

    @model_validator(mode="after")
    def _has_one_whole_scale(self) -> Self:
        chosen = [fields for fields in _SCALES if fields & self.model_fields_set]
        if len(chosen) > 1:
            raise ValueError("Give one scale: a marker's size, a reference, or a distance.")
        if chosen and (missing := chosen[0] - self.model_fields_set):
            raise ValueError(f"The scale also needs: {', '.join(sorted(missing))}.")
        return self


def salvage_patient_id(fields: Mapping[str, Sequence[str]]) -> UUID | None:
    ids = set(readable(UUID, fields.get("patient_id", ())))
    return ids.pop() if len(ids) == 1 else None
