"""What the drawings are made with. A layer has one value for each pixel; a picture has three."""

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

Layer = NDArray[np.float32]

PX_PER_MM = 7

_FRACTION_BITS = 4
_TOWARDS_LAMP = np.array([-0.35, -0.45, 0.82], np.float32)


def blurred(layer: Layer, radius_mm: float) -> Layer:
    return np.asarray(cv2.GaussianBlur(layer, (0, 0), radius_mm * PX_PER_MM), np.float32)


def noise(rng: np.random.Generator, shape: tuple[int, ...], grain_mm: float) -> Layer:
    """Smooth blotches of about that size, with a standard deviation of about 1."""
    height, width = shape[:2]
    grain_px = grain_mm * PX_PER_MM
    coarse = rng.standard_normal((int(height / grain_px) + 2, int(width / grain_px) + 2), "f")
    return np.asarray(cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC), "f")


def filled(shape: tuple[int, ...], ring_px: ArrayLike) -> Layer:
    mask = np.zeros(shape[:2], np.uint8)
    cv2.fillPoly(mask, [_fixed_point(ring_px)], 255, cv2.LINE_AA, _FRACTION_BITS)
    return np.divide(mask, 255, dtype=np.float32)


def stroked(shape: tuple[int, ...], lines_px: list[Layer]) -> Layer:
    mask = np.zeros(shape[:2], np.uint8)
    lines = [_fixed_point(line) for line in lines_px]
    cv2.polylines(mask, lines, False, 255, 1, cv2.LINE_AA, _FRACTION_BITS)
    return np.divide(mask, 255, dtype=np.float32)


def _fixed_point(points_px: ArrayLike) -> NDArray[np.int32]:
    return np.asarray(np.multiply(points_px, 2**_FRACTION_BITS).round(), np.int32)


def depth_mm(mask: Layer) -> Layer:
    """How far inside the mask each pixel is."""
    inside = (mask > 0.5).astype(np.uint8)
    return np.asarray(cv2.distanceTransform(inside, cv2.DIST_L2, 5) / PX_PER_MM, np.float32)


def ramp(layer: Layer, start: float, end: float) -> Layer:
    """Eases from 0 at `start` to 1 at `end`."""
    share = ((layer - start) / (end - start)).clip(0, 1)
    return np.asarray(share * share * (3 - 2 * share), np.float32)


def mixed(under: ArrayLike, over: ArrayLike, cover: Layer) -> Layer:
    """Each of the two is a picture or one colour."""
    below, above = np.asarray(under, np.float32), np.asarray(over, np.float32)
    return below + (above - below) * cover[..., None]


def lit(height_mm: Layer) -> Layer:
    """How squarely a surface faces the lamp, from 0 to 1."""
    down, across = np.gradient(height_mm * PX_PER_MM)
    x, y, z = _TOWARDS_LAMP
    facing = (z - x * across - y * down) / np.sqrt(1 + across**2 + down**2)
    return np.asarray(facing.clip(0, 1), np.float32)
