"""Finds the places in a photo where fine lines repeat, as a ruler's ticks do.

Points and vectors in this package are complex numbers, x + iy.
"""

from collections.abc import Sequence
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
_TILES_BY_LEVEL = (100, 70, 40)
# In a level's pixels from the wound: where a tile's contrast counts half, and where not at all.
_NEAR_PX = 130
_FAR_PX = 320
_MIN_GREY_LEVELS = 0.5

# A Fourier transform under a Hann window. As matrices it is several times quicker than `np.fft`.
_PLACES = np.arange(_TILE)
_WAVES = np.exp(-2j * np.pi * np.outer(_PLACES, _PLACES) / _TILE)
_WAVES *= np.sin(np.pi * _PLACES / _TILE) ** 2 * 2 * 2**0.5 / _TILE
_DOWN = _WAVES.astype(np.complex64)
_ACROSS = np.ascontiguousarray(_DOWN[: _TILE // 2 + 1].T).view(np.float32)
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


def find_seeds(pyramid: Sequence[Pixels], wound: Floats) -> Seeds:
    """`wound` is the top left and the bottom right of the box to search in and around."""
    found = [(np.empty(0, complex), np.empty(0, complex), np.empty(0))]
    for level, (grey, count) in enumerate(zip(pyramid, _TILES_BY_LEVEL, strict=True)):
        low, high = wound[0] / 2**level, wound[1] / 2**level
        left, top = (low - _FAR_PX).clip(0).astype(int)
        right, bottom = (high + _FAR_PX).astype(int)
        near = grey[top:bottom, left:right]
        if min(near.shape) < _TILE:
            continue
        contrast = _contrast(near)
        rows, columns = np.mgrid[: contrast.shape[0], : contrast.shape[1]]
        # Every second tile, as on a chessboard, still leaves no row of ticks between tiles.
        chosen = ((rows + columns) % 2 == 0) & (contrast > 0)
        rows, columns = rows[chosen] * _CELL, columns[chosen] * _CELL
        x, y = left + columns + _CELL, top + rows + _CELL
        gaps = np.hypot(x - x.clip(low[0], high[0]), y - y.clip(low[1], high[1]))
        nearness = 1 / (1 + (gaps / _NEAR_PX) ** 2)
        best = np.argsort(-contrast[chosen] * nearness)[:count]
        tiles = sliding_window_view(near, (_TILE, _TILE))[rows[best], columns[best]]
        frequency, amplitude, purity = _strongest_waves(tiles)
        kept = amplitude > _MIN_GREY_LEVELS
        best, scores = best[kept], np.sqrt(amplitude[kept] * nearness[best[kept]]) * purity[kept]
        found.append(((x + 1j * y)[best] * 2**level, 2**level / frequency[kept].conj(), scores))
    centres, steps, scores = (np.concatenate(part) for part in zip(*found, strict=True))
    order = np.argsort(-scores)
    return Seeds(centres[order], steps[order])


def _contrast(grey: Pixels) -> NDArray[np.int32]:
    """How much fine detail lies in the middle of each tile. Tiles overlap by half."""
    detail = cv2.absdiff(grey[::2], cv2.blur(grey, (3, 3))[::2])
    sums = cv2.integral(detail, sdepth=cv2.CV_32S)
    rows, columns = (side // _CELL for side in grey.shape)
    corners = sums[_CELL // 4 :: _CELL // 2, _CELL // 2 :: _CELL][:rows, :columns]
    return np.asarray(np.diff(np.diff(corners, axis=0), axis=1), np.int32)


def _bins(frequencies: Points) -> NDArray[np.intp]:
    columns = np.rint(frequencies.real * _TILE).astype(np.intp).clip(max=_TILE // 2)
    rows = np.rint(frequencies.imag * _TILE).astype(np.intp).clip(-_TILE // 2, _TILE // 2)
    return np.asarray(rows % _TILE * (_TILE // 2 + 1) + columns)


_RAY = _FREQUENCIES[_BAND] / np.abs(_FREQUENCIES[_BAND]) * 2.2 / _TILE
_SLOWER, _FASTER = _bins(_FREQUENCIES[_BAND] - _RAY), _bins(_FREQUENCIES[_BAND] + _RAY)


def _strongest_waves(tiles: Pixels) -> tuple[Points, Floats, Floats]:
    """Each tile's frequency, its amplitude in grey levels, and how far it stands out."""
    spectra = np.abs(_DOWN @ (tiles.astype(np.float32) @ _ACROSS).view(np.complex64))
    spectra = np.ascontiguousarray(spectra.reshape(len(tiles), len(_FREQUENCIES)).T)
    # An edge is strong at every frequency along one ray, and ticks at only one.
    beside = (spectra[_SLOWER] + spectra[_FASTER]) / 2
    band = spectra[_BAND]
    peak = (band - 1.5 * beside).argmax(axis=0), np.arange(len(tiles))
    purity = band[peak] / (beside[peak] + 2 * band.mean(axis=0) + 0.1)
    return _FREQUENCIES[_BAND][peak[0]], band[peak] - 1.5 * beside[peak], purity
