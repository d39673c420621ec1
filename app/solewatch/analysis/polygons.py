"""Plane geometry on arrays of points."""

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from solewatch.analysis.result import Ring

Floats = NDArray[np.float64]


def cross(a: Floats, b: Floats) -> Floats:
    product: Floats = a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]
    return product


def signed_area(ring: Floats) -> float:
    centred = ring - ring[0]
    return float(cross(centred[:-1], centred[1:]).sum() / 2)


def area(ring: Floats) -> float:
    return abs(signed_area(ring))


def net_area(rings: list[Floats]) -> float:
    """The area of the first ring, less that of the holes after it."""
    return area(rings[0]) - sum(map(area, rings[1:]))


def edges(ring: Floats) -> Floats:
    return np.diff(ring, axis=0, append=ring[:1])


def edge_lengths(ring: Floats) -> Floats:
    lengths: Floats = np.linalg.norm(edges(ring), axis=1)
    return lengths


def project(homography: ArrayLike, points: ArrayLike) -> Floats:
    matrix = np.asarray(homography, np.float64)
    mapped = np.asarray(points, np.float64) @ matrix[:, :2].T + matrix[:, 2]
    projected: Floats = mapped[..., :2] / mapped[..., 2:]
    return projected


def before_horizon(homography: ArrayLike, points: ArrayLike) -> bool:
    """Whether all the pixels show the plane, given a homography that is positive on it."""
    last_row = np.asarray(homography, np.float64)[2]
    return bool((np.asarray(points, np.float64) @ last_row[:2] + last_row[2] > 0).all())


def simplify(ring: Floats, tolerance: float) -> Floats:
    """Fewer points, none further than `tolerance` from the ring. Never fewer than three."""
    kept = cv2.approxPolyDP((ring - ring[0]).astype(np.float32), tolerance, closed=True)
    return np.asarray(kept.reshape(-1, 2) + ring[0], np.float64) if len(kept) >= 3 else ring


def hull(ring: Floats) -> Floats:
    indices = cv2.convexHull((ring - ring[0]).astype(np.float32), returnPoints=False)
    corners: Floats = ring[indices.ravel()]
    return corners


def gap(a: Floats, b: Floats) -> float:
    """The shortest distance between two rings; zero when they overlap."""
    return 0 if meeting_edges(a, b).size else min(_reach(a, b), _reach(b, a))


def box_gap(a: Floats, b: Floats) -> float:
    """A quick lower bound of `gap`."""
    return float(max(0, *(a.min(axis=0) - b.max(axis=0)), *(b.min(axis=0) - a.max(axis=0))))


def encloses(ring: Floats, point: Floats) -> bool:
    return cv2.pointPolygonTest(ring.astype(np.float32), point.tolist(), False) > 0


def meeting_edges(a: Floats, b: Floats) -> NDArray[np.intp]:
    """The pairs of edges, one of each ring, that cross or touch."""
    a_end, b_end = np.roll(a, -1, axis=0), np.roll(b, -1, axis=0)
    near = np.ones((len(a), len(b)), bool)
    for axis in (0, 1):
        near &= np.minimum(a, a_end)[:, None, axis] <= np.maximum(b, b_end)[:, axis]
        near &= np.maximum(a, a_end)[:, None, axis] >= np.minimum(b, b_end)[:, axis]
    i, j = np.nonzero(near)
    p, q, r, s = a[i], a_end[i], b[j], b_end[j]
    return np.stack([i, j], axis=1)[_straddles(p, q, r, s) & _straddles(r, s, p, q)]


def _straddles(p: Floats, q: Floats, r: Floats, s: Floats) -> NDArray[np.bool_]:
    """Whether r and s lie on either side of the line through p and q, or on it."""
    return cross(q - p, r - p) * cross(q - p, s - p) <= 0


def _reach(ring: Floats, points: Floats) -> float:
    contour = ring.astype(np.float32)
    return max(0.0, -max(cv2.pointPolygonTest(contour, point, True) for point in points.tolist()))


def to_ring(points: Floats) -> Ring:
    return [(x, y) for x, y in points.round(2).tolist()]
