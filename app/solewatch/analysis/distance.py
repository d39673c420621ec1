"""Scale from the camera's distance, for a device that was calibrated at several heights.

A shape's area in pixels falls with the square of its distance from the lens, so the width of the
view grows in a straight line with the height that the range finder reads. The line's offset takes
up where the finder sits on the device, and the change of focus.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from solewatch.analysis.header import Header, Lens
from solewatch.analysis.markers import DEFAULT_DICTIONARY, find_markers
from solewatch.analysis.notes import note
from solewatch.analysis.photo import decode
from solewatch.analysis.plane import fit_plane
from solewatch.analysis.result import Frozen, QualityNote, Scale
from solewatch.errors import Problem

MIN_HEIGHTS = 3
MAX_SHOTS = 50
MIN_HEIGHT_MM, MAX_HEIGHT_MM = 50, 2000

_MIN_SPREAD = 1.25
_MAX_TILT_DEGREES = 12
_MAX_MISFIT = 0.025
_MAX_OFFSET_MM = 100
# A finder's spot lands on skin near the wound, and one reading cannot show a tilt.
_READING_ERROR_MM = 3
_UNSEEN_TILT_ERROR = 0.04


class Calibration(Frozen):
    focal_length: float = Field(gt=0, description="In units of the photo's long side")
    offset_mm: float = Field(description="Added to a reading, it gives the distance from the lens")
    min_distance_mm: float
    max_distance_mm: float
    area_error: float = Field(description="Standard deviation of the shots' log area about the fit")
    aspect_ratio: float
    lens: Lens


def calibrate(
    shots: Sequence[tuple[bytes, float]], side_mm: float = 20, dictionary: str = DEFAULT_DICTIONARY
) -> Calibration:
    """Each shot is a photo of a printed marker, taken straight down, and its height in mm."""
    heights_mm = np.array([height_mm for _, height_mm in shots], np.float64)
    _check_heights(heights_mm.tolist())
    headers, views_mm = [], []
    for number, (data, _) in enumerate(shots, start=1):
        try:
            header, view_mm = _view_mm(data, side_mm, dictionary)
        except Problem as problem:
            raise Problem(problem.code, f"Photo {number}: {problem}", problem.status) from problem
        headers.append(header)
        views_mm.append(view_mm)
        if _mismatch(_aspect_ratio(headers[0]), headers[0].lens, header):
            raise Problem(
                "calibration_mixed_cameras",
                f"Photo {number} has another aspect ratio, lens or zoom than the first.",
            )
    slope, intercept = fit_line(heights_mm, views_mm)
    misfits = (slope * heights_mm + intercept) / views_mm - 1
    worst = int(np.abs(misfits).argmax())
    if abs(misfits[worst]) > _MAX_MISFIT:
        raise Problem(
            "calibration_inconsistent",
            f"The marker's size does not follow the heights; photo {worst + 1} "
            f"({heights_mm[worst]:g} mm) is furthest off. Check each photo's height.",
        )
    if (
        slope <= 0
        or abs(intercept / slope) > _MAX_OFFSET_MM
        or slope * min(heights_mm) < -intercept
    ):
        raise Problem(
            "calibration_inconsistent",
            "The marker does not shrink as the heights grow. Check that they are in millimetres "
            "from the camera, and in the order of the photos.",
        )
    return Calibration(
        focal_length=1 / slope,
        offset_mm=intercept / slope,
        min_distance_mm=heights_mm.min(),
        max_distance_mm=heights_mm.max(),
        area_error=2 * math.sqrt(misfits @ misfits / (len(shots) - 2)),
        aspect_ratio=_aspect_ratio(headers[0]),
        lens=headers[0].lens,
    )


def fit_line(heights_mm: ArrayLike, views_mm: ArrayLike) -> tuple[float, float]:
    """The slope and intercept with the least relative error."""
    views = np.asarray(views_mm, np.float64)
    slope, intercept = np.polyfit(np.asarray(heights_mm, np.float64), views, 1, w=1 / views)
    return float(slope), float(intercept)


def distance_scale(
    calibration: Calibration, distance_mm: float, header: Header
) -> tuple[Scale | None, list[QualityNote]]:
    if code := _mismatch(calibration.aspect_ratio, calibration.lens, header):
        return None, [note(code)]
    if not calibration.min_distance_mm <= distance_mm <= calibration.max_distance_mm:
        return None, [note("distance_out_of_range")]
    from_lens_mm = distance_mm + calibration.offset_mm
    mm = from_lens_mm / calibration.focal_length / max(header.size.width, header.size.height)
    error = math.hypot(
        calibration.area_error, 2 * _READING_ERROR_MM / from_lens_mm, _UNSEEN_TILT_ERROR
    )
    return Scale(method="distance", to_mm=np.diag([mm, mm, 1]).tolist(), area_error=error), []


def _check_heights(heights_mm: list[float]) -> None:
    if len(heights_mm) > MAX_SHOTS:
        raise Problem("calibration_too_many_photos", f"Send at most {MAX_SHOTS} photos.")
    if not all(MIN_HEIGHT_MM <= height <= MAX_HEIGHT_MM for height in heights_mm):
        raise Problem(
            "calibration_bad_height",
            f"Heights are in millimetres, from {MIN_HEIGHT_MM} to {MAX_HEIGHT_MM}.",
        )
    if len(set(heights_mm)) < MIN_HEIGHTS or max(heights_mm) < _MIN_SPREAD * min(heights_mm):
        raise Problem(
            "calibration_too_few_heights",
            f"Take photos at {MIN_HEIGHTS} or more heights, "
            f"the highest at least {_MIN_SPREAD:g} times the lowest.",
        )


def _view_mm(data: bytes, side_mm: float, dictionary: str) -> tuple[Header, float]:
    """How many millimetres the photo's long side spans."""
    photo = decode(data)
    markers = [marker for marker in find_markers(photo, dictionary) if not marker.is_tile]
    if not markers:
        raise Problem("calibration_no_marker", f"No plain {dictionary} marker was found.")
    middle = (photo.size.width / 2, photo.size.height / 2)
    central = min(markers, key=lambda marker: math.dist(marker.corners.mean(axis=0), middle))
    if fit_plane(central, markers).tilt_degrees() > _MAX_TILT_DEGREES:
        raise Problem("calibration_tilted", "The marker is tilted. Photograph it straight down.")
    return photo.header, side_mm / central.side_px * 2 * max(middle)


def _mismatch(aspect_ratio: float, lens: Lens, header: Header) -> str | None:
    """The code of the note that says why this photo's view differs from the calibrated one."""
    if not math.isclose(_aspect_ratio(header), aspect_ratio, rel_tol=0.005):
        return "aspect_ratio_differs"
    if header.lens == lens:
        return None
    return "zoom_unknown" if header.lens == Lens() else "zoom_differs"


def _aspect_ratio(header: Header) -> float:
    return max(header.size.width, header.size.height) / min(header.size.width, header.size.height)
