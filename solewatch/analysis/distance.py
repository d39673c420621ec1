"""Scale from the camera's distance, for a device that was calibrated at several heights."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from solewatch.analysis import polygons
from solewatch.analysis.markers import DEFAULT_DICTIONARY, find_markers
from solewatch.analysis.notes import note
from solewatch.analysis.photo import Header, decode
from solewatch.analysis.result import Frozen, QualityNote, Scale


class Shot(NamedTuple):
    photo: bytes
    height_mm: float


class Calibration(Frozen):
    focal_length: float
    offset_mm: float
    min_distance_mm: float
    max_distance_mm: float


def calibrate(
    shots: Sequence[tuple[bytes, float]], side_mm: float = 20, dictionary: str = DEFAULT_DICTIONARY
) -> Calibration:
    heights = [height for _, height in shots]
    widths = []
    for data, _ in shots:
        photo = decode(data)
        side_px = polygons.area(find_markers(photo, dictionary)[0].corners) ** 0.5
        widths.append(side_mm / side_px * max(photo.size.width, photo.size.height))
    slope, intercept = np.polyfit(heights, widths, 1)
    return Calibration(
        focal_length=1 / slope,
        offset_mm=intercept / slope,
        min_distance_mm=min(heights),
        max_distance_mm=max(heights),
    )


def distance_scale(
    calibration: Calibration, distance_mm: float, header: Header
) -> tuple[Scale | None, list[QualityNote]]:
    if not calibration.min_distance_mm <= distance_mm <= calibration.max_distance_mm:
        return None, [note("distance_out_of_range")]
    focal_px = calibration.focal_length * max(header.size.width, header.size.height)
    mm = (distance_mm + calibration.offset_mm) / focal_px
    return Scale(method="distance", to_mm=np.diag([mm, mm, 1]).tolist(), area_error=0.05), []
