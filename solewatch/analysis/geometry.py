"""Measures outlines, and keeps an analysis's totals in step with its regions and scale."""

import math
from collections.abc import Sequence
from itertools import combinations

import cv2
import numpy as np

from solewatch.analysis import polygons
from solewatch.analysis.notes import SCALE_CODES, WOUND_CODES, note
from solewatch.analysis.polygons import Floats
from solewatch.analysis.result import Analysis, ImageSize, Outcome, Region, Ring, Scale, Shape
from solewatch.analysis.tracing import fill, trace
from solewatch.errors import Problem

__all__ = ["check_shape", "clusters", "fill", "measure", "rescaled", "trace", "with_regions"]

MAX_POINTS = 2000
SAME_ULCER_GAP_MM = 10
_Z_90 = 1.645
_FRAME_MARGIN = 0.002


def measure(
    shape: Shape,
    *,
    id: int,
    image: ImageSize,
    scale: Scale | None,
    outline_error: float,
    wagner_grade: int | None = None,
) -> Region:
    rings = [np.array(ring) for ring in (shape.outline, *shape.holes)]
    if scale and not polygons.before_horizon(scale.to_mm, rings[0]):
        scale = None
    to_plane = np.array(scale.to_mm) if scale else np.eye(3)
    flat = [polygons.project(to_plane, ring) for ring in rings]
    axes = _axes(flat[0])
    length_axis, width_axis = (
        polygons.to_ring(polygons.project(np.linalg.inv(to_plane), axis)) for axis in axes
    )
    margin = _FRAME_MARGIN * max(image.width, image.height)
    far = (image.width - margin, image.height - margin)
    region = Region(
        id=id,
        outline=shape.outline,
        holes=shape.holes,
        cut_off=bool(((rings[0] <= margin) | (rings[0] >= far)).any()),
        wagner_grade=wagner_grade,
        area_px=round(_net_area(rings)),
        length_axis=(length_axis[0], length_axis[1]),
        width_axis=(width_axis[0], width_axis[1]),
        outline_error=outline_error,
    )
    if scale is None:
        return region
    area_cm2 = _net_area(flat) / 100
    edge_mm = sum(
        polygons.edge_lengths(polygons.project(to_plane, _without_steps(ring))).sum()
        for ring in rings
    )
    sizes = {
        "area_cm2": _rounded(area_cm2),
        "area_cm2_range": None if region.cut_off else _range(area_cm2, outline_error, scale),
        "length_cm": _rounded(math.dist(*axes[0]) / 10),
        "width_cm": _rounded(math.dist(*axes[1]) / 10),
        "perimeter_cm": _rounded(edge_mm / 10),
    }
    return region.model_copy(update=sizes)


def with_regions(analysis: Analysis, regions: Sequence[Region], scale: Scale | None) -> Analysis:
    """The analysis with these regions, which were measured with this scale."""
    outcome: Outcome = "wound" if regions else "no_wound"
    if analysis.outcome == "retake" and not regions:
        outcome = "retake"
    areas = [region.area_cm2 for region in regions if region.area_cm2 is not None]
    measured = scale is not None and outcome != "retake" and len(areas) == len(regions)
    cut_off = any(region.cut_off for region in regions)
    area_range = None
    if scale and measured and sum(areas) and not cut_off:
        # One model or one hand drew them all, so their errors are taken to go the same way.
        error = np.average([region.outline_error for region in regions], weights=areas)
        area_range = _range(sum(areas), float(error), scale)

    stale = WOUND_CODES if scale == analysis.scale else WOUND_CODES | SCALE_CODES
    quality = [entry for entry in analysis.quality if entry.code not in stale]
    if regions and not measured:
        quality.append(note("no_scale"))
    if cut_off:
        quality.append(note("cut_off"))
    return analysis.model_copy(
        update={
            "outcome": outcome,
            "quality": quality,
            "scale": scale,
            "regions": sorted(
                regions, key=lambda region: -((measured and region.area_cm2) or region.area_px)
            ),
            "area_px": None if outcome == "retake" else sum(region.area_px for region in regions),
            "area_cm2": _rounded(sum(areas)) if measured else None,
            "area_cm2_range": area_range,
        }
    )


def rescaled(analysis: Analysis, scale: Scale | None) -> Analysis:
    regions = [
        measure(
            region,
            id=region.id,
            image=analysis.image,
            scale=scale,
            outline_error=region.outline_error,
            wagner_grade=region.wagner_grade,
        )
        for region in analysis.regions
    ]
    return with_regions(analysis, regions, scale)


