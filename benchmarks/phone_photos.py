"""Real wounds in files like a phone's."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from solewatch.analysis.markers import DEFAULT_DICTIONARY, aruco_dictionary
from training import photos


def phone_photos(data: Path, count: int = 12) -> list[bytes]:
    return [_phone_photo(photo.path) for photo in photos.load(data, "fuseg", "tune")[:count]]


def _phone_photo(path: Path) -> bytes:
    """At 12 MP, with a marker, and enough grain to be as large as a phone's file."""
    rgb = np.array(ImageOps.fit(Image.open(path).convert("RGB"), (3024, 4032)))
    square = aruco_dictionary(DEFAULT_DICTIONARY).generateImageMarker(7, 240)
    rgb[100:460, 100:460] = np.pad(np.where(square, 235, 25), 60, constant_values=235)[..., None]
    grain = 4 * np.random.default_rng(0).standard_normal((4032, 3024, 1), np.float32)
    return photos.as_jpeg((cv2.GaussianBlur(rgb, (0, 0), 1) + grain).clip(0, 255), 92)
