"""Refuses outlines, drawn by a person, whose area would be meaningless."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from solewatch.analysis import polygons
from solewatch.analysis.polygons import Floats
from solewatch.analysis.result import ImageSize, Ring, Shape
from solewatch.errors import Problem

MAX_POINTS = 2000
MAX_HOLES = 50
MAX_SHAPES = 50


def check_shapes(shapes: Sequence[Shape], image: ImageSize) -> None:
    """Each shape, and that no skin is counted twice."""
    if len(shapes) > MAX_SHAPES:
        raise Problem("too_many_outlines", f"A photo may have at most {MAX_SHAPES} outlines.")
    for shape in shapes:
        check_shape(shape, image)
    for a, b in combinations(map(_rings, shapes), 2):
        if _overlap(a[0], b[0]) and not (_in_a_hole(a, b[0]) or _in_a_hole(b, a[0])):
            raise Problem("outlines_overlap", "Two outlines overlap. Draw them as one, or apart.")


def check_shape(shape: Shape, image: ImageSize) -> None:
    drawn = [shape.outline, *shape.holes]
    if len(shape.holes) > MAX_HOLES or sum(map(len, drawn)) > MAX_POINTS:
        raise Problem(
            "outline_too_detailed",
            f"An outline may have at most {MAX_POINTS} points and {MAX_HOLES} holes.",
        )
    if not all(0 <= x <= image.width and 0 <= y <= image.height for ring in drawn for x, y in ring):
        raise Problem(
            "outline_outside_photo",
            f"The outline leaves the photo, which is {image.width}×{image.height} pixels.",
        )
    rings = outline, *holes = _rings(shape)
    if any(len(ring) < 3 or polygons.area(polygons.hull(ring)) < 1 for ring in rings):
        raise Problem("outline_degenerate", "An outline needs three points that enclose an area.")
    if any(map(_crosses_itself, rings)):
        raise Problem("outline_crosses_itself", "The outline crosses itself.")
    apart = not any(_overlap(a, b) for a, b in combinations(holes, 2))
    if not (apart and all(_within(outline, hole) for hole in holes)):
        raise Problem("hole_misplaced", "A hole must lie inside the outline, clear of the others.")
    if polygons.net_area(rings) < 1:
        raise Problem("outline_degenerate", "The outline encloses no area.")


def _rings(shape: Shape) -> list[Floats]:
    return [_without_repeats(ring) for ring in (shape.outline, *shape.holes)]


def _without_repeats(ring: Ring) -> Floats:
    points = np.array(ring, np.float64).reshape(-1, 2)
    return points[polygons.edge_lengths(points) > 0]


def _crosses_itself(ring: Floats) -> bool:
    apart = np.diff(polygons.meeting_edges(ring, ring), axis=1)
    return bool(((apart > 1) & (apart < len(ring) - 1)).any())


def _within(outer: Floats, inner: Floats) -> bool:
    return polygons.encloses(outer, inner[0]) and not polygons.meeting_edges(outer, inner).size


def _in_a_hole(rings: list[Floats], island: Floats) -> bool:
    return any(_within(hole, island) for hole in rings[1:])


def _overlap(a: Floats, b: Floats) -> bool:
    if polygons.box_gap(a, b):
        return False
    nested = polygons.encloses(a, b[0]) or polygons.encloses(b, a[0])
    return nested or bool(polygons.meeting_edges(a, b).size)
