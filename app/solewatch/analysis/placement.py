"""What it costs that a card or a ruler is never quite in the wound's plane."""

import math

from solewatch.analysis.photo import Photo

_USUAL_FOCAL_35MM = 26
_NEAREST_FOCUS_MM = 150


def focal_px(photo: Photo) -> float:
    focal_35mm = photo.header.lens.focal_35mm or _USUAL_FOCAL_35MM
    return focal_35mm / math.hypot(36, 24) * math.hypot(photo.size.width, photo.size.height)


def placement_error(
    tilt_degrees: float, reach_mm: float, distance_mm: float, off_plane_mm: float, slope: float
) -> float:
    """The last two are standard deviations: of its height over the skin, and of its lean."""
    height_mm = math.hypot(off_plane_mm, reach_mm * slope)
    foreshortening = math.tan(math.radians(tilt_degrees)) * slope
    return math.hypot(2 * height_mm / max(distance_mm, _NEAREST_FOCUS_MM), foreshortening)
