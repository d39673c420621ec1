"""How far a measured area is from a rendered scene's, or from the real marker board's."""

import itertools
import math

import cv2
import numpy as np

from solewatch.analysis import geometry, polygons
from solewatch.analysis.corners import from_square
from solewatch.analysis.markers import Marker, aruco_dictionary, search_markers
from solewatch.analysis.photo import Photo
from solewatch.analysis.result import Scale, Shape
from solewatch.analysis.scale import MarkerScale, find_scale
from testkit.curved_scenes import CurvedScene
from testkit.scenes import TWELVE_MP, Scene

BOARD = MarkerScale(side_mm=37.5, dictionary="DICT_6X6_1000")
BOARD_PITCH_MM = 42.5
BOARD_COLUMNS = 4


def error_pct(scene: Scene | CurvedScene, shape: Shape | None, scale: Scale | None) -> float:
    """Signed. A scene that gives no area counts as 100% off."""
    if shape is None or scale is None:
        return 100
    region = geometry.measure(shape, id=1, image=TWELVE_MP, scale=scale, outline_error=0)
    return 100 * region.area_cm2 / scene.area_cm2 - 100


def in_range(error_pct: float, scale: Scale | None) -> bool:
    """Whether the scale's own 90% range, with nothing added for the outline, holds the truth."""
    return scale is not None and abs(math.log1p(error_pct / 100)) <= 1.645 * scale.area_error


def scale_in(photo: Photo, wound: Shape, side_mm: float = 20) -> tuple[Scale | None, list[str]]:
    """The marker's scale at a known outline, and the codes of the notes."""
    markers, faults = search_markers(photo)
    scale, notes = find_scale(photo, MarkerScale(side_mm=side_mm), markers, [wound])
    return scale, [note.code for note in faults + notes]


def board_errors_pct(photo: Photo, markers: list[Marker]) -> list[float]:
    """With each marker alone as the scale, the error in the squared distance to its neighbours."""
    quads, codes, _ = cv2.aruco.ArucoDetector(aruco_dictionary(BOARD.dictionary)).detectMarkers(
        photo.rgb
    )
    centres = [polygons.project(from_square(marker.corners), (0.5, 0.5)) for marker in markers]
    places = {}
    for quad, code in zip(quads, np.ravel(codes), strict=True):
        gaps = [math.dist(centre, quad.reshape(4, 2).mean(axis=0)) for centre in centres]
        places[divmod(code, BOARD_COLUMNS)] = np.argmin(gaps) if min(gaps) < 10 else None
    errors = []
    for (here, a), (there, b) in itertools.permutations(places.items(), 2):
        if math.dist(here, there) != 1:
            continue
        scale = None if a is None else find_scale(photo, BOARD, [markers[a]], [])[0]
        if scale is None or b is None:
            errors.append(100.0)
        else:
            apart_mm = math.dist(*polygons.project(scale.to_mm, [centres[a], centres[b]]))
            errors.append(100 * (apart_mm**2 / BOARD_PITCH_MM**2 - 1))
    return errors