def clusters(regions: Sequence[Region], scale: Scale | None) -> list[list[int]]:
    """The ids of the regions, grouped where they are close enough to be parts of one ulcer.

    Parts are nearer than half the larger one's equivalent diameter, and nearer than 10 mm.
    """
    if any(region.area_cm2 is None for region in regions):
        scale = None
    to_plane = scale.to_mm if scale else np.eye(3)
    rings = {region.id: polygons.project(to_plane, region.outline) for region in regions}
    group = {id: id for id in rings}
    for a, b in combinations(rings, 2):
        radius = math.sqrt(max(polygons.area(rings[a]), polygons.area(rings[b])) / math.pi)
        reach = min(radius, SAME_ULCER_GAP_MM) if scale else radius
        if group[a] != group[b] and polygons.gap(rings[a], rings[b]) <= reach:
            group = {id: group[a] if old == group[b] else old for id, old in group.items()}
    return [[id for id in group if group[id] == key] for key in dict.fromkeys(group.values())]


def check_shape(shape: Shape, image: ImageSize) -> None:
    """Refuse a drawn outline whose area would be meaningless."""
    drawn = [shape.outline, *shape.holes]
    if sum(map(len, drawn)) > MAX_POINTS:
        raise Problem("outline_too_detailed", f"An outline may have at most {MAX_POINTS} points.")
    rings = [_without_repeats(ring) for ring in drawn]
    if any(((ring < 0) | (ring > (image.width, image.height))).any() for ring in rings):
        raise Problem(
            "outline_outside_photo",
            f"The outline leaves the photo, which is {image.width}×{image.height} pixels.",
        )
    if any(len(ring) < 3 or polygons.area(polygons.hull(ring)) < 1 for ring in rings):
        raise Problem("outline_degenerate", "An outline needs three points that enclose an area.")
    if _has_crossing(rings):
        raise Problem("outline_crosses_itself", "The outline crosses itself or one of its holes.")
    outline, *holes = rings
    nested = any(_encloses(a, b) or _encloses(b, a) for a, b in combinations(holes, 2))
    if nested or not all(_encloses(outline, hole) for hole in holes):
        raise Problem(
            "hole_misplaced", "A hole must lie inside the outline and outside the others."
        )
    if _net_area(rings) < 1:
        raise Problem("outline_degenerate", "The outline encloses no area.")


def _without_repeats(ring: Ring) -> Floats:
    points = np.array(ring, np.float64).reshape(-1, 2)
    return points[polygons.edge_lengths(points) > 0]


def _has_crossing(rings: list[Floats]) -> bool:
    starts = np.concatenate(rings)
    ends = np.concatenate([np.roll(ring, -1, axis=0) for ring in rings])
    low, high = np.minimum(starts, ends), np.maximum(starts, ends)
    index = np.arange(len(starts))
    parts = np.split(index, np.cumsum([len(ring) for ring in rings])[:-1])
    following = np.concatenate([np.roll(part, -1) for part in parts])
    for i in index:
        near = (index > i) & (index != following[i]) & (following != i)
        near &= ((low <= high[i]) & (high >= low[i])).all(axis=1)
        a, b, c, d = starts[i], ends[i], starts[near], ends[near]
        if (_straddles(a, b, c, d) & _straddles(c, d, a, b)).any():
            return True
    return False


def _straddles(a: Floats, b: Floats, c: Floats, d: Floats) -> np.ndarray:
    """Whether c and d lie on either side of the line through a and b, or on it."""
    return polygons.cross(b - a, c - a) * polygons.cross(b - a, d - a) <= 0


def _encloses(outer: Floats, inner: Floats) -> bool:
    return cv2.pointPolygonTest(outer.astype(np.float32), inner[0].tolist(), False) > 0


def _net_area(rings: list[Floats]) -> float:
    return polygons.area(rings[0]) - sum(map(polygons.area, rings[1:]))


def _without_steps(ring: Floats) -> Floats:
    return polygons.simplify(ring, max(0.8, 0.005 * math.sqrt(polygons.area(ring) / math.pi)))


def _axes(outline: Floats) -> tuple[Floats, Floats]:
    """The longest axis, and the greatest extent at right angles to it."""
    hull = polygons.hull(outline)
    spans = np.hypot(*(np.subtract.outer(axis, axis) for axis in hull.T))
    length = hull[list(np.unravel_index(spans.argmax(), spans.shape))]
    along = (length[1] - length[0]) / max(spans.max(), 1e-9)
    across = np.array([-along[1], along[0]])
    offsets = (hull - length[0]) @ across
    sides = [offsets.argmin(), offsets.argmax()]
    foot = length[0] + along * ((hull[sides] - length[0]) @ along).mean()
    return length, foot + offsets[sides, None] * across


def _range(area_cm2: float, outline_error: float, scale: Scale) -> tuple[float, float]:
    factor = math.exp(_Z_90 * math.hypot(outline_error, scale.area_error))
    return _rounded(area_cm2 / factor), _rounded(area_cm2 * factor)


def _rounded(value: float) -> float:
    """Significant figures, so that a tiny ulcer never rounds to zero."""
    return float(f"{value:.4g}")
