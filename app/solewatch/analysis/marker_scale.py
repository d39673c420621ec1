"""The scale that printed markers give at a wound, and what was wrong with how they were placed."""

import math
from collections.abc import Sequence

import numpy as np

from solewatch.analysis import card, polygons, surface
from solewatch.analysis.bending import fit_curve
from solewatch.analysis.camera import Camera
from solewatch.analysis.markers import CARD_EDGE, Marker
from solewatch.analysis.notes import note
from solewatch.analysis.photo import Photo
from solewatch.analysis.placement import placement_error
from solewatch.analysis.plane import fit_plane, neighbours
from solewatch.analysis.polygons import Floats
from solewatch.analysis.result import QualityNote, Scale, Shape

_STEEP_DEGREES = 50
_MAX_TILT_DEGREES = 70
_SMALL_MARKER_PX = 36
_FAR_MM = 50
_CLEARANCE_MM = 1
_MAX_AREA_ERROR = 0.25
# Beyond this, two such photos could hide that a wound has doubled.
_WIDE_AREA_ERROR = 0.2
_MAX_TILES = 16
# A card's tiles are at most this much further from its wound than the nearest, in tile sides.
_CARD_DEPTH = 6
# Standard deviations of how a card lies on a foot. They are assumed, not measured.
_OFF_PLANE_MM = 3
_SKIN_SLOPE = math.radians(5)

Outcome = tuple[Scale | None, list[QualityNote]]


def marker_scale(
    photo: Photo, side_mm: float, markers: Sequence[Marker], shapes: Sequence[Shape]
) -> Outcome:
    if not markers:
        return None, []
    outlines = [np.array(shape.outline) for shape in shapes]
    wound = max(outlines or [marker.corners for marker in markers], key=polygons.area)
    middle = wound.mean(axis=0)

    def distance(marker: Marker) -> float:
        return math.dist(marker.corners.mean(axis=0), middle)

    by_distance = sorted(markers, key=distance)
    plain = [marker for marker in markers if not marker.is_tile]
    found: Outcome = None, []
    if (first := by_distance[0]).is_tile:
        reach = distance(first) + _CARD_DEPTH * polygons.edge_lengths(first.corners).max()
        tiles = [it for it in by_distance if it.is_tile and distance(it) <= reach][:_MAX_TILES]
        found = None, [note("card_hidden")]
        if len(tiles) >= card.MIN_TILES:
            found = _on_curve(photo, side_mm, tiles, wound, outlines)
    if found[0] or not plain:
        return found

    nearest = plain[0]
    if len(plain) > 1:
        nearest = min(plain, key=lambda marker: polygons.gap(marker.corners, wound))
    if nearest.bent:
        bent = [nearest, *(marker for marker in neighbours(nearest, plain) if marker.bent)]
        for count in sorted({len(bent), 1}, reverse=True):
            if (found := _on_curve(photo, side_mm, bent[:count], wound, outlines))[0]:
                return found
    return _on_plane(photo, side_mm, nearest, plain, wound, outlines)


def _on_plane(
    photo: Photo,
    side_mm: float,
    nearest: Marker,
    markers: Sequence[Marker],
    wound: Floats,
    outlines: Sequence[Floats],
) -> Outcome:
    plane = fit_plane(nearest, markers)
    to_mm = np.diag([side_mm, side_mm, 1]) @ plane.from_pixels
    if not all(polygons.before_horizon(to_mm, outline) for outline in outlines):
        return None, [note("marker_far")]
    tilt = plane.tilt_degrees()
    notes = _placement_notes(photo, side_mm, plane.markers, to_mm, tilt, outlines)
    if plane.left_out:
        notes.append(note("markers_disagree"))

    camera = Camera.of(photo)
    squares = [polygons.project(to_mm, marker.corners) for marker in plane.markers]
    reach_mm = math.dist(polygons.project(to_mm, wound).mean(axis=0), np.mean(squares, axis=(0, 1)))
    px_per_mm = polygons.edge_lengths(nearest.corners).max() / side_mm
    error = math.hypot(
        plane.area_error(polygons.hull(wound)),
        _placement_error(tilt, reach_mm, camera.focal_px / px_per_mm),
    )
    if tilt > _MAX_TILT_DEGREES or error > _MAX_AREA_ERROR:
        return None, notes or [note("marker_far")]
    error = math.hypot(error, plane.unseen_curve_error(wound.mean(axis=0), side_mm, camera))
    if error > _WIDE_AREA_ERROR and not notes:
        notes.append(note("curve_unseen"))
    used = [polygons.to_ring(marker.corners) for marker in plane.markers]
    return Scale(method="marker", to_mm=to_mm.tolist(), area_error=error, markers=used), notes


