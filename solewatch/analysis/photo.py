"""From a file's bytes to upright sRGB pixels."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from solewatch.analysis import colour, containers
from solewatch.analysis.header import MAX_BYTES, Header, detail_shrink, inspect, opened
from solewatch.analysis.polygons import Floats
from solewatch.analysis.result import ImageSize

__all__ = ["MAX_BYTES", "Header", "Photo", "Pixels", "decode", "inspect", "render"]

WORKING_PX = 1000

Pixels = NDArray[np.uint8]

_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@dataclass(frozen=True, eq=False)
class Photo:
    header: Header
    rgb: Pixels = field(repr=False)  # upright sRGB, about `WORKING_PX` long
    detail: Pixels = field(repr=False)  # grey and sharper, for markers; not turned upright
    detail_px: float  # the size of one of its pixels, in the photo's

    @property
    def size(self) -> ImageSize:
        return self.header.size

    def to_full(self, points: ArrayLike) -> Floats:
        full: Floats = np.asarray(points, np.float64) * self._working_px
        return full

    def to_working(self, points: ArrayLike) -> Floats:
        working: Floats = np.asarray(points, np.float64) / self._working_px
        return working

    def detail_to_full(self, points: Floats) -> Floats:
        orientation = self.header.orientation
        x, y = (points * self.detail_px).T[:: -1 if orientation >= 5 else 1]
        if orientation in (2, 3, 6, 7):
            x = self.size.width - x
        if orientation in (3, 4, 7, 8):
            y = self.size.height - y
        return np.stack([x, y], axis=1)

    @property
    def _working_px(self) -> Floats:
        height, width = self.rgb.shape[:2]
        return np.array([self.size.width / width, self.size.height / height])


def decode(data: bytes) -> Photo:
    """Both copies come from one pass: reading a JPEG at half size costs little more than at 1/4."""
    header = inspect(data)
    shrink = detail_shrink((header.size.width, header.size.height))
    long_px = max(header.size.width, header.size.height) / shrink
    further = max(1.0, long_px / WORKING_PX)
    if abs(further / round(further) - 1) <= 0.15:
        further = round(further)  # several times quicker than a fractional step
    detail, icc_profile = _read(data, header, shrink)
    working = _finish(detail, icc_profile, data, header, shrink, shrink * further)
    return Photo(header, np.asarray(working), np.asarray(detail.convert("L")), shrink)


def render(data: bytes, max_side: int | None) -> Image.Image:
    """The upright sRGB picture, no longer than `max_side`."""
    header = inspect(data)
    ratio = max(1, max(header.size.width, header.size.height) / max_side) if max_side else 1
    shrink = 1 << (int(ratio).bit_length() - 1)
    return _finish(*_read(data, header, shrink), data, header, shrink, ratio)


def _read(data: bytes, header: Header, shrink: int) -> tuple[Image.Image, bytes | None]:
    """The stored pixels, exactly `shrink` (a power of two) times smaller, and their profile."""
    with opened(data) as image:
        if header.media_type == "image/jpeg":
            width = image.width
            drafted = image.draft(None, (width // shrink or 1, image.height // shrink or 1))
            shrink //= round(width / drafted[1][2]) if drafted else 1
        image.load()
        picture = colour.flattened(image)
        return picture.reduce(shrink) if shrink > 1 else picture, image.info.get("icc_profile")


def _finish(
    picture: Image.Image,
    icc_profile: bytes | None,
    data: bytes,
    header: Header,
    shrunk: int,
    shrink: float,
) -> Image.Image:
    """Take a picture from `shrunk` to `shrink` times smaller; then correct colour and turn it."""
    width, height = (header.size.width, header.size.height)[:: -1 if header.orientation >= 5 else 1]
    size = (round(width / shrink) or 1, round(height / shrink) or 1)
    box = (0, 0, width / shrunk, height / shrunk)  # the last row and column may be partial
    picture = picture.resize(size, Image.Resampling.BICUBIC, box, reducing_gap=1)
    picture = colour.to_srgb(picture, icc_profile, containers.colour_primaries(data))
    turn = _UPRIGHT.get(header.orientation)
    return picture if turn is None else picture.transpose(turn)
