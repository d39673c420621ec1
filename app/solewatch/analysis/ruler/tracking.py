"""Follows a row of evenly spaced lines from a seed to its ends, through perspective and bends."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from solewatch.analysis.photo import Pixels
from solewatch.analysis.polygons import Floats
from solewatch.analysis.ruler.search import COARSEST_PX, Points

SAMPLES = 4  # from one line to the next
STRIDE = 5  # lines from one node of a track to the next
_MAX_STRIDES = 11
# These are in steps, the distance from one line to the next.
_WINDOW = 10  # a whole centimetre, so that the longer ticks weigh the same wherever it lies
_ASIDE = 3
_LOOK_ACROSS = np.arange(-11, 11.1, 0.5)
_MAX_LINE_LENGTH = 8
_MAX_SLIP = 0.3

_ALONG = np.arange(-(_WINDOW // 2 + _ASIDE) * SAMPLES, (_WINDOW // 2 + _ASIDE) * SAMPLES + 1)
_TAPERS = np.cos(
    np.pi * (np.subtract.outer(_ALONG / SAMPLES, [-_ASIDE, 0, _ASIDE]) / _WINDOW).clip(-0.5, 0.5)
)
_WAVES = _TAPERS**2 * np.exp(-2j * np.pi * _ALONG / SAMPLES)[:, None] * 4 / (_WINDOW * SAMPLES)


@dataclass(frozen=True)
class Node:
    centre: complex  # the middle of a dark line, or of the dark between two light ones
    step: complex  # to the next line
    up: complex  # the lines' direction, of length 1


@dataclass(frozen=True)
class Band:
    """Lines that repeat, around one node."""

    node: Node
    length: float  # of the lines, in steps
    amplitude: float

    @property
    def is_stripes(self) -> bool:
        return self.length > _MAX_LINE_LENGTH


@dataclass(frozen=True)
class Track:
    """The middle and the direction of every line in a row."""

    centres: Points
    ups: Points

    @property
    def steps_px(self) -> Floats:
        return np.abs(np.gradient(self.centres))

    def __getitem__(self, lines: slice) -> Self:
        return replace(self, centres=self.centres[lines], ups=self.ups[lines])


def level_for(pyramid: Sequence[Pixels], step_px: float) -> tuple[Pixels, int]:
    """The sharpest picture that `SAMPLES` to a step do not skip much of, and its pixel's size."""
    level = min(max(0, math.ceil(math.log2(step_px / COARSEST_PX))), len(pyramid) - 1)
    return pyramid[level], 2**level


def lock_on(pyramid: Sequence[Pixels], centre: complex, step: complex) -> Band | None:
    """The band of lines at a seed, whose place and step are only roughly known."""
    node, reach = Node(centre, step, 1j * step / abs(step)), 4.0
    for _ in range(3):
        waves = _waves(pyramid, node, _LOOK_ACROSS)
        strength = np.abs(waves)
        middle = strength[:, 1]
        peak = int((middle * (np.abs(_LOOK_ACROSS) <= reach)).argmax())
        rows = run_around(middle > middle[peak] / 2, peak)
        length = (rows.stop - rows.start) / 2
        left, right = waves[rows, 0], waves[rows, 2]
        agreement = complex(np.vdot(left, right))
        if abs(agreement) <= 0.4 * float(middle[rows] @ middle[rows]):
            return None
        if length > _MAX_LINE_LENGTH:
            return Band(node, length, float(middle[peak]))
        near = slice(max(0, rows.start - 3), rows.stop + 3)
        before, here, after = (_middle(_LOOK_ACROSS[near], side) for side in strength[near].T)
        slip, lean = _slip_and_lean(waves[rows, 1], _LOOK_ACROSS[rows] - here)
        across = node.up * abs(node.step)
        faster = 1 + cmath.phase(agreement) / (2 * math.pi * 2 * _ASIDE)
        rise = (after - before) / (2 * _ASIDE)
        up = across + lean * node.step
        node = Node(
            node.centre + slip * node.step + here * across,
            (node.step + rise * up) / faster,
            up / abs(up),
        )
        if abs(faster - 1) < 0.02 and abs(rise) < 0.06 and abs(here) < 0.5:
            return Band(node, length, float(middle[peak]))
        reach = 1
    return Band(node, length, float(middle[peak]))


def follow(pyramid: Sequence[Pixels], band: Band) -> Track:
    nodes = [*reversed(_walk(pyramid, band, -1)), band.node, *_walk(pyramid, band, 1)]
    known = np.arange(len(nodes)) * STRIDE
    lines = np.arange(known[-1] + 1)
    return Track(
        np.interp(lines, known, np.array([node.centre for node in nodes])),
        np.interp(lines, known, np.array([node.up for node in nodes])),
    )


def run_around(flags: NDArray[np.bool_], index: int) -> slice:
    """The unbroken run of true flags on either side of an index."""
    listed, start, stop = flags.tolist(), index, index + 1
    while start > 0 and listed[start - 1]:
        start -= 1
    while stop < len(listed) and listed[stop]:
        stop += 1
    return slice(start, stop)


def _walk(pyramid: Sequence[Pixels], band: Band, direction: int) -> list[Node]:
    across = np.linspace(-1, 1, 17) * (band.length / 2 + 1)
    node, amplitude, nodes = band.node, band.amplitude, list[Node]()
    for _ in range(_MAX_STRIDES):
        node = Node(node.centre + direction * STRIDE * node.step, node.step, node.up)
        wave = _waves(pyramid, node, across)[:, 1]
        strength = np.abs(wave)
        peak = float(strength.max())
        if peak <= 0.4 * amplitude:
            break
        rise = _middle(across, strength)
        slip, lean = _slip_and_lean(wave, across - rise)
        if abs(slip) > _MAX_SLIP or abs(rise) > 1.2 or abs(lean) > 0.25:
            break
        shift = slip * node.step + rise * abs(node.step) * node.up
        up = node.up + lean * node.step / abs(node.step)
        node = Node(node.centre + shift, node.step + 0.7 * direction * shift / STRIDE, up / abs(up))
        amplitude = (amplitude + peak) / 2
        nodes.append(node)
    return nodes


def _waves(pyramid: Sequence[Pixels], node: Node, across: Floats) -> Points:
    """The darkness's amplitude and phase in each row, before the node, at it and after it."""
    grey, pixel = level_for(pyramid, abs(node.step))
    column, up = node.step / SAMPLES / pixel, node.up * abs(node.step) / pixel
    row = up * (across[1] - across[0])
    first = node.centre / pixel + _ALONG[0] * column + across[0] * up
    patch = cv2.warpAffine(
        grey,
        np.array([[column.real, row.real, first.real], [column.imag, row.imag, first.imag]]),
        (len(_ALONG), len(across)),
        flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return np.asarray(-(patch @ _WAVES))


def _middle(across: Floats, strength: Floats) -> float:
    """Rows that hold only the longer ticks are too weak to count."""
    weights = np.maximum(strength - 0.4 * strength.max(), 1e-9)
    return float(weights @ across / weights.sum())


def _slip_and_lean(wave: Points, across: Floats) -> tuple[float, float]:
    """How many steps ahead the nearest line lies, and how much further for each step up."""
    lean = -cmath.phase(np.vdot(wave[:-1], wave[1:])) / (2 * math.pi)
    lean /= across[1] - across[0] if len(across) > 1 else 1
    straightened = np.abs(wave) * wave @ np.exp(2j * math.pi * lean * across)
    return -cmath.phase(straightened) / (2 * math.pi), float(lean)
