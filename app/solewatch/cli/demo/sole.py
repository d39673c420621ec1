"""Draws the intact sole of a left foot, toes up, on a plain background.

Places are in millimetres: x from the foot's midline, and y down from the tip of the big toe.
"""

from functools import cache
from typing import Literal

import cv2
import numpy as np
from numpy.typing import ArrayLike

from solewatch.analysis.result import Point
from solewatch.cli.demo import paint
from solewatch.cli.demo.paint import PX_PER_MM, Layer

Tone = Literal["fair", "olive", "brown", "dark"]

WIDTH_PX, HEIGHT_PX = 1040, 2120
_SHAPE = (HEIGHT_PX, WIDTH_PX)
_ORIGIN_PX = (WIDTH_PX / 2, 110)
_BACKGROUND = (214, 217, 219)

# The arch, the pads that bear weight, and the sides, which have more pigment than a sole.
_TONES: dict[Tone, tuple[tuple[int, int, int], ...]] = {
    "fair": ((232, 200, 174), (226, 176, 152), (208, 164, 138)),
    "olive": ((228, 192, 156), (220, 166, 134), (186, 138, 102)),
    "brown": ((208, 164, 126), (202, 146, 114), (138, 92, 64)),
    "dark": ((176, 130, 98), (180, 126, 98), (108, 74, 56)),
}
_OUTLINE = [
    *[(-46, 53), (-31, 43), (-14, 44), (2, 45), (18, 51), (34, 60), (47, 71), (52, 92)],
    *[(50, 120), (45, 150), (40, 180), (38, 208), (34, 233), (20, 249), (2, 253), (-15, 248)],
    *[(-28, 232), (-31, 207), (-29, 180), (-30, 152), (-37, 125), (-49, 100), (-53, 75)],
]
# The middle of each toe's pad, its half width and half length, and where the toe joins the foot.
_TOES: list[tuple[Point, Point, Point]] = [
    ((42.5, 55), (8.4, 11), (40, 76)),
    ((29, 41), (9, 11.5), (27, 64)),
    ((13, 31), (9.4, 12), (12, 58)),
    ((-5, 24), (10, 13), (-5, 54)),
    ((-31, 24), (16.5, 21), (-31, 58)),
]
# The middle of each swelling, its half width and half length, and its height.
_PADS: list[tuple[Point, Point, float]] = [
    ((-31, 74), (19, 22), 6.0),
    ((3, 70), (21, 18), 3.5),
    ((33, 88), (16, 22), 4.0),
    ((28, 150), (15, 48), 3.5),
    ((3, 220), (28, 30), 7.0),
]
_ARCH = ((-24, 150), (22, 36))


def to_px(points_mm: ArrayLike) -> Layer:
    return np.asarray(np.multiply(points_mm, PX_PER_MM) + _ORIGIN_PX, np.float32)


@cache
def draw_sole(tone: Tone) -> Layer:
    """The picture is shared, so copy it before painting on it."""
    cover, pads, side, shade = _form()
    arch_colour, pad_colour, side_colour = _TONES[tone]
    skin = paint.mixed(paint.mixed(arch_colour, pad_colour, pads), side_colour, side)
    # Light scatters in skin, so its shadows are warm.
    skin *= shade[..., None] ** np.array([0.8, 1, 1.08], np.float32)
    shadow = np.roll(_spread(cover, 5), (22, 16), axis=(0, 1))
    return paint.mixed(paint.mixed(_BACKGROUND, (140, 145, 150), 0.75 * shadow), skin, cover)


