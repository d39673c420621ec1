"""Spoils photos, and says why the photo checks send them back."""

import io

import cv2
import numpy as np
from PIL import Image

from solewatch.analysis.notes import RETAKE_CODES
from solewatch.analysis.photo import Pixels, decode
from solewatch.analysis.quality import check_photo


def blurred(rgb: Pixels, share: float) -> Pixels:
    return cv2.GaussianBlur(rgb, (0, 0), share * max(rgb.shape))


def on_white(rgb: Pixels) -> Pixels:
    height, width = rgb.shape[:2]
    return np.pad(rgb, ((height, height), (width, width), (0, 0)), constant_values=255)


def retake_codes(rgb: Pixels) -> list[str]:
    jpeg = io.BytesIO()
    Image.fromarray(rgb).save(jpeg, "JPEG", quality=90)
    return [note.code for note in check_photo(decode(jpeg.getvalue())) if note.code in RETAKE_CODES]
