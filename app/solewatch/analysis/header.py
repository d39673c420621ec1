"""Checks a file and reads its header, without decoding any pixels."""

import io
import math
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime

import pillow_heif
from PIL import ExifTags, Image, ImageFile

from solewatch.analysis import containers, damage
from solewatch.analysis.result import Frozen, ImageSize
from solewatch.errors import Problem

MAX_BYTES = 30 * 1024 * 1024
MAX_JPEG_PIXELS = 120_000_000
MAX_OTHER_PIXELS = 52_000_000
MAX_SIDE_PX = 30_000
DETAIL_PX = 1500

_UNREADABLE = (OSError, ValueError, SyntaxError, RuntimeError, EOFError, struct.error)
# Earlier dates come from a camera whose clock was never set.
_FIRST_YEAR = 2005
# Encoders write about ten. Each one costs a pass over all the pixels.
_MAX_JPEG_SCANS = 100

pillow_heif.register_heif_opener(depth_images=False, aux_images=False)
Image.MAX_IMAGE_PIXELS = None  # `inspect` has its own limits, and names them


class Lens(Frozen):
    """What the photo's EXIF says of the camera's zoom."""

    focal_mm: float | None = None
    focal_35mm: float | None = None
    digital_zoom: float = 1


@dataclass(frozen=True)
class Header:
    size: ImageSize  # upright
    media_type: str
    orientation: int  # the EXIF turn that the decoded pixels still need
    taken_at: datetime | None  # naive when the camera gave no offset
    lens: Lens


def inspect(data: bytes) -> Header:
    if not data:
        raise Problem("empty_file", "The file is empty.")
    if len(data) > MAX_BYTES:
        raise Problem("file_too_large", f"The file is larger than {MAX_BYTES >> 20} MB.", 413)
    kind = containers.format_of(data)
    if kind is None:
        message = "The file is not a JPEG, PNG, WebP, AVIF or HEIC image."
        raise Problem("not_an_image", message, 415)
    whole, scans = containers.layout_of(data, kind)
    if not whole:
        raise Problem("truncated_image", "The photo's file is truncated. Send it again.")
    if scans > _MAX_JPEG_SCANS:
        raise Problem("damaged_image", f"The JPEG is stored in over {_MAX_JPEG_SCANS} passes.")
    with opened(data) as image:
        _check_size(image.size, MAX_JPEG_PIXELS if kind == "JPEG" else MAX_OTHER_PIXELS)
        if kind == "PNG" and (exif := containers.png_exif(data)):
            image.info["exif"] = exif
        tags = _exif_tags(image)
        turn = _positive(tags.get(ExifTags.Base.Orientation))
        orientation = int(turn) if turn and turn in range(1, 9) else 1
        width, height = image.size if orientation < 5 else image.size[::-1]
        return Header(
            size=ImageSize(width=width, height=height),
            media_type=containers.MEDIA_TYPES[kind],
            orientation=orientation,
            taken_at=_taken_at(tags),
            lens=Lens(
                focal_mm=_positive(tags.get(ExifTags.Base.FocalLength)),
                focal_35mm=_positive(tags.get(ExifTags.Base.FocalLengthIn35mmFilm)),
                digital_zoom=_positive(tags.get(ExifTags.Base.DigitalZoomRatio)) or 1,
            ),
        )


@contextmanager
def opened(data: bytes) -> Iterator[ImageFile.ImageFile]:
    """The file as Pillow sees it. A decoder's failure inside the block becomes a `Problem`."""
    file = io.BytesIO(containers.without_broken_metadata(data))
    try:
        yield Image.open(file, formats=list(containers.MEDIA_TYPES))
    except _UNREADABLE as error:
        raise damage.refusal() from error


def detail_shrink(size: tuple[int, int]) -> int:
    """The largest power of two that leaves the long side at least `DETAIL_PX`."""
    return 1 << max(0, (max(size) // DETAIL_PX).bit_length() - 1)


def _check_size(size: tuple[int, int], max_pixels: int) -> None:
    if math.prod(size) > max_pixels or max(size) > MAX_SIDE_PX:
        raise Problem(
            "too_many_pixels",
            f"The photo is {size[0]}×{size[1]} pixels. The limit for its format is "
            f"{max_pixels // 10**6} megapixels, and {MAX_SIDE_PX} pixels on a side.",
            413,
        )


def _exif_tags(image: Image.Image) -> dict[int, object]:
    """As much as can be read: broken metadata is no reason to refuse a photo."""
    tags: dict[int, object] = {}
    with suppress(*_UNREADABLE, TypeError, OverflowError):
        exif = Image.Image.getexif(image)  # the PNG plugin's own would decode the pixels
        tags[ExifTags.Base.Orientation] = exif.get(ExifTags.Base.Orientation)
        tags = exif.get_ifd(ExifTags.IFD.Exif) | tags
    return tags


def _taken_at(tags: dict[int, object]) -> datetime | None:
    time, offset = (
        str(tags.get(tag, "")).strip("\0 ")
        for tag in (ExifTags.Base.DateTimeOriginal, ExifTags.Base.OffsetTimeOriginal)
    )
    if time[4:5] == ":":
        time = time.replace(":", "-", 2)
    for text in (time + offset, time):
        with suppress(ValueError):
            taken_at = datetime.fromisoformat(text)
            if len(time) > len("2005-01-01") and _FIRST_YEAR <= taken_at.year < 2200:
                return taken_at
    return None


def _positive(value: object) -> float | None:
    try:
        number = float(str(value))
    except ValueError:
        return None
    return number if 0 < number < math.inf else None
