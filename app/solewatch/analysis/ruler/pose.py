"""The plane that a row of millimetre ticks lies in, and how well the ticks show it.

Ticks close up with distance, which shows the tilt along the ruler. They also converge, which
shows the tilt about it. Both are faint on a short or a bent ruler, so every pose that would look
much the same is weighed, and their spread is the error.
"""

import math
from dataclasses import dataclass

import numpy as np

from solewatch.analysis.polygons import Floats
from solewatch.analysis.ruler.search import Points

# Standard deviations, assumed and not measured. Slopes are tangents of a tilt.
_USUAL_SLOPE = 0.5
_UNSEEN_SLOPE = 0.03  # what a lens's distortion or a slight warp can pass for
_SQUARENESS = 0.025  # radians, between the ticks and the ruler's edge

_SPREAD = np.linspace(-2.5, 2.5, 11)
_DRIFTS, _FANS, _FOCALS = (
    axis.ravel() for axis in np.meshgrid(_SPREAD, _SPREAD, np.linspace(-2, 2, 7))
)


@dataclass(frozen=True)
class Camera:
    centre: complex
    focal_px: float
    focal_error: float  # standard deviation of its logarithm


@dataclass(frozen=True)
class Line:
    """Tick n, counted from the middle one, is at `centre + step * n / (1 + drift * n)`."""

    centre: complex
    step: complex
    drift: float
    misfit_mm: float
    turn: float  # radians, from end to end


@dataclass(frozen=True)
class Pose:
    to_mm: Floats  # x runs along the ruler from its middle tick
    area_error: float
    tilt_degrees: float
    distance_mm: float
    stretch: float  # the most by which the view lengthens the ticks against their spacing


def fit_line(ticks: Points) -> Line:
    index = np.arange(len(ticks)) - (len(ticks) - 1) / 2
    chord = (ticks[-1] - ticks[0]) / (len(ticks) - 1)
    places = (ticks - ticks.mean()) / chord
    terms = np.column_stack([np.ones(len(ticks)), index, -index * places.real])
    start, rate, drift = np.linalg.lstsq(terms, places.real)[0]
    along = (start + rate * index) / (1 + drift * index)
    slope = float(places.imag @ along / (along @ along))
    misfit = places - along * (1 + 1j * slope)
    bow = np.polyfit(along, places.imag, 2)[0]
    axis = chord * (1 + 1j * slope)
    return Line(
        ticks.mean() + start * axis,
        (rate - start * drift) * axis,
        float(drift),
        float(np.sqrt(np.mean(np.abs(misfit) ** 2))),
        float(abs(2 * bow * len(ticks))),
    )


def fit_pose(ticks: Points, ups: Points, camera: Camera, wound: complex) -> Pose | None:
    """None if the wound is beyond the horizon of a likely pose."""
    line, span_mm = fit_line(ticks), len(ticks) - 1
    step_px = abs(line.step)
    up, fan, fan_error = _fit_fan(ticks - line.centre, ups)
    fan_error = math.hypot(fan_error, line.turn / 2 / (span_mm * step_px))
    drift_error = 12 * line.misfit_mm / span_mm**2

    distance_mm = camera.focal_px / step_px
    drifts = _likely(line.drift * distance_mm, drift_error * distance_mm, _DRIFTS) / distance_mm
    fans = _likely(fan * camera.focal_px, fan_error * camera.focal_px, _FANS) / camera.focal_px
    focals = camera.focal_px * np.exp(camera.focal_error * _FOCALS)

    # The ruler's two axes in space, which are as long as each other and at right angles.
    offset = line.centre - camera.centre
    along, along_depth = line.step + drifts * offset, drifts * focals
    across, across_depth = up + fans * offset, fans * focals
    along_size = np.hypot(np.abs(along), along_depth)
    across_size = np.hypot(np.abs(across), across_depth)
    skew = ((along * across.conj()).real + along_depth * across_depth) / along_size / across_size
    weights = np.exp(-(_DRIFTS**2 + _FANS**2 + _FOCALS**2) / 2)
    weights /= (1 + (skew / _SQUARENESS) ** 2 / 4) ** 2.5
    weights /= weights.sum()
    across_px = along_size / across_size

    # A pixel at `centre + x * step + y * up` lies `1 / nearness` times as far away as the centre.
    frame = np.array([[line.step.real, up.real], [line.step.imag, up.imag]])
    from_pixels = np.linalg.inv(frame) @ [[1, 0, -line.centre.real], [0, 1, -line.centre.imag]]
    x, y = from_pixels @ [wound.real, wound.imag, 1]
    nearness = 1 - drifts * x - fans * y
    if nearness.min() <= 0:
        return None
    log_areas = -np.log(across_px) - 3 * np.log(nearness)
    spread = math.sqrt(weights @ (log_areas - weights @ log_areas) ** 2)
    mm_across = math.exp(-(weights @ np.log(across_px)))
    to_mm = np.array([[1, 0], [0, mm_across], [-(weights @ drifts), -(weights @ fans)]])
    to_mm = to_mm @ from_pixels
    to_mm[2, 2] += 1

    facing = abs(np.linalg.det(frame)) / (along_size * across_size)
    tilt = math.degrees(math.acos(min(1.0, float(weights @ facing))))
    error = math.hypot(spread, float(weights @ np.abs(skew)), 8 * line.misfit_mm / span_mm)
    return Pose(to_mm, error, tilt, distance_mm, 1 / (mm_across * step_px))


def _fit_fan(places: Points, ups: Points) -> tuple[complex, float, float]:
    """The ticks' direction at place 0, and 1 over the distance at which they meet, with its error."""
    mean = complex(ups.mean())
    mean /= abs(mean)
    turned, leans = places / mean, np.tan(np.angle(ups / mean))
    sideways = turned.imag - leans * turned.real
    terms = np.column_stack([np.ones(len(ups)), -sideways])
    lean, fan = np.linalg.lstsq(terms, leans)[0]
    # Each direction was measured over ten ticks, so only one in five is independent.
    scatter = (leans - terms @ (lean, fan)).std()
    error = scatter / sideways.std() / math.sqrt(max(1, len(ups) / 5 - 3))
    return mean * complex(1, lean) / math.hypot(1, lean), float(fan), float(error)


def _likely(slope: float, error: float, deviations: Floats) -> Floats:
    """Slopes around the measured one, drawn towards level by as much as it is in doubt."""
    variance = error**2 + _UNSEEN_SLOPE**2
    trust = _USUAL_SLOPE**2 / (_USUAL_SLOPE**2 + variance)
    return np.asarray(trust * slope + math.sqrt(trust * variance) * deviations)
