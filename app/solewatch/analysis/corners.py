"""Fits a marker's known pattern to the photo, to place its corners within a fraction of a pixel.

Blur, glare and spreading ink move every black edge the same way, so the outer square alone looks
too small or too large. The edges inside the pattern face both ways, which lets the fit measure
that shift and take it out. Only the outer square sets the size: many programs print a marker's
cells unevenly, so each inner line may sit a little off its place.
"""

import statistics
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from solewatch.analysis import polygons
from solewatch.analysis.colour import LINEAR_LIGHT
from solewatch.analysis.photo import Pixels
from solewatch.analysis.polygons import Floats

SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float64)

_ALONG_CELLS = np.linspace(-0.25, 0.25, 5)
_MAX_CELL_PX = 24
_MIN_SEEN = 0.8
_MAX_SCATTER_CELLS = 0.08
_LEAST_SCATTER_PX = 0.02
_ROUNDS = 3
# What the fit expects before it looks, as standard deviations.
_UNEVEN_CELLS = 0.1
_SHIFT_PX = 0.3
_UNEQUAL_SHIFT_PX = 0.05  # between the marker's two axes


@dataclass(frozen=True, eq=False)
class _Edges:
    """The sides of cells that part black from white, in units of the marker's side."""

    middles: Floats
    to_white: Floats
    line_moves: Floats  # how far towards white each edge goes when an inner line strays by one sd


def refine(grey: Pixels, rough: Floats, white: NDArray[np.bool_]) -> tuple[Floats, float] | None:
    """The corners and their standard error, or None if the photo does not show this pattern.

    `white` holds the marker's cells, border included; `rough` starts at its top-left corner.
    """
    cell_px = polygons.edge_lengths(rough).max() / len(white)
    light, origin, step = _patch(grey, rough, cell_px)
    corners = (rough - origin) / step
    edges = _edges_of(white)
    samples = int(np.clip(1.5 * cell_px / step, 12, 36))
    cell = 1 / len(white)
    reach = cell / 2
    for _ in range(_ROUNDS):
        shifts, contrast, width = _measure(light, corners, edges, cell, reach, samples)
        # Keep close to a sharp edge, so that a shadow falling across the card counts for little.
        reach = min(cell / 2, 1.5 * width + 0.05 * cell)
        seen = contrast > 0.1 * max(_upper_quartile(contrast), 1e-4)
        if seen.mean() < _MIN_SEEN:
            return None
        move, scatter, error = _solve(corners, edges, shifts, seen)
        if not np.abs(move).max() < cell_px / step:
            return None
        corners = corners + move
    if scatter * step > _MAX_SCATTER_CELLS * cell_px:
        return None
    return corners * step + origin, error * step


def shows_shift(white: NDArray[np.bool_]) -> bool:
    """Whether each axis has an inner line with edges facing both ways, as the fit would like."""
    cells = white.astype(np.int8)
    return all((np.ptp(np.diff(turned), axis=0) == 2).any() for turned in (cells, cells.T))


def from_square(corners: Floats) -> Floats:
    """The homography from the unit square to these corners, in full precision."""
    a, b, c, d = (complex(x, y) for x, y in corners.tolist())  # quicker than arrays this small
    first, second, skew = b - c, d - c, a - b + c - d
    g = (skew.conjugate() * second).imag / (first.conjugate() * second).imag
    h = (first.conjugate() * skew).imag / (first.conjugate() * second).imag
    across, down = b * (1 + g) - a, d * (1 + h) - a
    return np.array([[across.real, down.real, a.real], [across.imag, down.imag, a.imag], [g, h, 1]])


def _patch(grey: Pixels, rough: Floats, cell_px: float) -> tuple[NDArray[np.float32], Floats, int]:
    """The marker's surroundings in linear light, where a blurred edge is symmetric."""
    left, top = np.maximum(rough.min(axis=0) - 2 * cell_px, 0).astype(int)
    right, bottom = (rough.max(axis=0) + 2 * cell_px).astype(int)
    light = cv2.LUT(grey[top:bottom, left:right], LINEAR_LIGHT)
    step = int(np.ceil(cell_px / _MAX_CELL_PX))
    height, width = (side // step for side in light.shape)
    whole = light[: height * step, : width * step]
    small = cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA)
    return np.asarray(small, np.float32), np.array([left, top], np.float64), step


def _edges_of(white: NDArray[np.bool_]) -> _Edges:
    on_paper = np.pad(white, 1, constant_values=True).astype(np.int8)
    middles, to_white, lines = [], [], []
    for axis, direction in ((1, (1, 0)), (0, (0, 1))):
        change = np.diff(on_paper, axis=axis)
        rows, columns = np.nonzero(change)
        middles.append(np.stack([columns, rows], axis=1) - 0.5 + np.multiply(direction, 0.5))
        to_white.append(np.outer(change[rows, columns], direction))
        on_line = (rows, columns)[axis][:, None] == np.arange(1, len(white))
        lines.append(np.kron(direction, on_line * change[rows, columns, None]))
    return _Edges(
        np.concatenate(middles) / len(white),
        np.concatenate(to_white),
        np.concatenate(lines) * _UNEVEN_CELLS / len(white),
    )


