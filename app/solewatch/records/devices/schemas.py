from datetime import datetime
from typing import Annotated
from uuid import UUID

from pydantic import Field

from solewatch.analysis.distance import Calibration
from solewatch.core.fields import Input, Line, Output

MarkerMm = Annotated[float, Field(ge=5, le=100, description="The side of the marker's square")]
DistanceMm = Annotated[float, Field(gt=0, le=5000)]


class CalibrationForm(Input):
    name: Line
    distance_mm: list[DistanceMm] = Field(description="One for each photo, in the same order")
    marker_mm: MarkerMm | None = None


class DeviceView(Output):
    id: UUID
    name: str
    created_at: datetime
    calibration: Calibration
