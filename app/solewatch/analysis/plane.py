"""The plane that markers lie in, fitted to all of a card's markers at once.

The card's layout need not be known: each marker is a square of the same side, anywhere in the
plane. Plane coordinates are in marker sides, with the first marker on the unit square.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np

from solewatch.analysis import polygons, surface
from solewatch.analysis.camera import Camera
from solewatch.analysis.corners import SQUARE, from_square
from solewatch.analysis.markers import Marker
from solewatch.analysis.polygons import Floats

# Paper is never quite flat, nor a lens free of distortion. In marker sides.
_BENDING = 0.002
_MAX_MISFIT = 3
_CARD_REACH = 4
_MAX_MARKERS = 12
_NUDGE = 1e-4
# The curves that skin may have under a flat card, and how likely each is taken to be.
_FLAT_SHARE = 0.25
_RADII_MM = (150, 105, 72, 50, 35)
_CROSS_CURVE_SHARES = {1: 0.4, 0: 0.4, -1: 0.2}  # spheres, cylinders and saddles
# People aim at the wound, and are taken to miss its normal by this much in each direction.
_AIM = math.radians(15)


@dataclass(frozen=True, eq=False)
class Plane:
    markers: Sequence[Marker]
    corners: Floats  # of the first marker, as the fit places them
    covariance: Floats  # of those eight numbers
    left_out: bool = False  # a marker nearby does not lie in this plane

    @property
    def from_pixels(self) -> Floats:
        return np.linalg.inv(from_square(self.corners)).astype(np.float64)

    def area_error(self, ring: Floats) -> float:
        """The standard deviation that the fit leaves in the log area of a ring of pixels."""

        def log_area(corners: Floats) -> Floats:
            to_plane = np.linalg.inv(from_square(corners.reshape(4, 2)))
            return np.array([math.log(polygons.area(polygons.project(to_plane, ring)))])

        slope = _jacobian(log_area, self.corners.ravel())[0]
        return math.sqrt(slope @ self.covariance @ slope)

    def unseen_curve_error(self, pixel: Floats, side_mm: float, camera: Camera) -> float:
        """What it may cost, in log area at a pixel, if the skin curves away from a flat card.

        A card that leans may show a tilted phone or a curved foot. Each curve counts by how
        squarely it would leave the pixel facing the camera.
        """
        a, b, c, d = self.corners
        middle = self.corners.mean(axis=0, keepdims=True)
        steps = np.array([[b - a + c - d, d - a + c - b]]) / (2 * side_mm)
        (distance,), (lean,) = camera.poses(middle, steps)
        sight = camera.sights(middle)
        leaning = np.hstack(surface.tangents(-sight)) @ lean
        # The outline gives the lean's size well, and the horizon which way it goes.
        horizon = self.from_pixels[2] @ camera.matrix
        inward = sight + math.copysign(1, horizon @ leaning) * leaning[:, None]
        shapes, shares = _possible_curves()
        quadrics = surface.quadrics_at(distance * sight, surface.unit(inward), shapes)

        rays = camera.sights(pixel[None])
        points, normals = surface.intersect(quadrics, rays)
        facing = (-surface.dot(normals, rays)).ravel().clip(1e-3, 1)
        logs = np.log(surface.dot(points, points).ravel() / facing)
        odds = shares * np.exp(-((np.arccos(facing) / _AIM) ** 2) / 2)
        return math.sqrt(np.average((logs - logs[0]) ** 2, weights=odds))

    def tilt_degrees(self) -> float:
        """The angle between the plane's normal and the line of sight to the first marker."""
        a, b, c, d = self.corners
        longest, shortest = np.linalg.svd([b - a + c - d, d - a + c - b], compute_uv=False)
        return math.degrees(math.acos(shortest / longest))


