"""Lengths and areas on curved skin, from the pixels that show it.

Arrays of rays, points and normals are 3×N, and may have further leading axes.
"""

import numpy as np
from numpy.typing import ArrayLike

from solewatch.analysis import polygons
from solewatch.analysis.polygons import Floats
from solewatch.analysis.result import Point, Surface

# Skin seen more nearly edge-on than this cosine cannot be measured.
_LEAST_FACING = 0.2
_PIECES = 64
_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(6)


def camera_matrix(focal_px: float, principal_point: Point) -> Floats:
    x, y = principal_point
    return np.array([[focal_px, 0, x], [0, focal_px, y], [0, 0, 1]])


def rays_through(pixels: Floats, principal_point: ArrayLike, focal_px: ArrayLike) -> Floats:
    """Rays of unit depth, for each focal length."""
    slopes = (pixels - np.asarray(principal_point)).T / np.asarray(focal_px)[..., None, None]
    return np.concatenate([slopes, np.ones_like(slopes[..., :1, :])], axis=-2)


def intersect(quadric: Floats, rays: Floats) -> tuple[Floats, Floats]:
    """Where the rays enter the surface, and its outward normals. A miss lands by the skyline."""
    turned, linear = quadric[..., :3, :3] @ rays, quadric[..., :3, 3:]
    a, b, c = dot(rays, turned), dot(rays, linear), quadric[..., 3:, 3:]
    depths = c / (np.sqrt(np.maximum(b * b - a * c, 0)) - b)
    return rays * depths, unit(turned * depths + linear)


def quadrics_at(origins: Floats, inward: Floats, shapes: Floats) -> Floats:
    """Surfaces through these points, with these unit normals. Each row of `shapes` is six numbers.

    Three curvatures (xx, xy, yy) are followed by three terms for how they change (xz, yz, zz).
    """
    xx, xy, yy, xz, yz, extra = shapes.T
    # This much z² makes a cylinder or a sphere round, and leaves an even saddle as it is.
    zz = (xx**3 + yy**3 + 3 * xy**2 * (xx + yy)) / (xx**2 + yy**2 + 2 * xy**2 + 1e-12) + extra
    local = np.zeros((len(shapes), 4, 4))
    local[:, :3, :3] = np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]]).T
    local[:, 2, 3] = local[:, 3, 2] = -1
    turn = axes_at(inward).mT
    to_local = np.zeros_like(local)
    to_local[:, :3, :3], to_local[:, :3, 3:], to_local[:, 3, 3] = turn, -turn @ origins, 1
    quadrics: Floats = to_local.mT @ local @ to_local
    return quadrics


def axes_at(inward: Floats) -> Floats:
    """The columns x, y and z of a frame whose z points into the foot."""
    return np.concatenate([*tangents(-inward), inward], axis=-1)


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.sqrt(dot(vectors, vectors))
    return scaled


def dot(a: Floats, b: Floats) -> Floats:
    products: Floats = np.einsum("...in,...in->...n", a, b)
    return products[..., None, :]


def tangents(normals: Floats) -> tuple[Floats, Floats]:
    """The directions in each tangent plane that the photo shows as rightwards and downwards."""
    x, y, z = normals[..., :1, :], normals[..., 1:2, :], normals[..., 2:, :]
    length = np.sqrt(1 - x * x).clip(1e-9)
    right = np.concatenate([1 - x * x, -x * y, -x * z], axis=-2) / length
    return right, np.concatenate([0 * x, -z, y], axis=-2) / length


def mm2_per_px(quadric: Floats, rays: Floats, focal_px: ArrayLike) -> Floats:
    points, normals = intersect(quadric, rays)
    slant = np.maximum(-dot(normals, rays), _LEAST_FACING)[..., 0, :]
    density: Floats = (points[..., 2, :] / np.asarray(focal_px)[..., None]) ** 2 / slant
    return density


def quadrature(ring: Floats) -> tuple[Floats, Floats]:
    """Pixels, and the area that each stands for, to integrate over the inside of a ring."""
    centre = ring.mean(axis=0)
    starts = _divided(np.vstack([ring, ring[:1]])) - centre
    fans = polygons.cross(starts[:-1], starts[1:])
    out = (_NODES + 1) / 2
    pixels = centre + out[:, None, None] * (starts[:-1] + starts[1:]) / 2
    areas = np.outer(out * _NODE_WEIGHTS / 2, fans * np.sign(fans.sum()))
    return pixels.reshape(-1, 2), areas.ravel()


def shows(surface: Surface, pixels: Floats) -> bool:
    """Whether all the pixels fall on the surface, short of its skyline."""
    rays = _rays(surface, pixels)
    quadric = np.array(surface.quadric)
    points, normals = intersect(quadric, rays)
    facing = -dot(normals, unit(rays))
    lifted = np.vstack([points, np.ones(len(pixels))])
    on_it = np.abs(dot(lifted, quadric @ lifted)) < 1e-3
    return bool((on_it & (facing > _LEAST_FACING) & (points[2] > 0)).all())


def tilt_degrees(surface: Surface, pixel: Floats) -> float:
    """The angle between the skin's normal and the line of sight."""
    sight = unit(_rays(surface, pixel[None]))
    _, normal = intersect(np.array(surface.quadric), sight)
    return float(np.degrees(np.arccos(min(1, -dot(normal, sight).item()))))


def area_mm2(surface: Surface, ring: Floats) -> float:
    pixels, areas = quadrature(ring)
    rays = _rays(surface, pixels)
    return float(mm2_per_px(np.array(surface.quadric), rays, surface.focal_px) @ areas)


def length_mm(surface: Surface, path: Floats) -> float:
    points, _ = intersect(np.array(surface.quadric), _rays(surface, _divided(path)))
    return float(np.linalg.norm(np.diff(points), axis=0).sum())


def local_homography(surface: Surface, ring: Floats) -> Floats:
    """From pixels to the plane that touches the ring's middle, scaled to give the ring's area."""
    middle = (ring.min(axis=0) + ring.max(axis=0))[None] / 2
    point, normal = intersect(np.array(surface.quadric), _rays(surface, middle))
    lens = camera_matrix(surface.focal_px, surface.principal_point)
    to_mm = np.linalg.inv(lens @ np.hstack([*tangents(normal), point]) / point[2])
    stretch = np.sqrt(area_mm2(surface, ring) / polygons.area(polygons.project(to_mm, ring)))
    scaled: Floats = np.diag([stretch, stretch, 1]) @ to_mm
    return scaled


def _rays(surface: Surface, pixels: Floats) -> Floats:
    return rays_through(pixels, surface.principal_point, surface.focal_px)


def _divided(path: Floats) -> Floats:
    """With points added, since a straight stretch in the photo is a curve on the skin."""
    along = np.concatenate([[0], np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum()])
    stops = np.union1d(along, np.linspace(0, along[-1], _PIECES))
    return np.stack([np.interp(stops, along, axis) for axis in path.T], axis=1)
