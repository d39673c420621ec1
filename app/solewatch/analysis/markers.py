"""Finds printed ArUco markers in a photo."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from solewatch.analysis import corners, polygons
from solewatch.analysis.photo import Photo
from solewatch.analysis.polygons import Floats
from solewatch.analysis.result import ImageSize

DEFAULT_DICTIONARY = "DICT_4X4_50"
DICTIONARIES = tuple(
    f"DICT_{bits}X{bits}_{count}" for bits in (4, 5, 6, 7) for count in (50, 100, 250, 1000)
)
# The white edge of a printed card, in marker sides.
CARD_EDGE = 0.25

_MAX_MARKERS = 64


@dataclass(frozen=True, eq=False)
class Marker:
    corners: Floats  # clockwise, in the photo's pixels
    corner_error_px: float

    @property
    def side_px(self) -> float:
        return float(np.sqrt(polygons.area(self.corners)))


def aruco_dictionary(name: str) -> cv2.aruco.Dictionary:
    return cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, name))


def cells_of(codes: cv2.aruco.Dictionary, code: int) -> NDArray[np.bool_]:
    """Which of a marker's cells are white, its black border included."""
    return np.asarray(codes.generateImageMarker(code, codes.markerSize + 2)) > 0


def find_markers(photo: Photo, dictionary: str = DEFAULT_DICTIONARY) -> list[Marker]:
    """Looks at half size first, which is enough unless the marker is very small."""
    codes = _with_mirror_images(dictionary)
    if max(photo.detail.shape) < 1500:
        return _search(photo, codes, 1, (5, 15, 25))
    return _search(photo, codes, 2, (5, 15, 25)) or _search(photo, codes, 1, (13,))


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


def _search(
    photo: Photo, codes: cv2.aruco.Dictionary, step: int, windows_px: tuple[int, ...]
) -> list[Marker]:
    height, width = (side // step for side in photo.detail.shape)
    if min(height, width) < 16:
        return []
    whole = photo.detail[: height * step, : width * step]
    settings = cv2.aruco.DetectorParameters()
    settings.adaptiveThreshWinSizeMin = windows_px[0]
    settings.adaptiveThreshWinSizeMax = windows_px[-1]
    settings.perspectiveRemovePixelPerCell = 8
    settings.perspectiveRemoveIgnoredMarginPerCell = 0.25
    settings.minMarkerDistanceRate = 0.05
    quads, found, _ = cv2.aruco.ArucoDetector(codes, settings).detectMarkers(
        cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA)
    )
    markers = []
    for quad, code in list(zip(quads, np.ravel(found), strict=True))[:_MAX_MARKERS]:
        rough = (quad.reshape(4, 2).astype(np.float64) + 0.5) * step
        if fit := corners.refine(photo.detail, rough, cells_of(codes, int(code))):
            full = photo.detail_to_full(fit[0])
            clockwise = full if polygons.signed_area(full) > 0 else full[::-1]
            markers.append(Marker(clockwise, fit[1] * photo.detail_px))
    return markers
