"""Reads a wound's mask, however the drawing tool saved it."""

from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps

from solewatch.analysis.header import MAX_JPEG_PIXELS, Header
from training.photos import Pixels

Way = Literal["upright", "stored"]
"""A phone stores many photos on their side, with a tag that not every drawing tool obeys."""

_SAME_SHAPE = 0.01
_SAME_COLOUR = 0.25
# JPEG's noise is stronger than any difference below this.
_LEAST_JPEG_CONTRAST = 48


def looks_like_one(rgb: Pixels) -> bool:
    """A few exact colours fill a mask, and never a photo."""
    step = 1 + max(rgb.shape) // 64
    _, counts = np.unique(rgb[::step, ::step].reshape(-1, 3), axis=0, return_counts=True)
    return bool(np.sort(counts)[-3:].sum() > 0.95 * counts.sum())


def read(path: Path, photo: Header, size: tuple[int, int], drawn_on: Way | None) -> Pixels:
    """0 and 255, upright and of that size. Raises `ValueError` with the cause."""
    try:
        with Image.open(path) as image:
            if image.width * image.height > MAX_JPEG_PIXELS:
                raise ValueError(f"It is too large, at {image.width}×{image.height} pixels")
            lossy = image.format in ("JPEG", "MPO")
            small = _upright(image, photo, drawn_on).resize(size, Image.Resampling.NEAREST)
    except (OSError, SyntaxError) as error:
        raise ValueError("It cannot be read as a picture") from error
    return 255 * _wound(_planes(small), lossy).astype(np.uint8)


def _upright(image: Image.Image, photo: Header, drawn_on: Way | None) -> Image.Image:
    exif = image.getexif()
    shape = photo.size.width / photo.size.height

    def fits(turned: bool) -> bool:
        width, height = image.size[:: -1 if turned else 1]
        return abs(width / height / shape - 1) <= _SAME_SHAPE

    own = exif.get(ExifTags.Base.Orientation, 1)
    ways = {"upright": own, "stored": photo.orientation if own == 1 else own}
    fitting = {way: turn for way, turn in ways.items() if fits(turn >= 5)}
    if not fitting:
        raise ValueError(
            f"It is {image.width}×{image.height} pixels, which is not the shape of its photo, "
            f"{photo.size.width}×{photo.size.height}"
        )
    turns = set(fitting.values())
    if len(turns) > 1 and not drawn_on:
        raise ValueError(
            "Its photo is stored turned, and the mask fits it either way. Give --masks-drawn-on "
            "upright if the drawing tool showed such photos the right way up, or else stored"
        )
    exif[ExifTags.Base.Orientation] = fitting[drawn_on] if drawn_on in fitting else turns.pop()
    return ImageOps.exif_transpose(image)


def _planes(image: Image.Image) -> NDArray[np.float32]:
    """Height × width × channels, with all that is black or clear at zero."""
    if image.mode.startswith(("I", "F")):  # Pillow's own conversion clips 16 bits
        return np.asarray(image, np.float32)[..., None]
    rgba = np.asarray(image.convert("RGBA"), np.float32)
    rgb, alpha = rgba[..., :3], rgba[..., 3:]
    if np.ptp(alpha):
        return np.dstack([rgb * alpha / 255, alpha])
    if image.mode == "P" and not rgb.any():  # class numbers, with no colours given to them
        return np.asarray(image, np.float32)[..., None]
    return rgb


def _wound(planes: NDArray[np.float32], lossy: bool) -> NDArray[np.bool_]:
    ground = _ground(planes)
    distance = np.abs(planes - ground).max(axis=2)
    contrast = distance.max()
    if not contrast:
        if ground.any():
            raise ValueError("It is all one colour. A mask with no wound is all black, or clear")
        return distance > 0
    if lossy and contrast < _LEAST_JPEG_CONTRAST:
        raise ValueError("It is a JPEG too faint to tell the wound from noise. Save it as PNG")
    wound: NDArray[np.bool_] = distance > contrast / 2
    ink = np.median(planes[wound], axis=0)
    neither = np.minimum(distance, np.abs(planes - ink).max(axis=2)) > _SAME_COLOUR * contrast
    # A soft or compressed edge is thin.
    if cv2.erode(neither.astype(np.uint8), np.ones((7, 7), np.uint8)).any():
        raise ValueError("It holds more than two labels or colours. Keep only wound and background")
    return wound


def _ground(planes: NDArray[np.float32]) -> NDArray[np.float32]:
    """Black, unless another colour runs all round the edge."""
    edge = np.concatenate([planes[0], planes[-1], planes[:, 0], planes[:, -1]])
    tolerance = _SAME_COLOUR * planes.max()
    if np.mean(edge.max(axis=1) <= tolerance) >= 0.25:
        return np.zeros_like(edge[0])
    usual: NDArray[np.float32] = np.median(edge, axis=0)
    if np.mean(np.abs(edge - usual).max(axis=1) <= tolerance) < 0.98:
        raise ValueError("It is not clear which colour is the wound. Draw it in white on black")
    return usual