@cache
def _form() -> tuple[Layer, Layer, Layer, Layer]:
    """Where the foot is, where its pads are, where its sides are, and how brightly it is lit."""
    rng = np.random.default_rng(0)
    body = paint.filled(_SHAPE, to_px(_rounded(_OUTLINE)))
    height = _spread(_inflated(body, 20), 1.6) - 6 * _bump(*_ARCH)
    pads, cover = np.zeros_like(body), body
    for middle, radii, rise in _PADS:
        swelling = _bump(middle, radii)
        height += rise * swelling
        pads += 0.9 * swelling

    for middle, radii, root in _TOES:
        tip = paint.filled(_SHAPE, to_px(_oval(middle, radii)))
        stem = _oval(np.add(middle, root) / 2, (0.92 * radii[0], (root[1] - middle[1]) / 2 + 8))
        toe = np.maximum(tip, paint.filled(_SHAPE, to_px(stem)))
        swelling = _bump(middle, radii)
        height = np.maximum(height, 0.8 * _inflated(toe, radii[0]) + 4 * swelling)
        pads, cover = pads + swelling, np.maximum(cover, toe)

    height = paint.blurred(height, 0.7)
    hollows = paint.ramp(_spread(height, 3) - height, 0, 5)
    creases = paint.blurred(paint.stroked(_SHAPE, _creases(rng)), 0.25)
    shade = (0.56 + 0.52 * paint.lit(height)) * (1 - 0.16 * hollows) * (1 - 0.3 * creases)
    for grain_mm, strength in ((7, 0.014), (2, 0.012), (0.7, 0.016), (0.3, 0.016)):
        shade *= 1 + strength * paint.noise(rng, _SHAPE, grain_mm)
    pads += 0.12 * paint.noise(rng, _SHAPE, 5) + 0.1 * paint.noise(rng, _SHAPE, 1.5)
    side = 1 - paint.ramp(_spread(cover, 3.5), 0.45, 1)
    return cover, pads.clip(0, 1), side, shade


def _rounded(corners: ArrayLike) -> Layer:
    """Chaikin's corner cutting."""
    ring = np.asarray(corners)
    for _ in range(4):
        following = np.roll(ring, -1, axis=0)
        ring = np.stack([3 * ring + following, ring + 3 * following], axis=1).reshape(-1, 2) / 4
    return ring.astype(np.float32)


def _oval(middle: ArrayLike, radii: ArrayLike) -> Layer:
    turn = np.linspace(0, 2 * np.pi, 64, endpoint=False)
    return np.asarray(np.stack([np.cos(turn), np.sin(turn)], 1) * radii + middle, np.float32)


def _bump(middle: ArrayLike, radii: ArrayLike) -> Layer:
    (x, y), (across, down) = to_px(middle), np.multiply(radii, PX_PER_MM)
    rows = np.exp(-(((np.arange(HEIGHT_PX) - y) / down) ** 2))
    columns = np.exp(-(((np.arange(WIDTH_PX) - x) / across) ** 2))
    # Tiny floats are slow to multiply, so the tails are cut.
    return np.outer(rows.round(4).astype(np.float32), columns.round(4).astype(np.float32))


def _inflated(mask: Layer, radius_mm: float) -> Layer:
    """The height of a cushion with this outline, whose edge is rounded to that radius."""
    depth = np.minimum(paint.depth_mm(mask), radius_mm)
    return np.sqrt(depth * (2 * radius_mm - depth))


def _spread(layer: Layer, radius_mm: float) -> Layer:
    """A wide blur, which is quicker at a quarter of the size."""
    small = cv2.resize(layer, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    soft = paint.blurred(np.asarray(small, np.float32), radius_mm / 4)
    return np.asarray(cv2.resize(soft, _SHAPE[::-1], interpolation=cv2.INTER_CUBIC), np.float32)


def _creases(rng: np.random.Generator) -> list[Layer]:
    along = np.linspace(-1, 1, 24)

    def crease(x: float, y: float, half_length: float, slope: float, bow: float) -> Layer:
        down = y + slope * half_length * along - bow * along**2 + 0.1 * rng.normal(size=len(along))
        return to_px(np.stack([x + half_length * along, down], axis=1))

    across_arch = [
        crease(rng.uniform(-14, 6), y, rng.uniform(6, 16), rng.uniform(0.1, 0.4), rng.normal(1))
        for y in np.arange(112, 190, 5.5)
    ]
    under_toes = [
        crease(x, y + length + gap, 0.6 * width, 0, 1)
        for (x, y), (width, length), _ in _TOES
        for gap in (-1, 1.5)
    ]
    return across_arch + under_toes