@cache
def _possible_curves() -> tuple[Floats, Floats]:
    """Shapes for `surface.quadrics_at`, the flat one first, and their shares."""
    shapes, shares = [[0.0] * 6], [_FLAT_SHARE]
    turns = np.arange(6) * math.pi / 3
    for radius, (cross, share), turn in product(_RADII_MM, _CROSS_CURVE_SHARES.items(), turns):
        mean, oval = (1 + cross) / 2 / radius, (1 - cross) / 2 / radius
        along, skew = oval * math.cos(turn), oval * math.sin(turn)
        shapes.append([mean + along, skew, mean - along, 0, 0, 0])
        shares.append((1 - _FLAT_SHARE) * share / len(_RADII_MM) / len(turns))
    return np.array(shapes), np.array(shares)


def neighbours(first: Marker, markers: Sequence[Marker]) -> list[Marker]:
    """The other markers that are near enough to be on the same card, nearest first."""

    def distance(marker: Marker) -> float:
        return math.dist(marker.corners.mean(axis=0), first.corners.mean(axis=0))

    near = (it for it in markers if it is not first and distance(it) <= _CARD_REACH * first.side_px)
    return sorted(near, key=distance)[: _MAX_MARKERS - 1]


def fit_plane(first: Marker, markers: Sequence[Marker]) -> Plane:
    """The plane of `first`, and of those other markers that are on its card."""
    to_plane = np.linalg.inv(from_square(first.corners))
    near = [
        it for it in neighbours(first, markers) if polygons.before_horizon(to_plane, it.corners)
    ]
    card = [first, *near]
    corners, covariance, misfits = _fit(card)
    if misfits.max() > _MAX_MISFIT:
        card = [first, *(other for other in near if _fit([first, other])[2].max() <= _MAX_MISFIT)]
        corners, covariance, misfits = _fit(card)
    while misfits.max() > _MAX_MISFIT:
        card.pop()
        corners, covariance, misfits = _fit(card)
    return Plane(card, corners, covariance, left_out=len(card) <= len(near))


def _fit(markers: Sequence[Marker]) -> tuple[Floats, Floats, Floats]:
    """The first marker's corners, their covariance, and each marker's misfit in standard errors."""
    seen = np.array([marker.corners for marker in markers])
    errors = np.array([math.hypot(m.corner_error_px, _BENDING * m.side_px) for m in markers])
    if len(markers) == 1:  # its four corners fix the plane exactly
        return seen[0], errors[0] ** 2 * np.eye(8), np.zeros(1)
    square = (SQUARE - 0.5) @ (1, 1j)  # as complex numbers, a turn is a product
    rough = polygons.project(np.linalg.inv(from_square(seen[0])), seen[1:]) @ (1, 1j)
    centres = rough.mean(axis=1)
    poses = np.stack([centres.real, centres.imag, np.angle(rough @ square.conj())], axis=1)

    def misfit(values: Floats) -> Floats:
        x, y, angle = np.concatenate([(0.5, 0.5, 0), values[8:]]).reshape(-1, 3).T[..., None]
        placed = x + 1j * y + np.exp(1j * angle) * square
        to_pixels = from_square(values[:8].reshape(4, 2))
        expected = polygons.project(to_pixels, np.stack([placed.real, placed.imag], axis=-1))
        scaled: Floats = ((expected - seen) / errors[:, None, None]).ravel()
        return scaled

    values = np.concatenate([seen[0].ravel(), poses.ravel()])
    for _ in range(3):
        jacobian = _jacobian(misfit, values)
        covariance = np.linalg.pinv(jacobian.T @ jacobian, hermitian=True)
        values = values - covariance @ jacobian.T @ misfit(values)
    misfits = np.sqrt((misfit(values).reshape(-1, 8) ** 2).mean(axis=1))
    return values[:8].reshape(4, 2), covariance[:8, :8].astype(np.float64), misfits


def _jacobian(function: Callable[[Floats], Floats], values: Floats) -> Floats:
    nudged = np.array([function(row) for row in values + _NUDGE * np.eye(len(values))])
    jacobian: Floats = (nudged - function(values)).T / _NUDGE
    return jacobian
