"""Finds and reads dark squares that ArUco's detector misses: bent, shaded or partly hidden ones."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from solewatch.analysis import polygons
from solewatch.analysis.corners import NO_BEND, warp
from solewatch.analysis.edges import sample
from solewatch.analysis.photo import Pixels
from solewatch.analysis.polygons import Floats

# In an evenly lit picture, ink is below the first of these and paper above the second.
_INK_LEVEL = 150
_PAPER_LEVEL = 235
_BURNT_LEVEL = 250
_MIN_SIDE_PX = 8
_MAX_OUTLINES = 150
_MAX_QUADS = 1000
_MAX_READ = 60
_MIN_CONTRAST = 40
_INSET_CELLS = 0.25
_MIN_LIKENESS = 0.76
_BEND_HANDICAP = 0.03
# How far a bent marker's middle may stand out along each of its axes, in sides of its picture.
_BULGES = np.array(
    [(0, 0)]
    + [(size * u, size * v) for size in (0.05, -0.05, 0.11, -0.11) for u, v in ((1, 0), (0, 1))]
    + [(size, size) for size in (0.03, -0.03, 0.07, -0.07)]
)


@dataclass(frozen=True, eq=False)
class Reading:
    corners: Floats
    bend: Floats
    pattern: int
    likeness: float


def evenly_lit(grey: Pixels, window_px: int) -> Pixels:
    """Each pixel's share of the white around it. A closing keeps a shadow's edge in its place."""
    window = np.ones((window_px | 1,) * 2, np.uint8)
    white = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, window)
    return np.asarray(cv2.divide(grey, cv2.max(white, np.array([24.0])), scale=255), np.uint8)


def whole_squares(lit: Pixels) -> Floats:
    """The corners of dark shapes with four sides."""
    found = (_inscribed(cv2.convexHull(outline)) for outline in _outlines(lit))
    return _plausible(np.array([quad for quad in found if quad is not None]).reshape(-1, 4, 2))


def possible_squares(lit: Pixels) -> Floats:
    """Guesses at squares, from shapes that have lost a corner or run into something dark."""
    quads: list[Floats] = [np.zeros((0, 4, 2))]
    chains = []
    for outline in _outlines(lit):
        hull = cv2.convexHull(outline)
        if len(hull) < 4:
            continue
        if (quad := _inscribed(hull)) is not None:
            quads.append(quad[None])
        around = cv2.approxPolyN(hull.astype(np.float32), 4, ensure_convex=False).reshape(-1, 2)
        if len(around) == 4 and cv2.contourArea(hull) > 0.8 * cv2.contourArea(around):
            quads.append(around[None].astype(np.float64) + 0.5)
        chain = cv2.approxPolyDP(outline, 2, closed=True).reshape(-1, 2) + 0.5
        chains.append(chain[(np.arange(len(chain))[:, None] + np.arange(-2, 3)) % len(chain)])
    if chains:
        quads.append(_completed(np.concatenate(chains)))
    return _plausible(np.concatenate(quads))[:_MAX_QUADS]


def read(picture: Pixels, quads: Floats, patterns: NDArray[np.bool_]) -> list[Reading]:
    """The quads that could show one of the patterns, likeliest first.

    Steps between neighbouring cells are read, since they outlast glare and shade. Some may be
    wrong, so only a fit of the pattern's edges proves a reading.
    """
    cells = patterns.shape[1]
    if len(quads):
        quads = quads[_framed(picture, quads, cells)][:_MAX_READ]
    if not len(quads):
        return []
    bends = _bends(quads)
    centres = _centres(cells).reshape(cells, cells, 2)
    before, after = (
        np.concatenate([centres[1:-1, part], centres[part, 1:-1].swapaxes(0, 1)]).reshape(-1, 2)
        for part in (slice(-1), slice(1, None))
    )
    inset = _INSET_CELLS * (after - before)
    shades = sample(
        picture, warp(quads[:, None], np.vstack([before + inset, after - inset]), bends)
    )
    steps = np.subtract(*np.split(shades, 2, axis=-1)[::-1])
    contrast = np.sort(np.abs(steps))[..., -cells, None].clip(_MIN_CONTRAST)
    steps = _normalised((steps / contrast).clip(-1, 1))
    rows = np.concatenate([patterns[:, 1:-1], patterns[:, :, 1:-1].mT], axis=1).astype(np.int8)
    printed = _normalised(np.diff(rows).reshape(len(patterns), -1))
    readings = []
    for quad, its_bends, its_steps in zip(quads, bends, steps, strict=True):
        likeness = its_steps @ printed.T
        likeness[1:] -= _BEND_HANDICAP
        bend, pattern = np.unravel_index(likeness.argmax(), likeness.shape)
        readings.append(Reading(quad, its_bends[bend], int(pattern), likeness[bend, pattern]))
    likely = (reading for reading in readings if reading.likeness >= _MIN_LIKENESS)
    return sorted(likely, key=lambda reading: -reading.likeness)


def showing(picture: Pixels, quads: Floats, white: NDArray[np.bool_]) -> Floats:
    """The quads that show a pattern which is the same whichever way it is turned."""
    if not len(quads):
        return quads
    values = sample(picture, warp(quads, _centres(len(white))))
    paper, ink = (
        values[:, it].mean(axis=1, keepdims=True) for it in (white.ravel(), ~white.ravel())
    )
    wrong = (values > (paper + ink) / 2) != white.ravel()
    shown: Floats = quads[(wrong.sum(axis=1) <= 2) & (paper > 1.4 * ink)[:, 0]]
    return shown


def any_burnt_out(grey: Pixels, quads: Floats, cells: int) -> bool:
    """Whether a dark square on white paper has its middle lost in pure white."""
    if not len(quads):
        return False
    centres, inner = _centres(cells), _inner(cells)
    around = 0.5 + (centres[~inner] - 0.5) * (cells + 0.5) / (cells - 1)
    corner_cells = centres[[0, cells - 1, -cells, -1]]
    middle, paper, ink = (
        sample(grey, warp(quads, points)) for points in (centres[inner], around, corner_cells)
    )
    on_paper = np.sort(ink)[:, 2] < 0.5 * paper.min(axis=1)
    return bool((on_paper & (np.median(middle, axis=1) >= _BURNT_LEVEL)).any())


def longest_sides(quads: Floats) -> Floats:
    longest: Floats = np.linalg.norm(quads - np.roll(quads, 1, axis=1), axis=2).max(axis=1)
    return longest


def alike(a: Floats, b: Floats) -> bool:
    """Whether two quads have nearly the same corners, in any order."""
    gaps = np.linalg.norm(a[:, None] - b, axis=2).min(axis=1)
    return bool(gaps.max() < 0.025 * polygons.edge_lengths(a).max())


def _outlines(lit: Pixels) -> list[np.ndarray]:
    """Those of the largest dark shapes."""
    dark = (lit < _INK_LEVEL).view(np.uint8)
    found, _ = cv2.findContours(dark, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    long = [it for it in found if len(it) >= 4 * _MIN_SIDE_PX]
    # A hole's outline runs the other way round.
    areas = np.array([-cv2.contourArea(it, oriented=True) for it in long])
    largest = np.argsort(-areas)[:_MAX_OUTLINES]
    return [long[index] for index in largest if areas[index] >= _MIN_SIDE_PX**2]


def _inscribed(hull: np.ndarray) -> Floats | None:
    corners = cv2.approxPolyDP(hull, 0.04 * cv2.arcLength(hull, closed=True), closed=True)
    return corners.reshape(4, 2).astype(np.float64) + 0.5 if len(corners) == 4 else None


def _completed(chains: Floats) -> Floats:
    """Quads from runs of five points along an outline, whose middle three may be corners."""
    sides = np.linalg.norm(np.diff(chains, axis=1), axis=2)
    before, a, b, c, after = chains[sides[:, 1:3].min(axis=1) >= 2 * _MIN_SIDE_PX].swapaxes(0, 1)
    opposite = a + c - b
    crossing = polygons.cross(before - a, after - c)
    reach = polygons.cross(c - a, after - c) / np.where(crossing == 0, 1e-9, crossing)
    met = a + (before - a) * reach[:, None]
    near = np.linalg.norm(met - opposite, axis=1) < 0.2 * np.linalg.norm(c - a, axis=1)
    return np.concatenate([np.stack([a, b, c, opposite], 1), np.stack([a, b, c, met], 1)[near]])


def _plausible(quads: Floats) -> Floats:
    """Those that are convex, and not much thinner than a square seen at the steepest angle."""
    sides = np.roll(quads, -1, axis=1) - quads
    turns = polygons.cross(sides, np.roll(sides, -1, axis=1))
    least = (turns * np.sign(turns[:, :1])).min(axis=1)
    kept: Floats = quads[
        least > np.maximum(0.2 * (sides**2).sum(axis=2).max(axis=1), _MIN_SIDE_PX**2)
    ]
    return kept


def _framed(picture: Pixels, quads: Floats, cells: int) -> NDArray[np.bool_]:
    """Whether much of each quad's rim is of one dark shade, with white within."""
    inner = _inner(cells)
    values = sample(picture, warp(quads, _centres(cells)))
    rim = np.sort(values[:, ~inner])
    darkest, dark = rim[:, 1], rim[:, int(0.4 * rim.shape[1])]
    white = np.sort(values[:, inner])[:, -2]
    even: NDArray[np.bool_] = dark - darkest < 0.3 * (white - darkest)
    return even & (white > _PAPER_LEVEL) & (dark < _INK_LEVEL)


def _bends(quads: Floats) -> Floats:
    """For each quad, the bends to try. A bulge shows along the direction that is foreshortened."""
    a, b, c, d = quads.swapaxes(0, 1)
    leans = np.linalg.svd(np.stack([b - a + c - d, d - a + c - b], axis=2))[2][:, 1]
    bends = np.zeros((len(quads), len(_BULGES), *NO_BEND.shape))
    bends[:, :, :2] = _BULGES[..., None] * leans[:, None, None]
    return bends


def _normalised(rows: np.ndarray) -> NDArray[np.float32]:
    lengths = np.linalg.norm(rows, axis=-1, keepdims=True)
    return np.asarray(rows / lengths.clip(1e-6), np.float32)


def _centres(cells: int) -> Floats:
    centres: Floats = (np.indices((cells, cells))[::-1].reshape(2, -1).T + 0.5) / cells
    return centres


def _inner(cells: int) -> NDArray[np.bool_]:
    inside = (np.abs(_centres(cells) - 0.5) < 0.5 - 1 / cells).all(axis=1)
    return np.asarray(inside)
