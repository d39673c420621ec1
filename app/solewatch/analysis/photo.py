"""From a file's bytes to upright sRGB pixels."""

from dataclasses import dataclass, field, replace
from typing import Self

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from solewatch.analysis import colour, containers, damage
from solewatch.analysis.header import MAX_BYTES, Header, detail_shrink, inspect, opened
from solewatch.analysis.polygons import Floats
from solewatch.analysis.result import ImageSize

__all__ = [
    "MAX_BYTES",
    "Header",
    "Photo",
    "Pixels",
    "decode",
    "decode_and_render",
    "inspect",
    "render",
]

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

    def to_working(self, points: ArrayLike) -> Floats:
        height, width = self.rgb.shape[:2]
        working_px = np.array([self.size.width / width, self.size.height / height])
        working: Floats = np.asarray(points, np.float64) / working_px
        return working

    def detail_to_full(self, points: Floats) -> Floats:
        orientation = self.header.orientation
        x, y = (points * self.detail_px).T[:: -1 if orientation >= 5 else 1]
        if orientation in (2, 3, 6, 7):
            x = self.size.width - x
        if orientation in (3, 4, 7, 8):
            y = self.size.height - y
        return np.stack([x, y], axis=1)


@dataclass(frozen=True, eq=False)
class _Stored:
    """A file's pixels, not yet turned upright or brought to sRGB."""

    header: Header
    raster: Image.Image | Pixels  # as the decoder gave it, since each conversion is a copy
    shrunk: int  # exactly so many times smaller than the photo
    icc_profile: bytes | None
    primaries: int | None

    @property
    def picture(self) -> Image.Image:
        return self.raster if isinstance(self.raster, Image.Image) else Image.fromarray(self.raster)

    @property
    def is_rgb(self) -> bool:
        raster = self.raster
        return raster.mode == "RGB" if isinstance(raster, Image.Image) else raster.ndim == 3

    def reduced(self, shrink: int) -> Self:
        if shrink == self.shrunk:
            return self
        return replace(self, raster=self.picture.reduce(shrink // self.shrunk), shrunk=shrink)

    def finished(self, shrink: float) -> Image.Image:
        """`shrink` times smaller than the photo, in sRGB, and upright."""
        size, orientation = self.header.size, self.header.orientation
        width, height = (size.width, size.height)[:: -1 if orientation >= 5 else 1]
        target = (round(width / shrink) or 1, round(height / shrink) or 1)
        box = (0, 0, width / self.shrunk, height / self.shrunk)  # the last row may be partial
        picture = self.picture.resize(target, Image.Resampling.BICUBIC, box, reducing_gap=1)
        picture = colour.to_srgb(picture, self.icc_profile, self.primaries)
        turn = _UPRIGHT.get(orientation)
        return picture if turn is None else picture.transpose(turn)


def decode(data: bytes, *, strict: bool = True) -> Photo:
    """Refuses a damaged picture if `strict`, and otherwise gives whatever can be read of it."""
    header = inspect(data)
    photo = _photo(_read(data, header, _detail_shrink(header), strict=strict))
    return _checked(data, photo) if strict else photo


def render(data: bytes, max_side: int | None) -> Image.Image:
    """The upright sRGB picture, no longer than `max_side`. Damage is shown, not refused."""
    header = inspect(data)
    ratio = max(1, max(header.size.width, header.size.height) / max_side) if max_side else 1
    return _read(data, header, 1 << (int(ratio).bit_length() - 1), strict=False).finished(ratio)


def decode_and_render(data: bytes) -> tuple[Photo, Image.Image]:
    """Exactly what `decode` gives, and the full-size picture, from one pass where that can be."""
    header = inspect(data)
    shrink = _detail_shrink(header)
    # A JPEG that is shrunk as it is read has slightly different pixels from one shrunk afterwards.
    if header.media_type == "image/jpeg" and shrink > 1:
        return decode(data), render(data, None)
    whole = _read(data, header, 1, strict=True)
    return _checked(data, _photo(whole.reduced(shrink))), whole.finished(1)


def _detail_shrink(header: Header) -> int:
    return detail_shrink((header.size.width, header.size.height))


def _read(data: bytes, header: Header, shrink: int, *, strict: bool) -> _Stored:
    """`shrink` is a power of two."""
    with opened(data) as image:
        raster, shrunk = None, 1
        if header.media_type == "image/jpeg":
            width = image.width
            drafted = image.draft(None, (width // shrink or 1, image.height // shrink or 1))
            shrunk = round(width / drafted[1][2]) if drafted else 1
            image.decodermaxblock = len(data)  # in small blocks it takes 3% longer
            raster = damage.strict_jpeg(data, image.size, image.mode) if strict else None
        if raster is None:
            image.load()
            raster = colour.flattened(image)
        colours = image.info.get("icc_profile"), containers.colour_primaries(data)
        return _Stored(header, raster, shrunk, *colours).reduced(shrink)


def _checked(data: bytes, photo: Photo) -> Photo:
    damage.check(data, photo.rgb, photo.size.width * photo.size.height)
    return photo


def _photo(detail: _Stored) -> Photo:
    """Both copies come from one pass: reading a JPEG at half size costs little more than at 1/4."""
    header, shrunk = detail.header, detail.shrunk
    further = max(1.0, max(header.size.width, header.size.height) / shrunk / WORKING_PX)
    if 0.9 <= further / round(further) <= 1.15:
        further = round(further)  # several times quicker than a fractional step
    if not detail.is_rgb:
        grey = np.asarray(detail.picture.convert("L"))
    else:
        pixels, step = np.asarray(detail.raster), int(further)
        grey = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)
        if step > 1 and pixels.shape[0] % step == pixels.shape[1] % step == 0:
            # A phone's usual sizes, for which OpenCV takes a third of Pillow's time.
            small = cv2.resize(pixels, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)
            detail = replace(detail, raster=Image.fromarray(small), shrunk=shrunk * step)
    return Photo(header, np.asarray(detail.finished(shrunk * further)), grey, shrunk)
