"""Finds printed ArUco markers, and the tiles of a C-shaped card, in a photo."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from solewatch.analysis import card, corners, polygons, squares
from solewatch.analysis.edges import Cells, SeenEdges, shrunk
from solewatch.analysis.notes import note
from solewatch.analysis.photo import Photo, Pixels
from solewatch.analysis.polygons import Floats
from solewatch.analysis.result import ImageSize, QualityNote

DEFAULT_DICTIONARY = "DICT_4X4_50"
DICTIONARIES = tuple(
    f"DICT_{bits}X{bits}_{count}" for bits in (4, 5, 6, 7) for count in (50, 100, 250, 1000)
)
# The white edge of a printed card, in marker sides.
CARD_EDGE = 0.25

_MAX_MARKERS = 64
_MAX_TILES = 96
_MAX_SECOND_LOOKS = 6
_SURE_SHARE = 0.85  # of a pattern's edges
_MAX_STRAY_CELLS = 2.5
# With smaller cells, a speck of any texture can pass for a damaged marker.
_LEAST_CELL_PX = 6
_SEARCH_PX = 1500
_SECOND_LOOK_PX = 1100
_ROUGH_CORNER_PX = 1
# How far a card's other tiles may be from one that was seen, in tile sides.
_TILE_REACH = 7
_TILE_SEARCH_PX = 30


@dataclass(frozen=True, eq=False)
class Marker:
    corners: Floats  # clockwise, in the photo's pixels
    corner_error_px: float
    edges: SeenEdges
    bent: bool = False
    is_tile: bool = False

    @property
    def share_of_side(self) -> float:
        """Its printed size, as a share of a plain marker's."""
        return card.TILE_SIDE if self.is_tile else 1

    @property
    def side_px(self) -> float:
        return float(np.sqrt(polygons.area(self.corners)))


def aruco_dictionary(name: str) -> cv2.aruco.Dictionary:
    return cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, name))


def cells_of(codes: cv2.aruco.Dictionary, code: int) -> Cells:
    """Which of a marker's cells are white, its black border included."""
    return np.asarray(codes.generateImageMarker(code, codes.markerSize + 2)) > 0


def find_markers(photo: Photo, dictionary: str = DEFAULT_DICTIONARY) -> list[Marker]:
    return search_markers(photo, dictionary)[0]


