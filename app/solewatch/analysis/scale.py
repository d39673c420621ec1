"""The ways to get from pixels to millimetres."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import ConfigDict, Field, field_validator

from solewatch.analysis import polygons
from solewatch.analysis.distance import Calibration, distance_scale
from solewatch.analysis.markers import CARD_EDGE, DEFAULT_DICTIONARY, DICTIONARIES, Marker
from solewatch.analysis.notes import note
from solewatch.analysis.photo import Photo
from solewatch.analysis.placement import focal_px, placement_error
from solewatch.analysis.plane import fit_plane
from solewatch.analysis.result import Frozen, ImageSize, Point, QualityNote, Scale, Shape
from solewatch.analysis.ruler import ruler_scale
from solewatch.errors import Problem

MIN_REFERENCE_PX = 20
# A finger or mouse lands within about this share of the photo's long side.
_POINTING_ERROR = 0.002
# Two points cannot show a tilt or a ruler held off the wound's plane.
_UNSEEN_POSE_ERROR = 0.05

_STEEP_DEGREES = 50
_MAX_TILT_DEGREES = 70
_SMALL_MARKER_PX = 36
_FAR_MM = 50
_CLEARANCE_MM = 1
_MAX_AREA_ERROR = 0.25
# Standard deviations of how a card lies on a foot. They are assumed, not measured.
_OFF_PLANE_MM = 3
_SKIN_SLOPE = math.radians(5)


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
            scale, notes = _marker_scale(photo, request.side_mm, markers, shapes)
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


def _marker_scale(
    photo: Photo, side_mm: float, markers: Sequence[Marker], shapes: Sequence[Shape]
) -> tuple[Scale | None, list[QualityNote]]:
    if not markers:
        return None, []
    outlines = [np.array(shape.outline) for shape in shapes]
    wound = max(outlines or [marker.corners for marker in markers], key=polygons.area)
    nearest = markers[0]
    if len(markers) > 1:
        nearest = min(markers, key=lambda marker: polygons.gap(marker.corners, wound))
    plane = fit_plane(nearest, markers)
    to_mm = np.diag([side_mm, side_mm, 1]) @ plane.from_pixels
    if not all(polygons.before_horizon(to_mm, outline) for outline in outlines):
        return None, [note("marker_far")]

    squares = [polygons.project(to_mm, marker.corners) for marker in plane.markers]
    wound_mm = polygons.project(to_mm, wound)
    gaps_mm = [
        min(polygons.gap(square, ring) for square in squares)
        for ring in (polygons.project(to_mm, outline) for outline in outlines)
    ]
    tilt = plane.tilt_degrees()
    faults = {
        "marker_tilted": tilt > _STEEP_DEGREES,
        "marker_small": nearest.side_px / photo.detail_px < _SMALL_MARKER_PX,
        "marker_far": any(gap > _FAR_MM for gap in gaps_mm),
        "marker_touches_wound": any(gap < side_mm * CARD_EDGE + _CLEARANCE_MM for gap in gaps_mm),
        "markers_disagree": plane.left_out,
    }
    notes = [note(code) for code, found in faults.items() if found]

    reach_mm = math.dist(wound_mm.mean(axis=0), np.mean(squares, axis=(0, 1)))
    px_per_mm = polygons.edge_lengths(nearest.corners).max() / side_mm
    error = math.hypot(
        plane.area_error(polygons.hull(wound)),
        placement_error(tilt, reach_mm, focal_px(photo) / px_per_mm, _OFF_PLANE_MM, _SKIN_SLOPE),
    )
    if tilt > _MAX_TILT_DEGREES or error > _MAX_AREA_ERROR:
        return None, notes or [note("marker_far")]
    used = [polygons.to_ring(marker.corners) for marker in plane.markers]
    return Scale(method="marker", to_mm=to_mm.tolist(), area_error=error, markers=used), notes
