"""Finds the places in a photo where fine lines repeat, as a ruler's ticks do.

Points and vectors in this package are complex numbers, x + iy.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from solewatch.analysis.photo import Pixels
from solewatch.analysis.polygons import Floats

Points = NDArray[np.complex128]

# Each level of the pyramid is searched for lines this many of its pixels apart.
FINEST_PX = 2.15
COARSEST_PX = 7
_TILE = 32
_CELL = _TILE // 2
_TILES_BY_LEVEL = (200, 130, 70)
# A tile this many of its level's pixels from the wound needs twice the contrast to be chosen.
_NEAR_PX = 130
_MIN_GREY_LEVELS = 0.6

_WINDOW = np.outer(*[np.hanning(_TILE + 2)[1:-1]] * 2).astype(np.float32)
_FREQUENCIES = np.add.outer(1j * np.fft.fftfreq(_TILE), np.fft.rfftfreq(_TILE)).ravel()
_BAND = np.flatnonzero(
    (np.abs(_FREQUENCIES) >= 1 / COARSEST_PX) & (np.abs(_FREQUENCIES) <= 1 / FINEST_PX)
)


@dataclass(frozen=True)
class Seeds:
    """The likeliest first, in pixels of the pyramid's first level."""

    centres: Points
    steps: Points  # from one line to the next, at right angles to them


def pyramid_of(grey: Pixels) -> list[Pixels]:
    levels = [grey]
    while len(levels) < len(_TILES_BY_LEVEL):
        levels.append(np.asarray(cv2.pyrDown(levels[-1]), np.uint8))
    return levels


def find_seeds(pyramid: Sequence[Pixels], gap_px: Callable[[Points], Floats]) -> Seeds:
    """`gap_px` gives each point's distance from the wound."""
    found = [(np.empty(0, complex), np.empty(0, complex), np.empty(0))]
    for level, (grey, count) in enumerate(zip(pyramid, _TILES_BY_LEVEL, strict=True)):
        if min(grey.shape) < _TILE:
            break
        contrast = _contrast(grey)
        rows, columns = np.indices(contrast.shape).reshape(2, -1) * _CELL
        centres = (columns + 1j * rows + (_TILE - 1) / 2 * (1 + 1j)) * 2**level
        nearness = 1 / (1 + (gap_px(centres) / 2**level / _NEAR_PX) ** 2)
        # Every second tile, as on a chessboard, still leaves no row of ticks between tiles.
        worth = contrast.ravel() * nearness * ((rows + columns) % _TILE == 0)
        best = np.argsort(-worth)[: min(count, np.count_nonzero(worth))]
        tiles = sliding_window_view(grey, (_TILE, _TILE))[rows[best], columns[best]]
        frequency, amplitude, purity = _strongest_waves(tiles)
        score = np.sqrt(amplitude * nearness[best]) * purity
        kept = amplitude > _MIN_GREY_LEVELS
        found.append((centres[best][kept], 2**level / frequency[kept].conj(), score[kept]))
    centres, steps, scores = (np.concatenate(part) for part in zip(*found, strict=True))
    order = np.argsort(-scores)
    return Seeds(centres[order], steps[order])


def _contrast(grey: Pixels) -> NDArray[np.int32]:
    """How much fine detail lies in the middle of each tile. Tiles overlap by half."""
    sums = cv2.integral(cv2.absdiff(grey, cv2.blur(grey, (3, 3))), sdepth=cv2.CV_32S)
    rows, columns = (side // _CELL for side in grey.shape)
    corners = sums[_CELL // 2 :: _CELL, _CELL // 2 :: _CELL][:rows, :columns]
    return np.asarray(np.diff(np.diff(corners, axis=0), axis=1), np.int32)


def _bins(frequencies: Points) -> NDArray[np.intp]:
    columns = np.rint(frequencies.real * _TILE).astype(np.intp).clip(max=_TILE // 2)
    rows = np.rint(frequencies.imag * _TILE).astype(np.intp).clip(-_TILE // 2, _TILE // 2)
    return np.asarray(rows % _TILE * (_TILE // 2 + 1) + columns)


_RAY = _FREQUENCIES[_BAND] / np.abs(_FREQUENCIES[_BAND]) * 2.2 / _TILE
_SLOWER, _FASTER = _bins(_FREQUENCIES[_BAND] - _RAY), _bins(_FREQUENCIES[_BAND] + _RAY)


def _strongest_waves(tiles: Pixels) -> tuple[Points, Floats, Floats]:
    """Each tile's frequency, its amplitude in grey levels, and how far it stands out."""
    levels = tiles.astype(np.float32)
    levels -= levels.mean(axis=(1, 2), keepdims=True)
    spectra = np.abs(np.fft.rfft2(levels * _WINDOW)).reshape(len(tiles), len(_FREQUENCIES)).T
    spectra = np.ascontiguousarray(spectra) / (_WINDOW.sum() / 2)
    # An edge is strong at every frequency along one ray, and ticks at only one.
    beside = (spectra[_SLOWER] + spectra[_FASTER]) / 2
    band = spectra[_BAND]
    peak = (band - 1.5 * beside).argmax(axis=0), np.arange(len(tiles))
    purity = band[peak] / (beside[peak] + 2 * band.mean(axis=0) + 0.1)
    return _FREQUENCIES[_BAND][peak[0]], band[peak] - 1.5 * beside[peak], purity