def search_markers(
    photo: Photo, dictionary: str = DEFAULT_DICTIONARY
) -> tuple[list[Marker], list[QualityNote]]:
    """The markers that can be used. If there is none, a note on any that was seen."""
    # Half size is enough unless the marker is very small.
    step = 1 if max(photo.detail.shape) < _SEARCH_PX else 2
    if min(photo.detail.shape) < 16 * step:
        return [], []
    small = shrunk(photo.detail, step)
    markers, others = _detect(photo, small, step, dictionary, (15, 15) if step > 1 else (5, 25))
    tiles = _tiles(photo, others)
    faults: list[str] = []
    if not markers and len(tiles) < card.MIN_TILES:
        coarse = math.ceil(max(photo.detail.shape) / _SECOND_LOOK_PX)
        lit = small if coarse == step else shrunk(photo.detail, coarse)
        lit = squares.evenly_lit(lit, max(lit.shape) // 16)
        quads = np.concatenate([others / coarse, squares.possible_squares(lit)])
        tiles = _tiles(photo, quads * coarse) or tiles
        if len(tiles) < card.MIN_TILES:
            markers, faults = _second_look(photo, lit, coarse, quads, dictionary)
    if len(tiles) >= card.MIN_TILES:
        return markers + tiles, []
    if not markers and step > 1:
        markers = _detect(photo, photo.detail, 1, dictionary, (13, 13))[0]
    faults = ["card_hidden"] if tiles else faults
    return markers, [] if markers else [note(code) for code in faults[:1]]


def marker_mask(
    markers: Sequence[Marker], image: ImageSize, shape: tuple[int, ...]
) -> NDArray[np.bool_]:
    """The cells under a marker's card, on a map of `shape` that covers the photo."""
    mask = np.zeros(shape[:2], np.uint8)
    cells_per_px = np.array([shape[1] / image.width, shape[0] / image.height])
    for marker in markers:
        # Half of the edge: a card may be trimmed, and the wound right beside it.
        square = corners.SQUARE * (1 + CARD_EDGE) - CARD_EDGE / 2
        card = polygons.project(corners.from_square(marker.corners), square) * cells_per_px - 0.5
        cv2.fillConvexPoly(mask, card.round().astype(np.int32), 1)
    return mask > 0


@cache
def _with_mirror_images(name: str) -> cv2.aruco.Dictionary:
    """People photograph their own soles in a mirror, or with the front camera."""
    codes = aruco_dictionary(name)
    mirrored = [
        codes.getByteListFromBits(cells_of(codes, code)[1:-1, 1:-1].T.astype(np.uint8, order="C"))
        for code in range(len(codes.bytesList))
    ]
    both = np.concatenate([codes.bytesList, *mirrored])
    return cv2.aruco.Dictionary(both, codes.markerSize, codes.maxCorrectionBits)


@cache
def _patterns(name: str) -> NDArray[np.bool_]:
    """Every marker of a dictionary, in each of its turns and mirror images."""
    codes = aruco_dictionary(name)
    upright = np.array([cells_of(codes, code) for code in range(len(codes.bytesList))])
    sides = (upright, upright.swapaxes(1, 2))
    return np.concatenate([np.rot90(side, turns, (1, 2)) for side in sides for turns in range(4)])


def _detect(
    photo: Photo, small: Pixels, step: int, dictionary: str, windows_px: tuple[int, int]
) -> tuple[list[Marker], Floats]:
    """The markers that ArUco's own detector finds, and the corners of the other squares."""
    codes = _with_mirror_images(dictionary)
    settings = cv2.aruco.DetectorParameters()
    settings.adaptiveThreshWinSizeMin, settings.adaptiveThreshWinSizeMax = windows_px
    settings.perspectiveRemovePixelPerCell = 8
    settings.perspectiveRemoveIgnoredMarginPerCell = 0.25
    settings.minMarkerDistanceRate = 0.05
    quads, found, others = cv2.aruco.ArucoDetector(codes, settings).detectMarkers(small)
    roughs = (np.array([*quads, *others], np.float64).reshape(-1, 4, 2) + 0.5) * step
    fits = (
        corners.refine(photo.detail, rough, cells_of(codes, int(code)))
        for rough, code in zip(roughs, np.ravel(found)[:_MAX_MARKERS], strict=False)
    )
    markers = [_upright(photo, fit) for fit in fits if isinstance(fit, corners.Fit)]
    return markers, roughs[len(quads) :]


def _second_look(
    photo: Photo, lit: Pixels, step: int, quads: Floats, dictionary: str
) -> tuple[list[Marker], list[str]]:
    """Markers among squares that are not whole or not flat, and what spoils the others."""
    patterns = _patterns(dictionary)
    fits: list[corners.Fit] = []
    faults = []
    tried: list[Floats] = []
    quads = quads[squares.longest_sides(quads) * step >= _LEAST_CELL_PX * patterns.shape[1]]
    for reading in squares.read(lit, quads, patterns):
        rough = reading.corners * step
        rivals = [fit for fit in fits if _overlap(fit.corners, rough)]
        to_beat = max((fit.share_seen for fit in rivals), default=0)
        if to_beat >= _SURE_SHARE or any(squares.alike(rough, other) for other in tried):
            continue
        white = patterns[reading.pattern]
        fit = corners.refine(photo.detail, rough, white, reading.bend)
        if isinstance(fit, str):
            faults.append(fit)
        elif fit and corners.stray_edges(photo.detail, fit, white) > _MAX_STRAY_CELLS:
            faults.append("marker_unknown")
        elif fit and fit.share_seen > to_beat:
            fits = [fit, *(other for other in fits if other not in rivals)]
        tried.append(rough)
        if len(tried) == _MAX_SECOND_LOOKS:
            break
    if not faults and squares.any_burnt_out(photo.detail, quads * step, patterns.shape[1]):
        faults.append("marker_glare")
    return [_upright(photo, fit) for fit in fits], faults


def _overlap(a: Floats, b: Floats) -> bool:
    return cv2.intersectConvexConvex(a.astype(np.float32), b.astype(np.float32))[0] > 0


def _tiles(photo: Photo, quads: Floats) -> list[Marker]:
    """If any of the quads is a tile, all the tiles of its card."""
    seeds = squares.showing(photo.detail, quads, card.TILE)
    if not len(seeds):
        return []
    roughs = seeds
    if len(seeds) not in card.TILE_COUNTS:
        roughs = np.concatenate([_tiles_near(photo, seeds), seeds])
    centres = roughs.mean(axis=1) @ (1, 1j)
    sides = np.sqrt([polygons.area(rough) for rough in roughs])
    repeated = np.tril(np.abs(centres[:, None] - centres) < 0.3 * sides, -1).any(axis=1)
    roughs = roughs[~repeated][:_MAX_TILES]
    traced = zip(roughs, corners.trace_all(photo.detail, roughs, card.TILE), strict=True)
    fits = (
        corners.Fit(rough, _ROUGH_CORNER_PX, it, False, corners.NO_BEND)
        for rough, it in traced
        if it
    )
    return [_upright(photo, fit, is_tile=True) for fit in fits]


def _tiles_near(photo: Photo, seeds: Floats) -> Floats:
    """A closer search, for the tiles that are bent, shaded or seen from the side."""
    side_px = np.median(squares.longest_sides(seeds))
    reach = side_px * max(2, _TILE_REACH - len(seeds) / 2)
    left, top = np.maximum(seeds.min(axis=(0, 1)) - reach, 0).astype(int)
    right, bottom = (seeds.max(axis=(0, 1)) + reach).astype(int)
    step = max(1, int(side_px // _TILE_SEARCH_PX))
    near = shrunk(photo.detail[top:bottom, left:right], step)
    lit = squares.evenly_lit(near, int(side_px / step))
    found: Floats = squares.showing(lit, squares.whole_squares(lit), card.TILE) * step + (left, top)
    return found


def _upright(photo: Photo, fit: corners.Fit, *, is_tile: bool = False) -> Marker:
    full = photo.detail_to_full(fit.corners)
    clockwise = full if polygons.signed_area(full) > 0 else full[::-1]
    edges = replace(fit.edges, pixels=photo.detail_to_full(fit.edges.pixels))
    return Marker(clockwise, fit.error_px * photo.detail_px, edges, fit.bent, is_tile)