def _measure(
    light: NDArray[np.float32],
    corners: Floats,
    edges: _Edges,
    cell: float,
    reach: float,
    samples: int,
) -> tuple[Floats, Floats, float]:
    """Each edge's shift towards white and its contrast, and how wide the blurrier edges are."""
    across = np.linspace(-reach, reach, samples)
    to_white = edges.to_white[:, None, None]
    along = to_white[..., ::-1] * (_ALONG_CELLS * cell)[:, None, None]
    grid = edges.middles[:, None, None] + along + to_white * across[:, None]
    pixels = polygons.project(from_square(corners), grid.reshape(-1, 2)) - 0.5
    where = pixels.astype(np.float32).reshape(len(grid), -1, 2)
    values = cv2.remap(
        light, where[..., 0], where[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )
    profiles = values.reshape(grid.shape[:3]).mean(axis=1, dtype=np.float64)
    # The centroid of the rise, faded out before the next edge begins.
    at = (across[1:] + across[:-1]) / 2
    rise = np.diff(profiles) * np.clip(2.5 * (1 - np.abs(at) / across[-1]), 0, 1)
    contrast = rise.sum(axis=1)
    widths = contrast.clip(0) / rise.max(axis=1).clip(1e-6) * (across[1] - across[0])
    return rise @ at / contrast.clip(1e-6), contrast, _upper_quartile(widths)


def _solve(
    corners: Floats, edges: _Edges, shifts: Floats, seen: NDArray[np.bool_]
) -> tuple[Floats, float, float]:
    """The move of the corners that explains the shifts, the scatter left, and the move's error."""
    to_pixels = from_square(corners)
    at = polygons.project(to_pixels, edges.middles)
    tangent = polygons.project(to_pixels, edges.middles + 1e-3 * edges.to_white[:, ::-1]) - at
    offset = polygons.project(to_pixels, edges.middles + 1e-3 * edges.to_white) - at
    normal = tangent[:, ::-1] * (1, -1) / np.linalg.norm(tangent, axis=1, keepdims=True)
    px_per_side = (normal * offset).sum(axis=1) * 1e3
    normal *= np.sign(px_per_side)[:, None]
    shifts_px = shifts * np.abs(px_per_side)

    # The unknowns: a small homography of the square, the shift to white, each inner line.
    moves = _motion(to_pixels, edges.middles)
    strays = edges.line_moves * np.abs(px_per_side)[:, None]
    unequal = np.abs(edges.to_white) @ (_UNEQUAL_SHIFT_PX, -_UNEQUAL_SHIFT_PX)
    shift = np.full(len(at), _SHIFT_PX)
    design = np.column_stack([np.einsum("ni,nij->nj", normal, moves), shift, unequal, strays])
    prior = np.diag([1e-9] * 8 + [1] * (design.shape[1] - 8))
    weights, scatter = seen.astype(np.float64), 0.1
    for _ in range(3):  # a scratch or a shadow spoils a few edges
        covariance = np.linalg.inv(design.T * weights @ design + scatter**2 * prior)
        fit = covariance @ (design.T * weights @ shifts_px)
        residuals = shifts_px - design @ fit
        scatter = 1.48 * statistics.median(np.abs(residuals[seen]).tolist()) + _LEAST_SCATTER_PX
        weights = seen / (1 + (residuals / (3 * scatter)) ** 2)
    at_corners = _motion(to_pixels, SQUARE).reshape(8, 8)
    variance = np.trace(at_corners @ covariance[:8, :8] @ at_corners.T) / 8
    return (at_corners @ fit[:8]).reshape(4, 2), scatter, scatter * float(np.sqrt(variance))


def _upper_quartile(values: Floats) -> float:
    """For so few values, NumPy's `percentile` takes ten times as long."""
    return float(statistics.quantiles(values.tolist(), method="inclusive")[2])


def _motion(to_pixels: Floats, points: Floats) -> Floats:
    """How each point's pixel moves with each of the eight entries: N×2×8."""
    lifted = np.column_stack([points, np.ones(len(points))])
    pixels = polygons.project(to_pixels, points)
    by_row = (to_pixels[:2] - pixels[..., None] * to_pixels[2]) / (lifted @ to_pixels[2])[
        :, None, None
    ]
    motion: Floats = (by_row[..., None] * lifted[:, None, None]).reshape(-1, 2, 9)[..., :8]
    return motion