def _on_curve(
    photo: Photo,
    side_mm: float,
    markers: Sequence[Marker],
    wound: Floats,
    outlines: Sequence[Floats],
) -> Outcome:
    curve = fit_curve(markers, side_mm * markers[0].share_of_side, Camera.of(photo))
    if curve is None:
        return None, [note("marker_creased")]
    if not (markers[0].is_tile or curve.is_clear):
        return None, []
    skin = curve.surface
    if not surface.shows(skin, wound):
        return None, [note("marker_far")]
    to_mm = surface.local_homography(skin, wound)
    if not all(polygons.before_horizon(to_mm, outline) for outline in outlines):
        return None, [note("marker_far")]
    tilt = surface.tilt_degrees(skin, wound.mean(axis=0))
    notes = _placement_notes(photo, side_mm, markers, to_mm, tilt, outlines)
    if not notes and not all(surface.shows(skin, outline) for outline in outlines):
        notes.append(note("marker_far"))
    error = math.hypot(curve.area_error(wound), _placement_error(tilt, 0, curve.distance_mm))
    if tilt > _MAX_TILT_DEGREES or not error <= _MAX_AREA_ERROR:
        return None, notes or [note("marker_far")]
    used = [polygons.to_ring(marker.corners) for marker in markers]
    scale = Scale(
        method="marker", to_mm=to_mm.tolist(), area_error=error, markers=used, surface=skin
    )
    return scale, notes


def _placement_notes(
    photo: Photo,
    side_mm: float,
    markers: Sequence[Marker],
    to_mm: Floats,
    tilt_degrees: float,
    outlines: Sequence[Floats],
) -> list[QualityNote]:
    """`markers` are all of one kind, and start with the nearest."""
    share, edge = markers[0].share_of_side, card.TILE_EDGE if markers[0].is_tile else CARD_EDGE
    squares = [polygons.project(to_mm, marker.corners) for marker in markers]
    gaps_mm = [_gap_mm(squares, polygons.project(to_mm, outline)) for outline in outlines]
    faults = {
        "marker_tilted": tilt_degrees > _STEEP_DEGREES,
        "marker_small": markers[0].side_px / share / photo.detail_px < _SMALL_MARKER_PX,
        "marker_far": any(gap > _FAR_MM for gap in gaps_mm),
        "marker_touches_wound": any(gap < side_mm * edge + _CLEARANCE_MM for gap in gaps_mm),
    }
    return [note(code) for code, found in faults.items() if found]


def _gap_mm(squares: Sequence[Floats], ring: Floats) -> float:
    """From the nearest square. The ring is made coarser, since the cost follows its points."""
    ring = polygons.simplify(ring, _CLEARANCE_MM / 5)
    apart = np.abs(np.mean(squares, axis=1)[:, None] @ (1, 1j) - ring @ (1, 1j)).min(axis=1)
    return min(polygons.gap(squares[index], ring) for index in np.argsort(apart)[:2])


def _placement_error(tilt_degrees: float, reach_mm: float, distance_mm: float) -> float:
    return placement_error(tilt_degrees, reach_mm, distance_mm, _OFF_PLANE_MM, _SKIN_SLOPE)
