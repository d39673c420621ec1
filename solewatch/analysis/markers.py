"""Finds printed ArUco markers, with corners good to a fraction of a pixel."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from solewatch.analysis.photo import Photo
from solewatch.analysis.polygons import Floats
from solewatch.analysis.result import ImageSize

DEFAULT_DICTIONARY = "DICT_4X4_50"
DICTIONARIES = tuple(
    f"DICT_{bits}X{bits}_{count}" for bits in (4, 5, 6, 7) for count in (50, 100, 250, 1000)
)


@dataclass(frozen=True, eq=False)
class Marker:
    corners: Floats
    corner_error_px: float


def aruco_dictionary(name: str) -> cv2.aruco.Dictionary:
    return cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, name))


def find_markers(photo: Photo, dictionary: str = DEFAULT_DICTIONARY) -> list[Marker]:
    settings = cv2.aruco.DetectorParameters()
    settings.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
    detector = cv2.aruco.ArucoDetector(aruco_dictionary(dictionary), settings)
    quads, _, _ = detector.detectMarkers(photo.rgb)
    return [Marker(photo.to_full(quad.reshape(4, 2) + 0.5), 0.5) for quad in quads]


def marker_mask(
    markers: Sequence[Marker], image: ImageSize, shape: tuple[int, ...]
) -> NDArray[np.bool_]:
    """The cells under a marker or its white margin, on a map of `shape` that covers the photo."""
    mask = np.zeros(shape[:2], np.uint8)
    cells_per_px = np.array([shape[1] / image.width, shape[0] / image.height])
    for marker in markers:
        centre = marker.corners.mean(axis=0)
        card = (centre + 1.25 * (marker.corners - centre)) * cells_per_px - 0.5
        cv2.fillConvexPoly(mask, card.round().astype(np.int32), 1)
    return mask > 0
