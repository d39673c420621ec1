"""From a map of wound scores to outlines, and from outlines back to pixels."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from solewatch.analysis import polygons
from solewatch.analysis.polygons import Floats
from solewatch.analysis.result import ImageSize, Shape

Box = tuple[float, float, float, float]

_TOLERANCE_CELLS = 0.1


def trace(
    scores: ArrayLike, image: ImageSize, *, level: float = 0.0, box: Box | None = None
) -> list[Shape]:
    """The sub-pixel outlines of where `scores` exceed `level`, largest first.

    The map covers `box` (left, top, right, bottom, in the photo's pixels), or the whole photo.
    """
    field = np.asarray(scores, np.float32) - np.float32(level)
    left, top, right, bottom = box or (0, 0, image.width, image.height)
    cells = np.array(field.shape[::-1])
    cell_px = np.array([right - left, bottom - top]) / cells
    shapes = []
    for rings in _contours(field):
        outline, *holes = (
            polygons.to_ring(_compact(ring, cells) * cell_px + (left, top)) for ring in rings
        )
        shapes.append(Shape(outline=outline, holes=holes))
    return shapes


def fill(shapes: Iterable[Shape], image: ImageSize) -> NDArray[np.uint8]:
    """255 where a pixel's centre lies in a shape. (OpenCV would add every pixel an edge meets.)"""
    mask = np.zeros((image.height, image.width), np.uint8)
    for shape in shapes:
        rings = [np.array(ring) - 0.5 for ring in (shape.outline, *shape.holes)]
        rows, columns = np.concatenate([_row_crossings(ring, image) for ring in rings], axis=1)
        order = np.lexsort((columns, rows))
        rows, columns = rows[order], columns[order]
        for row, start, end in zip(rows[::2], columns[::2], columns[1::2], strict=True):
            mask[row, start:end] = 255
    return mask


def _row_crossings(ring: Floats, image: ImageSize) -> NDArray[np.int64]:
    """Each row that an edge crosses, and the first column to the right of the crossing."""
    step = polygons.edges(ring)
    rows_at = np.ceil(ring[:, 1]).clip(0, image.height).astype(np.int64)
    first = np.minimum(rows_at, np.roll(rows_at, -1))
    counts = np.abs(rows_at - np.roll(rows_at, -1))
    edge = np.repeat(np.arange(len(ring)), counts)
    rows = np.arange(counts.sum()) + (first - counts.cumsum() + counts)[edge]
    x = ring[edge, 0] + (rows - ring[edge, 1]) * step[edge, 0] / step[edge, 1]
    return np.stack([rows, np.ceil(x).clip(0, image.width).astype(np.int64)])


def _contours(field: NDArray[np.float32]) -> list[list[Floats]]:
    """Marching squares: for each region its outer ring, then its holes, in cells."""
    inside = (field > 0).astype(np.uint8)
    left, top, width, height = cv2.boundingRect(inside)
    if not width:
        return []
    # On a grid of half cells, a border that OpenCV follows passes between inside and outside cells.
    halves = np.zeros((2 * height + 1, 2 * width + 1), np.uint8)
    halves[1::2, 1::2] = inside[top : top + height, left : left + width]
    halves = cv2.dilate(halves, np.ones((3, 3), np.uint8)).astype(np.uint8, copy=False)
    borders, tree = cv2.findContours(
        halves, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE, offset=(2 * left, 2 * top)
    )
    rings = [_crossings(field, border.reshape(-1, 2).astype(np.int64)) for border in borders]
    parents = tree.reshape(-1, 4)[:, 3]
    regions = {index: [rings[index]] for index in np.flatnonzero(parents < 0)}
    for index in np.flatnonzero(parents >= 0):
        regions[parents[index]].append(rings[index])
    return sorted(regions.values(), key=polygons.net_area, reverse=True)


def _crossings(field: NDArray[np.float32], border: NDArray[np.int64]) -> Floats:
    between = border[border.sum(axis=1) % 2 == 1]
    last = np.array(field.shape[::-1]) - 1
    before, after = (between - 1) // 2, between // 2
    a, b = (field[tuple(cell.clip(0, last).T[::-1])] for cell in (before, after))
    # At the map's edge both are the same cell, and the outline runs along the edge.
    share = np.divide(a, a - b, out=np.full_like(a, 0.5), where=a != b).clip(0.02, 0.98)
    points: Floats = before + 0.5 + (after - before) * share[:, None]
    return points


def _compact(ring: Floats, cells: NDArray[np.int64]) -> Floats:
    """Chords cut the corners of a curve, so the kept points move out until the area is the same."""
    kept = polygons.simplify(ring, _TOLERANCE_CELLS)
    span = np.roll(kept, -1, axis=0) - np.roll(kept, 1, axis=0)
    growth = span[:, ::-1] * (0.5, -0.5)
    length = np.linalg.norm(growth, axis=1, keepdims=True)
    free = ((kept > 0.01) & (kept < cells - 0.01)).all(axis=1, keepdims=True)
    lost = polygons.signed_area(ring) - polygons.signed_area(kept)
    shift = np.clip(lost / max(length[free].sum(), 1e-9), -_TOLERANCE_CELLS, _TOLERANCE_CELLS)
    moved: Floats = (kept + free * shift * growth / length.clip(1e-9)).clip(0, cells)
    return moved
