"""The ways to get from pixels to millimetres."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import ConfigDict, Field, field_validator

from solewatch.analysis.distance import Calibration, distance_scale
from solewatch.analysis.marker_scale import marker_scale
from solewatch.analysis.markers import DEFAULT_DICTIONARY, DICTIONARIES, Marker
from solewatch.analysis.photo import Photo
from solewatch.analysis.result import Frozen, ImageSize, Point, QualityNote, Scale, Shape
from solewatch.analysis.ruler import ruler_scale
from solewatch.errors import Problem

MIN_REFERENCE_PX = 20
# A finger or mouse lands within about this share of the photo's long side.
_POINTING_ERROR = 0.002
# Two points cannot show a tilt or a ruler held off the wound's plane.
_UNSEEN_POSE_ERROR = 0.05


class _Request(Frozen):
    # Or half a reference would be read as a request for the default marker.
    model_config = ConfigDict(extra="forbid")


class MarkerScale(_Request):
    method: Literal["marker"] = "marker"
    side_mm: float = Field(20, ge=5, le=100, description="The side of the marker's black square")
    dictionary: str = DEFAULT_DICTIONARY

    @field_validator("dictionary")
    @classmethod
    def _known(cls, name: str) -> str:
        if name not in DICTIONARIES:
            raise ValueError(f"must be one of {', '.join(DICTIONARIES)}")
        return name


class ReferenceScale(_Request):
    method: Literal["reference"] = "reference"
    start: Point
    end: Point
    length_mm: float = Field(ge=5, le=1000)


class DistanceScale(_Request):
    method: Literal["distance"] = "distance"
    calibration: Calibration
    distance_mm: float = Field(gt=0)


ScaleRequest = MarkerScale | ReferenceScale | DistanceScale


def find_scale(
    photo: Photo, request: ScaleRequest, markers: Sequence[Marker], shapes: Sequence[Shape]
) -> tuple[Scale | None, list[QualityNote]]:
    """The scale at the wounds in `shapes`, and what was wrong with it."""
    match request:
        case ReferenceScale():
            return reference_scale(request, photo.size), []
        case DistanceScale():
            return distance_scale(request.calibration, request.distance_mm, photo.header)
        case MarkerScale():
            scale, notes = marker_scale(photo, request.side_mm, markers, shapes)
            if scale is None and shapes and (ruled := ruler_scale(photo, shapes)):
                return ruled, []
            return scale, notes


def reference_scale(request: ReferenceScale, image: ImageSize) -> Scale:
    for x, y in (request.start, request.end):
        if not (0 <= x <= image.width and 0 <= y <= image.height):
            raise Problem(
                "reference_outside_photo",
                f"The point ({x:g}, {y:g}) is outside the photo, "
                f"which is {image.width}×{image.height} pixels.",
            )
    length_px = math.dist(request.start, request.end)
    if length_px < MIN_REFERENCE_PX:
        raise Problem(
            "reference_too_short",
            f"The two points must be at least {MIN_REFERENCE_PX} pixels apart.",
        )
    pointing = math.sqrt(2) * _POINTING_ERROR * max(image.width, image.height) / length_px
    mm = request.length_mm / length_px
    return Scale(
        method="reference",
        to_mm=np.diag([mm, mm, 1]).tolist(),
        area_error=math.hypot(2 * pointing, _UNSEEN_POSE_ERROR),
    )
