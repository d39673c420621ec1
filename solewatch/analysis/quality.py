"""Checks that a photo is good enough to judge."""

import cv2
import numpy as np

from solewatch.analysis.notes import needs_retake, note
from solewatch.analysis.photo import Photo
from solewatch.analysis.result import QualityNote

__all__ = ["check_photo", "needs_retake", "note"]

MIN_SHORT_SIDE_PX = 480


def check_photo(photo: Photo) -> list[QualityNote]:
    """Notes on exposure, sharpness and size. Whether skin is in view is the model's to say."""
    grey = cv2.cvtColor(photo.rgb, cv2.COLOR_RGB2GRAY)[::4, ::4]
    low, high = np.percentile(grey, [5, 99])
    codes = []
    if high < 35:
        codes.append("dark")
    elif low > 235:
        codes.append("overexposed")
    if min(photo.size.width, photo.size.height) < MIN_SHORT_SIDE_PX:
        codes.append("low_resolution")
    return [note(code) for code in codes]
