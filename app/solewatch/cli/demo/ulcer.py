"""Paints an ulcer: a granulating bed with some slough, in a rim of callus."""

import numpy as np

from solewatch.analysis import polygons
from solewatch.cli.demo import paint
from solewatch.cli.demo.paint import PX_PER_MM, Layer

_MARGIN_MM = 14


def outline_mm(area_cm2: float, rng: np.random.Generator) -> Layer:
    """An irregular ring of exactly that area, around (0, 0)."""
    turn = np.linspace(0, 2 * np.pi, 180, endpoint=False)
    waves = (0.3 / n**1.6 * np.cos(n * turn + rng.uniform(0, 7)) for n in range(2, 12))
    radius = 1 + sum(waves, np.zeros_like(turn))
    ring = np.stack([radius * np.cos(turn), radius * np.sin(turn)], axis=1)
    return np.asarray(ring * np.sqrt(100 * area_cm2 / polygons.area(ring)), np.float32)


def paint_ulcer(
    picture: Layer, ring_px: Layer, slough: float, inflamed: bool, rng: np.random.Generator
) -> None:
    """`slough` is the share of the bed that it covers."""
    margin_px = _MARGIN_MM * PX_PER_MM
    left, top = (ring_px.min(axis=0) - margin_px).astype(int)
    right, bottom = (ring_px.max(axis=0) + margin_px).astype(int)
    skin = picture[top:bottom, left:right]
    mask = paint.filled(skin.shape, ring_px - (left, top))
    inside_mm = paint.blurred(paint.depth_mm(mask) - paint.depth_mm(1 - mask), 0.2)
    inside_mm -= 0.6 / PX_PER_MM  # filling takes in the pixels that the ring touches
    rim = _rim(skin, -inside_mm, inflamed, rng)
    skin[:] = paint.mixed(rim, _bed(inside_mm, slough, rng), paint.ramp(inside_mm, -0.25, 0.25))


def _rim(skin: Layer, outside_mm: Layer, inflamed: bool, rng: np.random.Generator) -> Layer:
    ragged_mm = outside_mm * (1 + 0.14 * paint.noise(rng, skin.shape, 4))
    reach_mm, redness = (12, 1) if inflamed else (10, 0.5)
    flushed = paint.mixed(skin, skin * (1, 0.8, 0.82), redness * paint.ramp(ragged_mm, reach_mm, 2))
    callus = paint.ramp(ragged_mm, 5.5, 2)
    height_mm = 0.7 * callus * paint.ramp(outside_mm, -0.5, 1.2)
    height_mm += 0.07 * callus * paint.noise(rng, skin.shape, 0.8)
    horn = paint.mixed(skin, (226, 200, 152), 0.55 + 0.12 * paint.noise(rng, skin.shape, 2))
    stained = paint.ramp(outside_mm + 0.5 * paint.noise(rng, skin.shape, 2.5), 1.8, -0.5)
    horn = paint.mixed(horn, (176, 116, 92), 0.6 * stained)
    horn *= (0.62 + 0.45 * paint.lit(height_mm))[..., None]
    return paint.mixed(flushed, horn, 0.9 * callus)


def _bed(inside_mm: Layer, slough: float, rng: np.random.Generator) -> Layer:
    def noise(grain_mm: float) -> Layer:
        return paint.noise(rng, inside_mm.shape, grain_mm)

    granules = noise(0.8)
    red = paint.ramp(0.8 * noise(3) + 0.5 * granules, -2, 2)
    bed = paint.mixed((146, 42, 42), (200, 88, 80), red)

    patches = noise(4.5) + 0.4 * noise(1.3) + 0.25 * inside_mm.clip(max=4)
    level = float(np.quantile(patches[inside_mm > 0], 1 - slough))
    yellow = paint.mixed((200, 156, 104), (226, 200, 146), paint.ramp(noise(1.4), -1.5, 1.5))
    bed = paint.mixed(bed, yellow, 0.85 * paint.ramp(patches, level - 0.5, level + 0.5))

    facing = paint.lit(0.09 * granules - 0.9 * paint.ramp(inside_mm, -0.5, 2))
    bed *= ((0.66 + 0.4 * facing) * (1 - 0.25 * paint.ramp(inside_mm, 1.2, 0)))[..., None]
    wet = paint.ramp(facing, 0.95, 1) * paint.ramp(noise(3), 0, 1.2)
    return paint.mixed(bed, (250, 232, 228), 0.6 * wet)
