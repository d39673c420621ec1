"""Which part of a photo a page shows, as an SVG view box in the photo's own pixels."""

from collections.abc import Sequence
from math import sqrt

from solewatch.analysis.result import Region, Ring

_FRAME_PER_WOUND = 1.7
_SMALLEST_FRAME_CM = 3


def points(ring: Ring) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in ring)


def close_up(regions: Sequence[Region], side_cm: float) -> str:
    """A square around `regions`, which must all be measured, `side_cm` across on the skin."""
    left, top, right, bottom = _bounds(regions)
    side = side_cm * _px_per_cm(regions)
    return f"{(left + right - side) / 2:.1f} {(top + bottom - side) / 2:.1f} {side:.1f} {side:.1f}"


def common_side_cm(*visits: Sequence[Region]) -> float | None:
    """A frame that holds each visit's wound, so that the visits can be shown at one scale."""
    if not all(regions and all(it.area_cm2 for it in regions) for regions in visits):
        return None
    return max(_SMALLEST_FRAME_CM, *(_FRAME_PER_WOUND * _extent_cm(it) for it in visits))


def _extent_cm(regions: Sequence[Region]) -> float:
    left, top, right, bottom = _bounds(regions)
    return max(right - left, bottom - top) / _px_per_cm(regions)


def _px_per_cm(regions: Sequence[Region]) -> float:
    area_px = max(1, sum(it.area_px for it in regions))
    return sqrt(area_px / sum(it.area_cm2 or 0 for it in regions))


def _bounds(regions: Sequence[Region]) -> tuple[float, float, float, float]:
    xs, ys = zip(*(point for region in regions for point in region.outline), strict=True)
    return min(xs), min(ys), max(xs), max(ys)
