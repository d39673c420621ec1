"""From a photo to its ruler's scale: which rows of lines to try, and which reading to believe."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from solewatch.analysis import polygons
from solewatch.analysis.photo import Photo
from solewatch.analysis.placement import focal_px, placement_error
from solewatch.analysis.polygons import Floats
from solewatch.analysis.result import Scale, Shape
from solewatch.analysis.ruler import search, tracking
from solewatch.analysis.ruler.pattern import MIN_MM, Reading, read_ticks
from solewatch.analysis.ruler.pose import Camera, fit_line, fit_pose
from solewatch.analysis.ruler.search import Points

# These bound the time that a photo full of fabric or print can take.
_MAX_SEEDS = 24
_MAX_TRACKS = 4

_MAX_GAP_MM = 60
_MAX_TILT_DEGREES = 55
_MAX_AREA_ERROR = 0.25
_MAX_MISFIT_MM = 0.2
_MAX_DISAGREEMENT = 1.4

# Standard deviations of how a ruler is held against a foot. They are assumed, not measured.
_OFF_PLANE_MM = 5
_SKIN_SLOPE = math.radians(10)


def ruler_scale(photo: Photo, wounds: Sequence[Shape] = ()) -> Scale | None:
    """The scale at the largest wound or, with none, at the ruler itself."""
    outlines = [np.array(wound.outline) for wound in wounds]
    wound = max(outlines, key=polygons.area) if outlines else None
    scales = [
        scale for reading in _readings(photo, wound) if (scale := _scale(photo, reading, wound))
    ]
    if not scales:
        return None
    sizes = [math.dist(scale.ticks[0][0], scale.ticks[-1][0]) / len(scale.ticks) for scale in scales]
    if max(sizes) > _MAX_DISAGREEMENT * min(sizes):
        return None
    best = min(scales, key=lambda scale: scale.area_error)
    return best if all(polygons.before_horizon(best.to_mm, ring) for ring in outlines) else None


def _readings(photo: Photo, wound: Floats | None) -> Iterator[Reading]:
    def gap_px(points: Points) -> Floats:
        if wound is None:
            return np.zeros(len(points))
        full = _in_photo(photo, points)
        (left, top), (right, bottom) = wound.min(axis=0), wound.max(axis=0)
        nearest = full.real.clip(left, right) + 1j * full.imag.clip(top, bottom)
        return np.abs(full - nearest) / photo.detail_px

    pyramid = search.pyramid_of(photo.detail)
    seeds = search.find_seeds(pyramid, gap_px)
    untried, tracks = np.ones(len(seeds.centres), bool), 0
    for _ in range(_MAX_SEEDS):
        if not untried.any() or tracks == _MAX_TRACKS:
            return
        index = int(untried.argmax())
        untried[index] = False
        centre, step = complex(seeds.centres[index]), complex(seeds.steps[index])
        band = tracking.lock_on(pyramid, centre, step)
        if band is None:
            continue
        # Squaring makes a step equal to its opposite.
        alike = np.abs((seeds.steps / step) ** 2 - 1)
        if band.is_stripes:
            untried &= alike > 0.15
            continue
        track = tracking.follow(pyramid, band)
        on_track = np.abs(np.subtract.outer(seeds.centres, track.centres[::3])).min(axis=1)
        if len(track.centres) <= MIN_MM:
            untried &= (on_track > 3 * abs(step)) | (alike > 0.3)
            continue
        tracks += 1
        if reading := read_ticks(pyramid, track):
            untried &= on_track > 7 * reading.track.steps_px.mean()
            yield reading
        else:
            untried &= (on_track > 5 * abs(step)) | (alike > 0.6)


def _scale(photo: Photo, reading: Reading, wound: Floats | None) -> Scale | None:
    centres = _in_photo(photo, reading.track.centres)
    bases, tips = (_in_photo(photo, ends) for ends in reading.ends())
    target = complex(centres.mean()) if wound is None else complex(*polygons.hull(wound).mean(0))
    used = _straight_part(centres, target)
    ups = (tips - bases) / np.abs(tips - bases)
    middle = complex(photo.size.width, photo.size.height) / 2
    camera = Camera(middle, focal_px(photo), 0.1 if photo.header.lens.focal_35mm else 0.3)
    pose = fit_pose(centres[used], ups[used], camera, target)
    if pose is None or pose.tilt_degrees > _MAX_TILT_DEGREES:
        return None
    if not _is_millimetres(reading, pose.stretch):
        return None

    reach_mm = 0.0
    if wound is not None:
        if not polygons.before_horizon(pose.to_mm, wound):
            return None
        ruler_mm = polygons.project(pose.to_mm, _as_rows(bases[used]))
        wound_mm = polygons.project(pose.to_mm, polygons.hull(wound))
        if np.linalg.norm(ruler_mm[::5, None] - wound_mm, axis=2).min() > _MAX_GAP_MM:
            return None
        reach_mm = float(np.linalg.norm(ruler_mm - wound_mm.mean(axis=0), axis=1).min())
    error = math.hypot(
        pose.area_error,
        placement_error(pose.tilt_degrees, reach_mm, pose.distance_mm, _OFF_PLANE_MM, _SKIN_SLOPE),
    )
    if error > _MAX_AREA_ERROR:
        return None
    ends = (polygons.to_ring(_as_rows(points[used])) for points in (bases, tips))
    ticks = list(zip(*ends, strict=True))
    return Scale(method="ruler", to_mm=pose.to_mm.tolist(), area_error=error, ticks=ticks)


def _is_millimetres(reading: Reading, stretch: float) -> bool:
    """Tenths of an inch rise at every fifth and tenth tick too, so only proportions tell.

    Ticks are printed at much the same size in any unit. Against their spacing, those of tenths
    are therefore 2.54 times shorter and thinner.
    """
    short, long = reading.short / max(1, stretch), reading.long / max(1, stretch)
    if not 1.4 <= short <= 6 or long < 3.3:
        return False
    return reading.width >= 0.14 or (short >= 2.2 and long >= 4.5)


def _straight_part(ticks: Points, wound: complex) -> slice:
    """All of a flat ruler. Of a bent one, as much beside the wound as lies in one plane."""
    start, stop, nearest = 0, len(ticks), int(np.abs(ticks - wound).argmin())
    while stop - start > 2 * MIN_MM + 1 and fit_line(ticks[start:stop]).misfit_mm > _MAX_MISFIT_MM:
        if nearest - start > stop - nearest:
            start += 5
        else:
            stop -= 5
    return slice(start, stop)


def _in_photo(photo: Photo, points: Points) -> Points:
    # OpenCV puts a pixel's centre at whole numbers, half a pixel from ours.
    x, y = photo.detail_to_full(_as_rows(points) + 0.5).T
    return np.asarray(x + 1j * y)


def _as_rows(points: Points) -> Floats:
    return np.column_stack([points.real, points.imag])
