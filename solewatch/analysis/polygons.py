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
    return ring[indices.ravel().astype(np.intp)]


def gap(a: Floats, b: Floats) -> float:
    """The shortest distance between two rings; zero when either has a point inside the other."""
    return min(_reach(a, b), _reach(b, a))


def _reach(ring: Floats, points: Floats) -> float:
    contour = ring.astype(np.float32)
    return max(0.0, -max(cv2.pointPolygonTest(contour, point, True) for point in points.tolist()))


def to_ring(points: Floats) -> Ring:
    return [(x, y) for x, y in points.round(2).tolist()]
