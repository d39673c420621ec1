"""Draws photos of feet, with an ulcer of a known area and a marker that is true to scale."""

import io
from typing import Literal

import cv2
import numpy as np
from PIL import Image

from solewatch.analysis import markers
from solewatch.analysis.corners import shows_shift
from solewatch.analysis.result import Point
from solewatch.analysis.scale import MarkerScale
from solewatch.cli.demo import paint, sole, ulcer
from solewatch.cli.demo.paint import PX_PER_MM, Layer
from solewatch.cli.demo.sole import Tone

Site = Literal["forefoot", "midfoot", "heel"]

WIDTH_PX, HEIGHT_PX = 900, 1200
MAX_AREA_CM2 = 12

_MARKER = MarkerScale()
_CARD_MM = _MARKER.side_mm * (1 + 2 * markers.CARD_EDGE)
_GAP_MM = 10
# An ulcer's middle, the direction in which the card lies from it, and where the camera points.
_PLACES: dict[Site, tuple[Point, Point, Point]] = {
    "forefoot": ((-22, 78), (1, 0.25), (0, 77)),
    "midfoot": ((16, 128), (-0.4, -1), (0, 79)),
    "heel": ((3, 219), (0.1, -1), (0, 180)),
}


def foot_photo(
    area_cm2: float = 3,
    *,
    side: Literal["left", "right"] = "left",
    site: Site = "forefoot",
    tone: Tone = "fair",
    slough: float = 0.15,
    inflamed: bool = False,
    marker: bool = True,
    seed: int = 0,
    visit: int = 0,
) -> bytes:
    """A JPEG of a sole. An area of 0 leaves the skin intact.

    `seed` gives the ulcer its shape, and `visit` changes the pose and the light a little.
    """
    if not 0 <= area_cm2 <= MAX_AREA_CM2:
        raise ValueError(f"An ulcer of {area_cm2} cm² does not fit: give 0 to {MAX_AREA_CM2}.")
    rng = np.random.default_rng([seed, visit])
    middle_mm, direction, aim_mm = _PLACES[site]
    ring_mm = ulcer.outline_mm(area_cm2, np.random.default_rng(seed))
    picture = sole.draw_sole(tone).copy()
    if area_cm2:
        ulcer.paint_ulcer(picture, sole.to_px(ring_mm + middle_mm), slough, inflamed, rng)

    towards = np.divide(direction, np.hypot(*direction))
    reach_mm = (ring_mm @ towards).max() + _GAP_MM + _CARD_MM / 2
    x, y = sole.to_px(middle_mm + reach_mm * towards)
    if side == "right":
        picture, x = picture[:, ::-1].copy(), sole.WIDTH_PX - 1 - x
    if marker:
        _lay_card(picture, x, y, rng.uniform(-10, 10))
    return _photograph(picture, sole.to_px(aim_mm), rng)


def _lay_card(picture: Layer, x: float, y: float, turn_degrees: float) -> None:
    codes = markers.aruco_dictionary(_MARKER.dictionary)
    patterns = (markers.cells_of(codes, code) for code in range(len(codes.bytesList)))
    cells = next(filter(shows_shift, patterns))
    # Drawn three times too large and then shrunk, so that its edges fall between pixels.
    cell_px = 70
    marker_px = cell_px * len(cells)
    white = np.kron(cells, np.ones((cell_px, cell_px), np.float32)).astype(np.float32)
    white = np.pad(white, round(marker_px * markers.CARD_EDGE), constant_values=1)

    half_px = round(_CARD_MM * PX_PER_MM)
    middle = (len(white) - 1) / 2
    zoom = 3 * _MARKER.side_mm * PX_PER_MM / marker_px
    pose = cv2.getRotationMatrix2D((middle, middle), turn_degrees, zoom)
    pose[:, 2] = pose[:, 2] + 3 * half_px - middle
    large = cv2.warpAffine(np.dstack([white, np.ones_like(white)]), pose, (6 * half_px,) * 2)
    small = cv2.resize(large, (2 * half_px,) * 2, interpolation=cv2.INTER_AREA)
    white, cover = np.moveaxis(np.asarray(small, np.float32), 2, 0)

    left, top = round(x) - half_px, round(y) - half_px
    skin = picture[top : top + 2 * half_px, left : left + 2 * half_px]
    skin *= 1 - 0.3 * np.roll(paint.blurred(cover, 0.7), (3, 2), axis=(0, 1))[..., None]
    skin[:] = paint.mixed(skin, paint.mixed((30, 30, 34), (243, 243, 240), white), cover)


def _photograph(picture: Layer, aim_px: Layer, rng: np.random.Generator) -> bytes:
    pose = cv2.getRotationMatrix2D(aim_px.tolist(), rng.uniform(-5, 5), rng.uniform(0.97, 1.03))
    pose[:, 2] += (WIDTH_PX / 2, HEIGHT_PX / 2) - aim_px + rng.uniform(-14, 14, 2)
    exposure, warmth = rng.uniform(0.96, 1.02), rng.uniform(-0.015, 0.015)
    light = exposure * np.diag([1 + warmth, 1, 1 - warmth])
    pixels = cv2.convertScaleAbs(cv2.transform(picture, light))
    posed = cv2.warpAffine(pixels, pose, (WIDTH_PX, HEIGHT_PX), borderMode=cv2.BORDER_REPLICATE)
    jpeg = io.BytesIO()
    Image.fromarray(posed).save(jpeg, "JPEG", quality=92, subsampling=0)
    return jpeg.getvalue()
