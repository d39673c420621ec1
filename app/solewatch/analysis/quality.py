"""Checks that a photo is good enough to judge.

None of them depends on the skin being light: sharpness is a ratio of contrasts, and exposure is
judged by the brightest part of the photo and by clipping, never by the average.
"""

import cv2
import numpy as np

from solewatch.analysis.notes import needs_retake, note
from solewatch.analysis.photo import Photo, Pixels
from solewatch.analysis.result import QualityNote

__all__ = ["check_photo", "needs_retake", "note"]

MIN_SHORT_SIDE_PX = 480

_JUDGED_PX = 384
_DARKEST_HIGHLIGHT = 52
_CLIPPED = 250
_WASHED_OUT = 215
_MIN_SHARPNESS = 1.35
_MIN_MIDDLE_SHARPNESS = 1.2
# A step of about one grey level: anything fainter is no edge, and says nothing of focus.
_FAINTEST_EDGE = 0.15
# The second finds the few edges of a small wound on smooth skin.
_EDGE_RANKS = (0.997, 0.9995)


def check_photo(photo: Photo) -> list[QualityNote]:
    """Notes on exposure, sharpness and size. Whether skin is in view is the model's to say."""
    rgb = photo.rgb
    stride = 1 + max(rgb.shape) // 200
    sample = rgb[::stride, ::stride]
    codes = []
    if _is_dark(sample):
        codes.append("dark")
    elif _is_overexposed(_middle(sample)):
        codes.append("overexposed")
    elif _is_blurred(rgb):
        codes.append("blurred")
    if min(photo.size.width, photo.size.height) < MIN_SHORT_SIDE_PX:
        codes.append("low_resolution")
    return [note(code) for code in codes]


def _middle(picture: np.ndarray) -> np.ndarray:
    height, width = picture.shape[:2]
    return picture[height // 5 : height - height // 5, width // 5 : width - width // 5]


def _is_dark(rgb: Pixels) -> bool:
    value = np.maximum(np.maximum(rgb[..., 0], rgb[..., 1]), rgb[..., 2])  # `max` is far slower
    highlight = max(np.percentile(value, 95), np.percentile(_middle(value), 95))
    return bool(highlight < _DARKEST_HIGHLIGHT)


def _is_overexposed(rgb: Pixels) -> bool:
    """A burnt-out bed sheet is harmless, so the skin itself must be clipped, or gone."""
    red, green, blue = rgb.reshape(-1, 3).T.astype(np.int16)
    if np.percentile(green, 2) > _WASHED_OUT:
        return True
    clipped = red >= _CLIPPED
    if clipped.mean() < 0.4 or (green >= _CLIPPED).mean() < 0.2:
        return False
    warm = (red >= green) & (red > 1.08 * blue + 2)
    intact = (warm & ~clipped).mean()
    return bool(intact < 0.04 or (warm & clipped).mean() > intact / 8)


def _is_blurred(rgb: Pixels) -> bool:
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    zoom = min(1, _JUDGED_PX / max(grey.shape))
    if min(grey.shape) * zoom < 16:
        return False
    small = cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    fine = cv2.GaussianBlur(small.astype(np.float32), (0, 0), 0.8)
    coarse = cv2.GaussianBlur(fine, (0, 0), 3)
    # The middle is judged too, since a camera may focus on the floor behind the foot.
    return (
        _sharpness(fine, coarse) < _MIN_SHARPNESS
        or _sharpness(_middle(fine), _middle(coarse)) < _MIN_MIDDLE_SHARPNESS
    )


def _sharpness(fine: np.ndarray, coarse: np.ndarray) -> float:
    """How much the steepest edges lose by further blur, in the direction where they lose least.

    An edge that is blurred already loses nothing, and gives 1. A shaken phone blurs one direction.
    """
    before, after = _steepest(fine), _steepest(coarse)
    edged = after[:, -1] > _FAINTEST_EDGE
    losses = (before / after.clip(_FAINTEST_EDGE)).max(axis=1)
    return float(losses[edged].min(initial=np.inf))


def _steepest(grey: np.ndarray) -> np.ndarray:
    across = grey[1:-1:2, 2::2] - grey[1:-1:2, :-2:2]
    down = grey[2::2, 1:-1:2] - grey[:-2:2, 1:-1:2]
    slopes = np.abs([across, down, across + down, across - down]).reshape(4, -1)
    from_top = [slopes.shape[1] - int(share * slopes.shape[1]) for share in _EDGE_RANKS]
    return np.array([_largest(row, from_top[0])[np.negative(from_top)] for row in slopes])


def _largest(values: np.ndarray, count: int) -> np.ndarray:
    """The `count` largest, rising. Those of a sample rule out most of the values cheaply."""
    floor = np.partition(values[::16], -count)[-count]
    kept = values[values >= floor]
    return np.sort(np.partition(kept, -count)[-count:])
