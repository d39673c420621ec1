"""From a file's bytes to upright sRGB pixels."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime

import cv2
import numpy as np
import pillow_heif
from numpy.typing import ArrayLike, NDArray
from PIL import ExifTags, Image, ImageCms

from solewatch.analysis import containers
from solewatch.analysis.result import ImageSize
from solewatch.errors import Problem

MAX_BYTES = 30 * 1024 * 1024
MAX_JPEG_PIXELS = 120_000_000
MAX_OTHER_PIXELS = 52_000_000
WORKING_PX = 1000

Pixels = NDArray[np.uint8]
Floats = NDArray[np.float64]

pillow_heif.register_heif_opener(depth_images=False, aux_images=False)
Image.MAX_IMAGE_PIXELS = None  # `inspect` has its own limits, and names them

_SRGB = ImageCms.createProfile("sRGB")
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@dataclass(frozen=True)
class Header:
    size: ImageSize
    media_type: str
    orientation: int
    taken_at: datetime | None
    decode_bytes: int
    focal_mm: float | None
    focal_35mm: float | None
    digital_zoom: float | None


@dataclass(frozen=True, eq=False)
class Photo:
    data: bytes = field(repr=False)
    header: Header
    rgb: Pixels = field(repr=False)

    @property
    def size(self) -> ImageSize:
        return self.header.size

    def to_full(self, points: ArrayLike) -> Floats:
        return np.asarray(points, np.float64) * self._shrink

    def to_working(self, points: ArrayLike) -> Floats:
        return np.asarray(points, np.float64) / self._shrink

    @property
    def _shrink(self) -> Floats:
        height, width = self.rgb.shape[:2]
        return np.array([self.size.width / width, self.size.height / height])


def inspect(data: bytes) -> Header:
    """Check a file and read its header, without decoding any pixels."""
    if not data:
        raise Problem("empty_file", "The file is empty.")
    if len(data) > MAX_BYTES:
        raise Problem("file_too_large", f"The file is larger than {MAX_BYTES >> 20} MB.", 413)
    kind = containers.format_of(data)
    if kind is None:
        message = "The file is not a JPEG, PNG, WebP, AVIF or HEIC photo."
        raise Problem("not_an_image", message, 415)
    if not containers.is_whole(data, kind):
        raise Problem("truncated_image", "The photo's file is truncated. Send it again.")
    with _opened(data) as image:
        width, height = image.size
        limit = MAX_JPEG_PIXELS if kind == "JPEG" else MAX_OTHER_PIXELS
        if width * height > limit:
            raise Problem(
                "too_many_pixels",
                f"The photo has {width * height / 1e6:.1f} megapixels, "
                f"and the limit for its format is {limit // 10**6}.",
                413,
            )
        exif = Image.Image.getexif(image)
        camera = exif.get_ifd(ExifTags.IFD.Exif)
        orientation = exif.get(ExifTags.Base.Orientation)
        if orientation not in _UPRIGHT:
            orientation = 1
        if orientation >= 5:
            width, height = height, width
        return Header(
            size=ImageSize(width=width, height=height),
            media_type=containers.MEDIA_TYPES[kind],
            orientation=orientation,
            taken_at=_taken_at(camera),
            decode_bytes=len(data) + width * height * (7 if kind == "JPEG" else 16),
            focal_mm=_positive(camera.get(ExifTags.Base.FocalLength)),
            focal_35mm=_positive(camera.get(ExifTags.Base.FocalLengthIn35mmFilm)),
            digital_zoom=_positive(camera.get(ExifTags.Base.DigitalZoomRatio)),
        )


def decode(data: bytes) -> Photo:
    header = inspect(data)
    return Photo(data, header, np.asarray(render(data, header, WORKING_PX)))


def render(data: bytes, header: Header, max_side: int | None) -> Image.Image:
    """The upright sRGB picture, no longer than `max_side`."""
    with _opened(data) as image:
        ratio = min(1, (max_side or math.inf) / max(image.size))
        size = (max(1, round(image.width * ratio)), max(1, round(image.height * ratio)))
        image.draft(None, size)
        picture = image.convert("RGB")
        picture = Image.fromarray(
            cv2.resize(np.asarray(picture), size, interpolation=cv2.INTER_AREA)
        )
        if header.orientation in _UPRIGHT:
            picture = picture.transpose(_UPRIGHT[header.orientation])
        return picture


@contextmanager
def _opened(data: bytes) -> Iterator[Image.Image]:
    try:
        yield Image.open(io.BytesIO(data), formats=list(containers.MEDIA_TYPES))
    except (OSError, ValueError, SyntaxError, RuntimeError, EOFError) as error:
        raise Problem("damaged_image", "The photo's file is damaged and cannot be read.") from error


def _taken_at(camera: dict[int, object]) -> datetime | None:
    try:
        text = str(camera.get(ExifTags.Base.DateTimeOriginal)).replace(":", "-", 2)
        return datetime.fromisoformat(text + str(camera.get(ExifTags.Base.OffsetTimeOriginal, "")))
    except ValueError:
        return None


def _positive(value: object) -> float | None:
    try:
        number = float(str(value))
    except ValueError:
        return None
    return number if 0 < number < math.inf else None
